#include "tests/support/objects.h"

#include <format>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace berth::test {

v1::Node GpuNode(const std::string& name, int cards) {
  constexpr int kSlotsPerCard = 10;
  std::vector<std::string> inventory;
  inventory.reserve(cards);
  for (int index = 0; index < cards; ++index) {
    inventory.push_back(
        std::format(R"({{"id":"{}-gpu{}","index":{},"count":{},"devmem":{},"devcore":100,)"
                    R"("type":"NVIDIA-Tesla T4","mode":"hami-core","health":true}})",
                    name, index, index, kSlotsPerCard, kCardMemoryMib));
  }
  v1::Node node;
  node.mutable_metadata()->set_name(name);
  (*node.mutable_metadata()->mutable_annotations())["hami.io/node-nvidia-register"] =
      absl::StrCat("[", absl::StrJoin(inventory, ","), "]");
  auto& allocatable = *node.mutable_status()->mutable_allocatable();
  allocatable["cpu"].set_value("96");
  allocatable["memory"].set_value("512Gi");
  allocatable["nvidia.com/gpu"].set_value(absl::StrCat(cards * kSlotsPerCard));
  return node;
}

v1::Pod GpuPod(const std::string& name, int memory_mib) {
  v1::Pod pod;
  pod.mutable_metadata()->set_name(name);
  v1::Container& container = *pod.mutable_spec()->add_containers();
  container.set_name("main");
  auto& limits = *container.mutable_resources()->mutable_limits();
  limits["cpu"].set_value("1");
  limits["nvidia.com/gpu"].set_value("1");
  limits["nvidia.com/gpumem"].set_value(absl::StrCat(memory_mib));
  return pod;
}

v1::Pod Bound(v1::Pod pod, const v1::Grant& grant) {
  pod.mutable_spec()->set_node_name(grant.node());
  pod.mutable_metadata()->mutable_annotations()->insert(grant.annotations().begin(),
                                                        grant.annotations().end());
  return pod;
}

v1::PodRef Ref(const std::string& name) {
  v1::PodRef ref;
  ref.set_name(name);
  return ref;
}

v1::Changes Objects(const std::vector<v1::Node>& nodes, const std::vector<v1::Pod>& pods) {
  v1::Changes changes;
  changes.mutable_nodes()->Assign(nodes.begin(), nodes.end());
  changes.mutable_pods()->Assign(pods.begin(), pods.end());
  return changes;
}

v1::SyncRequest SyncPart(const v1::Changes& changes, bool snapshot_complete) {
  v1::SyncRequest request;
  *request.mutable_changes() = changes;
  request.set_snapshot_complete(snapshot_complete);
  return request;
}

}  // namespace berth::test
