#include "core/ledger/footprint.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>

#include "core/model/batch.h"
#include "core/model/container_role.h"
#include "core/model/node.h"
#include "core/model/pool.h"

namespace berth {
namespace {

const DeviceKind& UnknownKind() {
  static const auto& kind = *new DeviceKind{.capacity = {.cores = kWholePercent}};
  return kind;
}

// Another of the vendor's cards stands in for one that the node lacks.
const DeviceKind& KindOf(std::string_view id, VendorId vendor, const Node& node) {
  const DeviceKind* kind = &UnknownKind();
  for (const Device& device : node.devices) {
    if (device.kind->vendor != vendor || device.kind->is_dra()) continue;
    kind = device.kind.get();
    if (id.empty() || device.id == id) break;
  }
  return *kind;
}

bool CouldTake(const CardDemand& demand, const DeviceKind& kind) {
  return demand.CanAskFor(kind) && (!kind.plain || demand.undivided);
}

}  // namespace

Footprint::Cards& Footprint::Cards::operator+=(const Cards& other) {
  millis += other.millis;
  memory_mib += other.memory_mib;
  cores += other.cores;
  card_millis += other.card_millis;
  return *this;
}

void Footprint::Cards::RaiseTo(const Cards& other) {
  millis = std::max(millis, other.millis);
  memory_mib = std::max(memory_mib, other.memory_mib);
  cores = std::max(cores, other.cores);
  card_millis = std::max(card_millis, other.card_millis);
}

Footprint::Cards Footprint::CardsOf(const DeviceKind& kind, const Share& share) {
  const double cards = kind.cards() * kind.FractionTaken(share);
  // Round down, so that shares which fit on one card never cost more than one card.
  const auto millis = std::max(static_cast<int64_t>(kMillisPerCard * cards + 1e-6), int64_t{1});
  return {kind.counts_slots ? std::max<int64_t>(kMillisPerCard * share.slots, 1) : millis,
          share.memory_mib, share.cores, millis};
}

Footprint::Cards Footprint::CardsOf(const DeviceKind& kind, const CardDemand& demand) {
  const Share share = demand.ShareOf(kind);
  const int64_t count = demand.count;
  const Cards each = CardsOf(kind, share);
  return {count * each.millis, count * share.memory_mib, count * demand.Billed(share).cores,
          count * each.card_millis};
}

Footprint::Cards& Footprint::CardsOf(VendorId vendor) {
  if (vendor >= cards_.size()) cards_.resize(vendor + 1);
  return cards_[vendor];
}

void Footprint::AddCards(const DeviceKind& kind, const Cards& cards) {
  CardsOf(kind.vendor) += cards;
  AddToModel(kind, cards.card_millis);
}

void Footprint::AddToModel(const DeviceKind& kind, int64_t card_millis) {
  if (kind.model_resource.get() != nullptr && card_millis != 0)
    host_.Set(kind.model_resource, host_.Get(*kind.model_resource) + card_millis);
}

// In proportion, as init containers make the total less than the sum.
void Footprint::DivideAmongModels(const Used& used) {
  for (const auto* first = used.begin(); first != used.end(); ++first) {
    const DeviceKind& kind = *first->first;
    if (std::ranges::find(used, &kind, &Used::value_type::first) != first) continue;
    int64_t of_kind = 0;
    int64_t of_vendor = 0;
    for (const auto& [other, millis] : used) {
      of_kind += other == &kind ? millis : 0;
      of_vendor += other->vendor == kind.vendor ? millis : 0;
    }
    AddToModel(kind, CardsOf(kind.vendor).card_millis * of_kind / of_vendor);
  }
}

void Footprint::CountUnderModels(absl::Span<const DeviceKind* const> possible, bool least,
                                 absl::Span<const Interned<Resource>> wide_keys) {
  for (const DeviceKind* kind : possible) {
    const auto is_other_model = [&](const DeviceKind* other) {
      return other->vendor == kind->vendor && other->model_resource != kind->model_resource;
    };
    if (kind->model_resource.get() != nullptr &&
        (!least || std::ranges::none_of(possible, is_other_model)))
      host_.Set(kind->model_resource, CardsOf(kind->vendor).card_millis);
  }
  for (const Interned<Resource>& key : wide_keys) {
    const auto is_named = [&](const DeviceKind* kind) {
      return key->Covers(*kind->model_resource);
    };
    const auto* const named = std::ranges::find_if(possible, is_named);
    if (named == possible.end() || (least && !std::ranges::all_of(possible, is_named))) continue;
    // The key's own entry corrects the sum of its models.
    host_.Set(key, CardsOf((*named)->vendor).card_millis - Get(*key) + host_.Get(*key));
  }
}

Footprint Footprint::Sum(const Pod& pod, bool is_steady, auto cards_of) {
  Footprint footprint;
  footprint.host_ = is_steady ? pod.steady : pod.request->launch;
  absl::InlinedVector<TwoSizes<Cards>, 2> sizes;
  for (const CardDemand& demand : pod.request->cards) {
    if (demand.vendor >= sizes.size()) sizes.resize(demand.vendor + 1);
    const auto [kind, cards] = cards_of(demand);
    sizes[demand.vendor].Add(kind->RoleOf(demand.role), cards);
  }
  for (const auto& [launch, steady] : sizes) {
    footprint.cards_.push_back(is_steady ? steady : launch);
  }
  return footprint;
}

Footprint Footprint::Of(const Allocation& allocation, const NodeInfo& info, bool is_steady) {
  Used used;
  Footprint footprint = Sum(*allocation.pod, is_steady, [&](const CardDemand& demand) {
    if (allocation.IsServedByClaim(demand, info.node())) return std::pair(&UnknownKind(), Cards{});
    const DeviceKind* kind = nullptr;
    Cards sum;
    int64_t shares = 0;
    for (const DeviceShare& share : allocation.device_shares) {
      if (share.container != demand.container || share.vendor != demand.vendor) continue;
      const DeviceKind& its = KindOf(share.device_id, demand.vendor, info.node());
      if (its.resource != demand.resource) continue;
      kind = &its;
      sum += CardsOf(*kind, demand);
      used.emplace_back(kind, CardsOf(*kind, demand.ShareOf(*kind)).card_millis);
      ++shares;
    }
    // The mean, as a node's cards may be of several kinds.
    if (kind != nullptr)
      return std::pair(kind, Cards{sum.millis / shares, sum.memory_mib / shares, sum.cores / shares,
                                   sum.card_millis / shares});
    kind = &KindOf("", demand.vendor, info.node());
    if (kind != &UnknownKind()) used.emplace_back(kind, 1);
    return std::pair(kind, CardsOf(*kind, demand));
  });
  footprint.DivideAmongModels(used);
  for (const ClaimUse& use : allocation.claims) {
    if (!use.pays) continue;
    footprint.host_ += use.claim->class_use;
    ForEachCardOf(*use.claim, info.node(), [&](int32_t card, const Share& share) {
      const DeviceKind& kind = *info.node().devices[card].kind;
      footprint.AddCards(kind, CardsOf(kind, share));
    });
  }
  return footprint;
}

Footprint Footprint::OfClosedCards(const NodeInfo& info, IsOwn is_own) {
  Footprint footprint;
  if (info.closing_pods().empty()) return footprint;
  for (int device = 0; device < std::ssize(info.load().devices); ++device) {
    if (!IsClosedBy(info, device, is_own)) continue;
    const DeviceKind& kind = *info.load().devices[device].kind;
    const auto paid =
        SumByPod<Cards>(info.residents(device), is_own, [&](const Resident& resident) {
          if (kind.is_dra()) return CardsOf(kind, resident.share);
          const CardDemand* demand =
              resident.pod->request->DemandOf(resident.container, kind.vendor);
          return demand == nullptr ? Cards{} : CardsOf(kind, demand->ShareOf(kind));
        });
    const Share unpaid = UnpaidPart(info, device, is_own);
    const Cards all = CardsOf(kind, kind.capacity);
    footprint.AddCards(
        kind, {std::max<int64_t>(all.millis - paid.millis, 0), unpaid.memory_mib, unpaid.cores,
               std::max<int64_t>(all.card_millis - paid.card_millis, 0)});
  }
  return footprint;
}

Footprint Footprint::OfAdding(const Allocation& allocation, const NodeInfo& info) {
  Footprint footprint = Of(allocation, info);
  if (info.closing_pods().empty() && !allocation.pod->request->ClosesCards()) return footprint;
  const auto is_own = [&](const Occupant& other) {
    return other.queue() == allocation.pod->batch.queue;
  };
  NodeInfo after = info;
  after.Add(allocation);
  footprint.Add(OfClosedCards(after, is_own));
  footprint.Add(OfClosedCards(info, is_own), -1);
  return footprint;
}

Footprint::Cards Footprint::WholeCardsFor(const CardDemand& demand,
                                          absl::Span<const Interned<DeviceKind>> kinds) {
  std::optional<Cards> smallest;
  for (const Interned<DeviceKind>& kind : kinds) {
    if (!CouldTake(demand, *kind)) continue;
    // Several instances may lie on one card.
    const int64_t count = kind->instanced ? 1 : demand.count;
    const Share all = BilledCapacity(*kind);
    const auto millis = static_cast<int64_t>(kMillisPerCard * kind->cards());
    const Cards cards{count * millis, count * all.memory_mib, count * all.cores, count * millis};
    smallest = smallest.value_or(cards);
    *smallest = {
        std::min(smallest->millis, cards.millis), std::min(smallest->memory_mib, cards.memory_mib),
        std::min(smallest->cores, cards.cores), std::min(smallest->card_millis, cards.card_millis)};
  }
  return smallest.value_or(
      Cards{.millis = demand.count * kMillisPerCard, .card_millis = demand.count * kMillisPerCard});
}

Footprint Footprint::Estimate(const Pod& pod, absl::Span<const Interned<DeviceKind>> kinds,
                              bool least, absl::Span<const Interned<Resource>> wide_keys) {
  const auto may_be_free = [&](const CardDemand& demand) {
    return least && demand.certainty == CardDemand::Certainty::kNone;
  };
  // A few replicas in the fleet must not shrink what pods that could take whole cards are owed.
  const auto rank = [&](const DeviceKind& kind, const Cards& cards) {
    return std::tuple(!least && kind.part, cards.millis, -cards.memory_mib);
  };
  absl::InlinedVector<const DeviceKind*, 16> possible;
  Footprint footprint = Sum(pod, pod.init_finished, [&](const CardDemand& demand) {
    const DeviceKind* chosen = &UnknownKind();
    if (may_be_free(demand)) return std::pair(chosen, Cards{});
    std::optional<Cards> cheapest;
    int64_t least_mib = kUnlimited;
    for (const Interned<DeviceKind>& kind : kinds) {
      if (!CouldTake(demand, *kind)) continue;
      possible.push_back(kind.get());
      const Cards cards = CardsOf(*kind, demand);
      least_mib = std::min(least_mib, cards.memory_mib);
      if (cheapest && rank(*kind, cards) >= rank(*chosen, *cheapest)) continue;
      cheapest = cards;
      chosen = kind.get();
    }
    if (!cheapest) return std::pair(chosen, CardsOf(*chosen, demand));
    if (least) cheapest->memory_mib = least_mib;
    return std::pair(chosen, *cheapest);
  });
  footprint.host_ += pod.request->class_use;

  Footprint whole;
  for (const CardDemand& demand : pod.request->cards) {
    if (!pod.request->ClosesCards() || may_be_free(demand)) continue;
    // At the least, all containers share the same cards.
    const Cards cards = WholeCardsFor(demand, kinds);
    if (least) {
      whole.CardsOf(demand.vendor).RaiseTo(cards);
    } else {
      whole.CardsOf(demand.vendor) += cards;
    }
  }
  for (size_t vendor = 0; vendor < whole.cards_.size(); ++vendor)
    footprint.CardsOf(vendor).RaiseTo(whole.cards_[vendor]);
  footprint.CountUnderModels(possible, least, wide_keys);
  return footprint;
}

Footprint Footprint::OfNode(const NodeInfo& info) {
  Footprint footprint;
  const Node& node = info.node();
  if (!node.fault.empty()) return footprint;
  footprint.host_ = node.allocatable;
  if (node.allocatable.pods == kUnlimited) footprint.host_.pods = 1'000'000;
  for (const Device& device : node.devices) {
    if (device.state != DeviceState::kInService) continue;
    footprint.AddCards(*device.kind, CardsOf(*device.kind, device.kind->capacity));
  }
  return footprint;
}

int64_t Footprint::Get(const Resource& resource) const {
  if (resource.role == Resource::Role::kModelKey) {
    int64_t sum = 0;
    for (const auto& [other, amount] : host_.others()) sum += resource.Covers(*other) ? amount : 0;
    return sum;
  }
  if (!resource.BelongsToVendor()) return host_.Get(resource);
  const Cards cards = resource.vendor < cards_.size() ? cards_[resource.vendor] : Cards{};
  switch (resource.role) {
    case Resource::Role::kDeviceCount:
      return cards.millis;
    case Resource::Role::kDeviceMemory:
      return cards.memory_mib;
    case Resource::Role::kDeviceCores:
      return cards.cores;
    default:
      return 0;
  }
}

double Footprint::CountCards() const {
  double millis = 0;
  for (const Cards& cards : cards_) millis += cards.card_millis;
  return millis / kMillisPerCard;
}

void Footprint::ForgetModels() {
  Resources models;
  for (const auto& [resource, amount] : host_.others()) {
    if (resource->role == Resource::Role::kModel) models.Set(resource, amount);
  }
  host_ -= models;
}

void Footprint::Add(const Footprint& other, int sign) {
  if (sign > 0) {
    host_ += other.host_;
  } else {
    host_ -= other.host_;
  }
  for (size_t vendor = 0; vendor < other.cards_.size(); ++vendor) {
    const auto& [millis, memory_mib, cores, card_millis] = other.cards_[vendor];
    CardsOf(vendor) += {sign * millis, sign * memory_mib, sign * cores, sign * card_millis};
  }
}

namespace {

// The count resource may count slices or replicas.
int64_t LeastMillisOfOne(VendorId vendor, absl::Span<const Interned<DeviceKind>> kinds) {
  double least = 1;
  for (const Interned<DeviceKind>& kind : kinds) {
    if (kind->vendor == vendor && kind->resource.get() == nullptr)
      least = std::min(least, kind->cards());
  }
  return static_cast<int64_t>(kMillisPerCard * least);
}

// The thousandths of a card that `count` comes to, given the memory and cores in `requests`.
int64_t CardMillisOf(const Resources::Entry& count, const QueueAmounts& requests,
                     absl::Span<const Interned<DeviceKind>> kinds) {
  using enum Resource::Role;
  const VendorId vendor = count.first->vendor;
  int64_t largest_mib = 0;
  for (const Interned<DeviceKind>& kind : kinds) {
    if (kind->vendor != vendor) continue;
    if (kind->counts_slots) return count.second;
    largest_mib = std::max<int64_t>(largest_mib, kind->capacity.memory_mib);
  }
  std::optional<double> cards;
  for (const auto& [resource, amount] : requests) {
    if (resource->role <= kDeviceCount || resource->vendor != vendor) continue;
    const double each = resource->role == kDeviceMemory ? largest_mib : kWholePercent;
    const bool is_measured = resource->role != kDeviceOther && each > 0;
    cards = std::max(cards.value_or(0), is_measured ? amount / each : 0);
  }
  if (!cards) return count.second * LeastMillisOfOne(vendor, kinds) / kMillisPerCard;
  const auto millis = static_cast<int64_t>(std::min<double>(count.second, *cards * kMillisPerCard));
  // Each share's cost is rounded down on its own.
  return millis % kMillisPerCard == 0 ? millis : millis - (count.second / kMillisPerCard - 1);
}

}  // namespace

QueueAmounts LeastCostOf(const QueueAmounts& requests,
                         absl::Span<const Interned<DeviceKind>> kinds) {
  QueueAmounts cost;
  for (const Resources::Entry& request : requests) {
    const Resource& resource = *request.first;
    // Volcano's controller repeats each amount under its names in a ResourceQuota.
    if (resource.name.starts_with("requests.") || resource.name.starts_with("limits.") ||
        resource.name.starts_with("count/") || resource.role == Resource::Role::kDeviceOther) {
      continue;
    }
    const int64_t amount = resource.role == Resource::Role::kDeviceCount
                               ? CardMillisOf(request, requests, kinds)
                               : request.second;
    if (amount > 0) cost.emplace_back(request.first, amount);
  }
  return cost;
}

}  // namespace berth
