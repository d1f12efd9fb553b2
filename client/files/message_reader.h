#ifndef BERTH_CLIENT_FILES_MESSAGE_READER_H_
#define BERTH_CLIENT_FILES_MESSAGE_READER_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/files/yaml_tree.h"
#include "google/protobuf/message.h"

namespace berth {

enum class UnknownKeys {
  kDrop,
  // For Kubernetes objects, of whose fields Berth knows only some.
  kDropUnlessMistyped,
  kRefuse
};

// Fills `message` from `node`. A key is a field's JSON or proto name, an enum is given by name, and
// null leaves a field unset. The error names the file, the line and the field of the first fault.
// Everything else has been read even then.
absl::Status FillMessage(std::string_view file, const YamlNode& node, UnknownKeys unknown_keys,
                         google::protobuf::Message& message);

// The same for a YAML or JSON file of at most one document, such as the configuration. `reshape`
// may change the document first.
absl::Status ReadMessageFile(const std::string& path, UnknownKeys unknown_keys,
                             google::protobuf::Message& message,
                             void (*reshape)(YamlNode&) = nullptr);

}  // namespace berth

#endif  // BERTH_CLIENT_FILES_MESSAGE_READER_H_
