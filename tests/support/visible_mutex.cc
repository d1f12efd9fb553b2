// Shows the thread sanitizer the locking inside the prebuilt Abseil, which it cannot see. Each
// function here stands in front of the library's own, for gRPC and protobuf as well.

#include <dlfcn.h>

#include "absl/synchronization/mutex.h"

// As in GCC's <sanitizer/tsan_interface.h>, which the linter cannot find.
extern "C" void Acquire(const void* address) __asm__("__tsan_acquire");
extern "C" void Release(const void* address) __asm__("__tsan_release");

namespace {

// The library's own version of the function that calls this.
template <typename Function>
[[gnu::noinline]] Function* Original() {
  Dl_info caller;
  dladdr(__builtin_return_address(0), &caller);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, caller.dli_sname));
}

// A condition runs under its mutex, often on the thread that unlocks it.
struct GuardedCondition {
  bool Eval() const {
    Acquire(mutex);
    const bool holds = condition.Eval();
    Release(mutex);
    return holds;
  }

  const absl::Mutex* mutex;
  const absl::Condition& condition;
};

}  // namespace

namespace absl {

using synchronization_internal::KernelTimeout;

void Mutex::lock() {
  static auto* const kOriginal = Original<void(Mutex*)>();
  kOriginal(this);
  Acquire(this);
}

void Mutex::unlock() {
  static auto* const kOriginal = Original<void(Mutex*)>();
  Release(this);
  kOriginal(this);
}

bool Mutex::try_lock() {
  static auto* const kOriginal = Original<bool(Mutex*)>();
  const bool is_locked = kOriginal(this);
  if (is_locked) Acquire(this);
  return is_locked;
}

bool Mutex::AwaitCommon(const Condition& cond, KernelTimeout t) {
  static auto* const kOriginal = Original<bool(Mutex*, const Condition&, KernelTimeout)>();
  const GuardedCondition guarded{this, cond};
  Release(this);
  const bool holds = kOriginal(this, Condition(&guarded, &GuardedCondition::Eval), t);
  Acquire(this);
  return holds;
}

bool Mutex::LockWhenCommon(const Condition& cond, KernelTimeout t, bool /*write*/) {
  lock();
  return AwaitCommon(cond, t);
}

bool CondVar::WaitCommon(Mutex* mutex, KernelTimeout t) {
  static auto* const kOriginal = Original<bool(CondVar*, Mutex*, KernelTimeout)>();
  Release(mutex);
  const bool timed_out = kOriginal(this, mutex, t);
  Acquire(mutex);
  return timed_out;
}

}  // namespace absl
