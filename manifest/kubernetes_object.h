#ifndef BERTH_MANIFEST_KUBERNETES_OBJECT_H_
#define BERTH_MANIFEST_KUBERNETES_OBJECT_H_

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "manifest/yaml_tree.h"

namespace berth {

// `FillMessage` for a Kubernetes object or a part of one. Berth knows only some of their fields, so
// an unknown key is dropped, unless it is plainly mistyped.
absl::Status FillKubernetesObject(std::string_view file, const YamlNode& node,
                                  google::protobuf::Message& message);

}  // namespace berth

#endif  // BERTH_MANIFEST_KUBERNETES_OBJECT_H_
