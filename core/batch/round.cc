#include "core/batch/round.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/batch/domain_choice.h"
#include "core/batch/order.h"
#include "core/batch/queue_rules.h"
#include "core/batch/seater.h"
#include "core/batch/shares.h"
#include "core/batch/turns.h"
#include "core/fit/node_rules.h"
#include "core/ledger/transaction.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

using v1::Obstacle;

// A job as the round goes on.
struct Progress {
  const Job* job = nullptr;
  std::optional<QueueId> queue;
  int32_t priority = 0;
  Shortfall shortfall;
  // The members not yet decided, the next one last.
  std::vector<const Member*> left;
  std::vector<Holder> holders;
  Footprint held;
};

class Round {
 public:
  Round(const Context& context, absl::Span<const Job> jobs, RoundOptions options)
      : context_(context),
        queues_(context.queues),
        jobs_(jobs),
        may_evict_(options.may_evict),
        transaction_(context.ledger),
        shares_(queues_, context.ledger.queues(), PendingByQueue()),
        turns_(queues_, shares_),
        casualties_(context, shares_, transaction_),
        seater_(context, casualties_, transaction_),
        holds_(context, transaction_, std::move(options.holds)) {}

  RoundResult Run() && {
    progress_.reserve(jobs_.size());
    for (const Job& job : jobs_) Admit(job);
    holds_.KeepOnly([&](const JobHold& hold) {
      return std::ranges::any_of(progress_, [&](const Progress& p) {
        return hold.IsFor(p.job->first()) && IsStarving(p);
      });
    });
    while (const std::optional<size_t> next = turns_.Next()) TakeTurn(progress_[*next]);
    result_.holds = std::move(holds_).Take();
    return std::move(result_);
  }

 private:
  std::vector<Amounts> PendingByQueue() const {
    std::vector<Amounts> pending(queues_.all().size(), queues_.None());
    if (!queues_.in_use()) return pending;
    for (const Job& job : jobs_) {
      const Pod& first = job.first();
      const std::optional<QueueId> queue = queues_.Find(first.batch.queue);
      if (!queue || !queues_.WhyClosed(first.batch.queue, first.namespace_name()).empty()) continue;
      for (const Member& member : job.members) {
        AddTo(pending[*queue], EstimateCost(*member.pod, queues_, context_.ledger, true));
      }
    }
    return pending;
  }

  Setback& Refuse(absl::Span<const Member* const> members, v1::Refusal refusal) {
    Setback& setback = result_.setbacks.emplace_back();
    for (const Member* member : members) setback.pods.push_back(member->pod.get());
    setback.refusal = std::move(refusal);
    return setback;
  }

  void CountHolder(Progress& progress, const Holder& holder) const {
    const NodeInfo& info = context_.ledger.info(holder.node);
    progress.shortfall.Count(*holder.pod, 1);
    progress.holders.push_back(holder);
    progress.held.Add(Footprint::Of(info.allocations().at(holder.pod), info));
  }

  // Why the job gets no turn at all.
  std::optional<v1::Refusal> FindBar(const Progress& progress) const {
    const Job& job = *progress.job;
    const std::string& queue = job.first().batch.queue;
    if (job.gang != nullptr && !job.gang->fault.empty()) {
      return HeldRefusal(Obstacle::CODE_GANG_INCOMPLETE, job.gang->fault);
    }
    if (const std::string why = queues_.WhyClosed(queue, job.first().namespace_name());
        !why.empty()) {
      return HeldRefusal(Obstacle::CODE_QUEUE_CLOSED, why);
    }
    Shortfall with_all = progress.shortfall;
    for (const Member& member : job.members) {
      with_all.Count(*member.pod, 1);
      if (member.pod->batch.queue == queue) continue;
      return HeldRefusal(
          Obstacle::CODE_GANG_INCOMPLETE,
          absl::StrCat("gang ", job.key(), " has members in the queues ", queue, " and ",
                       member.pod->batch.queue, "; name the same one on all"));
    }
    if (with_all.missing() <= 0) return std::nullopt;
    return HeldRefusal(
        Obstacle::CODE_GANG_INCOMPLETE,
        absl::StrCat("gang ", job.key(), " needs ", job.gang->min_members, " members",
                     job.gang->min_by_role.empty() ? "" : ", with enough of each role", ", and ",
                     with_all.missing(), " more must arrive"));
  }

  void Admit(const Job& job) {
    Progress progress{&job, queues_.Find(job.first().batch.queue), job.first().batch.priority};
    if (job.gang != nullptr) {
      progress.shortfall = Shortfall(*job.gang);
      for (const Holder& holder : context_.roster.Staying(*job.gang)) CountHolder(progress, holder);
      for (const Holder& holder : job.claimed) CountHolder(progress, holder);
    }
    for (const Member& member : job.members) {
      progress.left.push_back(&member);
      progress.priority = std::max(progress.priority, member.pod->batch.priority);
    }
    if (std::optional<v1::Refusal> bar = FindBar(progress)) {
      Refuse(progress.left, *std::move(bar));
      return;
    }
    if (progress.left.size() > 1) {
      std::ranges::stable_sort(progress.left, GoesBefore,
                               [](const Member* m) -> const Pod& { return *m->pod; });
      std::ranges::reverse(progress.left);
    }
    progress_.push_back(std::move(progress));
    Enqueue(progress_.back());
  }

  void Enqueue(const Progress& progress) {
    if (progress.left.empty()) return;
    using Stage = Standing::Stage;
    const Pod& next = *progress.left.back()->pod;
    Standing standing{IsEmptyRequest(next), -int64_t{progress.priority},
                      Stage::kNotStarted,   0,
                      next.created,         static_cast<size_t>(&progress - progress_.data())};
    if (progress.shortfall.missing() <= 0) {
      standing.stage = Stage::kElastic;
    } else if (!progress.holders.empty()) {
      standing.stage = Stage::kPartlyStarted;
    }
    for (const Interned<Resource>& resource : queues_.resources()) {
      if (progress.holders.empty()) break;
      const double total = context_.ledger.queues().capacity().Get(*resource);
      if (total <= 0) continue;
      standing.dominant_share =
          std::max(standing.dominant_share, progress.held.Get(*resource) / total);
    }
    turns_.Add(progress.queue.value_or(kRoot), standing);
  }

  // Whether the unit is of a size that small pods could keep waiting for ever, and has waited long.
  bool IsStarving(const Progress& progress) const {
    const Job& job = *progress.job;
    const bool is_large = progress.shortfall.missing() > 1 ||
                          std::ranges::any_of(job.first().request->cards,
                                              [](const CardDemand& d) { return d.count > 1; });
    return is_large && progress.shortfall.missing() > 0 &&
           job.waiting_since + context_.settings.hold_room_after <= context_.now;
  }

  // What the members that must start will cost, taking the first that count.
  Amounts Wanted(const Unit& unit, bool typical) const {
    Amounts wanted = queues_.None();
    Amounts shared = queues_.None();
    Shortfall shortfall = unit.shortfall;
    for (const Member* member : unit.candidates) {
      const Pod& pod = *member->pod;
      if (shortfall.missing() <= 0 || !shortfall.Needs(pod)) continue;
      shortfall.Count(pod, 1);
      const Amounts cost = EstimateCost(pod, queues_, context_.ledger, typical);
      // At the least, members with a selector all share the same closed cards.
      const bool may_share = !typical && pod.request->HasSharingSelector();
      for (size_t r = 0; r < cost.size(); ++r) {
        if (may_share && queues_.resources()[r]->BelongsToVendor()) {
          shared[r] = std::max(shared[r], cost[r]);
        } else {
          wanted[r] += cost[r];
        }
      }
    }
    std::ranges::transform(wanted, shared, wanted.begin(),
                           [](double a, double b) { return std::max(a, b); });
    return wanted;
  }

  // The gang's missing members, or else one elastic member, which evicts nobody.
  Unit NextUnit(const Progress& progress) const {
    Unit unit{.queue = progress.queue};
    const Pod& pod = *progress.left.back()->pod;
    unit.claimant = {&pod, progress.priority};
    if (progress.shortfall.missing() <= 0) {
      unit.candidates = {progress.left.back()};
      return unit;
    }
    unit.candidates.assign(progress.left.rbegin(), progress.left.rend());
    unit.shortfall = progress.shortfall;
    if (unit.candidates.size() > 1 && std::ssize(unit.candidates) == unit.shortfall.missing()) {
      // All must fit, and the large ones have the fewest places.
      std::ranges::stable_sort(unit.candidates, std::greater(), [](const Member* member) {
        const Headroom least = LeastHeadroom(*member->pod->request);
        return std::tuple(least.idle_cards, least.card_memory_mib, least.cpu_millis);
      });
    }
    if (!may_evict_ || !pod.batch.may_evict ||
        (IsEmptyRequest(pod) && !context_.settings.evict_empty_requests)) {
      return unit;
    }
    const std::optional<int32_t> lowest = context_.ledger.queues().lowest_priority();
    unit.claimant.by_priority =
        context_.settings.preemption && lowest && *lowest < progress.priority;
    unit.claimant.by_reclaim = progress.queue && shares_.AnyOtherHasBorrowed(*progress.queue) &&
                               shares_.IsOwed(*progress.queue, Wanted(unit, true));
    unit.claimant.by_overrun = context_.roster.EarliestDue() < context_.now && IsStarving(progress);
    return unit;
  }

  // With `counting_refused`, as if the pods that lacked only room had got it.
  std::optional<Queues::Excess> FindExcess(const Unit& unit, bool counting_refused) const {
    if (!unit.queue || !queues_.IsLimited(*unit.queue)) return std::nullopt;
    const Amounts wanted = Wanted(unit, false);
    absl::Span<const Amounts> promised;
    if (counting_refused) promised = refused_for_room_;
    return queues_.FindExcess(*unit.queue, wanted, wanted, context_.ledger.queues(), promised);
  }

  bool CostDependsOnResidents(const Unit& unit) const {
    return std::ranges::any_of(unit.candidates, [&](const Member* member) {
      return berth::CostDependsOnResidents(*member->pod, queues_, context_.ledger);
    });
  }

  // Room is held on the freest cards, so members that close theirs may each block one.
  bool QueueCouldPayForHold(const Unit& unit) const {
    if (!CostDependsOnResidents(unit)) return true;
    const Amounts wanted = Wanted(unit, true);
    return !queues_.FindExcess(*unit.queue, wanted, wanted, context_.ledger.queues());
  }

  void TakeTurn(Progress& progress) {
    // An earlier turn may have evicted the gang's running members.
    if (std::ranges::any_of(progress.holders, [&](const Holder& h) {
          return !casualties_.victims().empty() && casualties_.IsEvicted(*h.pod);
        })) {
      Refuse(std::exchange(progress.left, {}),
             HeldRefusal(
                 Obstacle::CODE_GANG_INCOMPLETE,
                 absl::StrCat("gang ", progress.job->key(), " is losing members to eviction")));
      return;
    }
    const Unit unit = NextUnit(progress);
    holds_.PrepareFor(*progress.job, unit, IsStarving(progress));

    const Seater::Mark start = seater_.Here();
    const DomainChoice choice(context_, progress.job->topology(), progress.holders);
    const bool is_barred =
        !unit.claimant.any() && FindExcess(unit, false) && !CostDependsOnResidents(unit);
    // The policy's choices for the first members may leave the last no room, however much has
    // drained.
    Seater::Attempt attempt = seater_.SeatInHeldRoom(unit, holds_.PlacesOf(*progress.job));
    if (!attempt.succeeded && !is_barred) attempt = choice.Place(unit, seater_);
    if (attempt.succeeded) {
      holds_.End(*progress.job);
      RecordStart(progress, attempt, start, choice.is_constrained());
    } else {
      RecordSetback(progress, unit, choice, attempt, start);
    }
    Enqueue(progress);
  }

  void RecordStart(Progress& progress, const Seater::Attempt& attempt, Seater::Mark mark,
                   bool is_constrained) {
    Start& start = result_.starts.emplace_back();
    start.is_pinned = is_constrained || attempt.seated.size() > 1;
    start.is_elastic = progress.shortfall.missing() <= 0;
    absl::flat_hash_set<const Member*> seated;
    absl::flat_hash_set<NodeId> nodes;
    for (const auto& [member, node] : attempt.seated) {
      start.places.push_back(
          {node, context_.ledger.info(node).allocations().at(member->pod.get())});
      if (progress.job->gang != nullptr) CountHolder(progress, {member->pod.get(), node});
      if (attempt.seated.size() > 1 || member != progress.left.back()) seated.insert(member);
      const auto earlier = victims_by_node_.find(node);
      if (earlier == victims_by_node_.end() || !nodes.insert(node).second) continue;
      start.also_awaits.insert(start.also_awaits.end(), earlier->second.begin(),
                               earlier->second.end());
    }
    if (seated.empty()) {
      progress.left.pop_back();
    } else {
      std::erase_if(progress.left, [&](const Member* member) { return seated.contains(member); });
    }
    for (const Victim& victim : casualties_.victims().subspan(mark.victims)) {
      start.victims.push_back(victim);
      victims_by_node_[victim.place.node].push_back(victim.place.allocation.pod);
      if (const auto queue = queues_.Find(victim.place.allocation.pod->batch.queue))
        turns_.Refresh(*queue);
    }
    if (progress.queue) turns_.Refresh(*progress.queue);
  }

  // Leaves the ledger as it was at `start`.
  void RecordSetback(Progress& progress, const Unit& unit, const DomainChoice& choice,
                     const Seater::Attempt& attempt, Seater::Mark start) {
    const Job& job = *progress.job;
    Setback& setback = Refuse(unit.candidates, {});
    setback.is_elastic = progress.shortfall.missing() <= 0;
    if (job.explain && attempt.misfit != nullptr)
      setback.refusal = choice.Explain(job, unit, attempt);
    seater_.RollBackTo(start);

    // Only pods that their queue would let in may ask for more nodes.
    if (const auto excess = attempt.excess ? attempt.excess : FindExcess(unit, true)) {
      setback.refusal = HeldRefusal(Obstacle::CODE_QUEUE_FULL, excess->reason);
      holds_.End(job);
    } else {
      if (unit.queue && queues_.IsLimited(*unit.queue))
        queues_.Promise(*unit.queue, Wanted(unit, false), refused_for_room_);
      ConsiderHolding(progress, unit, choice, setback);
    }
    progress.left.resize(setback.is_elastic ? progress.left.size() - 1 : 0);
  }

  void ConsiderHolding(const Progress& progress, const Unit& unit, const DomainChoice& choice,
                       Setback& setback) {
    const Job& job = *progress.job;
    const Holds::Outcome outcome = may_evict_ && IsStarving(progress) && QueueCouldPayForHold(unit)
                                       ? holds_.HoldFor(job, unit, choice)
                                       : Holds::Outcome::kNotSought;
    setback.found_none_to_hold = outcome == Holds::Outcome::kNoneFound;
    if (!job.explain) return;
    if (outcome == Holds::Outcome::kHeld) {
      absl::StrAppend(setback.refusal.mutable_reason(), "; room is being held for it");
      return;
    }
    // The caller may rule a node out for a while only.
    const bool may_say_never =
        unit.shortfall.missing() > 1 && std::ranges::none_of(job.members, [](const Member& member) {
          return member.except_nodes != nullptr;
        });
    if (!may_say_never || PlanHeldRoom(context_, unit, choice.Fallbacks())) return;
    Prepend(Obstacle::CODE_GANG_NEVER_FITS,
            absl::StrCat("gang ", job.key(),
                         " can never fit these nodes or its quota, even if all other pods left, so "
                         "it holds nothing"),
            setback.refusal);
  }

  const Context& context_;
  const Queues& queues_;
  absl::Span<const Job> jobs_;
  bool may_evict_;
  Transaction transaction_;
  Shares shares_;
  Turns turns_;
  Casualties casualties_;
  Seater seater_;
  Holds holds_;
  std::vector<Progress> progress_;
  // As `Queues::Promise` keeps it.
  std::vector<Amounts> refused_for_room_;
  absl::flat_hash_map<NodeId, std::vector<std::shared_ptr<const Pod>>> victims_by_node_;
  RoundResult result_;
};

}  // namespace

RoundResult RunRound(const Context& context, absl::Span<const Job> jobs, RoundOptions options) {
  return Round(context, jobs, std::move(options)).Run();
}

}  // namespace berth
