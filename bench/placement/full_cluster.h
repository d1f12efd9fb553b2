#ifndef BERTH_BENCH_PLACEMENT_FULL_CLUSTER_H_
#define BERTH_BENCH_PLACEMENT_FULL_CLUSTER_H_

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/engine.h"
#include "manifest/trace.h"

namespace berth {

inline constexpr absl::Time kNow = absl::UnixEpoch();

// Pods of the benchmarks' workload that come and go, and together use a set number of cards.
class Traffic {
 public:
  explicit Traffic(int64_t gpu_milli) : most_milli_(gpu_milli) {}

  // With the uid, the owner, the labels and the priority of a Deployment's pod.
  v1::Pod NextPod();

  // The last pod as bound, and the departures that make up for it.
  v1::Changes Settle(v1::Pod pod, const v1::Grant& grant);

  int64_t running() const { return std::ssize(running_); }
  bool has_asked_for_all() const { return asked_milli_ >= most_milli_; }

 private:
  struct Running {
    int64_t number = 0;
    int64_t milli = 0;
  };

  int64_t most_milli_;
  int64_t asked_milli_ = 0;
  int64_t used_milli_ = 0;
  Running last_;
  std::vector<Running> running_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the same pods each run.
};

// An engine with nodes of 8 cards, and bound pods that ask for a part of those. By default that is
// 40,000 cards and 100,000 pods.
class FullCluster {
 public:
  explicit FullCluster(int percent_asked = 90, int nodes = 5000);

  // One pod is granted and bound, and others leave.
  void Turn();

  v1::Changes Objects() const;
  Traffic& traffic() { return traffic_; }
  Engine& engine() { return *engine_; }
  std::unique_ptr<Engine> TakeEngine() { return std::move(engine_); }

 private:
  Traffic traffic_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace berth

#endif  // BERTH_BENCH_PLACEMENT_FULL_CLUSTER_H_
