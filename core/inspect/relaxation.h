#ifndef BERTH_CORE_INSPECT_RELAXATION_H_
#define BERTH_CORE_INSPECT_RELAXATION_H_

#include <cstdint>
#include <optional>
#include <string>

#include "berth/v1/refusal.pb.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/settings.h"

namespace berth {

// Changes to a pod, or to what bars it, after which it fits on one node.
struct Relaxation {
  std::string text;
  // About 1 for each change, and less for a small cut.
  double size = 0;
  // The same for relaxations that differ only in their amounts.
  uint64_t kind = 0;
};

// Gives way to one obstacle after another, and tries the fit after each. Nothing if three changes
// are not enough, or none is needed.
std::optional<Relaxation> Relax(const Pod& pod, const Quota& quota_left, const NodeInfo& info,
                                const Settings& settings);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_RELAXATION_H_
