#include "core/batch/starvation.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "absl/time/time.h"
#include "core/batch/eventual_fit.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"
#include "core/ledger/ledger.h"

namespace berth {
namespace {

// A busy cluster always has borrowers that starve, and nodes that drained for them all would keep
// the other queues' small jobs waiting beside idle cards. So a few get a reservation at once, and
// then one for each so many hours of all nodes together.
constexpr int kBorrowersAtOnce = 3;
constexpr absl::Duration kNodeTimePerBorrower = absl::Hours(900);
// A small cluster gets one this often.
constexpr absl::Duration kLongestBorrowerGap = absl::Hours(12);
// Once a job has waited so long, no later one gets a reservation of these before it.
constexpr absl::Duration kKeptRationAfter = absl::Hours(12);

Starvation::Rank RankOf(const Job& job, const Unit& unit) {
  return {-int64_t{unit.preemptor.priority}, job.waiting_since};
}

// The older reservation wins a tie. Otherwise two jobs could each keep a node, or their namespace's
// quota, from the other for ever.
bool IsAhead(const Starvation::Rank& rank, bool is_older, const Starvation& other) {
  return is_older ? rank <= other.rank : rank < other.rank;
}

Amounts CostOfPlaces(const auto& placements, const CycleContext& context) {
  Footprint cost;
  for (const Placement& place : placements)
    cost.Add(Footprint::Of(place.allocation, context.ledger.info(place.node)));
  return context.queues.Measure(cost);
}

}  // namespace

void StarvingJobs::Resume(const Job& job) {
  const auto next = std::ranges::upper_bound(entries_, job.starvation->position, {},
                                             [](const Entry& e) { return e.starvation.position; });
  entries_.insert(next, {.job = &job,
                         .starvation = *job.starvation,
                         .cost = CostOfPlaces(job.starvation->reservation.placements(), context_)});
}

bool StarvingJobs::IsRationed(const Unit& unit) const {
  const Queues& queues = context_.queues;
  const std::optional<QueueId> own = queues.Find(unit.preemptor.pod->batch.queue);
  const QueueUsage& usage = context_.ledger.queues();
  return queues.in_use() && own && Queues::Used(*own, usage) != Queues::Used(kRoot, usage) &&
         !shares_.IsOwed(*own, CostOf(unit, context_, true));
}

bool StarvingJobs::HasRationFor(const Job& job, const Unit& unit) const {
  // Otherwise the queues whose turns come first could take every one.
  const absl::Time oldest = context_.ration.oldest_refused;
  const bool is_kept = oldest < job.waiting_since && context_.now >= oldest + kKeptRationAfter;
  return (context_.now >= ration_.from && !is_kept) ||
         std::ranges::any_of(entries_, [&](const Entry& other) {
           return other.starvation.is_rationed &&
                  -other.starvation.rank.first < unit.preemptor.priority;
         });
}

bool StarvingJobs::RefuseRation(const Job& job, const Unit& unit) {
  if (HasRationFor(job, unit) || !IsRationed(unit)) return false;
  ration_.oldest_refused = std::min(ration_.oldest_refused, job.waiting_since);
  return true;
}

void StarvingJobs::UseRation(Starvation& starvation) {
  const absl::Duration gap =
      std::min(kLongestBorrowerGap, kNodeTimePerBorrower / context_.ledger.id_limit());
  ration_.from = std::max(ration_.from, context_.now - (kBorrowersAtOnce - 1) * gap) + gap;
  starvation.is_rationed = true;
}

// Room that a job would only borrow is not kept from a queue that is within its share.
bool StarvingJobs::IsOwedInstead(const Entry& entry, const Unit& unit) const {
  const Queues& queues = context_.queues;
  const std::optional<QueueId> holder = queues.Find(entry.job->first().batch.queue);
  const std::optional<QueueId> own = queues.Find(unit.preemptor.pod->batch.queue);
  return holder && own && holder != own && !shares_.IsOwed(*holder, entry.cost) &&
         shares_.IsOwed(*own, CostOf(unit, context_, true));
}

bool StarvingJobs::MayUse(const Entry& entry, const Job& job, const Unit& unit, bool is_starving,
                          bool is_older) const {
  const auto rank = RankOf(job, unit);
  if (rank.first < entry.starvation.rank.first || IsOwedInstead(entry, unit)) return true;
  if (is_starving && (IsAhead(rank, is_older, entry.starvation) || entry.job == &job)) return true;
  return std::ranges::all_of(unit.candidates, [&](const Member* member) {
    const std::optional<absl::Duration>& limit = member->pod->batch.max_runtime;
    return limit && context_.now + *limit <= entry.starvation.open_until;
  });
}

void StarvingJobs::PrepareFor(const Job& job, const Unit& unit, bool is_starving) {
  bool is_older = false;
  for (Entry& entry : entries_) {
    is_older |= entry.job == &job;
    const bool keeps_out = !MayUse(entry, job, unit, is_starving, is_older);
    if (std::exchange(entry.is_in_ledger, keeps_out) == keeps_out) continue;
    if (keeps_out) {
      transaction_.Reserve(entry.starvation.reservation);
    } else {
      transaction_.Unreserve(entry.starvation.reservation);
    }
  }
}

// A job that outranks one with a reservation gets its own at once. Otherwise later jobs could take
// turns at reserving its nodes.
bool StarvingJobs::MayBegin(const Job& job, const Unit& unit) {
  if (RefuseRation(job, unit)) return false;
  const Starvation::Rank rank = RankOf(job, unit);
  return entries_.empty() ||
         entries_.back().starvation.since + context_.settings.hold_room_after <= context_.now ||
         std::ranges::any_of(
             entries_, [&](const Entry& other) { return IsAhead(rank, false, other.starvation); });
}

absl::flat_hash_set<NodeId> StarvingJobs::NodesAheadOf(const Entry& entry) const {
  absl::flat_hash_set<NodeId> nodes;
  bool is_older = false;
  for (const Entry& other : entries_) {
    is_older |= &other == &entry;
    if (IsAhead(entry.starvation.rank, is_older, other.starvation)) continue;
    for (const Placement& placement : other.starvation.reservation.placements())
      nodes.insert(placement.node);
  }
  return nodes;
}

int32_t StarvingJobs::CountEmptierNodes(const Reservation& reservation) const {
  const Ledger& ledger = context_.ledger;
  int32_t least = std::numeric_limits<int32_t>::max();
  for (const Placement& placement : reservation.placements())
    least = std::min(least, ledger.headroom(placement.node).free_card_millis);
  int32_t count = 0;
  for (NodeId node = 0; node < ledger.id_limit(); ++node)
    count += ledger.headroom(node).free_card_millis > least ? 1 : 0;
  return count;
}

// Choosing nodes sorts them all, so keep the choice until a better one may exist.
bool StarvingJobs::IsFresh(const Starvation& starvation, const Unit& unit,
                           const absl::flat_hash_set<NodeId>& taken) const {
  const Reservation& reservation = starvation.reservation;
  // Whole sub-groups may come to more than the minimum.
  const bool has_same_size = unit.missing.has_sub_groups()
                                 ? std::cmp_greater_equal(reservation.size(), unit.missing.count())
                                 : std::cmp_equal(reservation.size(), unit.missing.count());
  return has_same_size && starvation.node_revision == context_.ledger.node_revision() &&
         std::ranges::none_of(reservation.placements(),
                              [&](const Placement& p) { return taken.contains(p.node); }) &&
         CountEmptierNodes(reservation) <= starvation.emptier_nodes;
}

StarvingJobs::Outcome StarvingJobs::ReserveFor(const Job& job, const Unit& unit,
                                               const UnitSets& sets) {
  auto own = std::ranges::find(entries_, &job, &Entry::job);
  if (own == entries_.end()) {
    if (!job.may_reserve || !MayBegin(job, unit)) return Outcome::kNotSought;
    own = entries_.insert(own, {&job, {.since = context_.now}});
  }
  Starvation& starvation = own->starvation;
  // A job may have got its reservation while it was within its queue's share.
  const bool needs_ration = !starvation.is_rationed && IsRationed(unit);
  if (needs_ration && RefuseRation(job, unit)) {
    entries_.erase(own);
    return Outcome::kNotSought;
  }
  starvation.rank = RankOf(job, unit);
  absl::flat_hash_set<NodeId> taken = NodesAheadOf(*own);
  if (!job.must_replan && !needs_ration && IsFresh(starvation, unit, taken))
    return Outcome::kReserved;

  // The cards that it finds may cost more than the cheapest, by which the job was let in.
  std::optional<EventualFit> fit = FindEventualFit(context_, unit, sets, taken);
  const auto is_too_dear = [&] {
    own->cost = CostOfPlaces(fit->placements, context_);
    return unit.payer && context_.queues.FindExcess(*unit.payer, own->cost, Queues::Pods::kPending,
                                                    context_.ledger.queues());
  };
  if (fit && is_too_dear()) {
    taken.merge(FindDearNodes(unit, context_));
    fit = FindEventualFit(context_, unit, sets, taken);
  }
  if (!fit || is_too_dear()) {
    entries_.erase(own);
    return Outcome::kNoneFound;
  }
  if (needs_ration) UseRation(starvation);
  starvation.reservation = Reservation(AllocationKind::kStarving, std::move(fit->placements));
  starvation.open_until = fit->free_by;
  starvation.planned_at = context_.now;
  starvation.node_revision = context_.ledger.node_revision();
  starvation.emptier_nodes = CountEmptierNodes(starvation.reservation);
  return Outcome::kReserved;
}

const Reservation* StarvingJobs::ReservationOf(const Job& job) const {
  const auto own = std::ranges::find(entries_, &job, &Entry::job);
  return own == entries_.end() ? nullptr : &own->starvation.reservation;
}

void StarvingJobs::End(const Job& job) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.job == &job; });
}

std::vector<std::pair<const Job*, Starvation>> StarvingJobs::Take() && {
  std::vector<std::pair<const Job*, Starvation>> all;
  for (Entry& entry : entries_) {
    entry.starvation.position = all.size();
    all.emplace_back(entry.job, std::move(entry.starvation));
  }
  return all;
}

}  // namespace berth
