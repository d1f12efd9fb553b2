#include "tests/faults/share_model.h"

#include <algorithm>

namespace berth::faults {
namespace {

// A whole card costs what it has now, which may be more or less than when it was granted.
int64_t CostOf(const Work& pod, const v1::DeviceShare& share, const Machine& machine) {
  const auto card = std::ranges::find(machine.cards, share.id(), &Card::id);
  const bool is_whole = pod.memory_mib == 0 && card != machine.cards.end() && !card->mig;
  return is_whole ? card->memory_mib : share.memory_mib();
}

}  // namespace

ShareModel::ShareModel(const Allocations& allocations, const Objects& told) : teams_(told.teams) {
  for (const auto& [pod, grant] : allocations) {
    // A pod outside the pool is in no queue.
    const auto machine = told.machines.find(grant->node());
    if (machine == told.machines.end()) continue;
    for (const std::string& team : teams_.PathOf(pod->team)) {
      for (const v1::DeviceShare& share : grant->devices())
        used_mib_[team] += CostOf(*pod, share, machine->second);
    }
  }
}

bool ShareModel::IsWithinCapability(const std::string& team, int64_t more_mib) const {
  return std::ranges::all_of(teams_.PathOf(team), [&](const std::string& each) {
    const std::optional<int>& limit = teams_.at(each).capability_mib;
    return !limit || Used(each) + more_mib <= *limit;
  });
}

bool ShareModel::IsWithinShare(const std::string& team, int64_t more_mib) const {
  return IsOwed(team, more_mib, "");
}

bool ShareModel::IsOwed(const std::string& claimant, int64_t more_mib,
                        const std::string& other) const {
  return std::ranges::all_of(teams_.PathOf(claimant), [&](const std::string& each) {
    return std::ranges::count(teams_.PathOf(other), each) > 0 ||
           Used(each) + more_mib <= teams_.at(each).deserved_mib;
  });
}

bool ShareModel::HasBorrowed(const std::string& borrower, const std::string& other) const {
  return std::ranges::all_of(teams_.PathOf(borrower), [&](const std::string& each) {
    return std::ranges::count(teams_.PathOf(other), each) > 0 ||
           Used(each) > teams_.at(each).deserved_mib;
  });
}

}  // namespace berth::faults
