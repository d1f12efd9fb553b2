#ifndef BERTH_CORE_QUEUE_SCHEDULING_QUEUE_H_
#define BERTH_CORE_QUEUE_SCHEDULING_QUEUE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/cache/cache_lister.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"
#include "core/model/copy_on_write.h"
#include "core/model/pod.h"
#include "core/model/shared_map.h"
#include "core/queue/job_state.h"
#include "core/queue/lines.h"
#include "core/queue/queued_job.h"

namespace berth {

// The pending pods that a live engine has been asked about. Each is in exactly one job, each job is
// in one state, and only `Step` changes that state.
//
// It is a value, like `ClusterState`. The calls that take a ledger keep the jobs' reservations in
// it, and need no transaction to be open. A call that is not const may move or erase any job.
class SchedulingQueue {
 public:
  // Whether pods that have not waited yet may look for a node at once. See pre_enqueue.h.
  struct Contention {
    // Whether the last cycle left pods that more room could help.
    bool has_resolvable = false;
    // Whether a limit may have risen since. The counters below show the other ways to more room.
    bool limits_changed = false;
    uint64_t departures = 0;
    Revision node_revision = 0;
    // From a new watcher's coming until the first cycle with no `kExpected` job.
    enum class Recovery : uint8_t { kNotListed, kWaiting, kOver } recovery = Recovery::kOver;

    // Lets no new pod pass until the next cycle, as a waiting one may start in it.
    void AwaitCycle() { has_resolvable = limits_changed = true; }
  };

  // Pods wait only while a caller watches.
  bool is_watched = false;
  // A question has run a cycle on its copy, so the nominations are only what would happen.
  bool is_rehearsal = false;
  // False for a caller that cannot lose track of a pod, and so need not repeat its Wait.
  bool waits_lapse = true;
  Contention contention;
  absl::Time last_cycle;
  // As of its end: the count of the ledger's changes, and when time alone next matters to a job.
  uint64_t changes_seen = 0;
  absl::Time next_deadline = absl::InfiniteFuture();
  // When jobs that take no turns are next checked, and as of which nodes they last were.
  absl::Time next_sweep = absl::InfinitePast();
  Revision swept_at = 0;
  // When reasons may next get new numbers.
  absl::Time next_rescan = absl::InfinitePast();
  absl::Time next_move_search = absl::InfinitePast();
  Ration ration;

  size_t Count(JobState state) const { return by_state_[static_cast<size_t>(state)]->size(); }
  size_t Count(absl::FunctionRef<bool(JobState)> is_wanted) const;
  // In the order of their ids.
  std::vector<JobId> JobsIn(absl::FunctionRef<bool(JobState)> is_wanted) const;
  std::vector<JobId> JobsIn(JobState state) const;
  bool HasJob(JobId id) const { return jobs_.Find(id) != nullptr; }
  const QueuedJob& job(JobId id) const { return **jobs_.Find(id); }
  // Leave its state, its set of pods, its reservations and its victims to the calls below.
  QueuedJob& job(JobId id) { return jobs_.Edit(id).Edit(); }

  // These take a pod's key. The last two need the pod to be here.
  std::optional<JobId> JobIdOf(std::string_view key) const;
  const QueuedJob* FindJobOf(std::string_view key) const;
  // Null unless the pod has called Wait.
  const QueuedPod* FindQueued(const std::string& key) const;
  const QueuedPod& pod(std::string_view key) const {
    return job(*JobIdOf(key)).pods.find(key)->second;
  }
  QueuedPod& pod(std::string_view key) { return job(*JobIdOf(key)).pods.find(key)->second; }

  const Lines& lines() const { return *lines_; }
  // The victims of all nominations.
  const CacheLister::Keys& victims() const { return victims_; }
  // Takes the reservations that are for the pod, or for its starving gang, out of the ledger.
  void IgnoreOwnReservations(const Pod& pod, Transaction& transaction) const;

  // Moves the job as job_state.cc says, or does nothing if the event does not concern it.
  void Step(JobId id, JobEvent event, absl::Time now, Ledger& ledger);

  // Gives an active job `kLinedUp`.
  void LineUp(JobId id, const LinePosition& position, std::shared_ptr<const LineExample> example,
              Ledger& ledger);
  // Makes the job of this pod, or the waiting job of this gang, active if it is in line.
  void WakePod(std::string_view key, Ledger& ledger);
  void WakeGang(std::string_view gang, Ledger& ledger);

  // For a pod that is not here. `state` is one without a nomination.
  void Add(QueuedPod pod, JobState state, Ledger& ledger);
  // Makes a job of the nomination's pods, which must be active, and gives it `event`.
  JobId AddNomination(std::string gang, Nomination nomination, JobEvent event, absl::Time now,
                      Ledger& ledger);
  // Ends the pod's nomination, if any. Until one of a job's pods is granted, that ends all of
  // theirs.
  void Withdraw(const std::string& key, Ledger& ledger);
  // Does that, and forgets the pod. It need not be here.
  void Remove(const std::string& key, Ledger& ledger);
  // Forgets a pod that is about to be granted, and ends the starvation of its gang.
  void RemoveGranted(const Pod& pod, Ledger& ledger);
  // Forgets every pod.
  void Clear(Ledger& ledger);

  // Returns the one that the job had. `starvation` may be null.
  std::shared_ptr<const Starvation> SetStarvation(JobId id,
                                                  std::shared_ptr<const Starvation> starvation,
                                                  Ledger& ledger);
  // Takes those pods out of the nomination's `awaited` and `victims`.
  void StopAwaiting(JobId id, absl::FunctionRef<bool(const Pod&)> is_gone);

  // Oldest first. Leave each one's `place` to the calls below.
  const std::vector<KeptPlace>& kept_places() const { return *kept_places_; }
  KeptPlace& kept_place(size_t position) { return kept_places_.Edit()[position]; }
  void AddKeptPlace(KeptPlace kept, Ledger& ledger);
  void EraseKeptPlaces(absl::FunctionRef<bool(const KeptPlace&)> is_over, Ledger& ledger);

  // Sets whether the caller is to be told to try the pod again.
  void SetRetry(const std::string& key, bool retry);
  // Those pods: first the nominated in the order decided, then those that have only a new reason.
  std::vector<v1::PodRef> TakeRetries();

  // Fails, saying what is wrong, if the jobs, their indexes and the ledger's reservations disagree.
  absl::Status CheckInvariants(const Ledger& ledger) const;

 private:
  absl::flat_hash_set<JobId>& EditIds(JobState state) {
    return by_state_[static_cast<size_t>(state)].Edit();
  }
  void Wake(const JobId* id, Ledger& ledger);
  void LeaveLine(JobId id);
  JobId AddJob(JobState state, std::string gang);

  QueuedJob EraseJob(JobId id, Ledger& ledger);
  QueuedPod TakePod(const std::string& key, Ledger& ledger);
  std::string FindFault(JobId id, const Ledger& ledger) const;

  SharedMap<JobId, CopyOnWrite<QueuedJob>> jobs_;
  JobId last_id_ = 0;
  uint64_t last_sequence_ = 0;
  CopyOnWrite<absl::flat_hash_set<std::string>> retries_;
  CopyOnWrite<std::vector<KeptPlace>> kept_places_;

  // Indexes of `jobs_`.
  std::array<CopyOnWrite<absl::flat_hash_set<JobId>>, static_cast<size_t>(JobState::kDone)>
      by_state_;
  SharedMap<std::string, JobId> by_pod_;
  // For each gang, its job that is active, unresolvable or in line.
  SharedMap<std::string, JobId> waiting_by_gang_;
  CacheLister::Keys victims_;
  CopyOnWrite<Lines> lines_;
};

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_SCHEDULING_QUEUE_H_
