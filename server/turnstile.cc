#include "server/turnstile.h"

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace berth {
namespace {

constexpr int kMaxWaiting = 16;
constexpr absl::Duration kCheckCallerEvery = absl::Milliseconds(100);

}  // namespace

absl::Status Turnstile::Enter(absl::FunctionRef<bool()> is_abandoned) {
  const absl::MutexLock lock(mutex_);
  if (waiting_ == kMaxWaiting) {
    return absl::ResourceExhaustedError(
        absl::StrCat(kMaxWaiting, " other calls are waiting their turn; retry later"));
  }
  ++waiting_;
  while (!is_open_ && !is_abandoned()) {
    mutex_.AwaitWithTimeout(absl::Condition(&is_open_), kCheckCallerEvery);
  }
  --waiting_;
  if (!is_open_ || is_abandoned()) return absl::CancelledError("the caller has gone");
  is_open_ = false;
  return absl::OkStatus();
}

absl::Status Turnstile::Pass(absl::FunctionRef<bool()> is_abandoned,
                             absl::FunctionRef<absl::Status()> work) {
  if (absl::Status entered = Enter(is_abandoned); !entered.ok()) return entered;
  absl::Status status = work();
  const absl::MutexLock lock(mutex_);
  is_open_ = true;
  return status;
}

}  // namespace berth
