#ifndef BERTH_CORE_BATCH_POD_SETS_H_
#define BERTH_CORE_BATCH_POD_SETS_H_

#include <vector>

#include "absl/types/span.h"
#include "core/batch/job.h"
#include "core/ledger/ledger.h"
#include "core/model/batch.h"

namespace berth {

// Members of a job that share one network domain. A job is a tree of these: the whole gang, then
// the members that name the same topology, then each sub-group.
struct PodSet {
  // Null if they may go anywhere that the set above allows.
  const TopologyConstraint* topology = nullptr;
  // Those to be placed, which include those of `parts`.
  std::vector<const Member*> members;
  // Where its other members are.
  std::vector<NodeId> nodes;
  // Empty, or else each member is in one. They are in the order in which to place them.
  std::vector<PodSet> parts;
  // On the root: the tree asks for more than the pods do, so a failure proves nothing.
  bool is_stricter = false;

  // Whether it has one part at most, and so on down.
  bool IsChain() const { return parts.empty() || (parts.size() == 1 && parts[0].IsChain()); }
};

// `gang` is null for a lone pod. The tree points into the gang and its pods.
PodSet BuildPodSets(const Gang* gang, std::vector<const Member*> members,
                    absl::Span<const AssignedPod> assigned_pods);

// Whether one member can take the place of another, so far as any node can tell.
bool AreInterchangeable(const Member& a, const Member& b, const Ledger& ledger);

// Whether its choice of devices can leave room for fewer pods like it, as when it takes several
// shares, or has alternatives.
bool ChoiceOfDevicesMatters(const Pod& pod);

// Whether the members fit only if they fit one by one, each on any node that has room.
bool IsGreedyExact(const PodSet& root, const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_POD_SETS_H_
