#ifndef BERTH_CORE_BATCH_CARD_CHOICES_H_
#define BERTH_CORE_BATCH_CARD_CHOICES_H_

#include <cstddef>
#include <vector>

#include "core/batch/node_copies.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"

namespace berth {

inline constexpr size_t kMaxCardChoices = 256;

// The ways to give each container of a pod its number of cards on a node, whether or not it fits
// them, up to that limit. With `is_symmetric`, of cards in one state only the first are taken.
std::vector<NodeCopies::Cards> ListCardChoices(const Pod& pod, const NodeLoad& load,
                                               bool is_symmetric);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_CARD_CHOICES_H_
