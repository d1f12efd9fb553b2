#ifndef BERTH_CORE_KUBE_CATALOG_H_
#define BERTH_CORE_KUBE_CATALOG_H_

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "core/kube/names.h"
#include "core/model/settings.h"

namespace berth {

// What reading an object needs: one engine's settings, and the names that it has interned.
struct Catalog {
  // Fails, naming the key, if `config` is malformed.
  static absl::StatusOr<Catalog> FromConfig(const v1::Config& config);

  Catalog(Settings checked, Names interned)
      : shared_settings(std::make_shared<const Settings>(std::move(checked))),
        settings(*shared_settings),
        names(std::move(interned)) {}

  // Copies of a catalog share them.
  std::shared_ptr<const Settings> shared_settings;
  const Settings& settings;
  Names names;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_CATALOG_H_
