// Shows the thread sanitizer the locking inside the prebuilt Abseil and gRPC, which it cannot see.
// Each function here stands in front of the library's own.

#include <dlfcn.h>

#include "absl/synchronization/mutex.h"
#include "grpc/grpc.h"
#include "grpcpp/support/server_callback.h"

// As in GCC's <sanitizer/tsan_interface.h>, which the linter cannot find.
extern "C" void Acquire(const void* address) __asm__("__tsan_acquire");
extern "C" void Release(const void* address) __asm__("__tsan_release");

// Protobuf's first use of a parsed map, and gRPC's goodbye to a peer, are ordered by atomics inside
// those libraries. They are seen only as they call this program's copy of std::string.
extern "C" const char* Suppressions() __asm__("__tsan_default_suppressions");
const char* Suppressions() { return "race:SyncMapWithRepeatedField\nrace:GracefulGoaway"; }

// The linker's mark for the end of the program's code, which lies below the libraries'.
extern "C" const char etext;  // NOLINT(readability-identifier-naming)

namespace {

// Stands for the atomics by which gRPC takes a batch to the thread that completes it.
constexpr char kBatches = 0;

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

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  static auto* const kOriginal = Original<decltype(grpc_call_start_batch)>();
  Release(&kBatches);
  return kOriginal(call, ops, nops, tag, reserved);
}

// The library itself may end the last of a call's callbacks.
void grpc::internal::ServerCallbackCall::ScheduleOnDone(bool inline_ondone) {
  static auto* const kOriginal = Original<void(ServerCallbackCall*, bool)>();
  Acquire(&callbacks_outstanding_);
  kOriginal(this, inline_ondone);
}

namespace absl {

using synchronization_internal::KernelTimeout;

#ifdef __SANITIZE_THREAD__
// The header expects this of a library that was built for the sanitizer.
void Mutex::Dtor() {}
#endif

void Mutex::lock() {
  static auto* const kOriginal = Original<void(Mutex*)>();
  kOriginal(this);
  Acquire(this);
  if (__builtin_return_address(0) > &etext) Acquire(&kBatches);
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
