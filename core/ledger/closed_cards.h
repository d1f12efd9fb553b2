#ifndef BERTH_CORE_LEDGER_CLOSED_CARDS_H_
#define BERTH_CORE_LEDGER_CLOSED_CARDS_H_

#include "absl/functional/function_ref.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"

// A card is closed while a pod on it keeps others off, by `mutex` or a sharing selector. The queue
// and the quotas of that pod then pay for the whole card, once, however many of their pods share
// it.

namespace berth {

// Tells the pods of one queue, or of one quota, from all others.
using IsOwn = absl::FunctionRef<bool(const Pod&)>;

bool IsClosedBy(const NodeInfo& info, int device, IsOwn is_own);

// What the own pods on the card pay for their shares, given `cost_of` each resident.
template <typename Amount>
Amount SumOwnResidents(const NodeInfo& info, int device, IsOwn is_own,
                       absl::FunctionRef<Amount(const Resident&)> cost_of) {
  Amount sum;
  const absl::Span<const Resident> residents = info.residents(device);
  for (const auto* resident = residents.begin(); resident != residents.end();) {
    const Pod* pod = resident->pod;
    TwoSizes<Amount> sizes;
    for (; resident != residents.end() && resident->pod == pod; ++resident) {
      sizes.Add(resident->role, cost_of(*resident));
    }
    if (is_own(*pod)) sum += sizes.launch;
  }
  return sum;
}

// The part of the card that the own pods do not pay for by their shares, in a quota's units.
Share UnpaidPart(const NodeInfo& info, int device, IsOwn is_own);

// All of a card, in a quota's units.
inline Share BilledCapacity(const DeviceKind& kind) {
  return {kind.capacity.memory_mib,
          kind.counts_compute_units ? kWholePercent : kind.capacity.cores};
}

// Calls `visit` with one pod of each owner that has closed cards on the node.
void ForEachOwnerOfClosedCards(const NodeInfo& info,
                               absl::FunctionRef<bool(const Pod&, const Pod&)> have_same_owner,
                               absl::FunctionRef<void(const Pod&, IsOwn)> visit);

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_CLOSED_CARDS_H_
