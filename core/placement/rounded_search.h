#ifndef BERTH_CORE_PLACEMENT_ROUNDED_SEARCH_H_
#define BERTH_CORE_PLACEMENT_ROUNDED_SEARCH_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/request.h"
#include "core/placement/evaluator.h"
#include "core/placement/index.h"
#include "core/placement/scored_node.h"

namespace berth {

// Pods often differ only a little in CPU and memory. The ranking of their rounded request serves
// them all, even at first sight: that request fits wherever they do, and its scores limit theirs.

// The request with its CPU and memory rounded down, by less than a fifth.
Request Rounded(Request request);

// As `Index::Best` for `exact`, from the first `depth` nodes in the ranking of `rounded`. No node
// may score more than `most_gain` higher for `exact`. Nothing if a later node could still win.
std::optional<std::vector<ScoredNode>> BestByRounded(const Evaluator& exact,
                                                     const Evaluator& rounded, int64_t most_gain,
                                                     Index& index, uint64_t generation,
                                                     size_t limit, size_t depth);

}  // namespace berth

#endif  // BERTH_CORE_PLACEMENT_ROUNDED_SEARCH_H_
