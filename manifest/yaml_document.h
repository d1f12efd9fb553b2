#ifndef BERTH_MANIFEST_YAML_DOCUMENT_H_
#define BERTH_MANIFEST_YAML_DOCUMENT_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/kube/workloads/document.h"
#include "manifest/yaml_tree.h"

namespace berth {

// An object in a file, as the table of workload kinds reads it. Both arguments must outlive it.
class YamlDocument final : public Document {
 public:
  YamlDocument(std::string_view file, const YamlNode& object) : file_(file), object_(object) {}

  const YamlNode& At(const Path& path) const;

  std::optional<std::string> Text(const Path& path) const override;
  std::vector<std::string> Keys(const Path& path) const override;
  absl::Status Fill(const Path& path, google::protobuf::Message& message) const override;

 private:
  std::string_view file_;
  const YamlNode& object_;
};

}  // namespace berth

#endif  // BERTH_MANIFEST_YAML_DOCUMENT_H_
