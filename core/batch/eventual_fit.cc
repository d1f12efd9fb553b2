#include "core/batch/eventual_fit.h"

#include <algorithm>
#include <utility>

#include "core/batch/domain_choice.h"
#include "core/batch/followers.h"
#include "core/batch/gang_search.h"
#include "core/batch/node_copies.h"
#include "core/fit/volume_rules.h"
#include "core/policy/lookahead/scarce_nodes.h"

namespace berth {
namespace {

using Scope = NodeCopies::Scope;

absl::Time FreeBy(const CycleContext& context, const Unit& unit, const UnitSets& sets,
                  const std::vector<Placement>& places) {
  std::vector<NodeId> nodes;
  absl::flat_hash_set<NodeId> seen;
  absl::Time last_due = context.now;
  for (const Placement& place : places) {
    if (!seen.insert(place.node).second) continue;
    nodes.push_back(place.node);
    for (const auto& [pod, allocation] : context.ledger.info(place.node).allocations()) {
      if (pod->batch.due != absl::InfiniteFuture()) last_due = std::max(last_due, pod->batch.due);
    }
  }
  const auto has_no_limit = [](const Pod& pod) { return !pod.batch.max_runtime; };
  const GangFit fit =
      SearchGang(context, unit, sets, nodes,
                 NodeCopies(context, *unit.preemptor.pod, has_no_limit, Scope::kOthersStay));
  return fit.verdict == Verdict::kFits ? last_due : absl::InfiniteFuture();
}

GangFit SearchDrained(const CycleContext& context, const Unit& unit, const UnitSets& sets,
                      const std::vector<NodeId>& nodes, Scope scope) {
  const Pod& first = *unit.preemptor.pod;
  const auto stays = [&](const Pod& pod) {
    return pod.batch.permanent || (!first.batch.gang.empty() && pod.batch.gang == first.batch.gang);
  };
  return SearchGang(context, unit, sets, nodes, NodeCopies(context, first, stays, scope));
}

// The search sees only the pods that exist, so it would take a domain too small for those that
// follow them. Null stands for all nodes.
std::vector<const Domain*> DomainsFor(const CycleContext& context, const Unit& unit,
                                      const PodSet& set) {
  if (set.topology != nullptr && MustHoldFollowers(set, unit)) {
    DomainChoice choice(context, set, nullptr);
    const auto suits = [&](const Domain& domain) { return IsLargeEnough(unit, context, domain); };
    return choice.KeepOnly(suits) ? choice.Fallbacks() : std::vector<const Domain*>();
  }
  if (set.parts.size() == 1) return DomainsFor(context, unit, set.parts.front());
  return {nullptr};
}

// The caller's vetoes are temporary, a volume or a pod that a member needs may yet come, and a
// member may take the only node that another's volume reaches.
bool IsFailureFinal(const Unit& unit, const Ledger& ledger) {
  const VolumeLedger& volumes = ledger.volumes();
  const bool has_volumes = std::ranges::any_of(
      unit.candidates, [](const Member* member) { return !member->pod->volumes.empty(); });
  const Request reach = ReachOf(*unit.candidates.front()->pod, volumes);
  return std::ranges::all_of(unit.candidates, [&](const Member* member) {
    const Pod& pod = *member->pod;
    return member->except_nodes == nullptr && pod.constraints().affinity.empty() &&
           pod.why_claims_not_ready.empty() && ledger.claims().JoinedBy(pod).empty() &&
           (!has_volumes ||
            (VolumeRules(pod, ledger, volumes).is_settled() && ReachOf(pod, volumes) == reach));
  });
}

}  // namespace

std::optional<EventualFit> FindEventualFit(const CycleContext& context, const Unit& unit,
                                           const UnitSets& sets,
                                           const absl::flat_hash_set<NodeId>& taken) {
  const auto search = [&](const Domain* domain) {
    return SearchDrained(context, unit, sets, EmptiestFirst(context.ledger, domain, taken),
                         Scope::kOthersStay);
  };
  GangFit fit;
  for (const Domain* domain : DomainsFor(context, unit, sets.first_choice)) {
    fit = search(domain);
    if (fit.verdict == Verdict::kFits) break;
  }
  if (fit.verdict != Verdict::kFits) {
    for (const Domain& domain : AffinityDomains(context, unit)) {
      fit = search(&domain);
      if (fit.verdict == Verdict::kFits) break;
    }
  }
  if (fit.verdict != Verdict::kFits) return std::nullopt;
  const absl::Time free_by = FreeBy(context, unit, sets, fit.placements);
  return EventualFit{std::move(fit.placements), free_by};
}

bool NeverFits(const CycleContext& context, const Unit& unit, const UnitSets& sets) {
  return !sets.all().is_stricter && IsFailureFinal(unit, context.ledger) &&
         SearchDrained(context, unit, sets, EmptiestFirst(context.ledger, nullptr),
                       Scope::kOthersLeave)
                 .verdict == Verdict::kDoesNotFit;
}

}  // namespace berth
