#include "core/cache/movable_pods.h"

#include <deque>
#include <memory>
#include <random>
#include <vector>

#include "core/cache/pod_table.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

TEST(MovablePods, VisitsOnceEachPodThatMayMoveAndFewOthers) {
  constexpr int kPods = 500;
  constexpr int64_t kDayMillis = 86'400'000;
  const std::vector<absl::Duration> intervals = {
      absl::Milliseconds(90'500), absl::Seconds(1), absl::Seconds(196),
      absl::Minutes(10),          absl::Hours(1),   absl::Hours(7)};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same pods each run.
  const auto any_time = [&] { return absl::FromUnixMillis(random() % kDayMillis); };
  std::deque<CachedPod> pods;
  MovablePods movable;
  for (uint64_t arrival = 0; arrival < kPods; ++arrival) {
    Pod pod;
    pod.batch.disruption = {.started = any_time() - absl::Hours(12),
                            .checkpoint_interval = intervals[random() % intervals.size()],
                            .is_stateless = random() % 20 == 0};
    const NodeAssignment assigned{.pod = std::make_shared<const Pod>(pod)};
    movable.Count(pods.emplace_back(CachedPod{.assigned = assigned, .arrival = arrival}), 1);
  }

  for (int round = 0; round < 2000; ++round) {
    const absl::Time now = any_time();
    std::vector<int> visits(kPods);
    int total = 0;
    movable.ForEachNearSave(now, [&](const CachedPod& cached) {
      ++visits[cached.arrival];
      ++total;
    });
    for (const CachedPod& cached : pods) {
      ASSERT_LE(visits[cached.arrival], 1);
      ASSERT_GE(visits[cached.arrival], cached.assigned->pod->batch.disruption.MayMoveAt(now));
    }
    ASSERT_LT(total, kPods * 3 / 4);
  }

  for (const CachedPod& cached : pods) movable.Count(cached, -1);
  EXPECT_TRUE(movable.empty());
}

}  // namespace
}  // namespace berth
