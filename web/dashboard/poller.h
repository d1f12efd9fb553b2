#ifndef BERTH_WEB_DASHBOARD_POLLER_H_
#define BERTH_WEB_DASHBOARD_POLLER_H_

#include <algorithm>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace berth {

// How long a `Poller` pauses after a read.
struct Pace {
  int pause_per_read_time = 0;
  absl::Duration shortest;
  absl::Duration longest;
};

// Keeps the latest result of a slow read, which it repeats on its own thread for as long as the
// result is asked for. All methods are thread-safe.
template <typename Value>
class Poller {
 public:
  struct Reading {
    // When it was tried.
    absl::Time time = absl::InfinitePast();
    // After a failure, `value` is the last good one. It is null until there is one.
    absl::Status status;
    std::shared_ptr<const Value> value;
  };

  Poller(const Pace& pace, std::function<absl::StatusOr<Value>()> read)
      : pace_(pace), read_(std::move(read)), thread_([this] { Run(); }) {}

  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;

  ~Poller() {
    const absl::MutexLock lock(mutex_);
    stopping_ = true;
  }

  // Never waits for a read.
  Reading Latest() {
    const absl::MutexLock lock(mutex_);
    was_asked_for_ = true;
    return latest_;
  }

  absl::Status AwaitFirst() {
    const absl::MutexLock lock(mutex_);
    was_asked_for_ = true;
    mutex_.Await(absl::Condition(this, &Poller::HasRead));
    return latest_.status;
  }

 private:
  bool HasRead() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return latest_.time != absl::InfinitePast();
  }

  bool IsCalledOn() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return was_asked_for_ || stopping_; }

  // Returns how long to pause before the next read.
  absl::Duration Refresh() {
    const absl::Time start = absl::Now();
    absl::StatusOr<Value> read = read_();
    const absl::Duration work = read.ok() ? absl::Now() - start : absl::ZeroDuration();
    const absl::Status status = read.status();
    // Ends up holding the old value, which is freed outside the lock.
    std::shared_ptr<const Value> value =
        read.ok() ? std::make_shared<Value>(*std::move(read)) : nullptr;
    const absl::MutexLock lock(mutex_);
    latest_.time = start;
    latest_.status = status;
    if (value) latest_.value.swap(value);
    was_asked_for_ = false;
    return std::clamp(pace_.pause_per_read_time * work, pace_.shortest, pace_.longest);
  }

  void Run() {
    for (absl::Duration pause = absl::ZeroDuration();; pause = Refresh()) {
      const absl::MutexLock lock(mutex_);
      mutex_.AwaitWithTimeout(absl::Condition(&stopping_), pause);
      mutex_.Await(absl::Condition(this, &Poller::IsCalledOn));
      if (stopping_) return;
    }
  }

  const Pace pace_;
  const std::function<absl::StatusOr<Value>()> read_;
  absl::Mutex mutex_;
  Reading latest_ ABSL_GUARDED_BY(mutex_);
  bool was_asked_for_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread thread_;
};

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_POLLER_H_
