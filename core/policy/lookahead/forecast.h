#ifndef BERTH_CORE_POLICY_LOOKAHEAD_FORECAST_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_FORECAST_H_

#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/model/device.h"
#include "core/model/settings.h"
#include "core/policy/lookahead/mix.h"
#include "core/policy/lookahead/slivers.h"
#include "core/policy/lookahead/stranding.h"

namespace berth {

// What one mix means for each kind of card.
class Forecast {
 public:
  struct ForKind {
    Interned<DeviceKind> kind;
    // For each entry of the mix, the cards of this kind that it takes. Zero if it cannot use them.
    std::vector<double> cards_taken;
    // Those of them that it takes whole.
    std::vector<int32_t> whole_cards;
    SliverTable slivers;
    Stranding stranding;
  };

  // `settings` must outlive the forecast.
  Forecast(const Settings& settings, Mix mix, double impatience)
      : settings_(settings), mix_(std::move(mix)), impatience_(impatience) {}

  const Mix& mix() const { return mix_; }
  // As for `SliverTable`.
  double impatience() const { return impatience_; }

  // Worked out on first use. The reference lasts as long as the forecast.
  ForKind& For(const Interned<DeviceKind>& kind);

 private:
  const Settings& settings_;
  Mix mix_;
  double impatience_;
  absl::flat_hash_map<const DeviceKind*, std::unique_ptr<ForKind>> kinds_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_FORECAST_H_
