#include "sim/placements.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "manifest/csv_cell.h"

namespace berth {

std::string PlacementsCsv(const std::vector<TracePlacement>& placements) {
  std::string csv = "pod,node,cards\n";
  for (const TracePlacement& placement : placements) {
    absl::StrAppend(&csv, TextCell(placement.pod), ",", TextCell(placement.node), ",",
                    absl::StrJoin(placement.cards, "|"), "\n");
  }
  return csv;
}

}  // namespace berth
