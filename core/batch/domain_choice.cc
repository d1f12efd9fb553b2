#include "core/batch/domain_choice.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/batch/preemption_state.h"
#include "core/fit/host_rules.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_columns.h"
#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

// Preemption, and a gang with pod affinity, are tried in at most this many domains.
constexpr size_t kMaxDomainsPriced = 16;

std::string DescribeRuledOut(int nodes) {
  return absl::StrCat(nodes, nodes == 1 ? " node has" : " nodes have", " room, but ",
                      nodes == 1 ? "is" : "are",
                      " ruled out by another filter, such as for DRA devices");
}

}  // namespace

DomainChoice::DomainChoice(const CycleContext& context,
                           const std::optional<TopologyConstraint>& constraint,
                           absl::Span<const AssignedPod> assigned_pods)
    : context_(context), constraint_(constraint) {
  if (!constraint) return;
  for (const std::vector<const Domain*>& level :
       context.topology.Levels(*constraint, assigned_pods)) {
    std::vector<std::pair<int64_t, const Domain*>> by_room;
    by_room.reserve(level.size());
    for (const Domain* domain : level) by_room.emplace_back(FreeCardMillis(domain), domain);
    std::ranges::stable_sort(by_room, {}, &std::pair<int64_t, const Domain*>::first);
    std::vector<const Domain*>& sorted = levels_.emplace_back();
    for (const auto& [room, domain] : by_room) sorted.push_back(domain);
  }
}

int64_t DomainChoice::FreeCardMillis(const Domain* domain) const {
  int64_t sum = 0;
  for (const NodeId node : *domain) sum += context_.ledger.headroom(node).free_card_millis;
  return sum;
}

std::vector<const Domain*> DomainChoice::Fallbacks() const {
  if (!is_required()) return {nullptr};
  if (levels_.empty()) return {};
  return {levels_.back().rbegin(), levels_.back().rend()};
}

// By node, the points that the pod's preferences give it, and the lowest where it has no room.
// Empty if it has none.
std::vector<int64_t> DomainChoice::PreferencesOf(const Pod& pod) const {
  const Evaluator evaluator = context_.placer.EvaluatorFor(pod);
  if (evaluator.preferences().empty()) return {};
  std::vector<int64_t> points(context_.ledger.id_limit(), std::numeric_limits<int64_t>::min());
  for (const auto& [node, score] : context_.placer.Best(evaluator, {}, kMaxNodes))
    points[node] = PreferenceIn(score);
  return points;
}

std::optional<GangAllocator::Attempt> DomainChoice::PlaceInFreeDomain(
    const Unit& unit, GangAllocator& allocator) const {
  if (levels_.empty()) return std::nullopt;
  int64_t fewest_whole_cards = kMaxDevicesPerNode;
  for (const Member* member : unit.candidates) {
    fewest_whole_cards =
        std::min<int64_t>(fewest_whole_cards, LeastHeadroom(*member->pod->request).idle_cards);
  }
  const GangAllocator::Mark start = allocator.Here();
  const std::vector<int64_t> points = PreferencesOf(*unit.candidates.front()->pod);
  for (std::vector<const Domain*> level : levels_) {
    if (!points.empty()) {
      absl::flat_hash_map<const Domain*, int64_t> best;
      for (const Domain* domain : level) {
        int64_t& most = best[domain] = std::numeric_limits<int64_t>::min();
        for (const NodeId node : *domain) most = std::max(most, points[node]);
      }
      std::ranges::stable_sort(level, std::greater(),
                               [&](const Domain* domain) { return best.at(domain); });
    }
    for (const Domain* domain : level) {
      if (FreeCardMillis(domain) < kMillisPerCard * fewest_whole_cards * unit.missing.count())
        continue;
      GangAllocator::Attempt attempt = allocator.Place(unit, domain, false);
      if (attempt.succeeded) return attempt;
      allocator.RollBackTo(start);
    }
  }
  return std::nullopt;
}

// The domains in which members may have to follow the first, the freest first: those of a required
// pod affinity, or those that the volume of a shared claim may be bound in.
std::vector<Domain> DomainChoice::AffinityDomains(const Unit& unit) const {
  if (unit.missing.count() < 2) return {};
  absl::flat_hash_set<std::string_view> claims;
  for (const Member* member : unit.candidates) {
    const Pod& pod = *member->pod;
    if (!pod.constraints().affinity.empty())
      return FreestDomains(pod.constraints().affinity.front().topology_key, pod);
    for (const VolumeLedger::Unbound& unbound : context_.ledger.volumes().UnboundClaimsOf(pod)) {
      if (claims.insert(unbound.mount->claim).second) continue;
      std::vector<Domain> domains = FreestDomains(std::string(kHostnameLabel), pod);
      std::ranges::move(FreestDomains(std::string(kZoneLabels.front().second), pod),
                        std::back_inserter(domains));
      return domains;
    }
  }
  return {};
}

std::vector<Domain> DomainChoice::FreestDomains(const std::string& label, const Pod& pod) const {
  const Ledger& ledger = context_.ledger;
  const std::shared_ptr<const NodeColumn> column = ledger.DomainsOf(label);
  const NodeFilter filter(context_.settings, Quota(),
                          ClusterRules(pod, ledger, ClusterRules::Scope::kAnyOrder), pod);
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
    if (!domain.empty() && domains.size() < kMaxDomainsPriced) domains.push_back(std::move(domain));
  }
  return domains;
}

// Members with pod affinity must follow the first, whose best node may be in a domain that is too
// small for them all. So other domains are tried too, on free room first.
GangAllocator::Attempt DomainChoice::PlaceAnywhere(const Unit& unit,
                                                   GangAllocator& allocator) const {
  const bool may_evict = unit.preemptor.any();
  const std::vector<Domain> domains = AffinityDomains(unit);
  if (domains.empty()) return allocator.Place(unit, nullptr, may_evict);

  const absl::Cleanup forget = [&] { allocator.ForgetDomains(); };
  const GangAllocator::Mark start = allocator.Here();
  for (int evicts = 0; evicts <= (may_evict ? 1 : 0); ++evicts) {
    for (size_t i = 0; i <= domains.size(); ++i) {
      GangAllocator::Attempt attempt =
          allocator.Place(unit, i == 0 ? nullptr : &domains[i - 1], evicts > 0);
      if (attempt.succeeded) return attempt;
      allocator.RollBackTo(start);
    }
  }
  return allocator.Place(unit, nullptr, may_evict);
}

std::optional<EventualFit> DomainChoice::FindEventualFit(
    const Unit& unit, const absl::flat_hash_set<NodeId>& taken) const {
  std::vector<const Domain*> domains = Fallbacks();
  const std::vector<Domain> by_affinity =
      is_required() ? std::vector<Domain>() : AffinityDomains(unit);
  for (const Domain& domain : by_affinity) domains.push_back(&domain);
  return berth::FindEventualFit(context_, unit, domains, taken);
}

GangAllocator::Attempt DomainChoice::Place(const Unit& unit, GangAllocator& allocator) const {
  if (std::optional<GangAllocator::Attempt> attempt = PlaceInFreeDomain(unit, allocator))
    return *std::move(attempt);
  const bool may_evict = unit.preemptor.any();
  if (!is_required()) return PlaceAnywhere(unit, allocator);
  const std::vector<const Domain*> domains = Fallbacks();
  if (domains.empty()) return {.unfit = unit.candidates.front()};

  const GangAllocator::Mark start = allocator.Here();
  const Domain* best = domains.front();
  std::optional<EvictionCost> best_cost;
  for (size_t i = 0; may_evict && i < std::min(domains.size(), kMaxDomainsPriced); ++i) {
    const GangAllocator::Attempt attempt = allocator.Place(unit, domains[i], true);
    allocator.RollBackTo(start);
    if (!attempt.succeeded || (best_cost && *best_cost <= attempt.cost)) continue;
    best = domains[i];
    best_cost = attempt.cost;
  }
  return allocator.Place(unit, best, best_cost.has_value());
}

v1::Refusal DomainChoice::Explain(const Job& job, const Unit& unit,
                                  const GangAllocator::Attempt& attempt) const {
  const Member& unfit = *attempt.unfit;
  const std::vector<const Domain*> domains = Fallbacks();
  v1::Refusal refusal;
  if (domains.empty()) {
    refusal.set_reason("0 such domains can take it");
  } else if (domains.front() == nullptr && unfit.except_nodes == nullptr) {
    refusal = context_.placer.Explain(*unfit.pod, {});
  } else {
    // The attempt has changed no level's order, which was fixed before it.
    NodeFilter::ScanResult scan = NodeFilter(context_.settings, context_.ledger, *unfit.pod)
                                      .Scan(context_.ledger, domains.front());
    refusal = std::move(scan.refusal);
    const int ruled_out = scan.feasible.size();
    if (ruled_out > 0) {
      refusal.set_reason(absl::StrCat(refusal.obstacles().empty() ? "" : refusal.reason() + "; ",
                                      DescribeRuledOut(ruled_out)));
    }
  }
  if (unit.missing.count() == 1 && !is_required()) return refusal;
  const int32_t needed = unit.missing.count();
  refusal.set_reason(absl::StrCat("for pod ", unfit.pod->key, ": ", refusal.reason()));
  Prepend(v1::Obstacle::CODE_GANG_SHORT,
          absl::StrCat("gang ", job.key(), " needs room for ", needed,
                       needed == 1 ? " pod" : " pods at once",
                       is_required() ? " within " + Describe(*constraint_) : "",
                       ", but there is room for ", attempt.placed.size()),
          refusal);
  return refusal;
}

}  // namespace berth
