#include "core/batch/line.h"

#include "absl/hash/hash.h"

namespace berth {

Footprint EstimateFootprint(const Job& job, const Ledger& ledger) {
  Footprint cost;
  for (const Member& member : job.members)
    cost.Add(Footprint::Estimate(*member.pod, ledger.kinds()));
  return cost;
}

LineExample::LineExample(const Progress& progress, const CycleContext& context)
    : members(progress.job->members),
      unit(NextUnit(progress, context)),
      order(OrderKeyOf(progress, context)),
      cost(EstimateFootprint(*progress.job, context.ledger)),
      shapes(unit.missing.count()) {
  for (const Member*& candidate : unit.candidates)
    candidate = &members[candidate - progress.job->members.data()];
  for (Member& member : members) {
    member.except_nodes = nullptr;
    shapes += absl::HashOf(member.pod->request);
  }
}

}  // namespace berth
