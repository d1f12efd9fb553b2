#ifndef BERTH_TESTS_FAULTS_SHARE_MODEL_H_
#define BERTH_TESTS_FAULTS_SHARE_MODEL_H_

#include <cstdint>
#include <map>
#include <string>

#include "tests/faults/checker.h"
#include "tests/faults/world.h"

namespace berth::faults {

// What the queues may use and take back, worked out with none of the engine's code.
class ShareModel {
 public:
  // `told` must outlive this.
  ShareModel(const Allocations& allocations, const Objects& told);

  bool IsWithinCapability(const std::string& team, int64_t more_mib) const;
  bool IsWithinShare(const std::string& team, int64_t more_mib) const;
  // Whether `claimant` stays within its share up to the queue that it has in common with `other`.
  bool IsOwed(const std::string& claimant, int64_t more_mib, const std::string& other) const;
  // Whether `borrower` is above its share all the way up to that queue.
  bool HasBorrowed(const std::string& borrower, const std::string& other) const;

 private:
  int64_t Used(const std::string& team) const {
    return used_mib_.contains(team) ? used_mib_.at(team) : 0;
  }

  const Teams& teams_;
  std::map<std::string, int64_t> used_mib_;
};

}  // namespace berth::faults

#endif  // BERTH_TESTS_FAULTS_SHARE_MODEL_H_
