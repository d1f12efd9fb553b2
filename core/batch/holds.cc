#include "core/batch/holds.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <optional>

namespace berth {
namespace {

// For the changes that `IsFresh` does not see, such as new vetoes or pods with a max-runtime.
constexpr absl::Duration kReplanEvery = absl::Seconds(10);

JobHold::Rank RankOf(const Job& job, const Unit& unit) {
  return {-int64_t{unit.claimant.priority}, job.waiting_since};
}

// Of equals, the one that began to hold first is ahead. Two that tied could each keep a node, or
// their namespace's quota, from the other for ever.
bool IsAhead(const JobHold::Rank& rank, bool is_older, const JobHold& other) {
  return is_older ? rank <= other.rank : rank < other.rank;
}

}  // namespace

Holds::Holds(const Context& context, Transaction& transaction, std::vector<JobHold> holds)
    : context_(context), transaction_(transaction) {
  for (JobHold& hold : holds) entries_.push_back({std::move(hold)});
}

void Holds::KeepOnly(absl::FunctionRef<bool(const JobHold&)> is_starving) {
  std::erase_if(entries_, [&](const Entry& entry) { return !is_starving(entry.hold); });
}

bool Holds::MayUse(const JobHold& hold, const Job& job, const Unit& unit, bool is_starving,
                   bool holds_older) const {
  const auto rank = RankOf(job, unit);
  if (rank.first < hold.rank.first) return true;
  if (is_starving && (IsAhead(rank, holds_older, hold) || hold.IsFor(job.first()))) return true;
  return std::ranges::all_of(unit.candidates, [&](const Member* member) {
    const std::optional<absl::Duration>& limit = member->pod->batch.max_runtime;
    return limit && context_.now + *limit <= hold.room.open_until;
  });
}

void Holds::PrepareFor(const Job& job, const Unit& unit, bool is_starving) {
  bool holds_older = false;
  for (auto& [hold, is_booked] : entries_) {
    holds_older |= hold.IsFor(job.first());
    const bool must_be_booked = !MayUse(hold, job, unit, is_starving, holds_older);
    if (std::exchange(is_booked, must_be_booked) == must_be_booked) continue;
    for (const Placed& place : hold.room.places) {
      if (must_be_booked) {
        transaction_.Add(place.node, place.allocation);
      } else {
        transaction_.Remove(place.node, *place.allocation.pod);
      }
    }
  }
}

// A job that is ahead of a holder need not wait, or later jobs could keep its nodes by turns.
bool Holds::MayBegin(const JobHold& hold) const {
  return entries_.empty() ||
         entries_.back().hold.since + context_.settings.hold_room_after <= context_.now ||
         std::ranges::any_of(
             entries_, [&](const Entry& other) { return IsAhead(hold.rank, false, other.hold); });
}

absl::flat_hash_set<NodeId> Holds::NodesAheadOf(const JobHold& hold) const {
  absl::flat_hash_set<NodeId> nodes;
  bool is_older = false;
  for (const Entry& other : entries_) {
    is_older |= &other.hold == &hold;
    if (IsAhead(hold.rank, is_older, other.hold)) continue;
    for (const Placed& place : other.hold.room.places) nodes.insert(place.node);
  }
  return nodes;
}

int32_t Holds::CountEmptierNodes(const HeldRoom& room) const {
  const Ledger& ledger = context_.ledger;
  int32_t least = std::numeric_limits<int32_t>::max();
  for (const Placed& place : room.places)
    least = std::min(least, ledger.headroom(place.node).free_card_millis);
  int32_t count = 0;
  for (NodeId node = 0; node < ledger.id_limit(); ++node)
    count += ledger.headroom(node).free_card_millis > least ? 1 : 0;
  return count;
}

// Planning sorts every node, so a plan stands until a better one may exist.
bool Holds::IsFresh(const JobHold& hold, const Unit& unit,
                    const absl::flat_hash_set<NodeId>& taken) const {
  const std::vector<Placed>& places = hold.room.places;
  return std::ssize(places) == unit.shortfall.missing() &&
         context_.now < hold.planned_at + kReplanEvery &&
         hold.node_revision == context_.ledger.node_revision() &&
         std::ranges::none_of(
             places, [&](const Placed& p) { return taken.contains(p.node); }) &&
         CountEmptierNodes(hold.room) <= hold.emptier_nodes;
}

Holds::Outcome Holds::HoldFor(const Job& job, const Unit& unit, const DomainChoice& choice) {
  auto own =
      std::ranges::find_if(entries_, [&](const Entry& e) { return e.hold.IsFor(job.first()); });
  if (own == entries_.end()) {
    JobHold constraint{
        .is_gang = job.gang != nullptr, .rank = RankOf(job, unit), .since = context_.now};
    if (!job.seek_room_to_hold || !MayBegin(constraint)) return Outcome::kNotSought;
    constraint.job = job.key();
    own = entries_.insert(own, {std::move(constraint)});
  }
  JobHold& hold = own->hold;
  hold.rank = RankOf(job, unit);
  const absl::flat_hash_set<NodeId> taken = NodesAheadOf(hold);
  if (IsFresh(hold, unit, taken)) return Outcome::kHeld;
  std::optional<HeldRoom> room = PlanHeldRoom(context_, unit, choice.Fallbacks(), taken);
  if (!room) {
    entries_.erase(own);
    return Outcome::kNoneFound;
  }
  hold.room = *std::move(room);
  hold.planned_at = context_.now;
  hold.node_revision = context_.ledger.node_revision();
  hold.emptier_nodes = CountEmptierNodes(hold.room);
  return Outcome::kHeld;
}

absl::Span<const Placed> Holds::PlacesOf(const Job& job) const {
  for (const Entry& entry : entries_) {
    if (entry.hold.IsFor(job.first())) return entry.hold.room.places;
  }
  return {};
}

void Holds::End(const Job& job) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.hold.IsFor(job.first()); });
}

std::vector<JobHold> Holds::Take() && {
  std::vector<JobHold> holds;
  holds.reserve(entries_.size());
  for (Entry& entry : entries_) holds.push_back(std::move(entry.hold));
  return holds;
}

}  // namespace berth
