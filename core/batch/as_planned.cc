#include "core/batch/as_planned.h"

#include <algorithm>

#include "core/fit/fitter.h"
#include "core/fit/node_rules.h"
#include "core/fit/quota_rules.h"

namespace berth {
namespace {

bool HasDevice(const Allocation& allocation, int32_t container, std::string_view device_id) {
  return std::ranges::any_of(allocation.device_shares, [&](const DeviceShare& device_share) {
    return device_share.container == container && device_share.device_id == device_id;
  });
}

// Another card may look better now only because its room is being cleared for somebody else.
class AsPlanned final : public CardPolicy {
 public:
  explicit AsPlanned(const Allocation& planned) : planned_(planned) {}

  void Rank(const NodeInfo& info, const CardDemand& demand,
            absl::Span<Candidate> candidates) const override {
    for (Candidate& candidate : candidates) {
      candidate.rank =
          HasDevice(planned_, demand.container, info.node().devices[candidate.device].id) ? 1 : 0;
    }
  }

 private:
  const Allocation& planned_;
};

}  // namespace

bool KeepsToPlan(const Allocation& allocation, const Allocation& planned) {
  return std::ranges::all_of(allocation.device_shares, [&](const DeviceShare& device_share) {
    return device_share.plain || HasDevice(planned, device_share.container, device_share.device_id);
  });
}

std::optional<Placed> FitAsPlanned(const std::shared_ptr<const Pod>& pod, const Placed& planned,
                                   const Settings& settings, const Ledger& ledger) {
  const NodeInfo& info = ledger.info(planned.node);
  if (!NodeAdmits(*pod->request, info, nullptr)) return std::nullopt;
  const Quota quota_left = BindingQuota(*pod, ledger);
  const AsPlanned policy(planned.allocation);
  Fitter fitter(settings, *pod, quota_left, policy);
  const Assignment* assignment = fitter.Fit(info, nullptr);
  if (assignment == nullptr) return std::nullopt;
  return Placed{planned.node, MakeAllocation(pod, info, *assignment)};
}

}  // namespace berth
