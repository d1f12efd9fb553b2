#include "server/call_semaphore.h"

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace berth {
namespace {

constexpr int kMaxWaiting = 16;
constexpr absl::Duration kCheckCallerEvery = absl::Milliseconds(100);

}  // namespace

absl::Status CallSemaphore::Acquire(absl::FunctionRef<bool()> is_cancelled) {
  const absl::MutexLock lock(mutex_);
  if (waiting_ == kMaxWaiting) {
    return absl::ResourceExhaustedError(
        absl::StrCat(kMaxWaiting, " other calls are waiting their turn; retry later"));
  }
  ++waiting_;
  while (!is_free_ && !is_cancelled()) {
    mutex_.AwaitWithTimeout(absl::Condition(&is_free_), kCheckCallerEvery);
  }
  --waiting_;
  if (!is_free_ || is_cancelled()) return absl::CancelledError("the caller has gone");
  is_free_ = false;
  return absl::OkStatus();
}

absl::Status CallSemaphore::Run(absl::FunctionRef<bool()> is_cancelled,
                                absl::FunctionRef<absl::Status()> work) {
  if (absl::Status acquired = Acquire(is_cancelled); !acquired.ok()) return acquired;
  absl::Status status = work();
  const absl::MutexLock lock(mutex_);
  is_free_ = true;
  return status;
}

}  // namespace berth
