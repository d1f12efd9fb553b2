#ifndef BERTH_BENCH_PLACEMENT_FULL_CLUSTER_H_
#define BERTH_BENCH_PLACEMENT_FULL_CLUSTER_H_

#include <memory>
#include <random>
#include <vector>

#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "client/files/trace.h"
#include "core/engine.h"

namespace berth {

inline constexpr absl::Time kNow = absl::UnixEpoch();

// An engine with 5,000 nodes and 40,000 cards, and bound pods that ask for a part of those.
class FullCluster {
 public:
  explicit FullCluster(int percent_asked = 90);

  // Another pod of the mix.
  TracePod NextRow();
  Engine& engine() { return *engine_; }
  const v1::Changes& objects() const { return objects_; }

 private:
  std::vector<TracePod> mix_;
  std::unique_ptr<Engine> engine_;
  v1::Changes objects_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the same pods each run.
  int pods_made_ = 0;
};

}  // namespace berth

#endif  // BERTH_BENCH_PLACEMENT_FULL_CLUSTER_H_
