#include "manifest/json_as_yaml.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <format>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace berth {
namespace {

constexpr size_t kEscapeBytes = 6;
// No step looks further than a pair of escapes.
constexpr size_t kLookahead = 2 * kEscapeBytes;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kLineEnds = "\r\n";
// Those of numbers, true, false and null.
constexpr std::string_view kLiteralBytes = "0123456789+-.eEtrufalsn";
constexpr char kLiteral = '0';

// With DEL and the C1 controls, these are what YAML bars or takes for the end of a line.
constexpr auto kBarred = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}, {"\uFFFE", "\\uFFFE"}, {"\uFFFF", "\\uFFFF"}});

bool StartsWithDocumentMarker(std::string_view text) {
  return text.starts_with("---") && (text.size() == 3 || absl::ascii_isspace(text[3]));
}

// The UTF-16 unit of a leading \u escape, if it is half of a surrogate pair.
std::optional<uint32_t> LeadingSurrogate(std::string_view text) {
  if (text.size() < kEscapeBytes || !text.starts_with("\\u")) return std::nullopt;
  uint32_t unit = 0;
  std::from_chars(text.data() + 2, text.data() + kEscapeBytes, unit, 16);
  return unit >= 0xD800 && unit <= 0xDFFF ? std::optional(unit) : std::nullopt;
}

bool IsOrdinaryInString(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

}  // namespace

absl::StatusOr<size_t> JsonAsYaml::Read(std::span<char> buffer) {
  while (output_.empty() && !file_has_ended_) {
    const absl::StatusOr<size_t> count = file_.Read(buffer);
    if (!count.ok()) return count.status();
    file_has_ended_ = *count == 0;
    input_ = std::string(rest_).append(buffer.data(), *count);
    rest_ = input_;
    while (rest_.size() > (file_has_ended_ ? 0 : kLookahead)) Step();
  }
  const size_t count = output_.copy(buffer.data(), buffer.size());
  output_.erase(0, count);
  return count;
}

int JsonAsYaml::LineInFile(int line) const {
  return line -
         static_cast<int>(std::ranges::upper_bound(added_lines_, line) - added_lines_.begin());
}

void JsonAsYaml::Step() {
  if (at_line_start_ && StartsWithDocumentMarker(rest_)) {
    state_ = State::kBetweenTokens;
    open_brackets_.clear();
    last_token_ = 0;
    Copy(3);
  } else if (state_ == State::kBetweenTokens) {
    StepBetweenTokens();
  } else if (state_ == State::kString) {
    StepInString();
  } else {
    Copy(std::min(rest_.find_first_of(kLineEnds), rest_.size() - 1) + 1);
    if (state_ == State::kComment && at_line_start_) state_ = State::kBetweenTokens;
  }
}

void JsonAsYaml::StepBetweenTokens() {
  const char byte = rest_.front();
  if (byte == ' ') {
    Copy(std::min(rest_.find_first_not_of(' '), rest_.size()));
  } else if (absl::StrContains(kLineEnds, byte)) {
    Copy(1);
  } else if (byte == '\t') {
    Replace(1, " ");
  } else if (byte == '#') {
    state_ = State::kComment;
  } else if (open_brackets_.empty() && rest_.starts_with(kByteOrderMark)) {
    rest_.remove_prefix(kByteOrderMark.size());
  } else {
    StepAtToken();
  }
}

void JsonAsYaml::StepAtToken() {
  const char byte = rest_.front();
  const char bracket = open_brackets_.empty() ? '\0' : open_brackets_.back();
  const bool follows_separator = last_token_ == bracket || last_token_ == ',';
  const bool wants_key = bracket == '{' && follows_separator;
  const bool wants_value = (bracket == '[' && follows_separator) || last_token_ == ':';

  if ((byte == '{' || byte == '[') && (bracket == 0 || wants_value)) {
    OpenBracket(byte);
  } else if (bracket != 0 && absl::StrContains("}],:", byte)) {
    if (byte == '}' || byte == ']') open_brackets_.pop_back();
    last_token_ = byte;
    Copy(1);
  } else if (byte == '"' && (wants_key || wants_value)) {
    // A key that is marked as one may be of any length, and on another line than its colon.
    Replace(1, wants_key ? "? \"" : "\"");
    last_token_ = byte;
    state_ = State::kString;
  } else if (absl::StrContains(kLiteralBytes, byte) && (wants_value || last_token_ == kLiteral)) {
    last_token_ = kLiteral;
    Copy(1);
  } else {
    state_ = State::kYaml;
  }
}

void JsonAsYaml::OpenBracket(char bracket) {
  if (open_brackets_.empty() && last_token_ != 0) {
    output_ += "\n--- ";
    added_lines_.push_back(++line_);
  }
  open_brackets_ += bracket;
  last_token_ = bracket;
  Copy(1);
}

void JsonAsYaml::StepInString() {
  const auto byte = [&](size_t i) { return i < rest_.size() ? static_cast<uint8_t>(rest_[i]) : 0; };
  if (IsOrdinaryInString(rest_.front())) {
    Copy(std::ranges::find_if_not(rest_, IsOrdinaryInString) - rest_.begin());
  } else if (byte(0) == '\\') {
    StepInEscape();
  } else if (byte(0) == 0x7F) {
    Replace(1, "\\x7F");
  } else if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) <= 0x9F) {
    Replace(2, std::format("\\x{:02X}", byte(1)));
  } else if (const auto* barred = std::ranges::find_if(
                 kBarred, [&](const auto& entry) { return rest_.starts_with(entry.first); });
             barred != kBarred.end()) {
    Replace(barred->first.size(), barred->second);
  } else {
    if (byte(0) == '"') state_ = State::kBetweenTokens;
    Copy(1);
  }
}

void JsonAsYaml::StepInEscape() {
  constexpr uint32_t kFirstHigh = 0xD800;
  constexpr uint32_t kFirstLow = 0xDC00;
  const std::optional<uint32_t> high = LeadingSurrogate(rest_);
  if (!high) {
    Copy(std::min<size_t>(2, rest_.size()));
    return;
  }
  const uint32_t low = LeadingSurrogate(rest_.substr(kEscapeBytes)).value_or(0);
  if (*high < kFirstLow && low >= kFirstLow) {
    const uint32_t character = 0x10000 + ((*high - kFirstHigh) << 10) + (low - kFirstLow);
    Replace(2 * kEscapeBytes, std::format("\\U{:08X}", character));
  } else {
    // As Go does with half a pair.
    Replace(kEscapeBytes, "\\uFFFD");
  }
}

void JsonAsYaml::Copy(size_t bytes) { Replace(bytes, rest_.substr(0, bytes)); }

void JsonAsYaml::Replace(size_t bytes, std::string_view text) {
  output_ += text;
  rest_.remove_prefix(bytes);
  at_line_start_ = absl::StrContains(kLineEnds, text.back());
  if (text.back() == '\n') ++line_;
}

}  // namespace berth
