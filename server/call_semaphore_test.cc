#include "server/call_semaphore.h"

#include <atomic>
#include <thread>
#include <utility>
#include <vector>

#include "absl/synchronization/blocking_counter.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

bool Never() { return false; }
absl::Status Succeed() { return absl::OkStatus(); }

TEST(CallSemaphore, LetsOneThroughAtATimeAndTurnsAwayACrowd) {
  constexpr int kWaiting = 16;
  CallSemaphore semaphore;
  std::vector<std::jthread> callers;
  std::atomic<int> passed = 0;
  absl::BlockingCounter in_line(kWaiting);
  const absl::Status first = semaphore.Run(Never, [&] {
    for (int i = 0; i < kWaiting; ++i) {
      callers.emplace_back([&, is_counted = false]() mutable {
        const auto note_waiting = [&] {
          if (!std::exchange(is_counted, true)) in_line.DecrementCount();
          return false;
        };
        if (semaphore.Run(note_waiting, Succeed).ok()) ++passed;
      });
    }
    in_line.Wait();
    EXPECT_EQ(passed, 0);
    return semaphore.Run(Never, Succeed);
  });
  EXPECT_EQ(first.code(), absl::StatusCode::kResourceExhausted);
  callers.clear();
  EXPECT_EQ(passed, kWaiting);
}

TEST(CallSemaphore, DoesNoWorkForACallerThatHasGone) {
  CallSemaphore semaphore;
  const auto give_up = [&] { return semaphore.Run([] { return true; }, Succeed); };
  EXPECT_EQ(give_up().code(), absl::StatusCode::kCancelled);
  EXPECT_EQ(semaphore.Run(Never, give_up).code(), absl::StatusCode::kCancelled);
  EXPECT_TRUE(semaphore.Run(Never, Succeed).ok());
}

}  // namespace
}  // namespace berth
