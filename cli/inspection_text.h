#ifndef BERTH_CLI_INSPECTION_TEXT_H_
#define BERTH_CLI_INSPECTION_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

#include "berth/v1/inspector.pb.h"
#include "cli/text.h"
#include "google/protobuf/timestamp.pb.h"

namespace berth {

// Text that several commands' answers share.

// With at most two decimals.
std::string Decimal(double number);

// As kubectl shows an age: "45s", "12m", "3h", "2d".
std::string Age(const google::protobuf::Timestamp& time, const google::protobuf::Timestamp& now);

// "card memory short" for CODE_CARD_MEMORY_SHORT.
std::string WordsOf(std::string_view enum_name);

// Indents each line by two spaces.
std::string Indented(std::string_view lines);

// Adds a row that names what the engine cannot check about a pod, unless that is nothing.
void AddUnchecked(std::string_view unchecked, std::vector<TableRow>& rows);

// A line for each cause.
std::string ListStranded(const google::protobuf::RepeatedPtrField<v1::Stranded>& stranded);

// A table, and then the reasons and warnings. Nothing if there are no moves.
std::string FormatMoves(const google::protobuf::RepeatedPtrField<v1::Move>& moves);

}  // namespace berth

#endif  // BERTH_CLI_INSPECTION_TEXT_H_
