#include "core/policy/online.h"

#include "core/model/service_class.h"

namespace berth {
namespace {

constexpr int64_t kScorePerDisturbance = 2'000'000'000;

// HAMi's weights.
int64_t Disturbance(const NodeInfo& info, int device) {
  int64_t online = 0;
  int64_t offline = 0;
  for (const Resident& resident : info.residents(device)) {
    online += Includes(resident.share.tenants, kOnline) ? 1 : 0;
    offline += Includes(resident.share.tenants, kOffline) ? 1 : 0;
  }
  return online == 0 ? 100 * offline : 20 * online + 2 * offline;
}

}  // namespace

void QuietCards::Rank(const NodeInfo& info, const CardDemand& demand,
                      absl::Span<Candidate> candidates) const {
  if (!demand.online) {
    for_others_->Rank(info, demand, candidates);
    return;
  }
  for (Candidate& candidate : candidates) candidate.rank = -Disturbance(info, candidate.device);
}

int64_t QuietNodes::Score(const NodeInfo& info, const Assignment& assignment) const {
  int64_t score = tie_break_->Score(info, assignment);
  for (const Assignment::Pick& pick : assignment.picks) {
    if (pick.demand->online) score -= kScorePerDisturbance * Disturbance(info, pick.device);
  }
  return score;
}

}  // namespace berth
