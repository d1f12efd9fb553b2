#ifndef BERTH_CORE_LEDGER_CLOSED_CARDS_H_
#define BERTH_CORE_LEDGER_CLOSED_CARDS_H_

#include "absl/functional/function_ref.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/share.h"

namespace berth {

// A card is closed while a pod on it keeps others off, by `mutex` or a sharing selector. The queue
// and the quotas of that pod then pay for the whole card, once, however many of their pods share
// it.

// Tells the pods of one queue, or of one quota, from all others.
using IsOwn = absl::FunctionRef<bool(const Occupant&)>;

bool IsClosedBy(const NodeInfo& info, int device, IsOwn is_own);

// The part of the card that the owner's pods do not pay for by their shares, in a quota's units.
Share UnpaidPart(const NodeInfo& info, int device, IsOwn is_own);

// All of a card, in a quota's units.
inline Share BilledCapacity(const DeviceKind& kind) {
  return {kind.capacity.memory_mib,
          kind.counts_compute_units ? kWholePercent : kind.capacity.cores};
}

// Calls `visit` with one pod of each owner that has closed cards on the node.
void ForEachOwnerOfClosedCards(
    const NodeInfo& info, absl::FunctionRef<bool(const Occupant&, const Occupant&)> have_same_owner,
    absl::FunctionRef<void(const Occupant&, IsOwn)> visit);

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_CLOSED_CARDS_H_
