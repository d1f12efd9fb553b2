#include "core/policy/interference.h"

namespace berth {
namespace {

constexpr int64_t kScorePerInterference = 2'000'000'000;

// HAMi's weights.
int64_t Interference(const NodeInfo& info, int device) {
  int64_t foreground = 0;
  int64_t background = 0;
  for (const Resident& resident : info.residents(device)) {
    foreground += Includes(resident.share.classes, kForeground) ? 1 : 0;
    background += Includes(resident.share.classes, kBackground) ? 1 : 0;
  }
  return foreground == 0 ? 100 * background : 20 * foreground + 2 * background;
}

}  // namespace

void LeastInterferenceCards::Rank(const NodeInfo& info, const CardDemand& demand,
                                  absl::Span<Candidate> candidates) const {
  if (!demand.IsForeground()) {
    for_others_->Rank(info, demand, candidates);
    return;
  }
  for (Candidate& candidate : candidates) candidate.rank = -Interference(info, candidate.device);
}

int64_t LeastInterferenceNodes::Score(const NodeInfo& info, const Assignment& assignment) const {
  int64_t score = tie_break_->Score(info, assignment);
  for (const Assignment::Pick& pick : assignment.picks) {
    if (pick.demand->IsForeground())
      score -= kScorePerInterference * Interference(info, pick.device);
  }
  return score;
}

}  // namespace berth
