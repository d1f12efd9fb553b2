#ifndef BERTH_SERVER_TURNSTILE_H_
#define BERTH_SERVER_TURNSTILE_H_

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace berth {

// Lets calls through one at a time, so that together they take one core and one copy of the cluster
// at most. It is thread-safe.
class Turnstile {
 public:
  // Runs `work` in its turn. Fails instead if too many wait, or once `is_abandoned` says so.
  absl::Status Pass(absl::FunctionRef<bool()> is_abandoned, absl::FunctionRef<absl::Status()> work);

 private:
  absl::Status Enter(absl::FunctionRef<bool()> is_abandoned);

  absl::Mutex mutex_;
  bool is_open_ ABSL_GUARDED_BY(mutex_) = true;
  int waiting_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace berth

#endif  // BERTH_SERVER_TURNSTILE_H_
