#ifndef BERTH_CLIENT_CLI_OUTPUT_H_
#define BERTH_CLIENT_CLI_OUTPUT_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace berth {

// Both write to standard output, and fail unless all of it was written.
absl::Status Print(std::string_view text);
absl::Status PrintJson(const google::protobuf::Message& message);

absl::Status WriteFile(const std::string& path, std::string_view text);

// Writes one line to standard error, with control characters escaped.
void Tell(std::string_view message);

}  // namespace berth

#endif  // BERTH_CLIENT_CLI_OUTPUT_H_
