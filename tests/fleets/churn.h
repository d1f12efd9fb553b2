#ifndef BERTH_TESTS_FLEETS_CHURN_H_
#define BERTH_TESTS_FLEETS_CHURN_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "core/engine.h"
#include "tests/fleets/fleets.h"

namespace berth::test {

// A real engine on some fleets, to which seeded pods come and from which they go.
class Churn {
 public:
  Churn(std::vector<const Fleet*> fleets, int nodes_each, const v1::Config& config = {});

  Engine& engine() { return *engine_; }
  // The nodes, and the assigned pods as if they were all bound.
  v1::Changes Objects() const;
  int running() const { return static_cast<int>(running_.size()); }

  v1::AllocateRequest NextRequest();
  // Whether it was granted.
  bool Arrive(const v1::AllocateRequest& request);
  // One running pod, at random.
  void Depart();
  // Until a tenth of the last hundred pods have been refused.
  void Fill();

 private:
  std::vector<const Fleet*> fleets_;
  std::unique_ptr<Engine> engine_;
  v1::Changes nodes_;
  std::vector<std::pair<v1::Pod, v1::Grant>> running_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the same pods each run.
  int64_t pods_made_ = 0;
};

}  // namespace berth::test

#endif  // BERTH_TESTS_FLEETS_CHURN_H_
