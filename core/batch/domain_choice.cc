#include "core/batch/domain_choice.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/fit/node_rules.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

// Evictions are priced in only this many domains.
constexpr size_t kMaxDomainsPriced = 16;

std::string DescribeRuledOut(int nodes, const Member& member) {
  std::string text = absl::StrCat(nodes, " with room ruled out by the caller's own filters");
  for (const Spread& spread : member.spreads) {
    if (spread.is_strict) absl::StrAppend(&text, ", or by another member's ", spread.name);
  }
  return text;
}

}  // namespace

DomainChoice::DomainChoice(const Context& context,
                           const std::optional<TopologyConstraint>& constraint,
                           absl::Span<const Holder> holders)
    : context_(context), constraint_(constraint) {
  if (!constraint) return;
  for (const std::vector<const Domain*>& level : context.topology.Levels(*constraint, holders)) {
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

std::optional<Seater::Attempt> DomainChoice::SeatInFreeDomain(const Unit& unit,
                                                              Seater& seater) const {
  if (levels_.empty()) return std::nullopt;
  int64_t fewest_whole_cards = kMaxDevicesPerNode;
  for (const Member* member : unit.candidates) {
    fewest_whole_cards =
        std::min<int64_t>(fewest_whole_cards, LeastHeadroom(*member->pod->request).idle_cards);
  }
  const Seater::Mark start = seater.Here();
  for (const std::vector<const Domain*>& level : levels_) {
    for (const Domain* domain : level) {
      if (FreeCardMillis(domain) < kMillisPerCard * fewest_whole_cards * unit.shortfall.missing())
        continue;
      Seater::Attempt attempt = seater.Place(unit, domain, false);
      if (attempt.succeeded) return attempt;
      seater.RollBackTo(start);
    }
  }
  return std::nullopt;
}

Seater::Attempt DomainChoice::Place(const Unit& unit, Seater& seater) const {
  if (std::optional<Seater::Attempt> attempt = SeatInFreeDomain(unit, seater))
    return *std::move(attempt);
  const bool may_evict = unit.claimant.any();
  if (!is_required()) return seater.Place(unit, nullptr, may_evict);
  const std::vector<const Domain*> domains = Fallbacks();
  if (domains.empty()) return {.misfit = unit.candidates.front()};

  const Seater::Mark start = seater.Here();
  const Domain* best = domains.front();
  std::optional<EvictionCost> best_cost;
  for (size_t i = 0; may_evict && i < std::min(domains.size(), kMaxDomainsPriced); ++i) {
    const Seater::Attempt attempt = seater.Place(unit, domains[i], true);
    seater.RollBackTo(start);
    if (!attempt.succeeded || (best_cost && *best_cost <= attempt.cost)) continue;
    best = domains[i];
    best_cost = attempt.cost;
  }
  return seater.Place(unit, best, best_cost.has_value());
}

v1::Refusal DomainChoice::Explain(const Job& job, const Unit& unit,
                                  const Seater::Attempt& attempt) const {
  const Member& misfit = *attempt.misfit;
  const std::vector<const Domain*> domains = Fallbacks();
  v1::Refusal refusal;
  if (domains.empty()) {
    refusal.set_reason("0 such domains can take it");
  } else if (domains.front() == nullptr && misfit.except_nodes == nullptr &&
             misfit.spreads.empty()) {
    refusal = context_.placer.Explain(*misfit.pod, {});
  } else {
    // The attempt has changed no level's order, which was fixed before it.
    const Domain* domain = domains.front();
    Obstacles obstacles;
    Evaluator evaluator = context_.placer.EvaluatorFor(*misfit.pod);
    int ruled_out = 0;
    for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
      if (domain != nullptr && !std::ranges::binary_search(*domain, node)) continue;
      if (evaluator.Assign(node, &obstacles) != nullptr) ++ruled_out;
    }
    refusal = std::move(obstacles).ToRefusal();
    if (ruled_out > 0) {
      refusal.set_reason(absl::StrCat(refusal.obstacles().empty() ? "" : refusal.reason() + "; ",
                                      DescribeRuledOut(ruled_out, misfit)));
    }
  }
  if (unit.shortfall.missing() == 1 && !is_required()) return refusal;
  const int32_t needed = unit.shortfall.missing();
  refusal.set_reason(absl::StrCat("for pod ", misfit.pod->key, ": ", refusal.reason()));
  Prepend(v1::Obstacle::CODE_GANG_SHORT,
          absl::StrCat("gang ", job.key(), " needs room for ", needed,
                       needed == 1 ? " pod" : " pods at once",
                       is_required() ? " within " + Describe(*constraint_) : "",
                       ", and has it for ", attempt.seated.size()),
          refusal);
  return refusal;
}

}  // namespace berth
