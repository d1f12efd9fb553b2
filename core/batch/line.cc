#include "core/batch/line.h"

#include "absl/hash/hash.h"

namespace berth {

Footprint EstimateFootprint(const Job& job, CostEstimator& estimator) {
  Footprint cost;
  for (const Member& member : job.members) cost.Add(estimator.Typical(*member.pod));
  return cost;
}

LineExample::LineExample(const Progress& progress, const CycleContext& context)
    : members(progress.job->members),
      unit(NextUnit(progress, context)),
      order(OrderKeyOf(progress, context)),
      shapes(unit.missing.count()) {
  CostEstimator estimator(context.queues, context.ledger);
  cost = EstimateFootprint(*progress.job, estimator);
  follower_cost = EstimateFootprint(*progress.job, estimator);
  for (const Member*& candidate : unit.candidates)
    candidate = &members[candidate - progress.job->members.data()];
  for (Member& member : members) {
    member.except_nodes = nullptr;
    shapes += absl::HashOf(member.pod->request);
  }
}

}  // namespace berth
