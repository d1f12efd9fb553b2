#include "core/batch/preemption_state.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/fit/pod_affinity.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"

namespace berth {
namespace {

// A tenant sets its own cooldown, and must not keep another queue's cards by it for long.
constexpr absl::Duration kLongestBorrowersCooldown = absl::Hours(1);

std::pair<std::string_view, std::string_view> SubGroupOf(const Pod& pod) {
  return {pod.batch.sub_group->policy, pod.batch.sub_group->name};
}

}  // namespace

Preemptor::Rights Preemptor::RightsIn(const Queues& queues) const {
  std::vector<bool> reclaims;
  for (size_t r = 0; by_reclaim && r < wanted.size(); ++r) reclaims.push_back(wanted[r] > 0);
  // Siblings that only reclaim have the same victims, as none of them is a borrower.
  const std::string& own =
      by_priority || by_overrun || balances_at > 0 || queues[queue].spec.is_implicit
          ? pod->batch.queue
          : queues[queues[queue].parent].spec.name;
  return {own, priority, by_priority, by_overrun, scope, balances_at, std::move(reclaims)};
}

bool MayGiveWay(const Pod& pod, const CycleContext& context) {
  if (!pod.batch.disruption.MayGiveWayAt(context.now) || !HasController(pod)) return false;
  // Its replacement would not wait its turn, but preempt a pod that has not allowed any move.
  return !context.settings.preemption || !pod.batch.may_evict ||
         context.ledger.queues()
                 .EvictableBelow(pod.batch.queue, context.lister.PriorityOf(pod))
                 .Get({.role = Resource::Role::kPods}) == 0;
}

v1::Eviction::Rule PreemptionState::RuleFor(const Preemptor& preemptor, const Pod& pod) const {
  const BatchSpec& own = preemptor.pod->batch;
  const BatchSpec& other = pod.batch;
  if (!pod.bound || !other.evictable || set_aside_.contains(&pod) ||
      IsStuckTerminating(pod, context_.now) || (!own.gang.empty() && own.gang == other.gang)) {
    return v1::Eviction::RULE_UNSPECIFIED;
  }
  if (least_cards_ > 0 && CardsOfJob(pod) < least_cards_) return v1::Eviction::RULE_UNSPECIFIED;
  if (preemptor.by_overrun && other.due < context_.now) return v1::Eviction::RULE_OVERRUN;
  // System pods are in no queue, and outrank the pods of every queue. Foreign pods are in none too.
  if (own.queue == other.queue || own.queue.empty() || other.foreign) {
    return preemptor.by_priority && context_.lister.PriorityOf(pod) < preemptor.priority
               ? v1::Eviction::RULE_PRIORITY
               : v1::Eviction::RULE_UNSPECIFIED;
  }
  const std::optional<QueueId> queue =
      preemptor.by_reclaim ? context_.queues.Find(other.queue) : std::nullopt;
  const Queues& queues = context_.queues;
  // Nobody has promised anything to a default queue that is not defined.
  if (!queue || !queues.IsWithin(*queue, preemptor.scope) ||
      (queues[preemptor.queue].spec.is_implicit && queues.StatesShare(*queue)))
    return v1::Eviction::RULE_UNSPECIFIED;
  if (preemptor.balances_at == 0) return v1::Eviction::RULE_RECLAIM;
  return MayGiveWay(pod, context_) ? v1::Eviction::RULE_BALANCE : v1::Eviction::RULE_UNSPECIFIED;
}

bool PreemptionState::MayEvict(const Preemptor& preemptor, const Pod& pod) const {
  const bool spared_as_empty = IsEmptyRequest(pod) ? !context_.settings.evict_empty_requests
                                                   : IsEmptyRequest(*preemptor.pod);
  return !spared_as_empty && RuleFor(preemptor, pod) != v1::Eviction::RULE_UNSPECIFIED;
}

int64_t PreemptionState::CardsOfJob(const Pod& pod) const {
  const auto cards_of = [](const Pod& member) {
    int64_t cards = 0;
    for (const CardDemand& demand : member.request->cards) cards += demand.count;
    return cards;
  };
  if (pod.batch.gang.empty()) return cards_of(pod);
  // A head may have none.
  const std::vector<AssignedPod>& members = context_.lister.GangOf(pod).assigned_pods;
  if (members.empty()) return 0;
  return std::ssize(members) *
         std::max(cards_of(*members.front().pod), cards_of(*members.back().pod));
}

void PreemptionState::SpareThoseNeededBy(const Pod& waiting) {
  if (waiting.constraints().DependsOnOrder()) waiting_.emplace(&waiting.constraints(), &waiting);
}

void PreemptionState::NoteNominated() {
  if (std::exchange(has_nominated_, true)) return;
  const Ledger& ledger = context_.ledger;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    if (!ledger.headroom(node).has_reservations) continue;
    for (const Allocation& reserved : ledger.info(node).reservations()) {
      if (reserved.kind == AllocationKind::kStarving) continue;
      SpareThoseNeededBy(*reserved.pod);
      starting_.insert(reserved.pod->batch.gang);
    }
  }
}

bool PreemptionState::IsNeeded(const Preemptor& preemptor, const Pod& pod) {
  const Ledger& ledger = context_.ledger;
  // A preemptor with the same rules keeps them true by its own check.
  return std::ranges::any_of(waiting_, [&](const auto& entry) {
    return entry.first != &preemptor.pod->constraints() && CountsOn(*entry.second, pod, ledger) &&
           !context_.lister.IsLeaving(pod);
  });
}

// Without the job that it may break.
EvictionCost PreemptionState::CostOfPod(const Pod& pod) const {
  if (context_.lister.IsLeaving(pod)) return {};
  EvictionCost cost{.pods = 1, .age = absl::UnixEpoch() - pod.created};
  const size_t members =
      pod.batch.gang.empty() ? 1 : context_.lister.GangOf(pod).assigned_pods.size();
  cost.lost_work = pod.batch.disruption.CostAt(context_.now, std::max<size_t>(members, 1));
  if (pod.batch.due < context_.now) return cost;
  // Queues of higher priority are reclaimed from last.
  const std::optional<QueueId> queue = context_.queues.Find(pod.batch.queue);
  const int64_t queue_priority = queue ? context_.queues[*queue].spec.priority : 0;
  cost.highest_rank = (queue_priority << 32) + context_.lister.PriorityOf(pod);
  return cost;
}

bool PreemptionState::EndsItsJob(const Pod& pod) const {
  return pod.batch.gang.empty() || pod.batch.is_head ||
         context_.lister.GangOf(pod).owners.contains(pod.uid);
}

PreemptionState::GangState& PreemptionState::StateOf(const Gang& gang) {
  const auto [entry, is_new] = gangs_.try_emplace(&gang);
  GangState& state = entry->second;
  if (!is_new) return state;
  state.at_first = state.missing = context_.lister.MissingFrom(gang);
  state.whole.broken_jobs = 1;
  for (const AssignedPod& member : gang.assigned_pods) {
    state.whole += CostOfPod(*member.pod);
    if (member.pod->batch.sub_group != nullptr)
      state.by_sub_group[SubGroupOf(*member.pod)].push_back(member);
  }
  return state;
}

EvictionCost PreemptionState::LeastCostOf(const Pod& pod) {
  EvictionCost cost = CostOfPod(pod);
  if (cost.pods == 0) return cost;
  cost.broken_jobs = EndsItsJob(pod) ? 1 : 0;
  if (pod.batch.gang.empty()) return cost;
  GangState& gang = StateOf(context_.lister.GangOf(pod));
  gang.at_first.Count(pod, -1);
  const bool goes_whole = gang.at_first.count() > 0;
  gang.at_first.Count(pod, 1);
  return goes_whole ? gang.whole : cost;
}

EvictionCost PreemptionState::CostSince(size_t first) {
  EvictionCost cost;
  for (const Victim& victim : victims().subspan(first)) {
    cost += CostOfPod(*victim.place.allocation.pod);
    cost.broken_jobs += victim.breaks_job ? 1 : 0;
  }
  return cost;
}

// Adds those of `members` that are staying and are no victims yet.
void PreemptionState::AddMembers(absl::Span<const AssignedPod> members,
                                 std::vector<AssignedPod>& victims) const {
  absl::flat_hash_set<const Pod*> listed;
  for (const AssignedPod& victim : victims) listed.insert(victim.pod);
  for (const AssignedPod& member : members) {
    const Pod& pod = *member.pod;
    if (!context_.lister.IsLeaving(pod) && !IsEvicted(pod) && !listed.contains(&pod))
      victims.push_back(member);
  }
}

// Adds the members that must follow the gang's victims.
void PreemptionState::CloseGang(const Gang& gang, Closure& closure) {
  std::vector<AssignedPod>& victims = closure.victims;
  GangState& state = StateOf(gang);
  std::vector<const Pod*> lost;
  const auto count_out_from = [&](size_t first) {
    for (const auto& [pod, node] : absl::MakeSpan(victims).subspan(first)) {
      if (pod->batch.gang != gang.key || context_.lister.IsLeaving(*pod)) continue;
      state.missing.Count(*pod, -1);
      lost.push_back(pod);
    }
  };

  count_out_from(0);
  const size_t before = victims.size();
  for (const Pod* pod : lost) {
    if (state.missing.MissingFromSubGroupOf(*pod) > 0)
      AddMembers(state.by_sub_group[SubGroupOf(*pod)], victims);
  }
  count_out_from(before);
  const bool goes_whole = state.missing.count() > 0;
  for (const Pod* pod : lost) state.missing.Count(*pod, 1);

  if (goes_whole) AddMembers(gang.assigned_pods, victims);
  closure.strands_members |= goes_whole && starting_.contains(gang.key);
  if (goes_whole || std::ranges::any_of(lost, [&](const Pod* pod) { return EndsItsJob(*pod); }))
    ++closure.broken_jobs;
}

PreemptionState::Closure PreemptionState::Close(absl::Span<const AssignedPod> chosen) {
  Closure closure{{chosen.begin(), chosen.end()}};
  std::vector<const Gang*> gangs;
  for (const auto& [pod, node] : chosen) {
    if (context_.lister.IsLeaving(*pod)) continue;
    if (pod->batch.gang.empty()) {
      ++closure.broken_jobs;
    } else if (const Gang* gang = &context_.lister.GangOf(*pod);
               std::ranges::count(gangs, gang) == 0) {
      gangs.push_back(gang);
    }
  }
  for (const Gang* gang : gangs) CloseGang(*gang, closure);
  return closure;
}

std::vector<AssignedPod> PreemptionState::WithGangs(absl::Span<const AssignedPod> chosen) {
  return Close(chosen).victims;
}

void PreemptionState::NoteProtected(const Preemptor& preemptor, const Pod& pod) {
  const Pod*& kept =
      protected_[{preemptor.pod->request.get(), preemptor.RightsIn(context_.queues)}];
  if (kept == nullptr || pod.key < kept->key) kept = &pod;
}

// Zero if that time is over.
absl::Duration PreemptionState::LeastRunTime(const Preemptor& preemptor, const Pod& pod) const {
  const Disruption& disruption = pod.batch.disruption;
  if (!disruption.has_started() || pod.batch.due < context_.now) return absl::ZeroDuration();
  const Queues& queues = context_.queues;
  QueueId queue = queues.Find(pod.batch.queue).value_or(kRoot);
  while (queue != kRoot && !queues[queue].spec.min_runtime) queue = queues[queue].parent;
  absl::Duration least = disruption.cooldown;
  if (preemptor.pod->batch.queue != pod.batch.queue && !preemptor.only_moves &&
      preemptor.balances_at == 0)
    least = std::min(least, kLongestBorrowersCooldown);
  least = std::max(least, queues[queue].spec.min_runtime.value_or(absl::ZeroDuration()));
  return disruption.RunTime(context_.now) < least ? least : absl::ZeroDuration();
}

bool PreemptionState::HaveRunLongEnough(const Preemptor& preemptor,
                                        absl::Span<const AssignedPod> victims) {
  // A gang that goes whole is as old as its oldest member, or one new pod would protect it again.
  const auto is_in_older_gang = [&](const Pod& pod, absl::Duration least) {
    int64_t members = 0;
    absl::Duration longest;
    for (const AssignedPod& other : victims) {
      if (pod.batch.gang.empty() || other.pod->batch.gang != pod.batch.gang) continue;
      ++members;
      longest = std::max(longest, other.pod->batch.disruption.RunTime(context_.now));
    }
    return longest >= least &&
           members >= std::ranges::distance(context_.lister.Staying(context_.lister.GangOf(pod)));
  };
  return std::ranges::all_of(victims, [&](const AssignedPod& victim) {
    const absl::Duration least = LeastRunTime(preemptor, *victim.pod);
    if (least == absl::ZeroDuration() || context_.lister.IsLeaving(*victim.pod) ||
        is_in_older_gang(*victim.pod, least))
      return true;
    NoteProtected(preemptor, *victim.pod);
    return false;
  });
}

bool PreemptionState::BudgetsAllow(const Preemptor& preemptor,
                                   absl::Span<const AssignedPod> victims) {
  absl::flat_hash_map<const DisruptionBudget*, int32_t> wanted;
  return std::ranges::all_of(victims, [&](const AssignedPod& victim) {
    if (context_.lister.IsLeaving(*victim.pod)) return true;
    const std::vector<const DisruptionBudget*> budgets = context_.lister.BudgetsOf(*victim.pod);
    if (budgets.empty()) return true;
    const DisruptionBudget* budget = budgets.front();
    if (budgets.size() == 1 &&
        ++wanted[budget] + disruptions_[budget] <= context_.lister.DisruptionsLeft(*budget)) {
      return true;
    }
    NoteProtected(preemptor, *victim.pod);
    return false;
  });
}

std::string PreemptionState::DescribeProtectionInTheWay(const Preemptor& preemptor) const {
  const auto kept =
      protected_.find({preemptor.pod->request.get(), preemptor.RightsIn(context_.queues)});
  if (kept == protected_.end()) return "";
  const Pod& pod = *kept->second;
  if (const absl::Duration least = LeastRunTime(preemptor, pod); least > absl::ZeroDuration()) {
    return absl::StrCat("pod ", pod.key, " is not evicted until it has run for ",
                        absl::FormatDuration(least));
  }
  const std::vector<const DisruptionBudget*> budgets = context_.lister.BudgetsOf(pod);
  if (budgets.size() == 1)
    return absl::StrCat("disruption budget ", budgets[0]->key, " protects pod ", pod.key,
                        " from eviction");
  return absl::StrCat("disruption budgets ", budgets[0]->key, " and ", budgets[1]->key,
                      " both cover pod ", pod.key, ", so it cannot be evicted");
}

std::optional<EvictionCost> PreemptionState::CostOf(const Preemptor& preemptor,
                                                    absl::Span<const AssignedPod> chosen) {
  NoteNominated();
  const auto [victims, broken_jobs, strands_members] = Close(chosen);
  // A pod with an empty request is never chosen, but it follows its gang.
  const auto may_choose = [&](const AssignedPod& one) { return MayEvict(preemptor, *one.pod); };
  if (strands_members || !std::ranges::all_of(chosen, may_choose)) return std::nullopt;
  EvictionCost cost{.broken_jobs = broken_jobs};
  for (const AssignedPod& victim : victims) {
    if (RuleFor(preemptor, *victim.pod) == v1::Eviction::RULE_UNSPECIFIED ||
        IsNeeded(preemptor, *victim.pod))
      return std::nullopt;
    cost += CostOfPod(*victim.pod);
  }
  if ((!preemptor.by_reclaim || QueuesCanGiveBack(preemptor, victims, chosen.size())) &&
      HaveRunLongEnough(preemptor, victims) && BudgetsAllow(preemptor, victims)) {
    return cost;
  }
  if (!victims_.empty()) ++shortfalls_;
  return std::nullopt;
}

bool PreemptionState::JobGoesOn(absl::Span<const Victim> spared) {
  const Pod& first = *spared.front().place.allocation.pod;
  if (first.batch.gang.empty()) return true;
  MissingMembers missing = StateOf(context_.lister.GangOf(first)).missing;
  for (const Victim& victim : spared) missing.Count(*victim.place.allocation.pod, 1);
  return missing.count() <= 0 && std::ranges::none_of(spared, [&](const Victim& victim) {
           return missing.MissingFromSubGroupOf(*victim.place.allocation.pod) > 0;
         });
}

std::string PreemptionState::Reason(const Preemptor& preemptor, const Pod& beneficiary,
                                    const Pod& victim) const {
  const std::string who =
      absl::StrCat(beneficiary.bound ? "the resize of " : "", NameWithGang(beneficiary));
  switch (RuleFor(preemptor, victim)) {
    case v1::Eviction::RULE_RECLAIM:
      return absl::StrCat("reclaimed for ", who, ": queue ", victim.batch.queue,
                          " uses more than it deserves, and queue ", beneficiary.batch.queue,
                          " less");
    case v1::Eviction::RULE_BALANCE:
      return absl::StrCat("gave way to ", who, ": queue ", victim.batch.queue,
                          " has borrowed more for its size than queue ", beneficiary.batch.queue,
                          ", and this pod ",
                          victim.batch.disruption.is_stateless ? "is movable" : "has just saved");
    case v1::Eviction::RULE_OVERRUN:
      return absl::StrCat("evicted for ", who, ": it has run past its berth.dev/max-runtime of ",
                          absl::FormatDuration(*victim.batch.max_runtime));
    default:
      return absl::StrCat("preempted by ", who, ", whose priority ", preemptor.priority,
                          " is above its ", context_.lister.PriorityOf(victim));
  }
}

void PreemptionState::Evict(const Preemptor& preemptor, const Pod& beneficiary,
                            absl::Span<const AssignedPod> chosen) {
  auto [all, broken_jobs, strands_members] = Close(chosen);
  for (size_t i = 0; i < all.size(); ++i) {
    const auto [pod, node] = all[i];
    Victim victim{{node, context_.ledger.info(node).allocations().at(pod)},
                  i < chosen.size(),
                  context_.lister.IsLeaving(*pod),
                  Reason(preemptor, beneficiary, *pod),
                  RuleFor(preemptor, *pod)};
    victim.breaks_job = !victim.was_leaving && broken_jobs-- > 0;
    if (!victim.was_chosen) {
      absl::StrAppend(&victim.reason, "; its ", pod->batch.sub_group ? "sub-group or " : "",
                      "gang would fall below its minimum, so it goes whole");
    }
    Redo(std::move(victim));
  }
}

void PreemptionState::Redo(Victim victim) {
  Count(victim, 1);
  transaction_.Remove(victim.place.node, *victim.place.allocation.pod);
  victims_.push_back(std::move(victim));
}

void PreemptionState::Count(const Victim& victim, int sign) {
  const Pod& pod = *victim.place.allocation.pod;
  if (sign > 0) {
    evicted_.insert(&pod);
  } else {
    evicted_.erase(&pod);
  }
  // Another of its claim's pods may start or stop paying.
  if (!std::ranges::all_of(pod.claims, &PodClaim::is_own)) leaving_.clear();
  if (victim.was_leaving) {
    const std::optional<QueueId> queue = context_.queues.Find(pod.batch.queue);
    const NodeInfo& info = context_.ledger.info(victim.place.node);
    // The cost of a closed card depends on its other residents, so count it again.
    if (!info.closing_pods().empty() || pod.request->ClosesCards()) leaving_.clear();
    if (!queue || leaving_.empty()) return;
    Amounts change = context_.queues.None();
    AddTo(change, context_.queues.Measure(Footprint::Of(victim.place.allocation, info)), -sign);
    context_.queues.AddUpTheTree(*queue, change, leaving_);
    return;
  }
  if (!pod.batch.gang.empty()) StateOf(context_.lister.GangOf(pod)).missing.Count(pod, -sign);
  for (const DisruptionBudget* budget : context_.lister.BudgetsOf(pod))
    disruptions_[budget] += sign;
}

void PreemptionState::RollBackTo(size_t count) {
  for (; victims_.size() > count; victims_.pop_back()) Count(victims_.back(), -1);
}

}  // namespace berth
