#ifndef BERTH_CLI_OUTPUT_H_
#define BERTH_CLI_OUTPUT_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace berth {

// Clears a line of progress on a terminal.
inline constexpr const char* kEraseLine = "\r\x1b[K";

// Both write to standard output, and fail unless all of it was written.
absl::Status Print(std::string_view text);
absl::Status PrintJson(const google::protobuf::Message& message);

// Whether standard output is a terminal whose user has not set NO_COLOR.
bool WantsColor();

// What to do with fields that are zero or empty.
enum class Defaults { kShown, kLeftOut };

absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message, Defaults defaults);

absl::Status WriteFile(const std::string& path, std::string_view text);

// Writes one line to standard error, with control characters escaped.
void PrintDiagnostic(std::string_view message);

}  // namespace berth

#endif  // BERTH_CLI_OUTPUT_H_
