// Takes a pod from pending to bound, as the owner of a one-node cluster.
//
// It replaces the server's state, so give it a server of its own: `berth serve`.

#include <iostream>
#include <string>

#include "absl/status/status.h"
#include "client/owner.h"
#include "google/protobuf/json/json.h"

namespace {

// A real owner gets these objects from the Kubernetes API server.
constexpr char kCluster[] = R"({
  "nodes": [{
    "metadata": {
      "name": "gpu-1",
      "annotations": {"hami.io/node-nvidia-register": "GPU-0,10,15360,100,NVIDIA-Tesla T4,0,true:"}
    },
    "status": {"allocatable": {"cpu": "8", "memory": "32Gi", "nvidia.com/gpu": "10"}}
  }],
  "pods": [{
    "metadata": {"name": "notebook"},
    "spec": {"containers": [{
      "name": "main",
      "resources": {"limits": {"nvidia.com/gpu": "1", "nvidia.com/gpumem": "4000"}}
    }]}
  }]
})";

absl::Status PlacePod(const std::string& address) {
  berth::v1::Changes cluster;
  absl::Status parsed = google::protobuf::json::JsonStringToMessage(kCluster, &cluster);
  if (!parsed.ok()) return parsed;

  const auto owner = berth::Owner::Start(address, cluster, {.timeout = absl::Seconds(5)});
  if (!owner.ok()) return owner.status();

  berth::v1::AllocateRequest request;
  request.mutable_pod_ref()->set_name("notebook");
  const auto response = (*owner)->Allocate(request);
  if (!response.ok()) return response.status();
  if (response->has_refusal()) {
    std::cout << "notebook must wait: " << response->refusal().reason() << '\n';
    return absl::OkStatus();
  }
  const berth::v1::Grant& grant = response->grant();
  for (const berth::v1::DeviceShare& share : grant.devices()) {
    std::cout << "notebook gets " << share.memory_mib() << " MiB of " << share.id() << " on "
              << grant.node() << '\n';
  }

  // A real owner now writes the annotations, binds the pod, and applies what its watch reports.
  berth::v1::Changes bound;
  berth::v1::Pod& pod = *bound.add_pods() = cluster.pods(0);
  *pod.mutable_metadata()->mutable_annotations() = grant.annotations();
  pod.mutable_spec()->set_node_name(grant.node());
  const auto problems = (*owner)->Apply(bound);
  if (!problems.ok()) return problems.status();
  if (!problems->empty()) return absl::InvalidArgumentError(problems->front().message());
  std::cout << "notebook is bound\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: place_pod ADDRESS\n";
    return 2;
  }
  const absl::Status status = PlacePod(argv[1]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
