#include "sim/placements.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace berth {
namespace {

std::string TextCell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  // Some locales split at semicolons, which would start a new cell in the middle of a name.
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

}  // namespace

std::string PlacementsCsv(const std::vector<TracePlacement>& placements) {
  std::string csv = "pod,node,cards\n";
  for (const TracePlacement& placement : placements) {
    absl::StrAppend(&csv, TextCell(placement.pod), ",", TextCell(placement.node), ",",
                    absl::StrJoin(placement.cards, "|"), "\n");
  }
  return csv;
}

}  // namespace berth
