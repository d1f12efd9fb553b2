#include "core/batch/domain_choice.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/batch/followers.h"
#include "core/batch/preemption_state.h"
#include "core/batch/queue_rules.h"
#include "core/fit/host_rules.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_columns.h"
#include "core/ledger/node_info.h"
#include "core/model/node_rules.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

constexpr size_t kMaxAffinityDomains = 16;

int64_t SumOver(const Ledger& ledger, const Domain* domain, auto of_node) {
  int64_t sum = 0;
  const size_t count = domain != nullptr ? domain->size() : ledger.id_limit();
  for (size_t i = 0; i < count; ++i)
    sum += of_node(domain != nullptr ? (*domain)[i] : static_cast<NodeId>(i));
  return sum;
}

// At most so many pods of this size fit in the room.
int64_t MostThatFit(const Headroom& room, const Headroom& least) {
  if (!Covers(room, least)) return 0;
  int64_t most = kMaxGangSize;
  if (least.cpu_millis > 0) most = std::min(most, room.cpu_millis / least.cpu_millis);
  if (least.memory_bytes > 0) most = std::min(most, room.memory_bytes / least.memory_bytes);
  if (least.idle_cards > 0) most = std::min<int64_t>(most, room.idle_cards / least.idle_cards);
  return most;
}

// About how many pods like this one have room in the domain.
int64_t RoomFor(const Pod& pod, const Ledger& ledger, const Domain* domain) {
  const Headroom least = LeastHeadroom(*pod.request);
  return SumOver(ledger, domain, [&](NodeId node) -> int64_t {
    const Headroom& room = ledger.headroom(node);
    const int64_t most = MostThatFit(room, least);
    if (most == 0 || !NodeAdmits(*pod.request, ledger.info(node), nullptr)) return 0;
    return pod.request->cards.empty() ? most
                                      : std::min(most, 1 + room.free_card_millis / kMillisPerCard);
  });
}

// By node, the points that the pod's preferences and then its queue's models give it, and the
// lowest where it has no room. Empty if all nodes are equal.
std::vector<int64_t> PreferencesOf(const CycleContext& context, const Pod& pod) {
  const Evaluator evaluator = context.placer.EvaluatorFor(
      pod, ClusterRules::Scope::kAll, RankModels(pod, context.queues, context.ledger));
  if (evaluator.preferences().empty() && evaluator.ranks().empty()) return {};
  std::vector<int64_t> points(context.ledger.id_limit(), std::numeric_limits<int64_t>::min());
  for (const auto& [node, score] : context.placer.Best(evaluator, {}, kMaxNodes))
    points[node] = kModelRanks * (evaluator.preferences().empty() ? 0 : PreferenceIn(score)) -
                   evaluator.RankOf(node);
  return points;
}

std::vector<Domain> FreestDomains(const CycleContext& context, const std::string& label,
                                  const Pod& pod) {
  const Ledger& ledger = context.ledger;
  const std::shared_ptr<const NodeColumn> column = ledger.DomainsOf(label);
  const NodeFilter filter(context.settings, Quota(),
                          ClusterRules(pod, ledger, ClusterRules::Scope::kAnyOrder),
                          ClaimContext::Of(pod, ledger), pod);
  // The free cards and CPU of each, and its nodes.
  std::vector<std::pair<std::pair<int64_t, int64_t>, Domain>> by_room(column->limit);
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    if ((*column)[node] == NodeColumn::kNone || !ledger.info(node).present()) continue;
    auto& [room, domain] = by_room[(*column)[node]];
    domain.push_back(node);
    if (!filter.Admits(ledger.info(node))) continue;
    room.first += pod.request->cards.empty() ? 0 : ledger.headroom(node).free_card_millis;
    room.second += ledger.headroom(node).cpu_millis;
  }
  std::ranges::stable_sort(by_room, std::greater(), [](const auto& entry) { return entry.first; });
  std::vector<Domain> domains;
  for (auto& [room, domain] : by_room) {
    if (!domain.empty() && domains.size() < kMaxAffinityDomains)
      domains.push_back(std::move(domain));
  }
  return domains;
}

}  // namespace

DomainChoice::DomainChoice(const CycleContext& context, const PodSet& set, const Domain* within)
    : context_(context), set_(set) {
  const Ledger& ledger = context.ledger;
  for (const std::vector<const Domain*>& level :
       context.topology.LevelsFor(*set.topology, set.nodes)) {
    std::vector<std::pair<std::pair<int64_t, int64_t>, const Domain*>> by_room;
    for (const Domain* domain : Within(level, within)) {
      auto& [cards, cpu] = by_room.emplace_back(std::pair(0, 0), domain).first;
      if (domain == nullptr) continue;
      for (const NodeId node : *domain) {
        cards += ledger.headroom(node).free_card_millis;
        cpu += ledger.headroom(node).cpu_millis;
      }
    }
    std::ranges::stable_sort(by_room, {}, [](const auto& entry) { return entry.first; });
    std::vector<const Domain*>& sorted = levels_.emplace_back();
    for (const auto& [room, domain] : by_room) sorted.push_back(domain);
  }
}

std::vector<const Domain*> DomainChoice::Within(const std::vector<const Domain*>& level,
                                                const Domain* within) {
  if (within == nullptr) return level;
  std::vector<const Domain*> domains;
  for (const Domain* domain : level) {
    Domain both;
    if (domain != nullptr) {
      std::ranges::copy_if(*domain, std::back_inserter(both),
                           [&](NodeId node) { return std::ranges::binary_search(*within, node); });
    }
    if (domain == nullptr || both.size() == within->size()) {
      domains.push_back(within);
    } else if (!both.empty()) {
      domains.push_back(both.size() == domain->size() ? domain
                                                      : &owned_.emplace_back(std::move(both)));
    }
  }
  return domains;
}

std::vector<const Domain*> DomainChoice::ForFreeRoom(const Unit& unit) const {
  const Pod& pod = *unit.candidates.front()->pod;
  const std::vector<int64_t> points = PreferencesOf(context_, pod);
  std::vector<const Domain*> domains;
  for (const std::vector<const Domain*>& level : levels_) {
    // With its rating for followers, its points, and its room as far as all members need that.
    std::vector<std::pair<std::tuple<int64_t, int64_t, int64_t>, const Domain*>> rated;
    for (const Domain* domain : level) {
      if (!MayFitFreeRoom(context_.ledger, unit, domain)) continue;
      int64_t most = std::numeric_limits<int64_t>::min();
      for (size_t i = 0; !points.empty() && domain != nullptr && i < domain->size(); ++i)
        most = std::max(most, points[(*domain)[i]]);
      const int64_t room = unit.elastic > 0 ? RoomFor(pod, context_.ledger, domain) : 0;
      rated.push_back({{RateForFollowers(unit, context_, domain), most,
                        std::min(room, unit.missing.count() + unit.elastic)},
                       domain});
    }
    std::ranges::stable_sort(rated, std::greater(), [](const auto& entry) { return entry.first; });
    std::ranges::copy(std::views::values(rated), std::back_inserter(domains));
  }
  return domains;
}

bool DomainChoice::KeepOnly(absl::FunctionRef<bool(const Domain&)> suits) {
  Topology::Levels kept = levels_;
  for (std::vector<const Domain*>& level : kept)
    std::erase_if(level, [&](const Domain* one) { return one != nullptr && !suits(*one); });
  if (std::ranges::all_of(kept, [](const auto& level) { return level.empty(); })) return false;
  levels_ = std::move(kept);
  return true;
}

const Domain* DomainChoice::Union(absl::Span<const Part> parts) {
  Domain& all = owned_.emplace_back();
  for (const Part& part : parts) all.insert(all.end(), part.domain->begin(), part.domain->end());
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return &all;
}

const Domain* DomainChoice::Narrow(const Domain* domain, const Unit& unit,
                                   absl::FunctionRef<bool(const Domain*)> fits) {
  const Pod& pod = *unit.candidates.front()->pod;
  const int64_t alike = std::ranges::count(unit.candidates, pod.request,
                                           [](const Member* m) { return m->pod->request; });
  const int64_t needed = std::min<int64_t>(unit.missing.count(), alike) + unit.elastic;
  if (needed < 2 && unit.missing.count() < 2 && set_.nodes.empty()) return domain;
  const auto room_in = [&](const Domain* part) { return RoomFor(pod, context_.ledger, part); };
  return Narrow(domain, needed, set_.nodes, room_in, fits);
}

const Domain* DomainChoice::NarrowAround(const Domain* domain, absl::Span<const NodeId> nodes,
                                         absl::FunctionRef<bool(const Domain*)> fits) {
  absl::flat_hash_map<NodeId, int64_t> members;
  int64_t most = 0;
  for (const NodeId node : nodes) most = std::max(most, ++members[node]);
  const auto room_in = [&](const Domain* part) { return most * std::ssize(*part); };
  return Narrow(domain, std::ssize(nodes), nodes, room_in, fits);
}

const Domain* DomainChoice::Narrow(const Domain* domain, int64_t needed,
                                   absl::Span<const NodeId> used,
                                   absl::FunctionRef<int64_t(const Domain*)> room_in,
                                   absl::FunctionRef<bool(const Domain*)> fits) {
  const Topology::Levels all = context_.topology.LevelsFor({.label = set_.topology->label}, {});
  if (all.size() < 2) return domain;
  std::vector<int64_t> members(context_.ledger.id_limit());
  for (const NodeId node : used) ++members[node];
  // The last level is the whole cluster.
  for (size_t tier = all.size() - 1; tier-- > 0;) {
    std::vector<Part> parts;
    for (const Domain* part : Within(all[tier], domain)) {
      const int64_t there = SumOver(context_.ledger, part, [&](NodeId n) { return members[n]; });
      parts.push_back({there, room_in(part), part});
    }
    if (parts.size() < 2) continue;
    std::ranges::stable_sort(parts, std::greater(),
                             [](const Part& part) { return std::pair(part.members, part.room); });
    size_t count = 1;
    int64_t left = needed;
    for (; count < parts.size() && parts[count - 1].room < left; ++count)
      left -= parts[count - 1].room;
    // The last is the smallest that takes the rest, which keeps larger ones whole.
    if (const auto rest = parts.begin() + count - 1; rest->members == 0) {
      const auto too_small =
          std::find_if(rest + 1, parts.end(), [&](const Part& part) { return part.room < left; });
      std::rotate(rest, too_small - 1, too_small);
    }
    for (size_t step = 1; count < parts.size(); count += std::exchange(step, 2 * step)) {
      const Domain* narrower = Union(absl::MakeSpan(parts).first(count));
      if (!fits(narrower)) continue;
      domain = narrower;
      break;
    }
  }
  return domain;
}

bool MayFitFreeRoom(const Ledger& ledger, const Unit& unit, const Domain* domain) {
  absl::flat_hash_map<const Request*, int64_t> counts;
  for (const Member* member : unit.candidates) ++counts[member->pod->request.get()];
  int64_t most = 0;
  for (const auto& [shape, count] : counts) {
    const Headroom least = LeastHeadroom(*shape);
    most += std::min(count, SumOver(ledger, domain, [&](NodeId node) {
                       return MostThatFit(ledger.headroom(node), least);
                     }));
  }
  return most >= unit.missing.count();
}

std::vector<Domain> AffinityDomains(const CycleContext& context, const Unit& unit) {
  if (unit.missing.count() < 2) return {};
  absl::flat_hash_set<std::string_view> claims;
  for (const Member* member : unit.candidates) {
    const Pod& pod = *member->pod;
    if (!pod.constraints().affinity.empty())
      return FreestDomains(context, pod.constraints().affinity.front().topology_key, pod);
    for (const VolumeLedger::Unbound& unbound : context.ledger.volumes().UnboundClaimsOf(pod)) {
      if (claims.insert(unbound.mount->claim).second) continue;
      std::vector<Domain> domains = FreestDomains(context, std::string(kHostnameLabel), pod);
      std::ranges::move(FreestDomains(context, std::string(kZoneLabels.front().second), pod),
                        std::back_inserter(domains));
      return domains;
    }
  }
  return {};
}

}  // namespace berth
