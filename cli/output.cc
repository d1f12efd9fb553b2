#include "cli/output.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "cli/text.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/util/type_resolver_util.h"

namespace berth {
namespace {

absl::Status CannotWrite(std::string_view name) {
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot write to ", name));
}

absl::Status Write(std::string_view text, std::FILE* stream, std::string_view name) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
  return written && std::fflush(stream) == 0 ? absl::OkStatus() : CannotWrite(name);
}

std::string SerializeWithSortedMaps(const google::protobuf::Message& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&stream);
  }
  return bytes;
}

}  // namespace

absl::Status Print(std::string_view text) {
  absl::Status written = Write(text, stdout, "standard output");
  // A reader that has seen enough is no error, even if this process began with the signal ignored.
  if (!written.ok() && errno == EPIPE) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  return written;
}

bool WantsColor() {
  const std::string_view refusal = absl::NullSafeStringView(std::getenv("NO_COLOR"));
  const std::string_view terminal = absl::NullSafeStringView(std::getenv("TERM"));
  return refusal.empty() && terminal != "dumb" && isatty(STDOUT_FILENO) != 0;
}

// Printed straight from the message, a map's order would change from run to run.
absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message, Defaults defaults) {
  const std::unique_ptr<google::protobuf::util::TypeResolver> types(
      google::protobuf::util::NewTypeResolverForDescriptorPool(
          "", google::protobuf::DescriptorPool::generated_pool()));
  std::string json;
  absl::Status printed = google::protobuf::json::BinaryToJsonString(
      types.get(), absl::StrCat("/", message.GetTypeName()), SerializeWithSortedMaps(message),
      &json,
      {.add_whitespace = true,
       .always_print_fields_with_no_presence = defaults == Defaults::kShown});
  if (!printed.ok()) return printed;
  return json;
}

absl::Status PrintJson(const google::protobuf::Message& message) {
  const absl::StatusOr<std::string> json = ToJson(message, Defaults::kShown);
  return json.ok() ? Print(*json) : json.status();
}

absl::Status WriteFile(const std::string& path, std::string_view text) {
  std::FILE* stream = std::fopen(path.c_str(), "wb");
  if (stream == nullptr) return CannotWrite(path);
  absl::Status status = Write(text, stream, path);
  if (std::fclose(stream) != 0) status.Update(CannotWrite(path));
  return status;
}

void PrintDiagnostic(std::string_view message) {
  absl::FPrintF(stderr, "berth: %s\n", Printable(message));
}

}  // namespace berth
