#include "core/ledger/closed_cards.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"

namespace berth {

bool IsClosedBy(const NodeInfo& info, int device, IsOwn is_own) {
  const auto closes = [&](const Resident& resident) {
    return resident.pod->request->ClosesCards() && is_own(*resident.pod);
  };
  if (std::ranges::any_of(info.residents(device), closes)) return true;

  // `mutex` on one die covers the other dies of its card.
  const Interconnect* links = info.load().interconnect.get();
  if (links == nullptr || links->places[device].card == Interconnect::kNoCard) return false;
  for (int die = 0; die < std::ssize(info.load().devices); ++die) {
    if (links->places[die].card == links->places[device].card &&
        info.load().devices[die].exclusive && std::ranges::any_of(info.residents(die), closes)) {
      return true;
    }
  }
  return false;
}

Share UnpaidPart(const NodeInfo& info, int device, IsOwn is_own) {
  const DeviceKind& kind = *info.load().devices[device].kind;
  Share unpaid = BilledCapacity(kind);
  unpaid -= SumOwnResidents<Share>(info, device, is_own, [&](const Resident& resident) {
    const CardDemand* demand = resident.pod->request->DemandOf(resident.container, kind.vendor);
    return demand == nullptr ? resident.share : demand->Billed(resident.share);
  });
  unpaid.RaiseTo({});
  return unpaid;
}

void ForEachOwnerOfClosedCards(const NodeInfo& info,
                               absl::FunctionRef<bool(const Pod&, const Pod&)> have_same_owner,
                               absl::FunctionRef<void(const Pod&, IsOwn)> visit) {
  absl::InlinedVector<const Pod*, 8> visited;
  for (const Pod* pod : info.closing_pods()) {
    const auto is_own = [&](const Pod& other) { return have_same_owner(*pod, other); };
    if (std::ranges::any_of(visited, [&](const Pod* earlier) { return is_own(*earlier); }))
      continue;
    visited.push_back(pod);
    visit(*pod, is_own);
  }
}

}  // namespace berth
