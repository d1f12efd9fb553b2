#ifndef BERTH_TESTS_CLI_PLAIN_MANIFESTS_H_
#define BERTH_TESTS_CLI_PLAIN_MANIFESTS_H_

#include <format>
#include <string>
#include <string_view>

// Nodes and pods with plain cards, as items of a YAML list.

namespace berth {

// Its zone is the first letter of its name.
inline std::string Node(std::string_view name, int cards) {
  return std::format(R"(
- kind: Node
  metadata: {{name: {0}, labels: {{kubernetes.io/hostname: {0}, zone: {1}}}}}
  status: {{allocatable: {{cpu: 64, nvidia.com/gpu: {2}}}}})",
                     name, name.front(), cards);
}

// Its app is its name up to any dash. `spec` and `metadata` are more keys of those.
inline std::string Pod(std::string_view name, int cards, std::string_view spec = "",
                       std::string_view metadata = "") {
  return std::format(R"(
- {{kind: Pod, metadata: {{name: {}, labels: {{app: {}}}, {}}},
  spec: {{containers: [{{name: main, resources: {{limits: {{nvidia.com/gpu: {}}}}}}}], {}}}}})",
                     name, name.substr(0, name.find('-')), metadata, cards, spec);
}

}  // namespace berth

#endif  // BERTH_TESTS_CLI_PLAIN_MANIFESTS_H_
