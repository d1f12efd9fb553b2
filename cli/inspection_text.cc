#include "cli/inspection_text.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <format>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/plan_table.h"
#include "cli/text.h"

namespace berth {
namespace {

std::string_view Meaning(v1::Stranded::Cause cause) {
  switch (cause) {
    case v1::Stranded::CAUSE_SLIVER:
      return "too little is left of the card, or it cannot be shared";
    case v1::Stranded::CAUSE_SCATTERED:
      return "the node has too few such cards";
    case v1::Stranded::CAUSE_CPU:
    case v1::Stranded::CAUSE_MEMORY:
    case v1::Stranded::CAUSE_OTHER_RESOURCE:
      return "the node has run out of it";
    case v1::Stranded::CAUSE_MISMATCH:
      return "its model or size, a selector or a taint rules the card out";
    case v1::Stranded::CAUSE_NODE_CLOSED:
      return "the node is cordoned, or is set aside for an error";
    case v1::Stranded::CAUSE_OUT_OF_SERVICE:
      return "the card takes no pods";
    case v1::Stranded::CAUSE_QUOTA:
      return "a quota or a queue's limit is reached first";
    case v1::Stranded::CAUSE_POD_RULES:
      return "its ports, affinity, spread or volumes keep the pod off the node";
    default:
      return "";
  }
}

}  // namespace

std::string Decimal(double number) {
  return std::format("{:.15g}", std::round(number * 100) / 100 + 0.0);
}

std::string Age(const google::protobuf::Timestamp& time, const google::protobuf::Timestamp& now) {
  constexpr int64_t kMinute = 60;
  constexpr int64_t kHour = 60 * kMinute;
  constexpr int64_t kDay = 24 * kHour;
  const int64_t seconds = std::max<int64_t>(now.seconds() - time.seconds(), 0);
  if (seconds < 2 * kMinute) return absl::StrCat(seconds, "s");
  if (seconds < 3 * kHour) return absl::StrCat(seconds / kMinute, "m");
  return seconds < 2 * kDay ? absl::StrCat(seconds / kHour, "h")
                            : absl::StrCat(seconds / kDay, "d");
}

std::string WordsOf(std::string_view enum_name) {
  enum_name.remove_prefix(enum_name.find('_') + 1);
  return absl::AsciiStrToLower(absl::StrReplaceAll(enum_name, {{"_", " "}}));
}

std::string Indented(std::string_view lines) {
  std::string indented;
  for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty()))
    absl::StrAppend(&indented, "  ", line, "\n");
  return indented;
}

void AddUnchecked(std::string_view unchecked, std::vector<TableRow>& rows) {
  if (unchecked.empty()) return;
  rows.push_back(
      {"Unchecked:", absl::StrCat(unchecked, ", for which kube-scheduler may refuse a node")});
}

std::string ListStranded(const google::protobuf::RepeatedPtrField<v1::Stranded>& stranded) {
  std::vector<TableRow> rows;
  for (const v1::Stranded& entry : stranded) {
    rows.push_back({Decimal(entry.cards()), WordsOf(v1::Stranded::Cause_Name(entry.cause())),
                    std::string(Meaning(entry.cause()))});
  }
  return Indented(FormatTable(rows));
}

std::string FormatMoves(const google::protobuf::RepeatedPtrField<v1::Move>& moves) {
  if (moves.empty()) return "";
  const auto place = [](const std::string& node, const auto& devices) {
    return absl::StrCat(node, " ", CardIds(devices));
  };
  std::vector<TableRow> rows = {{"POD", "OUTCOME", "FROM", "TO"}};
  std::string reasons;
  std::string warnings;
  for (const v1::Move& move : moves) {
    const std::string name = FullName(move.pod());
    rows.push_back({name, WordsOf(v1::Move::Outcome_Name(move.outcome())),
                    place(move.from_node(), move.from_devices()),
                    place(move.to_node(), move.to_devices())});
    if (!move.reason().empty()) reasons += Line(1, name) + Line(2, move.reason());
    if (move.outcome() == v1::Move::OUTCOME_LOST)
      warnings += Line(1, name + ": has no owner, so nothing would make it again");
    for (const std::string& warning : move.warnings())
      warnings += Line(1, absl::StrCat(name, ": ", warning));
  }
  return absl::StrCat(FormatTable(rows), "\n", Section("No room", reasons),
                      Section("Warnings", warnings));
}

}  // namespace berth
