#include "core/policy/lookahead/scarce_nodes.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "core/model/node_rules.h"
#include "core/model/storage.h"
#include "core/policy/lookahead/prices.h"

namespace berth {
namespace {

// These bound the time to price a node. The most demanded reaches are kept.
constexpr size_t kMaxReaches = 32;
constexpr size_t kMaxTerms = 64;

// Leaves `terms` with the nodes that are also in `topology`.
void Narrow(const StorageTopology& topology, std::vector<AffinityTerm>& terms) {
  if (!topology || terms.size() * topology->size() > kMaxTerms) return;
  for (const AffinityTerm& term : std::exchange(terms, {})) {
    for (const Selector& selector : *topology) {
      Selector& both = terms.emplace_back(term).on_labels;
      both.insert(both.end(), selector.begin(), selector.end());
    }
  }
}

}  // namespace

Request ReachOf(const Pod& pod, const VolumeLedger& volumes) {
  const Request& request = *pod.request;
  Request reach{.tolerations = request.tolerations};
  if (TakesAnyNode(request) && pod.volumes.empty()) return reach;
  std::vector<AffinityTerm> terms = request.affinity.value_or(std::vector<AffinityTerm>(1));
  Narrow(std::vector(1, request.node_selector), terms);
  for (const PodVolume& mount : pod.volumes) {
    const VolumeClaim* claim = volumes.FindClaim(mount);
    if (claim == nullptr) continue;
    if (const PersistentVolume* volume = volumes.FindVolume(claim->volume)) {
      Narrow(volume->node_affinity.value_or(std::vector(1, volume->zones)), terms);
    } else if (const StorageClass* storage_class = volumes.FindClass(volumes.ClassOf(*claim))) {
      Narrow(storage_class->allowed_topologies, terms);
    }
  }
  if (!terms.empty() && std::ranges::count(terms, AffinityTerm{}) == 0)
    reach.affinity = std::move(terms);
  return reach;
}

double CardsTaken(const Request& request) {
  constexpr double kTypicalCardMib = 32'768;
  double cards = 0;
  for (const CardDemand& demand : request.cards) {
    if (demand.role == ContainerRole::kInit) continue;
    const double part =
        demand.memory_mib > 0 ? demand.memory_mib / kTypicalCardMib : demand.memory_percent / 100.0;
    cards += demand.count * (part > 0 && !request.card_policy.exclusive ? std::min(part, 1.0) : 1);
  }
  return cards;
}

std::vector<ReachPrice> PriceReaches(const WorkloadHistogram& reaches, const Ledger& ledger) {
  std::vector<WorkloadHistogram::Entry> demands(reaches.entries().begin(), reaches.entries().end());
  std::ranges::stable_sort(demands, std::greater(), &WorkloadHistogram::Entry::weight);
  demands.resize(std::min(demands.size(), kMaxReaches));
  std::vector<ReachPrice> prices;
  for (const auto& [reach, weight] : demands) {
    const std::shared_ptr<const NodeColumn> traits = ledger.TraitsFor(reach);
    int64_t within = 0;
    int64_t all = 0;
    for (NodeId node = 0; node < ledger.id_limit(); ++node) {
      const int32_t free = ledger.headroom(node).free_card_millis;
      all += free;
      within += free > 0 && NodeTraits::Unpack((*traits)[node]).is_usable() ? free : 0;
    }
    if (within == all) continue;
    const double scarcity = weight / reaches.total_weight() * all / (within + 1);
    prices.push_back({reach, PriceOfScarcity(scarcity)});
  }
  return prices;
}

double PriceOn(const Node& node, absl::Span<const ReachPrice> prices) {
  double sum = 0;
  for (const auto& [reach, per_card] : prices)
    sum += NodeTraits::Of(*reach, node).is_usable() ? per_card : 0;
  return std::min(sum, PriceOfScarcity(kMaxScarcity));
}

}  // namespace berth
