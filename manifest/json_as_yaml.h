#ifndef BERTH_MANIFEST_JSON_AS_YAML_H_
#define BERTH_MANIFEST_JSON_AS_YAML_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "manifest/input_file.h"

namespace berth {

// Reads a file, and respells each JSON document in it so that libyaml takes it as JSON means it.
// YAML 1.1 lacks surrogate pairs, bars or folds some characters, limits the length of a key, and
// needs --- between documents. From its first token that is not JSON, a document is left alone.
//
// simdjson would need the whole of a cluster's dump in memory, and tells no value's line.
class JsonAsYaml {
 public:
  explicit JsonAsYaml(InputFile& file) : file_(file) {}

  // Returns how many bytes it wrote, which is zero at the end.
  absl::StatusOr<size_t> Read(std::span<char> buffer);

  // The line of the file for a line of what was read. Both count from 1.
  int LineInFile(int line) const;

 private:
  enum class State { kBetweenTokens, kString, kComment, kYaml };

  // Each takes at least one byte from `rest_`, or changes the state.
  void Step();
  void StepBetweenTokens();
  void StepAtToken();
  void StepInString();
  void StepInEscape();

  void OpenBracket(char bracket);
  void Copy(size_t bytes);
  void Replace(size_t bytes, std::string_view text);

  InputFile& file_;
  bool file_has_ended_ = false;
  std::string input_;
  // The end of `input_`.
  std::string_view rest_;
  std::string output_;

  State state_ = State::kBetweenTokens;
  bool at_line_start_ = true;
  std::string open_brackets_;
  // The first byte of the document's latest token, or zero.
  char last_token_ = 0;
  int line_ = 1;
  // The lines that the file does not have, in order.
  std::vector<int> added_lines_;
};

}  // namespace berth

#endif  // BERTH_MANIFEST_JSON_AS_YAML_H_
