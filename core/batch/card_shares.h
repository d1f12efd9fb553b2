#ifndef BERTH_CORE_BATCH_CARD_SHARES_H_
#define BERTH_CORE_BATCH_CARD_SHARES_H_

#include <cstddef>

#include "absl/container/inlined_vector.h"
#include "core/batch/queues.h"
#include "core/batch/shares.h"

namespace berth {

// Whether the resource is a vendor's count of cards, and not of slots.
bool IsCountOfCards(size_t resource, const Queues& queues);

// The resources in which a queue has its share of the cards that `count` counts. That is `count`
// itself, unless its share is by model. No two of them cover the same model.
absl::InlinedVector<size_t, 4> PartsOfShare(QueueId id, size_t count, const Queues& queues,
                                            const Shares& shares);

// Of all vendors and models together.
double DeservedCards(QueueId id, const Queues& queues, const Shares& shares);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_CARD_SHARES_H_
