#ifndef BERTH_SIM_LIVE_DRIVER_H_
#define BERTH_SIM_LIVE_DRIVER_H_

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/engine.h"

namespace berth {

// Makes the calls that a cluster's scheduler makes, with binds that land at once. The caller gives
// each pod a number of its own. Time must not go back.
class LiveDriver {
 public:
  explicit LiveDriver(Engine& engine);

  // Starts the pod, or adds it to the scheduling queue.
  absl::Status Arrive(int number, v1::Pod object, absl::Time now);
  void Depart(int number, absl::Time now);
  // Runs scheduling cycles, and starts the waiting pods that they find room for.
  absl::Status Settle(absl::Time now);

  // The pods that have started since the last call.
  std::vector<int> TakeStarted() { return std::exchange(started_, {}); }

 private:
  struct Pending {
    int number = 0;
    v1::Pod pod;
  };

  absl::Status TryToStart(const std::string& name, absl::Time now);
  absl::Status Wait(const std::string& name, absl::Time now);
  absl::Status RenewWaits(absl::Time now);
  absl::Status Accept(const v1::Proposal& proposal, absl::Time now);

  Engine& engine_;
  absl::flat_hash_map<std::string, Pending> pending_;
  // When each wait is to be renewed, soonest first.
  std::deque<std::pair<absl::Time, std::string>> renewals_;
  std::vector<int> started_;
};

}  // namespace berth

#endif  // BERTH_SIM_LIVE_DRIVER_H_
