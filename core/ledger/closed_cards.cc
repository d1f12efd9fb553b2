#include "core/ledger/closed_cards.h"

#include <algorithm>
#include <iterator>

#include "absl/types/span.h"
#include "core/model/card_demand.h"
#include "core/model/interconnect.h"

namespace berth {

bool IsClosedBy(const NodeInfo& info, int device, IsOwn is_own) {
  const auto closes = [&](const Resident& resident) {
    return resident.pod->request->ClosesCards() && is_own(resident.occupant());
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
  unpaid -= SumByPod<Share>(info.residents(device), is_own, [&](const Resident& resident) {
    const CardDemand* demand = resident.pod->request->DemandOf(resident.container, kind.vendor);
    return demand == nullptr ? resident.share : demand->Billed(resident.share);
  });
  unpaid.RaiseTo({});
  return unpaid;
}

void ForEachOwnerOfClosedCards(
    const NodeInfo& info, absl::FunctionRef<bool(const Occupant&, const Occupant&)> have_same_owner,
    absl::FunctionRef<void(const Occupant&, IsOwn)> visit) {
  const absl::Span<const Occupant> closing = info.closing_pods();
  for (size_t i = 0; i < closing.size(); ++i) {
    const auto is_own = [&](const Occupant& other) { return have_same_owner(closing[i], other); };
    if (std::ranges::none_of(closing.first(i), is_own)) visit(closing[i], is_own);
  }
}

}  // namespace berth
