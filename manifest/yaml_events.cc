#include "manifest/yaml_events.h"

#include <algorithm>
#include <string>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

std::string_view TextOf(const yaml_char_t* text) {
  return absl::NullSafeStringView(reinterpret_cast<const char*>(text));
}

// For the common mistakes that libyaml's own words do not explain.
std::string_view RemedyFor(std::string_view problem) {
  if (problem.ends_with("cannot start any token")) {
    return "; indent with spaces, and quote text that starts with @, ` or %";
  }
  if (problem.ends_with("<document start>")) return "; put a line of --- between objects";
  if (problem.ends_with("Unicode character escape code")) {
    return "; write the character itself in place of a pair of \\u escapes";
  }
  return "";
}

}  // namespace

YamlEvents::YamlEvents(InputFile& file) : file_(file), source_(file) {
  ABSL_CHECK(yaml_parser_initialize(&parser_)) << "out of memory";
  yaml_parser_set_input(&parser_, &Feed, this);
}

YamlEvents::~YamlEvents() {
  yaml_event_delete(&event_);
  yaml_parser_delete(&parser_);
}

absl::Status YamlEvents::Advance() {
  yaml_event_delete(&event_);
  return yaml_parser_parse(&parser_, &event_) != 0 ? absl::OkStatus() : Failure();
}

std::string_view YamlEvents::anchor() const {
  switch (event_.type) {
    case YAML_ALIAS_EVENT:
      return TextOf(event_.data.alias.anchor);
    case YAML_SCALAR_EVENT:
      return TextOf(event_.data.scalar.anchor);
    case YAML_SEQUENCE_START_EVENT:
      return TextOf(event_.data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
      return TextOf(event_.data.mapping_start.anchor);
    default:
      return {};
  }
}

std::string_view YamlEvents::text() const {
  return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
}

bool YamlEvents::is_plain() const {
  const std::string_view tag = TextOf(event_.data.scalar.tag);
  return event_.data.scalar.plain_implicit != 0 || tag == YAML_NULL_TAG || tag == YAML_INT_TAG ||
         tag == YAML_FLOAT_TAG || tag == "tag:yaml.org,2002:merge";
}

int YamlEvents::Feed(void* self, unsigned char* buffer, size_t capacity, size_t* count) {
  YamlEvents& events = *static_cast<YamlEvents*>(self);
  const absl::StatusOr<size_t> read =
      events.source_.Read({reinterpret_cast<char*>(buffer), capacity});
  if (!read.ok()) {
    events.read_status_ = read.status();
    return 0;
  }
  *count = *read;
  events.lines_fed_ += std::count(buffer, buffer + *count, '\n');
  return 1;
}

absl::Status YamlEvents::Failure() const {
  if (!read_status_.ok()) return read_status_;
  const std::string_view problem = parser_.problem ? parser_.problem : "out of memory";
  if (parser_.error == YAML_READER_ERROR) {
    // libyaml gives no line for a bad byte, but stops decoding at it.
    const int lines_ahead = std::count(parser_.raw_buffer.pointer, parser_.raw_buffer.last, '\n');
    return ErrorAtLine(file_.name(), source_.LineInFile(lines_fed_ - lines_ahead + 1),
                       absl::StrCat(problem, "; save the file as UTF-8 text"));
  }
  std::string message = absl::StrCat("not valid YAML or JSON: ", problem);
  if (parser_.context != nullptr) {
    absl::StrAppend(&message, " ", parser_.context, " from line ", LineOf(parser_.context_mark));
  }
  message += RemedyFor(problem);
  return ErrorAtLine(file_.name(), LineOf(parser_.problem_mark), message);
}

}  // namespace berth
