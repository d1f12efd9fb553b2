#ifndef BERTH_MANIFEST_MESSAGE_READER_H_
#define BERTH_MANIFEST_MESSAGE_READER_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "manifest/yaml_tree.h"

namespace berth {

enum class UnknownKeys { kDrop, kRefuse };

// The rules that differ between Kubernetes objects and Berth's own files.
struct Dialect {
  // What to do about a key that `type` lacks, such as "write limits". If empty, the key is dropped.
  std::string (*remedy_for_unknown_key)(std::string_view key,
                                        const google::protobuf::Descriptor& type);
  // Whether a null among a map's values stands for zero. Optional.
  bool (*null_is_zero)(const google::protobuf::FieldDescriptor& value) = nullptr;
};

// Fills `message` from `node`. A key is a field's JSON or proto name, an enum is given by name, and
// null leaves a field unset. An error names the file, the line and the first invalid field. All
// other fields have been read even then.
absl::Status FillMessage(std::string_view file, const YamlNode& node, UnknownKeys unknown_keys,
                         google::protobuf::Message& message);
absl::Status FillMessage(std::string_view file, const YamlNode& node, Dialect dialect,
                         google::protobuf::Message& message);

// The same for a YAML or JSON file of at most one document, such as the configuration. `reshape`
// may change the document first.
absl::Status ReadMessageFile(const std::string& path, UnknownKeys unknown_keys,
                             google::protobuf::Message& message,
                             void (*reshape)(YamlNode&) = nullptr);

// What is wrong with a key that is given twice, as the end of "KEY ...". Empty if the two agree, as
// templates often write a label twice.
std::string DescribeRepeatedKey(const YamlEntry& earlier, const YamlEntry& later);

}  // namespace berth

#endif  // BERTH_MANIFEST_MESSAGE_READER_H_
