#include "manifest/yaml_document.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "manifest/kubernetes_object.h"
#include "manifest/whole_number.h"

namespace berth {

const YamlNode& YamlDocument::At(const Path& path) const {
  const YamlNode* node = &object_;
  for (const std::string& key : path) {
    const std::optional<size_t> position = ParseWholeNumber<size_t>(key);
    const bool is_item =
        node->type == YamlNode::Type::kList && position && *position < node->entries.size();
    node = is_item ? node->entries[*position].value.get() : &(*node)[key];
  }
  return *node;
}

std::optional<std::string> YamlDocument::Text(const Path& path) const {
  const YamlNode& node = At(path);
  if (node.type == YamlNode::Type::kNull) return std::nullopt;
  return node.NumberText();
}

std::vector<std::string> YamlDocument::Keys(const Path& path) const {
  const YamlNode& node = At(path);
  const bool is_list = node.type == YamlNode::Type::kList;
  std::vector<std::string> keys;
  keys.reserve(node.entries.size());
  for (const YamlEntry& entry : node.entries)
    keys.push_back(is_list ? absl::StrCat(keys.size()) : entry.key);
  if (is_list) return keys;
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  return keys;
}

absl::Status YamlDocument::Fill(const Path& path, google::protobuf::Message& message) const {
  return FillKubernetesObject(file_, At(path), message);
}

}  // namespace berth
