#ifndef BERTH_MANIFEST_YAML_TREE_H_
#define BERTH_MANIFEST_YAML_TREE_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "manifest/input_file.h"

namespace berth {

struct YamlNode;

// Shared, so that an alias costs nothing until it is read.
using YamlRef = std::shared_ptr<const YamlNode>;

struct YamlEntry {
  std::string key;  // Empty in a list.
  int line = 0;
  YamlRef value;
};

// A YAML or JSON value, with its aliases and merge keys resolved. A scalar is kept as it was
// written, because only the field that receives it knows its type.
struct YamlNode {
  enum class Type { kNull, kScalar, kList, kMapping };

  // The first value under `key`, or a null value, so that look-ups can be chained.
  const YamlNode& operator[](std::string_view key) const;

  // "a list", "a mapping" or the quoted text, for messages.
  std::string Describe() const;

  // The text for a field that takes a number. Unquoted, 010, 0x8 and 0b1_000 are all "8", as they
  // are for kubectl, which reads YAML 1.1.
  std::string NumberText() const;

  Type type = Type::kNull;
  int line = 0;
  std::string text;
  std::vector<YamlEntry> entries;
  bool is_plain = false;

  // For the limits on depth and size. Both count aliases as if they were written out.
  int height = 1;
  size_t expanded_bytes = 0;
};

struct YamlVisitor {
  // Gets each document that is not empty.
  std::function<absl::Status(const YamlNode& document)> on_document;
  // Optional. Takes the elements of a document's `items` as they are read, and so keeps a huge
  // list out of memory. `document` holds only the keys that come before `items`.
  std::function<void(const YamlNode& document, YamlRef item)> on_item;
};

// Stops at the first error, whether of syntax, of a limit or from the visitor.
absl::Status ParseYaml(InputFile& file, const YamlVisitor& visitor);

}  // namespace berth

#endif  // BERTH_MANIFEST_YAML_TREE_H_
