#ifndef BERTH_MANIFEST_YAML_EVENTS_H_
#define BERTH_MANIFEST_YAML_EVENTS_H_

#include <yaml.h>

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "manifest/input_file.h"
#include "manifest/json_as_yaml.h"

namespace berth {

// A cursor over libyaml's events. What it returns is valid until the next `Advance`.
class YamlEvents {
 public:
  explicit YamlEvents(InputFile& file);
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents();

  // An error names the file and the line.
  absl::Status Advance();

  yaml_event_type_t type() const { return event_.type; }
  int line() const { return LineOf(event_.start_mark); }
  // The anchor that the event defines or, for an alias, names. Empty if there is none.
  std::string_view anchor() const;

  // For scalars.
  std::string_view text() const;
  // Whether the scalar is unquoted, or tagged as no text, so that `null`, `<<` and 010 are special.
  bool is_plain() const;

 private:
  static int Feed(void* self, unsigned char* buffer, size_t capacity, size_t* count);
  absl::Status Failure() const;
  int LineOf(const yaml_mark_t& mark) const {
    return source_.LineInFile(static_cast<int>(mark.line) + 1);
  }

  const InputFile& file_;
  JsonAsYaml source_;
  absl::Status read_status_;
  int lines_fed_ = 0;
  yaml_parser_t parser_ = {};
  yaml_event_t event_ = {};
};

}  // namespace berth

#endif  // BERTH_MANIFEST_YAML_EVENTS_H_
