#include "manifest/yaml_tree.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/kube/faults.h"
#include "manifest/yaml_events.h"

namespace berth {
namespace {

using Type = YamlNode::Type;

constexpr int kMaxDepth = 100;
constexpr size_t kMaxObjectMib = 64;
constexpr size_t kMaxAliasMib = 256;
// Charged for each value beside its text, so that a flood of empty values also meets the limits.
constexpr size_t kBytesPerValue = 32;
constexpr size_t kUsualEntries = 4;

bool SpellsNull(std::string_view text) {
  return text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL";
}

// In the base that its prefix gives: 0x, 0b, and 0o or a bare 0.
std::optional<uint64_t> ParseUnsigned(std::string_view digits) {
  int base = digits.starts_with('0') ? 8 : 10;
  if (absl::ConsumePrefix(&digits, "0x")) {
    base = 16;
  } else if (absl::ConsumePrefix(&digits, "0b")) {
    base = 2;
  } else {
    absl::ConsumePrefix(&digits, "0o");
  }
  uint64_t value = 0;
  const auto [stop, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc() && stop == digits.data() + digits.size() ? std::optional(value)
                                                                       : std::nullopt;
}

// Each Parse method starts on the first event of its value, and ends on the last.
class TreeParser {
 public:
  TreeParser(InputFile& file, const YamlVisitor& visitor)
      : file_(file), visitor_(visitor), events_(file) {}

  absl::Status ParseStream() {
    while (true) {
      if (absl::Status status = events_.Advance(); !status.ok()) return status;
      if (events_.type() == YAML_STREAM_END_EVENT) return absl::OkStatus();
      if (events_.type() != YAML_DOCUMENT_START_EVENT) continue;
      anchors_.clear();
      if (absl::Status status = events_.Advance(); !status.ok()) return status;
      const absl::StatusOr<YamlRef> document = ParseValue(1);
      if (!document.ok()) return document.status();
      if ((*document)->type == Type::kNull) continue;
      if (absl::Status status = visitor_.on_document(**document); !status.ok()) return status;
    }
  }

 private:
  // With `streamed_from`, a list's elements go to the visitor instead of into the list.
  absl::StatusOr<YamlRef> ParseValue(int depth, const YamlNode* streamed_from = nullptr) {
    if (depth > kMaxDepth) return TooDeep();
    if (events_.type() == YAML_ALIAS_EVENT) return ParseAlias(depth);

    const std::string anchor(events_.anchor());
    auto node = std::make_shared<YamlNode>();
    node->line = events_.line();
    node->expanded_bytes = kBytesPerValue;
    absl::Status status;
    if (events_.type() == YAML_SCALAR_EVENT) {
      ParseScalar(*node);
    } else if (events_.type() == YAML_SEQUENCE_START_EVENT) {
      status = ParseList(depth, anchor.empty() ? streamed_from : nullptr, *node);
    } else {
      status = ParseMapping(depth, *node);
    }
    if (!status.ok()) return status;
    if (!anchor.empty()) anchors_[anchor] = node;
    return node;
  }

  absl::StatusOr<YamlRef> ParseAlias(int depth) {
    const auto found = anchors_.find(events_.anchor());
    if (found == anchors_.end()) {
      return Error(absl::StrCat("the alias ", Quoted(events_.anchor()),
                                " has no finished anchor before it in this document"));
    }
    const YamlRef& target = found->second;
    if (depth + target->height - 1 > kMaxDepth) return TooDeep();
    alias_bytes_ += target->expanded_bytes;
    if (alias_bytes_ > kMaxAliasMib << 20) {
      return Error(absl::StrCat("aliases expand past the limit of ", kMaxAliasMib,
                                " MiB for one file; use fewer, or split the file"));
    }
    return target;
  }

  void ParseScalar(YamlNode& scalar) const {
    if (events_.is_plain() && SpellsNull(events_.text())) return;
    scalar.type = Type::kScalar;
    scalar.text = events_.text();
    scalar.is_plain = events_.is_plain();
    scalar.expanded_bytes += scalar.text.size();
  }

  absl::Status ParseList(int depth, const YamlNode* streamed_from, YamlNode& list) {
    list.type = Type::kList;
    while (true) {
      if (absl::Status status = events_.Advance(); !status.ok()) return status;
      if (events_.type() == YAML_SEQUENCE_END_EVENT) return absl::OkStatus();
      const int line = events_.line();
      absl::StatusOr<YamlRef> value = ParseValue(depth + 1);
      if (!value.ok()) return value.status();
      if (streamed_from != nullptr) {
        visitor_.on_item(*streamed_from, *std::move(value));
      } else if (absl::Status status = Append({"", line, *std::move(value)}, list); !status.ok()) {
        return status;
      }
    }
  }

  absl::Status ParseMapping(int depth, YamlNode& mapping) {
    mapping.type = Type::kMapping;
    YamlNode merges;
    while (true) {
      if (absl::Status status = events_.Advance(); !status.ok()) return status;
      if (events_.type() == YAML_MAPPING_END_EVENT) return Merge(merges, mapping);
      const int line = events_.line();
      const bool is_merge =
          events_.type() == YAML_SCALAR_EVENT && events_.text() == "<<" && events_.is_plain();
      absl::StatusOr<std::string> key = ParseKey(depth + 1);
      if (!key.ok()) return key.status();

      if (absl::Status status = events_.Advance(); !status.ok()) return status;
      const bool streamed = depth == 1 && *key == "items" && visitor_.on_item;
      absl::StatusOr<YamlRef> value = ParseValue(depth + 1, streamed ? &mapping : nullptr);
      if (!value.ok()) return value.status();
      absl::Status appended =
          Append({*std::move(key), line, *std::move(value)}, is_merge ? merges : mapping);
      if (!appended.ok()) return appended;
    }
  }

  absl::StatusOr<std::string> ParseKey(int depth) {
    if (events_.type() == YAML_SCALAR_EVENT && events_.anchor().empty()) {
      return std::string(events_.text());
    }
    const absl::StatusOr<YamlRef> key = ParseValue(depth);
    if (!key.ok()) return key.status();
    if ((*key)->type == Type::kScalar) return (*key)->text;
    return Error("a key must be text; if this is a template, render it first");
  }

  // The mapping's own keys win, and then those of the earlier source.
  absl::Status Merge(const YamlNode& merges, YamlNode& mapping) const {
    if (merges.entries.empty()) return absl::OkStatus();
    std::vector<YamlEntry> sources;
    for (const YamlEntry& merge : merges.entries) {
      if (merge.value->type == Type::kList) {
        sources.insert(sources.end(), merge.value->entries.begin(), merge.value->entries.end());
      } else {
        sources.push_back(merge);
      }
    }
    absl::flat_hash_set<std::string> taken;
    for (const YamlEntry& entry : mapping.entries) taken.insert(entry.key);
    for (const YamlEntry& source : sources) {
      if (source.value->type != Type::kMapping) {
        return ErrorAtLine(file_.name(), source.line, "<< takes a mapping, or a list of mappings");
      }
      for (const YamlEntry& entry : source.value->entries) {
        if (!taken.insert(entry.key).second) continue;
        if (absl::Status status = Append(entry, mapping); !status.ok()) return status;
      }
    }
    return absl::OkStatus();
  }

  absl::Status Append(YamlEntry entry, YamlNode& parent) const {
    parent.height = std::max(parent.height, entry.value->height + 1);
    parent.expanded_bytes += entry.key.size() + entry.value->expanded_bytes;
    if (parent.entries.empty()) parent.entries.reserve(kUsualEntries);
    parent.entries.push_back(std::move(entry));
    if (parent.expanded_bytes <= kMaxObjectMib << 20) return absl::OkStatus();
    return Error(absl::StrCat("with its aliases expanded, this object is over the limit of ",
                              kMaxObjectMib, " MiB; split it into documents or List items"));
  }

  absl::Status TooDeep() const {
    return Error(absl::StrCat("values are nested past the limit of ", kMaxDepth, " levels"));
  }

  absl::Status Error(std::string_view message) const {
    return ErrorAtLine(file_.name(), events_.line(), message);
  }

  const InputFile& file_;
  const YamlVisitor& visitor_;
  YamlEvents events_;
  absl::flat_hash_map<std::string, YamlRef> anchors_;
  size_t alias_bytes_ = 0;
};

}  // namespace

const YamlNode& YamlNode::operator[](std::string_view key) const {
  static const absl::NoDestructor<YamlNode> kAbsent;
  const auto found = std::ranges::find(entries, key, &YamlEntry::key);
  return found == entries.end() ? *kAbsent : *found->value;
}

std::string YamlNode::Describe() const {
  if (type == Type::kList) return "a list";
  if (type == Type::kMapping) return "a mapping";
  return Quoted(text);
}

std::string YamlNode::NumberText() const {
  if (!is_plain || text.starts_with('_')) return text;
  const std::string bare = absl::AsciiStrToLower(absl::StrReplaceAll(text, {{"_", ""}}));
  std::string_view digits = bare;
  const bool is_negative = absl::ConsumePrefix(&digits, "-");
  if (!is_negative) absl::ConsumePrefix(&digits, "+");
  if (const std::optional<uint64_t> whole = ParseUnsigned(digits))
    return absl::StrCat(is_negative ? "-" : "", *whole);
  double unused = 0;
  return absl::SimpleAtod(bare, &unused) ? bare : text;
}

absl::Status ParseYaml(InputFile& file, const YamlVisitor& visitor) {
  return TreeParser(file, visitor).ParseStream();
}

}  // namespace berth
