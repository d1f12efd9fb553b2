#include "core/batch/starvation.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "absl/time/time.h"
#include "core/batch/eventual_fit.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"
#include "core/ledger/ledger.h"
#include "core/model/tune.h"

namespace berth {
namespace {

Starvation::Rank RankOf(const Job& job, const Unit& unit) {
  return {-int64_t{unit.preemptor.priority}, job.waiting_since};
}

// The older reservation wins a tie. Otherwise two jobs could each keep a node, or their namespace's
// quota, from the other for ever.
bool IsAhead(const Starvation::Rank& rank, bool is_older, const Starvation& other) {
  return is_older ? rank <= other.rank : rank < other.rank;
}

bool WouldBorrow(const Pod& pod, const Amounts& cost, const CycleContext& context, const Shares& shares) {
  const std::optional<QueueId> queue = context.queues.Find(pod.batch.queue);
  return context.queues.in_use() && queue && !shares.IsOwed(*queue, cost);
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
  if (TUNE("LEND", 0) > 0 && entry.job != &job && entry.job->first().batch.queue != job.first().batch.queue && !WouldBorrow(entry.job->first(), entry.cost, context_, shares_) && WouldBorrow(job.first(), CostOf(unit, context_, true), context_, shares_) && (TUNE("LEND", 0) > 1 || entry.starvation.emptier_nodes != std::numeric_limits<int32_t>::max())) return true;
  if (TUNE("OPEN", 0) > 0 && entry.starvation.emptier_nodes != std::numeric_limits<int32_t>::max() && context_.now < entry.starvation.rank.second + absl::Hours(TUNE("OPEN", 0))) return true;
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
bool StarvingJobs::MayBegin(const Job& job, const Unit& unit) const {
  const Starvation::Rank rank = RankOf(job, unit);
  if (WouldBorrow(job.first(), CostOf(unit, context_, true), context_, shares_)) {
    if (context_.now < job.waiting_since + absl::Hours(TUNE("BAFTER", 0))) return false;
    int n = 0;
    for (const Entry& e : entries_) n += e.job != &job && WouldBorrow(e.job->first(), e.cost, context_, shares_) && !IsAhead(rank, false, e.starvation);
    if (n >= TUNE("BMAX", 1000)) return false;
  } else {
    int n = 0;
    for (const Entry& e : entries_) n += e.job != &job && e.job->first().batch.queue == job.first().batch.queue && !IsAhead(rank, false, e.starvation);
    if (n >= TUNE("QMAX", 1000)) return false;
  }
  if (std::ranges::count(entries_, &job, &Entry::job) > 0) return true;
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
  if (!MayBegin(job, unit)) {
    entries_.erase(own);
    return Outcome::kNotSought;
  }
  Starvation& starvation = own->starvation;
  starvation.rank = RankOf(job, unit);
  absl::flat_hash_set<NodeId> taken = NodesAheadOf(*own);
  if (!job.must_replan && IsFresh(starvation, unit, taken)) return Outcome::kReserved;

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
