#ifndef BERTH_CORE_BATCH_EXACT_SEARCH_H_
#define BERTH_CORE_BATCH_EXACT_SEARCH_H_

#include <cstdint>

#include "absl/types/span.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/batch/node_copies.h"
#include "core/batch/pod_sets.h"

namespace berth {

// The limits of one search. A step is about one trial of one member on one node.
inline constexpr int kMaxSearchSteps = 50'000;
inline constexpr int kMaxMembersSearched = 4096;

enum class Verdict : uint8_t { kFits, kDoesNotFit, kUnknown };

// Searches for places on `nodes` for enough of the members of `root`, each set within a domain that
// it requires. They are then in `copies`, perhaps with more members than are needed.
//
// It goes node by node, and tries each number of each shape there, on each choice of cards. It
// remembers the numbers that did not fit the nodes that were left.
Verdict SearchExactly(const CycleContext& context, const PodSet& root,
                      const MissingMembers& missing, absl::Span<const NodeId> nodes,
                      NodeCopies& copies);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_EXACT_SEARCH_H_
