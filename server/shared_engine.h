#ifndef BERTH_SERVER_SHARED_ENGINE_H_
#define BERTH_SERVER_SHARED_ENGINE_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/engine.h"
#include "core/inspector.h"
#include "server/cel_helper.h"
#include "server/metrics/decision_times.h"

namespace berth {

// Gives an engine what it needs to serve many callers: a lock, a clock, an epoch and one `Sync`
// owner. All methods are thread-safe.
class SharedEngine {
 public:
  class SyncSession;

  class Watcher {
   public:
    virtual ~Watcher() = default;
    // Runs under the lock, so it must not block or call back.
    virtual void Send(v1::WatchResponse response) = 0;
  };

  // With `fixed_time`, the clock stands still at that time.
  explicit SharedEngine(std::unique_ptr<Engine> engine,
                        std::optional<absl::Time> fixed_time = std::nullopt);

  uint64_t epoch() const { return epoch_; }
  // The wall clock at the start plus the time since, so that setting the clock expires no grant.
  absl::Time Now() const;

  // Its calls block, and take the lock only for moments.
  Inspector& inspector() { return inspector_; }
  const DecisionTimes& decision_times() const { return times_; }

  // Tells `listener` whether the engine is ready, now and at each change. It runs under the lock,
  // so it must not call back. Null removes it.
  void SetReadinessListener(std::function<void(bool)> listener);

  absl::StatusOr<v1::FilterResponse> Filter(const v1::FilterRequest& request);
  absl::StatusOr<v1::ScoreResponse> Score(const v1::ScoreRequest& request);
  absl::StatusOr<v1::AllocateResponse> Allocate(const v1::AllocateRequest& request);
  absl::StatusOr<v1::ReleaseResponse> Release(const v1::ReleaseRequest& request);
  absl::StatusOr<v1::ApplyResponse> Apply(const v1::ApplyRequest& request);
  absl::StatusOr<v1::WaitResponse> Wait(const v1::WaitRequest& request);
  absl::StatusOr<v1::ReviewResponse> Review(const v1::ReviewRequest& request);
  absl::StatusOr<v1::AdmitResponse> Admit(const v1::AdmitRequest& request);
  void ExpireGrants();

  // ALREADY_EXISTS while another session is open. The session must not outlive this object.
  absl::StatusOr<std::unique_ptr<SyncSession>> OpenSync();

  // The watcher gets one announcement for each call of `WatcherIsReady`, until `CloseWatch`.
  // ALREADY_EXISTS while another watch is open.
  absl::Status OpenWatch(Watcher& watcher);
  void WatcherIsReady(const Watcher& watcher);
  void CloseWatch();
  bool IsWatched();

  // Announces waiting pods as room appears. Blocks until `Stop`.
  void Announce();
  // Evaluates DRA selectors as they and their devices arrive, without the lock. Blocks likewise.
  void EvaluateSelectors();
  void Stop();

 private:
  // Runs `call` under the lock if `epoch` is current, and stamps its answer.
  template <typename Call>
  auto InEpoch(uint64_t epoch, Call call);

  // Waits until no selector is left to evaluate, or one could not be.
  void AwaitSelectors(absl::Duration limit);
  void ReportReadiness() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const uint64_t epoch_;
  const std::optional<absl::Time> fixed_time_;
  const absl::Time wall_start_ = absl::Now();
  const std::chrono::steady_clock::time_point steady_start_ = std::chrono::steady_clock::now();
  DecisionTimes times_;
  // Questions have their own, so that they never hold up a pod.
  CelHelper cel_;
  CelHelper cel_for_questions_;

  absl::Mutex mutex_;
  const std::unique_ptr<Engine> engine_ ABSL_PT_GUARDED_BY(mutex_);
  Inspector inspector_;
  std::function<void(bool)> readiness_listener_ ABSL_GUARDED_BY(mutex_);
  Watcher* watcher_ ABSL_GUARDED_BY(mutex_) = nullptr;
  bool watcher_is_ready_ ABSL_GUARDED_BY(mutex_) = false;
  // Something has happened since the last announcement that may let a waiting pod start.
  bool room_may_have_appeared_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  bool cel_has_failed_ ABSL_GUARDED_BY(mutex_) = false;
  // The open session, if any.
  const SyncSession* owner_ ABSL_GUARDED_BY(mutex_) = nullptr;
  // The session that began the latest snapshot, until it ends.
  const SyncSession* source_ ABSL_GUARDED_BY(mutex_) = nullptr;
};

// One `Sync` stream's use of the engine. No two calls may overlap.
//
// gRPC reports the end of a stream's requests first, and only later whether the caller closed it or
// it broke. So a session ends in two steps: `StopReceiving`, then `End`.
class SharedEngine::SyncSession {
 public:
  explicit SyncSession(SharedEngine& shared) : shared_(shared) {}
  SyncSession(const SyncSession&) = delete;
  SyncSession& operator=(const SyncSession&) = delete;

  v1::SyncResponse Receive(const v1::SyncRequest& request);

  // Lets the next owner in. Returns the stream's status.
  absl::Status StopReceiving();

  // If the stream broke, suspends the engine, unless a later owner has replaced the state.
  void End(bool broken);

 private:
  enum class Phase { kOpened, kInSnapshot, kCurrent };

  SharedEngine& shared_;
  Phase phase_ = Phase::kOpened;
};

}  // namespace berth

#endif  // BERTH_SERVER_SHARED_ENGINE_H_
