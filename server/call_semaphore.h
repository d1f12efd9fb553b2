#ifndef BERTH_SERVER_CALL_SEMAPHORE_H_
#define BERTH_SERVER_CALL_SEMAPHORE_H_

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace berth {

// A semaphore with one slot and a bounded number of waiters. Expensive calls run under it, so that
// together they use at most one core and one copy of the cluster. It is thread-safe.
class CallSemaphore {
 public:
  // Waits for the slot and runs `work`. Fails instead if too many calls are waiting, or once
  // `is_cancelled` returns true.
  absl::Status Run(absl::FunctionRef<bool()> is_cancelled, absl::FunctionRef<absl::Status()> work);

 private:
  absl::Status Acquire(absl::FunctionRef<bool()> is_cancelled);

  absl::Mutex mutex_;
  bool is_free_ ABSL_GUARDED_BY(mutex_) = true;
  int waiting_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace berth

#endif  // BERTH_SERVER_CALL_SEMAPHORE_H_
