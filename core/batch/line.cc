#include "core/batch/line.h"

#include "absl/hash/hash.h"
#include "core/batch/progress.h"

namespace berth {

Footprint EstimateFootprint(const Job& job, const Ledger& ledger) {
  Footprint cost;
  for (const Member& member : job.members)
    cost.Add(Footprint::Estimate(*member.pod, ledger.kinds()));
  return cost;
}

LineExample::LineExample(const Job& job, const CycleContext& context)
    : members(job.members),
      unit(NextUnit(ProgressOf(job, context), context)),
      cost(EstimateFootprint(job, context.ledger)),
      shapes(unit.missing.count()) {
  for (const Member*& candidate : unit.candidates)
    candidate = &members[candidate - job.members.data()];
  for (Member& member : members) {
    member.except_nodes = nullptr;
    shapes += absl::HashOf(member.pod->request);
  }
}

}  // namespace berth
