#include "core/batch/domain_choice.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/batch/preemption_state.h"
#include "core/fit/host_rules.h"
#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/obstacles.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

// Preemption is tried in at most this many domains.
constexpr size_t kMaxDomainsPriced = 16;

std::string DescribeRuledOut(int nodes, const Member& member) {
  std::string text = absl::StrCat(nodes, nodes == 1 ? " node has" : " nodes have", " room, but ",
                                  nodes == 1 ? "is" : "are",
                                  " ruled out by another filter, such as for volumes or affinity");
  for (const Spread& spread : member.spreads) {
    if (spread.is_strict) absl::StrAppend(&text, ", or by another member's ", spread.name);
  }
  return text;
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

std::optional<GangAllocator::Attempt> DomainChoice::PlaceInFreeDomain(
    const Unit& unit, GangAllocator& allocator) const {
  if (levels_.empty()) return std::nullopt;
  int64_t fewest_whole_cards = kMaxDevicesPerNode;
  for (const Member* member : unit.candidates) {
    fewest_whole_cards =
        std::min<int64_t>(fewest_whole_cards, LeastHeadroom(*member->pod->request).idle_cards);
  }
  const GangAllocator::Mark start = allocator.Here();
  for (const std::vector<const Domain*>& level : levels_) {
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

GangAllocator::Attempt DomainChoice::Place(const Unit& unit, GangAllocator& allocator) const {
  if (std::optional<GangAllocator::Attempt> attempt = PlaceInFreeDomain(unit, allocator))
    return *std::move(attempt);
  const bool may_evict = unit.preemptor.any();
  if (!is_required()) return allocator.Place(unit, nullptr, may_evict);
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
  } else if (domains.front() == nullptr && unfit.except_nodes == nullptr && unfit.spreads.empty()) {
    refusal = context_.placer.Explain(*unfit.pod, {});
  } else {
    // The attempt has changed no level's order, which was fixed before it.
    NodeFilter::ScanResult scan = NodeFilter(context_.settings, context_.ledger, *unfit.pod)
                                      .Scan(context_.ledger, domains.front());
    refusal = std::move(scan.refusal);
    const int ruled_out = scan.feasible.size();
    if (ruled_out > 0) {
      refusal.set_reason(absl::StrCat(refusal.obstacles().empty() ? "" : refusal.reason() + "; ",
                                      DescribeRuledOut(ruled_out, unfit)));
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
