#ifndef BERTH_SIM_LIVE_DRIVER_H_
#define BERTH_SIM_LIVE_DRIVER_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/engine.h"

namespace berth {

// Makes the calls that a cluster's scheduler makes, with binds that land at once. An evicted pod
// leaves at once, and is made again with its first age. The caller gives each pod a number of its
// own. Time must not go back.
class LiveDriver {
 public:
  // A pod has started, or has been evicted.
  struct Change {
    int number = 0;
    // Empty for an eviction.
    std::string node;
    v1::Eviction::Rule rule = v1::Eviction::RULE_UNSPECIFIED;
  };

  explicit LiveDriver(Engine& engine);

  // Starts the pod, or adds it to the scheduling queue.
  absl::Status Arrive(int number, v1::Pod object, absl::Time now);
  void Depart(int number, absl::Time now);
  // Runs scheduling cycles, and starts the waiting pods that they find room for.
  absl::Status Settle(absl::Time now);
  // When to call `Settle` again even if nothing comes or goes. Infinite if no pod waits.
  absl::Time NextCycle(absl::Time now) const;

  // Those since the last call, in order.
  std::vector<Change> TakeChanges() { return std::exchange(changes_, {}); }

 private:
  struct Entry {
    int number = 0;
    // As it was created.
    v1::Pod pod;
    bool is_running = false;
  };

  absl::Status Create(const v1::Pod& pod, absl::Time now);
  void Delete(const std::string& name, absl::Time now);
  absl::Status TryToStart(const std::string& name, absl::Time now);
  absl::Status Accept(const v1::Proposal& proposal, absl::Time now);

  Engine& engine_;
  absl::flat_hash_map<std::string, Entry> pods_;
  int waiting_ = 0;
  std::vector<Change> changes_;
};

}  // namespace berth

#endif  // BERTH_SIM_LIVE_DRIVER_H_
