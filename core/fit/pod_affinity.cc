#include "core/fit/pod_affinity.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/ledger/allocation.h"
#include "core/model/constraints.h"
#include "core/model/selector.h"

namespace berth {
namespace {

using v1::Obstacle;

// The first by name, in the node's domain, for which `is_wanted` is true. It visits every node.
std::string NamePodNear(NodeId node, const DomainCounts& counts, const Ledger& ledger,
                        absl::FunctionRef<bool(const Pod&)> is_wanted) {
  std::optional<Occupant> first;
  for (NodeId other = 0; other < ledger.id_limit(); ++other) {
    if (counts.domains()[other] != counts.domains()[node]) continue;
    ledger.info(other).ForEachOccupant([&](const Allocation& allocation) {
      if (is_wanted(*allocation.pod) && (!first || allocation.pod->key < first->pod->key))
        first = allocation.occupant();
    });
  }
  return first ? DescribeOccupant(*first) : "another pod";
}

}  // namespace

PodAffinityRule::PodAffinityRule(const Pod& pod, const Ledger& ledger, const PodIndex* planned)
    : pod_(pod), ledger_(ledger), matches_itself_(IsMetBy(pod)) {
  const std::vector<PodAffinityTerm>& terms = pod.constraints().affinity;
  for (const PodAffinityTerm& term : terms) CountsFor(term.topology_key, ledger, matches_);
  const auto count = [&](const Pod& example, const CountsByNode& counts) {
    if (!IsMetBy(example)) return;
    for (DomainCounts& by_domain : matches_) by_domain.Add(counts);
  };
  ledger.pods().ForEachGroup(terms.front().pods, count);
  if (planned != nullptr) planned->ForEachGroup(terms.front().pods, count);
  description_ =
      absl::StrCat(DescribeSelector(terms.front().pods.labels), ", with the same ",
                   terms.front().topology_key, terms.size() > 1 ? ", and its other terms" : "");
}

bool MeetsAffinity(const Pod& pod, const Pod& other, const Ledger& ledger) {
  return std::ranges::all_of(pod.constraints().affinity, [&](const PodAffinityTerm& term) {
    return ledger.Selects(term.pods, other);
  });
}

bool CountsOn(const Pod& pod, const Pod& other, const Ledger& ledger) {
  return (!pod.constraints().affinity.empty() && MeetsAffinity(pod, other, ledger)) ||
         std::ranges::any_of(pod.constraints().spread, [&](const SpreadConstraint& constraint) {
           return ledger.Selects(constraint.pods, other);
         });
}

bool PodAffinityRule::Check(const NodeInfo& info, Departures gone, Obstacles* obstacles) const {
  PodCount lost;
  for (const Occupant& other : gone) {
    if (IsMetBy(*other.pod)) lost.Add(PodCount::Of(other));
  }
  bool is_near_assigned = true;
  bool is_near_reserved = true;
  PodCount anywhere;
  for (const DomainCounts& counts : matches_) {
    if (!counts.HasLabel(info.id()))
      return Refuse({Obstacle::CODE_TOPOLOGY_LABEL_MISSING, info.name(), "", counts.key()},
                    obstacles);
    is_near_assigned &= counts.Near(info.id()).assigned > lost.assigned;
    is_near_reserved &= counts.Near(info.id()).reserved > lost.reserved;
    anywhere.Add(counts.total());
    anywhere.Add(lost, -1);
  }
  // The first of a set of pods that need each other may go anywhere, unless room is kept for
  // another.
  const bool is_first =
      matches_itself_ && anywhere.assigned == 0 && (anywhere.reserved == 0 || is_near_reserved);
  return is_near_assigned || is_first ||
         Refuse({Obstacle::CODE_POD_AFFINITY, info.name(), "", description_}, obstacles);
}

AntiAffinityRule::AntiAffinityRule(const Pod& pod, const Ledger& ledger, const PodIndex& pods)
    : pod_(pod), ledger_(ledger) {
  for (const PodAffinityTerm& term : pod.constraints().anti_affinity) {
    ForEachSelected(term.pods, ledger, pods,
                    [&](const Pod& /*example*/, const CountsByNode& counts) {
                      CountsFor(term.topology_key, ledger, avoided_).Add(counts);
                    });
  }
  pods.ForEachWithTermOn(pod, [&](const PodConstraints& other, const CountsByNode& counts) {
    for (const PodAffinityTerm& term : other.anti_affinity) {
      if (ledger.Selects(term.pods, pod))
        CountsFor(term.topology_key, ledger, avoiding_).Add(counts);
    }
  });
  // The index gives them in no fixed order, and the first that refuses a node is the one named.
  std::ranges::sort(avoiding_, {}, &DomainCounts::key);
}

int AntiAffinityRule::CountTerms(const Pod& owner, const std::string& key,
                                 const Pod& target) const {
  return std::ranges::count_if(owner.constraints().anti_affinity, [&](const PodAffinityTerm& term) {
    return term.topology_key == key && ledger_.Selects(term.pods, target);
  });
}

bool AntiAffinityRule::IsClear(const DomainCounts& counts, const NodeInfo& info, Departures gone,
                               Obstacle::Code code, absl::FunctionRef<int(const Pod&)> count_terms,
                               Obstacles* obstacles) const {
  int near = counts.Near(info.id()).all();
  for (const Occupant& other : gone) near -= count_terms(*other.pod);
  if (near <= 0) return true;
  if (obstacles == nullptr) return false;
  std::string subject;
  if (!obstacles->Has(code)) {
    subject = absl::StrCat("the same ", counts.key(), " as ",
                           NamePodNear(info.id(), counts, ledger_,
                                       [&](const Pod& other) { return count_terms(other) > 0; }));
  }
  return Refuse({code, info.name(), "", subject, 0, 0, true}, obstacles);
}

bool AntiAffinityRule::Check(const NodeInfo& info, Departures gone, Obstacles* obstacles) const {
  const auto has_none_avoided = [&](const DomainCounts& counts) {
    return IsClear(
        counts, info, gone, Obstacle::CODE_POD_ANTI_AFFINITY,
        [&](const Pod& other) { return CountTerms(pod_, counts.key(), other); }, obstacles);
  };
  const auto has_none_avoiding = [&](const DomainCounts& counts) {
    return IsClear(
        counts, info, gone, Obstacle::CODE_OTHER_POD_ANTI_AFFINITY,
        [&](const Pod& other) { return CountTerms(other, counts.key(), pod_); }, obstacles);
  };
  return std::ranges::all_of(avoided_, has_none_avoided) &&
         std::ranges::all_of(avoiding_, has_none_avoiding);
}

}  // namespace berth
