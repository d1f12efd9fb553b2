#ifndef BERTH_SIM_PLACEMENTS_H_
#define BERTH_SIM_PLACEMENTS_H_

#include <string>
#include <vector>

namespace berth {

struct TracePlacement {
  std::string pod;
  std::string node;  // Empty for a refusal.
  std::vector<int> cards;
};

// The CSV `pod,node,cards`. A name that a spreadsheet would run as a formula gets a leading '.
std::string PlacementsCsv(const std::vector<TracePlacement>& placements);

}  // namespace berth

#endif  // BERTH_SIM_PLACEMENTS_H_
