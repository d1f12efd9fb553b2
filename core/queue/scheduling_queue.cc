#include "core/queue/scheduling_queue.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/cache/pod_table.h"
#include "core/ledger/reservation.h"

namespace berth {

size_t SchedulingQueue::Count(absl::FunctionRef<bool(JobState)> is_wanted) const {
  size_t count = 0;
  for (size_t state = 0; state < by_state_.size(); ++state) {
    if (is_wanted(static_cast<JobState>(state))) count += by_state_[state]->size();
  }
  return count;
}

std::vector<JobId> SchedulingQueue::JobsIn(absl::FunctionRef<bool(JobState)> is_wanted) const {
  std::vector<JobId> ids;
  for (size_t state = 0; state < by_state_.size(); ++state) {
    if (is_wanted(static_cast<JobState>(state)))
      ids.insert(ids.end(), by_state_[state]->begin(), by_state_[state]->end());
  }
  std::ranges::sort(ids);
  return ids;
}

std::vector<JobId> SchedulingQueue::JobsIn(JobState state) const {
  return JobsIn([&](JobState other) { return other == state; });
}

std::optional<JobId> SchedulingQueue::JobIdOf(std::string_view key) const {
  const JobId* id = by_pod_.Find(key);
  return id == nullptr ? std::nullopt : std::optional(*id);
}

const QueuedJob* SchedulingQueue::FindJobOf(std::string_view key) const {
  const JobId* id = by_pod_.Find(key);
  return id == nullptr ? nullptr : &job(*id);
}

const QueuedPod* SchedulingQueue::FindQueued(const std::string& key) const {
  const QueuedJob* job = FindJobOf(key);
  return job != nullptr && IsQueued(job->state) ? &job->pods.at(key) : nullptr;
}

void SchedulingQueue::IgnoreOwnReservations(const Pod& pod, Transaction& transaction) const {
  const QueuedJob* own = FindJobOf(pod.key);
  if (own != nullptr && HasNomination(own->state))
    transaction.Unreserve(*own->nomination.reservation.Find(pod.key));
  if (const JobId* gang = waiting_by_gang_.Find(pod.batch.gang)) own = &job(*gang);
  if (own != nullptr && own->starvation != nullptr)
    transaction.Unreserve(own->starvation->reservation);
}

void SchedulingQueue::Step(JobId id, JobEvent event, absl::Time now, Ledger& ledger) {
  const JobState from = job(id).state;
  const std::optional<JobState> to = NextState(from, event);
  if (!to) return;

  // A gang has one waiting job, so pods that come to wait join that one.
  if (*to == JobState::kDone || (*to == JobState::kActive && !TraitsOf(from).takes_members)) {
    QueuedJob ended = EraseJob(id, ledger);
    for (auto& [key, pod] : ended.pods) {
      if (*to == JobState::kActive) {
        Add(std::move(pod), JobState::kActive, ledger);
      } else {
        SetRetry(key, false);
      }
    }
    return;
  }

  if (from == JobState::kInLine) LeaveLine(id);
  EditIds(std::exchange(job(id).state, *to)).erase(id);
  EditIds(*to).insert(id);
  if (*to != JobState::kStarting) job(id).since = now;
  if (*to != JobState::kActive) SetStarvation(id, nullptr, ledger);
  if (*to == JobState::kNominated) StopAwaiting(id, [](const Pod&) { return true; });
}

void SchedulingQueue::LineUp(JobId id, const LinePosition& position,
                             std::shared_ptr<const LineExample> example, Ledger& ledger) {
  Step(id, JobEvent::kLinedUp, last_cycle, ledger);
  job(id).position = position;
  lines_.Edit().Add(id, position, std::move(example));
}

void SchedulingQueue::LeaveLine(JobId id) {
  if (const auto position = std::exchange(job(id).position, std::nullopt))
    lines_.Edit().Remove(id, *position);
}

void SchedulingQueue::Wake(const JobId* id, Ledger& ledger) {
  if (id != nullptr && std::as_const(*this).job(*id).state == JobState::kInLine)
    Step(*id, JobEvent::kRequeue, last_cycle, ledger);
}

void SchedulingQueue::WakePod(std::string_view key, Ledger& ledger) {
  Wake(by_pod_.Find(key), ledger);
}

void SchedulingQueue::WakeGang(std::string_view gang, Ledger& ledger) {
  Wake(waiting_by_gang_.Find(gang), ledger);
}

JobId SchedulingQueue::AddJob(JobState state, std::string gang) {
  job(++last_id_) = {.state = state, .gang = std::move(gang)};
  EditIds(state).insert(last_id_);
  return last_id_;
}

QueuedJob SchedulingQueue::EraseJob(JobId id, Ledger& ledger) {
  SetStarvation(id, nullptr, ledger);
  LeaveLine(id);
  QueuedJob erased = std::move(job(id));
  jobs_.Erase(id);
  EditIds(erased.state).erase(id);
  if (TraitsOf(erased.state).takes_members) waiting_by_gang_.Erase(erased.gang);
  for (const auto& [key, pod] : erased.pods) by_pod_.Erase(key);
  for (const std::string& victim : erased.nomination.victims) victims_.Edit().erase(victim);
  Transaction transaction(ledger);
  transaction.Unreserve(erased.nomination.reservation);
  std::move(transaction).Commit();
  return erased;
}

QueuedPod SchedulingQueue::TakePod(const std::string& key, Ledger& ledger) {
  const JobId id = *JobIdOf(key);
  QueuedJob& from = job(id);
  QueuedPod taken = std::move(from.pods.extract(key).mapped());
  by_pod_.Erase(key);
  if (const Placement* placement = from.nomination.reservation.Find(key)) {
    Transaction transaction(ledger);
    transaction.Unreserve(*placement);
    std::move(transaction).Commit();
    from.nomination.reservation.Erase(key);
  }
  if (from.pods.empty()) EraseJob(id, ledger);
  return taken;
}

void SchedulingQueue::Add(QueuedPod pod, JobState state, Ledger& ledger) {
  const std::string& gang = pod.pod->batch.gang;
  const std::string& key = pod.pod->key;
  const bool joins_gang = TraitsOf(state).takes_members && !gang.empty();
  const JobId* waiting = joins_gang ? waiting_by_gang_.Find(gang) : nullptr;
  const JobId id = waiting != nullptr ? *waiting : AddJob(state, gang);
  if (joins_gang) Step(id, JobEvent::kRequeue, last_cycle, ledger);
  if (joins_gang) waiting_by_gang_.Edit(gang) = id;
  if (state == JobState::kActive && pod.sequence == 0) pod.sequence = ++last_sequence_;
  by_pod_.Edit(key) = id;
  job(id).pods.emplace(key, std::move(pod));
}

JobId SchedulingQueue::AddNomination(std::string gang, Nomination nomination, JobEvent event,
                                     absl::Time now, Ledger& ledger) {
  const JobId id = AddJob(JobState::kActive, std::move(gang));
  for (const Placement& placement : nomination.reservation.placements()) {
    const std::string& key = placement.allocation.pod->key;
    QueuedPod pod = TakePod(key, ledger);
    job(id).pods.emplace(key, std::move(pod));
    by_pod_.Edit(key) = id;
  }
  for (const std::string& victim : nomination.victims) victims_.Edit().insert(victim);
  Transaction transaction(ledger);
  transaction.Reserve(nomination.reservation);
  std::move(transaction).Commit();
  job(id).nomination = std::move(nomination);
  Step(id, event, now, ledger);
  return id;
}

void SchedulingQueue::Withdraw(const std::string& key, Ledger& ledger) {
  const std::optional<JobId> id = JobIdOf(key);
  if (!id) return;
  if (job(*id).state == JobState::kStarting) {
    Add(TakePod(key, ledger), JobState::kActive, ledger);
  } else {
    Step(*id, JobEvent::kCancelled, last_cycle, ledger);
  }
}

void SchedulingQueue::Remove(const std::string& key, Ledger& ledger) {
  const std::optional<JobId> id = JobIdOf(key);
  if (!id) return;
  if (job(*id).state != JobState::kStarting) Step(*id, JobEvent::kCancelled, last_cycle, ledger);
  SetRetry(key, false);
  TakePod(key, ledger);
}

void SchedulingQueue::RemoveGranted(const Pod& pod, Ledger& ledger) {
  if (const std::optional<JobId> id = JobIdOf(pod.key)) {
    Step(*id, JobEvent::kPodGranted, last_cycle, ledger);
    SetRetry(pod.key, false);
    TakePod(pod.key, ledger);
  }
  if (const JobId* gang = waiting_by_gang_.Find(pod.batch.gang))
    SetStarvation(*gang, nullptr, ledger);
}

void SchedulingQueue::Clear(Ledger& ledger) {
  for (const JobId id : JobsIn([](JobState) { return true; })) EraseJob(id, ledger);
  EraseKeptPlaces([](const KeptPlace&) { return true; }, ledger);
  retries_ = {};
}

void SchedulingQueue::AddKeptPlace(KeptPlace kept, Ledger& ledger) {
  kept.place.allocation.kind = AllocationKind::kReplacement;
  Transaction transaction(ledger);
  transaction.Add(kept.place.node, kept.place.allocation);
  std::move(transaction).Commit();
  kept_places_.Edit().push_back(std::move(kept));
}

void SchedulingQueue::EraseKeptPlaces(absl::FunctionRef<bool(const KeptPlace&)> is_over,
                                      Ledger& ledger) {
  if (kept_places_->empty()) return;
  Transaction transaction(ledger);
  std::erase_if(kept_places_.Edit(), [&](const KeptPlace& kept) {
    if (!is_over(kept)) return false;
    transaction.Unreserve(kept.place);
    return true;
  });
  std::move(transaction).Commit();
}

std::shared_ptr<const Starvation> SchedulingQueue::SetStarvation(
    JobId id, std::shared_ptr<const Starvation> starvation, Ledger& ledger) {
  std::shared_ptr<const Starvation>& current = job(id).starvation;
  Transaction transaction(ledger);
  if (current != nullptr) transaction.Unreserve(current->reservation);
  if (starvation != nullptr) transaction.Reserve(starvation->reservation);
  std::move(transaction).Commit();
  return std::exchange(current, std::move(starvation));
}

void SchedulingQueue::StopAwaiting(JobId id, absl::FunctionRef<bool(const Pod&)> is_gone) {
  Nomination& nomination = job(id).nomination;
  std::erase_if(nomination.awaited, [&](const std::shared_ptr<const Pod>& pod) {
    if (!is_gone(*pod)) return false;
    // A new pod may take its name.
    if (nomination.victims.erase(pod->key) > 0) victims_.Edit().erase(pod->key);
    return true;
  });
}

void SchedulingQueue::SetRetry(const std::string& key, bool retry) {
  if (retry) {
    retries_.Edit().insert(key);
  } else if (retries_->contains(key)) {
    retries_.Edit().erase(key);
  }
}

std::vector<v1::PodRef> SchedulingQueue::TakeRetries() {
  std::vector<std::tuple<JobId, uint64_t, const Pod*>> due;
  for (const std::string& key : *retries_) {
    const JobId id = *JobIdOf(key);
    due.emplace_back(HasNomination(job(id).state) ? id : last_id_ + 1, pod(key).sequence,
                     pod(key).pod.get());
  }
  std::ranges::sort(due);
  std::vector<v1::PodRef> refs;
  refs.reserve(due.size());
  for (const auto& [id, sequence, pod] : due) refs.push_back(RefTo(*pod));
  if (!due.empty()) retries_ = {};
  return refs;
}

}  // namespace berth
