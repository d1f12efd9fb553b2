#include "core/batch/line.h"

#include "absl/hash/hash.h"
#include "core/batch/progress.h"

namespace berth {

LineExample::LineExample(const Job& job, const CycleContext& context)
    : members(job.members),
      unit(NextUnit(ProgressOf(job, context), context)),
      shapes(unit.missing.count()) {
  for (const Member*& candidate : unit.candidates)
    candidate = &members[candidate - job.members.data()];
  for (Member& member : members) {
    member.except_nodes = nullptr;
    cost.Add(Footprint::Estimate(*member.pod, context.ledger.kinds()));
    shapes += absl::HashOf(member.pod->request);
  }
}

}  // namespace berth
