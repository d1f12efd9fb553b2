#include "core/batch/cycle.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/batch/eventual_fit.h"
#include "core/batch/eviction_rights.h"
#include "core/batch/gang_allocator.h"
#include "core/batch/gang_placer.h"
#include "core/batch/job_order.h"
#include "core/batch/needless_victims.h"
#include "core/batch/progress.h"
#include "core/batch/queue_rules.h"
#include "core/batch/queues.h"
#include "core/batch/resizes.h"
#include "core/batch/shares.h"
#include "core/batch/starvation.h"
#include "core/batch/turn_taker.h"
#include "core/fit/cluster_rules.h"
#include "core/fit/host_rules.h"
#include "core/fit/pod_affinity.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/transaction.h"
#include "core/model/card_demand.h"
#include "core/model/interned.h"
#include "core/model/obstacles.h"
#include "core/model/resources.h"
#include "core/policy/lookahead/learner.h"
#include "core/policy/lookahead/scarce_nodes.h"

namespace berth {
namespace {

using v1::Obstacle;

// A refused unit whose affinity or spread a later turn could satisfy.
struct Dependent {
  Progress* progress;
  std::vector<const Member*> members;
  // Its position among the refusals.
  size_t refusal;
  // What it counts for against its queue's limit while it is refused. It may be empty.
  Amounts counted;
};

// Those whose refused pods have the same constraints, the oldest first.
struct Dependents {
  const Pod* example;
  std::deque<Dependent> units;
};

class Cycle {
 public:
  Cycle(const CycleContext& context, absl::Span<const Job> jobs, CycleMode mode,
        const WaitingLines* lines)
      : context_(context),
        queues_(context.queues),
        jobs_(jobs),
        lines_(lines),
        dormant_(lines != nullptr ? lines->dormant : absl::Span<const DormantLine>()),
        is_full_(mode == CycleMode::kFull),
        prices_(context.placer.learner()),
        transaction_(context.ledger),
        shares_(queues_, context.ledger.queues(), PendingByQueue()),
        order_(queues_, shares_, context.lister),
        preemption_(context, shares_, transaction_),
        allocator_(context, preemption_, transaction_),
        starving_(context, shares_, transaction_) {}

  CycleResult Run() && {
    for (const Job& job : jobs_) AdmitFrom(&job);
    for (const Progress& progress : progress_) {
      if (progress.job->starvation != nullptr && IsStarving(progress, context_))
        starving_.Resume(*progress.job);
    }
    for (size_t i = 0; i < dormant_.size(); ++i) {
      const LineExample& example = *dormant_[i].example;
      OrderKey key = example.order;
      key.created = dormant_[i].created;
      key.sequence = dormant_[i].sequence;
      key.job = i;
      order_.Add(queues_.Find(example.unit.preemptor.pod->batch.queue).value_or(kRoot), key);
    }
    while (const std::optional<size_t> next = order_.Next()) {
      if (*next >= dormant_.size()) {
        TakeTurn(progress_[*next - dormant_.size()]);
      } else if (!StaysDormant(dormant_[*next])) {
        AdmitFrom(lines_->wake(dormant_[*next].id));
      }
    }
    std::erase_if(result_.unschedulable,
                  [](const Unschedulable& refused) { return refused.pods.empty(); });
    if (!preemption_.victims().empty())
      SpareNeedlessVictims(context_, preemption_, transaction_, result_.scheduled);
    if (is_full_)
      result_.victims_of_resizes = PreemptForResizes(context_, preemption_, transaction_);
    result_.ration = starving_.ration();
    result_.starving = std::move(starving_).Take();
    return std::move(result_);
  }

 private:
  std::vector<Amounts> PendingByQueue() const {
    std::vector<Amounts> pending(queues_.all().size(), queues_.None());
    if (!queues_.in_use()) return pending;
    const auto add = [&](const Pod& first, const Footprint& each, int64_t jobs) {
      const std::optional<QueueId> queue = queues_.Find(first.batch.queue);
      if (!queue || !queues_.WhyClosed(first.batch.queue, first.namespace_name()).empty()) return;
      Amounts cost = queues_.Measure(each);
      if (const auto payer = queues_.PayerFor(first, context_.ledger.queues()))
        payer->RaiseToMinResources(cost);
      AddTo(pending[*queue], cost, jobs);
    };
    CostEstimator estimator(queues_, context_.ledger);
    for (const Job& job : jobs_) {
      add(job.first(), EstimateFootprint(job, estimator), 1);
      if (job.line.followers > 0)
        add(job.first(), EstimateFootprint(job, estimator), job.line.followers);
    }
    for (const DormantLine& line : dormant_) {
      const Pod& first = *line.example->unit.preemptor.pod;
      add(first, line.example->cost, 1);
      add(first, line.example->follower_cost, line.jobs - 1);
    }
    return pending;
  }

  Unschedulable& Refuse(absl::Span<const Member* const> members, v1::Refusal refusal) {
    Unschedulable& unschedulable = result_.unschedulable.emplace_back();
    for (const Member* member : members) unschedulable.pods.push_back(member->pod.get());
    unschedulable.refusal = std::move(refusal);
    return unschedulable;
  }

  // Goes on along the line for as long as its jobs are refused for a new kind of reason.
  void AdmitFrom(const Job* job) {
    while (job != nullptr && !Admit(*job) && job->line.followers > 0 &&
           HeldFor(result_.unschedulable.back().refusal) != job->line.held_for) {
      job = lines_->wake(job->line.id);
    }
  }

  void AdmitNextInLine(Progress& progress) {
    if (std::exchange(progress.followers, 0) > 0) AdmitFrom(lines_->wake(progress.job->line.id));
  }

  // Whether the line's jobs would all be refused as they were before.
  bool StaysDormant(const DormantLine& line) {
    const Ledger& ledger = context_.ledger;
    Unit unit = line.example->unit;
    const Pod& pod = *unit.preemptor.pod;
    if (!queues_.WhyClosed(pod.batch.queue, pod.namespace_name()).empty()) return false;
    FindPayer(unit, context_);
    const Job first{.members = {line.example->members.front()},
                    .waiting_since = line.waiting_since};
    const bool is_elastic = line.example->order.stage == OrderKey::Stage::kElastic;
    const Progress progress{&first, queues_.Find(pod.batch.queue), unit.preemptor.priority,
                            is_elastic ? MissingMembers(0) : unit.missing};
    if (!rights_.Give(progress, unit).empty() || unit.preemptor.any() ||
        CostDependsOnResidents(unit, context_) ||
        line.is_held != FindExcess(unit, context_, refused_for_room_).has_value())
      return false;
    if (!line.is_held && IsStarving(progress, context_) && starving_.MayBegin(first, unit))
      return false;
    if (line.is_held && FindExcess(unit, context_)) return true;
    starving_.PrepareFor(first, unit, IsStarving(progress, context_));
    auto& [revision, may_fit] = free_room_[line.example->shapes];
    if (std::exchange(revision, ledger.revision()) != ledger.revision())
      may_fit = MayFitFreeRoom(ledger, unit, nullptr);
    if (may_fit) return false;
    return line.is_held || CountAsRefused(unit, line.jobs * (is_elastic ? 1 + unit.elastic : 1));
  }

  // Jobs that lack only room count against their queue's limit for those after them. False, with
  // nothing counted, if the limit does not hold so many.
  bool CountAsRefused(const Unit& unit, int64_t jobs) {
    if (!unit.payer) return true;
    Amounts cost = queues_.None();
    AddTo(cost, CostOf(unit, context_, false), jobs);
    if (queues_.FindExcess(*unit.payer, cost, Queues::Pods::kPending, context_.ledger.queues(),
                           refused_for_room_))
      return false;
    queues_.AddUpTheTree(unit.payer->leaf, cost, refused_for_room_);
    return true;
  }

  // Whether the jobs behind this one, which differ only in their cluster rules, labels and domains,
  // would find no room either.
  bool FailsForAll(const Progress& progress, const Unit& unit) const {
    const Ledger& ledger = context_.ledger;
    const bool is_in_own_domain =
        !progress.assigned_pods.empty() &&
        (progress.job->gang->topology || unit.preemptor.pod->batch.topology);
    return (ledger.sharing_terms().empty() && !is_in_own_domain && IsPlain(unit, ledger)) ||
           (!unit.preemptor.any() &&
            (FindExcess(unit, context_) || !MayFitFreeRoom(ledger, unit, nullptr)));
  }

  // Until their eviction has begun it may yet fail, so the gang cannot start again elsewhere.
  bool IsLosingMembers(const Job& job) const {
    return job.gang != nullptr &&
           std::ranges::any_of(job.gang->assigned_pods, [&](const AssignedPod& member) {
             const Pod& pod = *member.pod;
             return preemption_.IsEvicted(pod) ||
                    (!pod.terminating && context_.lister.IsLeaving(pod));
           });
  }

  void RefuseForLosses(const Job& job, absl::Span<const Member* const> members) {
    Refuse(members,
           HeldRefusal(Obstacle::CODE_GANG_INCOMPLETE,
                       absl::StrCat("gang ", job.key(), " is losing members to eviction")));
  }

  // False if it is refused at once.
  bool Admit(const Job& job) {
    if (IsLosingMembers(job)) {
      std::vector<const Member*> members;
      members.reserve(job.members.size());
      for (const Member& member : job.members) members.push_back(&member);
      RefuseForLosses(job, members);
      return false;
    }
    Progress progress = ProgressOf(job, context_);
    rights_.Note(progress);
    if (std::optional<v1::Refusal> refusal = CheckAdmissible(progress, queues_)) {
      Refuse(progress.left, *std::move(refusal));
      return false;
    }
    progress.index = dormant_.size() + progress_.size();
    Enqueue(progress_.emplace_back(std::move(progress)));
    return true;
  }

  void Enqueue(const Progress& progress) {
    if (!progress.left.empty())
      order_.Add(progress.queue.value_or(kRoot), OrderKeyOf(progress, context_));
  }

  void Requeue(Dependent dependent) {
    result_.unschedulable[dependent.refusal].pods.clear();
    Progress& progress = *dependent.progress;
    for (double& amount : dependent.counted) amount = -amount;
    if (!dependent.counted.empty())
      queues_.AddUpTheTree(*progress.queue, dependent.counted, refused_for_room_);
    const bool is_queued = !progress.left.empty();
    progress.left.insert(progress.left.begin(), dependent.members.rbegin(),
                         dependent.members.rend());
    if (!is_queued) Enqueue(progress);
  }

  // Gives another turn to units that were refused before these pods were placed, and count on them.
  // Only a few get one at a time, and each that is placed brings back a few more.
  void RequeueDependents(const std::vector<Placement>& places) {
    constexpr int kUnitsAtATime = 2;
    for (Dependents& alike : dependents_) {
      const auto helps = [&](const Placement& place) {
        const Pod& pod = *place.allocation.pod;
        return pod.shared_constraints == alike.example->shared_constraints ||
               CountsOn(*alike.example, pod, context_.ledger);
      };
      if (alike.units.empty() || std::ranges::none_of(places, helps)) continue;
      for (int i = 0; i < kUnitsAtATime && !alike.units.empty(); ++i) {
        Requeue(std::move(alike.units.front()));
        alike.units.pop_front();
      }
    }
  }

  // Reservations take the freest cards, so each member that closes cards may block one.
  bool QueueCouldPayForReservation(const Unit& unit) const {
    return !CostDependsOnResidents(unit, context_) || !FindExcess(unit, context_, {}, true);
  }

  void RefuseIncomplete(Progress& progress, const Unit& unit) {
    const std::string reason =
        absl::StrCat("its sub-group of gang ", progress.job->key(), " needs ",
                     unit.preemptor.pod->batch.sub_group->size, " members, and ",
                     unit.missing.count() - unit.candidates.size(), " more must arrive");
    Refuse(unit.candidates, HeldRefusal(Obstacle::CODE_GANG_INCOMPLETE, reason)).is_elastic = true;
    Forget(unit, progress);
    Enqueue(progress);
  }

  void TakeTurn(Progress& progress) {
    // An earlier turn may have evicted the gang's running members.
    if (!preemption_.victims().empty() &&
        std::ranges::any_of(progress.assigned_pods,
                            [&](const AssignedPod& h) { return preemption_.IsEvicted(*h.pod); })) {
      RefuseForLosses(*progress.job, std::exchange(progress.left, {}));
      AdmitNextInLine(progress);
      return;
    }
    Unit unit = NextUnit(progress, context_);
    if (std::ssize(unit.candidates) < unit.missing.count()) {
      RefuseIncomplete(progress, unit);
      return;
    }
    const std::vector<Preemptor> wider =
        is_full_ ? rights_.Give(progress, unit) : std::vector<Preemptor>();
    if (is_full_) context_.placer.UpdatePricesFor(*unit.preemptor.pod);
    starving_.PrepareFor(*progress.job, unit, IsStarving(progress, context_));
    const size_t scheduled = result_.scheduled.size();
    if (!RepeatLastTurn(progress, unit)) Place(progress, unit, wider);
    Enqueue(progress);
    if (result_.scheduled.size() > scheduled) RequeueDependents(result_.scheduled.back().places);
  }

  // Saves an elastic member the work that grows with its gang. False if it must be tried in full.
  bool RepeatLastTurn(Progress& progress, const Unit& unit) {
    const auto& [last, refusal, changes, domain] = progress.last_turn;
    const Member& member = *unit.candidates.front();
    const auto terms = [](const Member& of) {
      const BatchSpec& batch = of.pod->batch;
      return std::tie(batch.sub_group, batch.topology, batch.may_evict, batch.may_borrow,
                      batch.max_runtime);
    };
    if (last == nullptr || terms(member) != terms(*last) ||
        !AreInterchangeable(member, *last, context_.ledger)) {
      return false;
    }
    if (refusal) {
      if (changes != context_.ledger.changes() || !FailsForAll(progress, unit)) return false;
      RecordUnschedulable(progress, unit, {.unfit = &member}, *refusal);
      return true;
    }
    const GangAllocator::Mark start = allocator_.Here();
    const GangAllocator::Attempt attempt = allocator_.Place(unit, &domain, false);
    if (attempt.succeeded) {
      RecordScheduled(progress, attempt, start, true);
    } else {
      allocator_.RollBackTo(start);
    }
    return attempt.succeeded;
  }

  void Place(Progress& progress, Unit& unit, absl::Span<const Preemptor> wider) {
    const Job& job = *progress.job;
    const GangAllocator::Mark start = allocator_.Here();
    const UnitSets sets(unit, job.gang, progress.assigned_pods, context_.ledger);
    GangPlacer placer(context_, sets, allocator_);
    GangAllocator::Attempt attempt;
    if (auto whole = turn_taker_.PlaceWithFollowers(unit, job.gang, {wider.begin(), wider.end()})) {
      attempt = *std::move(whole);
      // A leader may start alone, as only pods that exist make an autoscaler add nodes. But nobody
      // is evicted for that.
      unit.preemptor = {unit.preemptor.pod, unit.preemptor.priority};
      wider = {};
    }
    // The policy's choices for the first members may leave the last no room, however much has
    // drained.
    if (!attempt.succeeded)
      attempt = allocator_.PlaceAsReserved(unit, starving_.ReservationOf(job));
    if (!attempt.succeeded) attempt = turn_taker_.Place(unit, sets, wider, placer);
    const Member* elastic =
        progress.missing.count() <= 0 && unit.preemptor.pod->batch.sub_group == nullptr
            ? unit.candidates.front()
            : nullptr;
    progress.last_turn = {};
    if (attempt.succeeded) {
      if (elastic != nullptr && placer.last_domain())
        progress.last_turn = {.member = elastic, .domain = *placer.last_domain()};
      starving_.End(job);
      AdmitNextInLine(progress);
      RecordScheduled(progress, attempt, start,
                      sets.first_choice.topology != nullptr || !sets.first_choice.parts.empty());
      return;
    }
    v1::Refusal refusal;
    if (job.explain && attempt.unfit != nullptr) refusal = placer.Explain(job, unit, attempt);
    allocator_.RollBackTo(start);
    // A reason that names the pod does not serve for the next.
    if (elastic != nullptr && attempt.unfit != nullptr && !placer.last_domain())
      progress.last_turn = {elastic, refusal, context_.ledger.changes()};
    RecordUnschedulable(progress, unit, attempt, std::move(refusal), &sets);
  }

  void RecordScheduled(Progress& progress, const GangAllocator::Attempt& attempt,
                       GangAllocator::Mark mark, bool is_constrained) {
    ScheduleResult& scheduled = result_.scheduled.emplace_back();
    scheduled.is_pinned = is_constrained || attempt.placed.size() > 1;
    scheduled.is_elastic = progress.missing.count() <= 0;
    absl::flat_hash_set<const Member*> placed;
    absl::flat_hash_set<NodeId> nodes;
    for (const auto& [member, node] : attempt.placed) {
      scheduled.places.push_back(
          {node, context_.ledger.info(node).allocations().at(member->pod.get())});
      preemption_.NotePlanned(scheduled.places.back());
      if (progress.job->gang != nullptr)
        CountMember(progress, node, scheduled.places.back().allocation, context_.ledger);
      if (attempt.placed.size() > 1 || member != progress.left.back()) placed.insert(member);
      const auto earlier = victims_by_node_.find(node);
      if (earlier == victims_by_node_.end() || !nodes.insert(node).second) continue;
      scheduled.also_awaits.insert(scheduled.also_awaits.end(), earlier->second.begin(),
                                   earlier->second.end());
    }
    if (placed.empty()) {
      progress.left.pop_back();
    } else {
      std::erase_if(progress.left, [&](const Member* member) { return placed.contains(member); });
    }
    for (const Victim& victim : preemption_.victims().subspan(mark.victims)) {
      scheduled.victims.push_back(victim);
      if (victim.rule == v1::Eviction::RULE_BALANCE) rights_.EndBalancing();
      victims_by_node_[victim.place.node].push_back(victim.place.allocation.pod);
      if (const auto queue = queues_.Find(victim.place.allocation.pod->batch.queue))
        order_.Refresh(*queue);
    }
    if (!scheduled.victims.empty() || !scheduled.also_awaits.empty()) {
      for (const Placement& place : scheduled.places)
        preemption_.SpareThoseNeededBy(*place.allocation.pod);
    }
    if (progress.queue) order_.Refresh(*progress.queue);
  }

  // Without `sets` it reserves nothing.
  void RecordUnschedulable(Progress& progress, const Unit& unit,
                           const GangAllocator::Attempt& attempt, v1::Refusal refusal,
                           const UnitSets* sets = nullptr) {
    const Job& job = *progress.job;
    Unschedulable& unschedulable = Refuse(unit.candidates, std::move(refusal));
    unschedulable.is_elastic = progress.missing.count() <= 0;
    std::optional<v1::Refusal> claims;
    if (unit.candidates.size() == 1) claims = CheckClaims(*unit.preemptor.pod, context_.ledger);
    // Its reservation may be why those before it were refused. If they ended it, it would come and
    // go in every cycle.
    absl::Span<const Amounts> ahead = refused_for_room_;
    if (starving_.ReservationOf(job) != nullptr) ahead = {};
    if (claims) {
      unschedulable.refusal = *claims;
      starving_.End(job);
    } else if (const auto excess =
                   attempt.excess ? attempt.excess : FindExcess(unit, context_, ahead)) {
      // Only pods that their queue would let in may ask for more nodes.
      unschedulable.refusal = HeldRefusal(Obstacle::CODE_QUEUE_FULL, excess->reason);
      starving_.End(job);
    } else {
      Amounts counted;
      if (unit.payer) {
        counted = CostOf(unit, context_, false);
        queues_.AddUpTheTree(unit.payer->leaf, counted, refused_for_room_);
      }
      if (attempt.unfit != nullptr && attempt.unfit->pod->constraints().DependsOnOrder()) {
        const Pod& unfit = *attempt.unfit->pod;
        const auto [entry, is_new] =
            dependents_by_rules_.try_emplace(&unfit.constraints(), dependents_.size());
        if (is_new) dependents_.push_back({&unfit});
        dependents_[entry->second].units.push_back(
            {&progress, unit.candidates, result_.unschedulable.size() - 1, std::move(counted)});
      }
      if (sets != nullptr) ConsiderReserving(progress, unit, *sets, unschedulable);
      unschedulable.may_defragment = sets != nullptr && rights_.MayDefragment(progress, unit);
    }
    if (unit.preemptor.any() && !claims) {
      unschedulable.note = preemption_.DescribeProtectionInTheWay(unit.preemptor);
      if (!unschedulable.refusal.reason().empty())
        AddNote(unschedulable.note, unschedulable.refusal);
    }
    Forget(unit, progress);
    if (progress.followers == 0) return;
    const Obstacle::Code held_for = HeldFor(unschedulable.refusal);
    if (claims || held_for != job.line.held_for || !FailsForAll(progress, unit) ||
        (held_for == Obstacle::CODE_UNSPECIFIED && !CountAsRefused(unit, progress.followers))) {
      AdmitNextInLine(progress);
    }
  }

  void ConsiderReserving(const Progress& progress, const Unit& unit, const UnitSets& sets,
                         Unschedulable& unschedulable) {
    const Job& job = *progress.job;
    const StarvingJobs::Outcome outcome =
        is_full_ && IsStarving(progress, context_) && QueueCouldPayForReservation(unit)
            ? starving_.ReserveFor(job, unit, sets)
            : StarvingJobs::Outcome::kNotSought;
    unschedulable.found_none_to_reserve = outcome == StarvingJobs::Outcome::kNoneFound;
    if (!job.explain) return;
    if (outcome == StarvingJobs::Outcome::kReserved) {
      absl::StrAppend(unschedulable.refusal.mutable_reason(), kRoomIsHeld);
      return;
    }
    if (progress.missing.count() < 2 || !NeverFits(context_, unit, sets)) return;
    Prepend(Obstacle::CODE_GANG_NEVER_FITS,
            absl::StrCat("gang ", job.key(),
                         " can never fit these nodes or its quota, even if all other pods left, so "
                         "no room is reserved for it"),
            unschedulable.refusal);
  }

  const CycleContext& context_;
  const Queues& queues_;
  absl::Span<const Job> jobs_;
  const WaitingLines* lines_;
  absl::Span<const DormantLine> dormant_;
  bool is_full_;
  const Learner::Checkpoint prices_;
  Transaction transaction_;
  Shares shares_;
  JobOrder order_;
  PreemptionState preemption_;
  GangAllocator allocator_;
  TurnTaker turn_taker_{context_, preemption_, allocator_};
  StarvingJobs starving_;
  EvictionRights rights_{context_, shares_};
  std::deque<Progress> progress_;
  std::vector<Dependents> dependents_;
  absl::flat_hash_map<const PodConstraints*, size_t> dependents_by_rules_;
  // Pods that were refused only for lack of room, in the form that `Queues::AddUpTheTree` writes.
  std::vector<Amounts> refused_for_room_;
  absl::flat_hash_map<NodeId, std::vector<std::shared_ptr<const Pod>>> victims_by_node_;
  // By `LineExample::shapes`, whether they might fit at that revision of the ledger.
  absl::flat_hash_map<size_t, std::pair<std::optional<Revision>, bool>> free_room_;
  CycleResult result_;
};

}  // namespace

CycleResult RunCycle(const CycleContext& context, absl::Span<const Job> jobs, CycleMode mode,
                     const WaitingLines* lines) {
  if (jobs.empty() && (lines == nullptr || lines->dormant.empty()) &&
      context.lister.DeferredResizes().empty())
    return {.ration = {context.ration.from}};
  return Cycle(context, jobs, mode, lines).Run();
}

Obstacle::Code HeldFor(const v1::Refusal& refusal) {
  return refusal.held() ? FirstCode(refusal) : Obstacle::CODE_UNSPECIFIED;
}

}  // namespace berth
