#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/queue/scheduling_queue.h"

namespace berth {
namespace {

bool IsInLedger(const Reservation& reservation, AllocationKind kind, const Ledger& ledger) {
  return std::ranges::all_of(reservation.placements(), [&](const Placement& placement) {
    const Occupant occupant{placement.allocation.pod.get(), kind};
    return std::ranges::count(ledger.info(placement.node).reservations(), occupant,
                              &Allocation::occupant) == 1;
  });
}

}  // namespace

// Empty if the job is sound.
std::string SchedulingQueue::FindFault(JobId id, const Ledger& ledger) const {
  const auto& [state, since, gang, pods, nomination, starvation, position] = job(id);
  const bool is_nominated = HasNomination(state);
  const JobId* waiting = waiting_by_gang_.Find(gang);
  const auto is_indexed = [&](const auto& entry) {
    return JobIdOf(entry.first) == id && entry.second.pod->key == entry.first;
  };
  const auto is_placed = [&](const auto& entry) {
    return nomination.reservation.Find(entry.first) != nullptr;
  };
  const auto is_awaited = [&](const std::string& victim) {
    return victims_->contains(victim) &&
           std::ranges::count(nomination.awaited, victim, &Pod::key) > 0;
  };
  const std::pair<bool, std::string_view> rules[] = {
      {by_state_[static_cast<size_t>(state)]->contains(id), "is not listed under its state"},
      {std::ranges::all_of(pods, is_indexed), "has a pod that is listed under another job"},
      {!pods.empty() || state == JobState::kProposed || state == JobState::kAwaitingVictims,
       "has no pods"},
      {position.has_value() == (state == JobState::kInLine),
       "is in a line and not in that state, or the reverse"},
      {pods.size() <= 1 || (!gang.empty() && IsQueued(state)),
       "has several pods, and is no queued gang"},
      {(waiting != nullptr && *waiting == id) == (!gang.empty() && TraitsOf(state).takes_members),
       "is not its gang's one waiting job"},
      {nomination.reservation.size() == (is_nominated ? pods.size() : 0) &&
           (!is_nominated || std::ranges::all_of(pods, is_placed)),
       "has a nomination that is not of its pods"},
      {IsInLedger(nomination.reservation, AllocationKind::kNominated, ledger),
       "has a nomination that is not in the ledger"},
      {!is_nominated || since != absl::InfiniteFuture(), "has a nomination that never times out"},
      {nomination.awaited.empty() || state == JobState::kProposed ||
           state == JobState::kAwaitingVictims,
       "awaits pods in a state that may not"},
      {std::ranges::all_of(nomination.victims, is_awaited),
       "has a victim that is not listed or not awaited"},
      {starvation == nullptr ||
           (state == JobState::kActive &&
            IsInLedger(starvation->reservation, AllocationKind::kStarving, ledger)),
       "is starving, and is not active or not in the ledger"},
  };
  for (const auto& [holds, fault] : rules) {
    if (!holds) return absl::StrCat("job ", id, " in state ", static_cast<int>(state), " ", fault);
  }
  return "";
}

absl::Status SchedulingQueue::CheckInvariants(const Ledger& ledger) const {
  const std::vector<JobId> ids = JobsIn([](JobState) { return true; });
  if (ids.size() != jobs_.size())
    return absl::InternalError("the lists by state are not of the jobs");
  size_t pods = 0;
  size_t victims = 0;
  size_t reserved = kept_places_->size();
  for (const JobId id : ids) {
    if (const std::string fault = FindFault(id, ledger); !fault.empty())
      return absl::InternalError(fault);
    const QueuedJob& checked = job(id);
    pods += checked.pods.size();
    victims += checked.nomination.victims.size();
    reserved += (checked.starvation != nullptr ? checked.starvation->reservation
                                               : checked.nomination.reservation)
                    .size();
  }
  for (NodeId node = 0; node < ledger.id_limit(); ++node)
    reserved -= ledger.info(node).reservations().size();

  const auto is_queued = [&](const std::string& key) {
    return JobIdOf(key) && IsQueued(FindJobOf(key)->state);
  };
  if (!is_watched && !ids.empty()) return absl::InternalError("jobs wait while nobody watches");
  if (pods != by_pod_.size()) return absl::InternalError("a pod is listed that is in no job");
  if (victims != victims_->size()) return absl::InternalError("a victim is not of exactly one job");
  if (lines_->size() != Count(JobState::kInLine))
    return absl::InternalError("a line has a job that is not in it");
  if (reserved != 0) return absl::InternalError("the ledger has a reservation that no job owns");
  if (!std::ranges::all_of(*retries_, is_queued))
    return absl::InternalError("a pod is to be retried that does not wait");
  return absl::OkStatus();
}

}  // namespace berth
