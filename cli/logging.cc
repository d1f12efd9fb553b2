#include "cli/logging.h"

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "glog/logging.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"

namespace berth {
namespace {

class JsonSink : public google::LogSink {
 public:
  void send(google::LogSeverity severity, const char* /*path*/, const char* /*file*/, int /*line*/,
            const google::LogMessageTime& time, const char* message, size_t length) override {
    google::protobuf::Struct entry;
    auto& fields = *entry.mutable_fields();
    fields["time"].set_string_value(
        absl::FormatTime(absl::FromChrono(time.when()), absl::UTCTimeZone()));
    fields["severity"].set_string_value(google::GetLogSeverityName(severity));
    fields["message"].set_string_value(std::string_view(message, length));
    std::string json;
    if (google::protobuf::json::MessageToJsonString(entry, &json).ok()) {
      absl::FPrintF(stderr, "%s\n", json);
    }
  }
};

}  // namespace

void StartLogging(bool json) {
  FLAGS_logtostderr = !json;
  google::InitGoogleLogging("berth");
  if (!json) return;
  // Only the sink writes: no files, and no second copy on standard error.
  FLAGS_stderrthreshold = google::NUM_SEVERITIES;
  for (int severity = 0; severity < google::NUM_SEVERITIES; ++severity) {
    google::SetLogDestination(static_cast<google::LogSeverity>(severity), "");
  }
  static absl::NoDestructor<JsonSink> sink;
  google::AddLogSink(sink.get());
}

}  // namespace berth
