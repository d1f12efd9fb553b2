// What the commands say about pods with DRA claims. Selectors need berth-cel, which Bazel does not
// build, so tests/draoracle covers those.

#include <format>
#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string Node(std::string_view name) {
  return std::format(R"(
- {{kind: Node, metadata: {{name: {0}}}, status: {{allocatable: {{cpu: 64}}}}}}
- kind: ResourceSlice
  metadata: {{name: {0}}}
  spec:
    driver: gpu.nvidia.com
    nodeName: {0}
    pool: {{name: {0}, resourceSliceCount: 1}}
    devices: [{{name: gpu-0, capacity: &size {{memory: {{value: 80Gi}}}}}}, {{name: gpu-1, capacity: *size}}])",
                     name);
}

std::string Template(int cards) {
  return std::format(R"(
- kind: ResourceClaimTemplate
  metadata: {{name: cards-{0}}}
  spec: {{spec: {{devices: {{requests: [{{name: gpu, exactly: {{deviceClassName: gpu, count: {0}}}}}]}}}}}})",
                     cards);
}

// A claim with the node's first card, made for the pod of the same name.
std::string Claim(std::string_view name, std::string_view node) {
  return std::format(R"(
- kind: ResourceClaim
  metadata: {{name: {0}, uid: claim-{0}, ownerReferences: [{{kind: Pod, name: {0}, uid: {0}, controller: true}}]}}
  spec: {{devices: {{requests: [{{name: gpu, exactly: {{deviceClassName: gpu}}}}]}}}}
  status:
    allocation: {{devices: {{results: [{{request: gpu, driver: gpu.nvidia.com, pool: {1}, device: gpu-0}}]}}}}
    reservedFor: [{{resource: pods, name: {0}, uid: {0}}}])",
                     name, node);
}

std::string Running(std::string_view name, std::string_view node) {
  return Claim(name, node) + std::format(R"(
- kind: Pod
  metadata: {{name: {0}, uid: {0}, ownerReferences: [{{kind: ReplicaSet, name: web, controller: true}}]}}
  spec: {{nodeName: {1}, containers: [name: main], resourceClaims: [{{name: e, resourceClaimTemplateName: cards-1}}]}}
  status: {{resourceClaimStatuses: [{{name: e, resourceClaimName: {0}}}]}})",
                                         name, node);
}

std::string Waiting() {
  return R"(
- {kind: DeviceClass, metadata: {name: gpu}}
- kind: Pod
  metadata: {name: big}
  spec: {containers: [name: main], resourceClaims: [{name: e, resourceClaimTemplateName: cards-2}]})";
}

std::string Cluster() {
  return Node("n0") + Node("n1") + Template(1) + Template(2) + Running("a", "n0") + Waiting();
}

TEST(Dra, PlanMakesAClaimFromItsTemplate) {
  EXPECT_THAT(Berth("plan", Cluster()),
              Prints(ContainsRegex("default/big +\\(new\\) +gpu +gpu.nvidia.com/n1/gpu-0 +all"),
                     HasSubstr("gpu.nvidia.com/n1/gpu-1")));
}

TEST(Dra, TopShowsPodsAndClaimsThatHaveNone) {
  EXPECT_THAT(
      Berth("top", Cluster() + Claim("left", "n1")),
      Prints(ContainsRegex("default/a +\\(claim\\) +81920 MiB"),
             ContainsRegex("default/left +\\(claim with no pod\\)"), HasSubstr("4 cards, 2 idle")));
}

TEST(Dra, ExplainNamesAClaimThatHasNoPod) {
  EXPECT_THAT(Berth("explain big", Cluster() + Claim("left", "n1")),
              Prints(HasSubstr("delete ResourceClaim default/left, which has devices and no pod")));
}

TEST(Dra, DefragNamesAClaimThatNoMoveFrees) {
  const std::string cluster = Node("n0") + Template(2) + Claim("left", "n0") + Waiting();
  EXPECT_THAT(Berth("defrag big", cluster),
              Prints(HasSubstr("to give it room, delete ResourceClaim default/left")));
}

TEST(Dra, DefragFreesADeviceThatSeveralNodesReach) {
  EXPECT_THAT(Berth("defrag big", R"(
- {kind: Node, metadata: {name: n0, labels: {rack: a}}, status: {allocatable: {cpu: 8}}}
- {kind: Node, metadata: {name: n1, labels: {rack: a, disk: fast}}, status: {allocatable: {cpu: 8}}}
- {kind: Node, metadata: {name: n2, labels: {rack: b}}, status: {allocatable: {cpu: 8}}}
- kind: ResourceSlice
  metadata: {name: a}
  spec: {driver: dra.net, nodeSelector: {nodeSelectorTerms: [matchExpressions: [{key: rack, operator: In, values: [a]}]]}, pool: {name: a, resourceSliceCount: 1}, devices: [name: nic]}
- kind: ResourceSlice
  metadata: {name: b}
  spec: {driver: dra.net, nodeName: n2, pool: {name: b, resourceSliceCount: 1}, devices: [name: nic]}
- {kind: DeviceClass, metadata: {name: nic}}
- {kind: ResourceClaimTemplate, metadata: {name: nic}, spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: nic}}]}}}}
- kind: ResourceClaim
  metadata: {name: a, uid: c, ownerReferences: [{kind: Pod, name: a, uid: a, controller: true}]}
  spec: {devices: {requests: [{name: r, exactly: {deviceClassName: nic}}]}}
  status:
    allocation: {devices: {results: [{request: r, driver: dra.net, pool: a, device: nic}]}}
    reservedFor: [{resource: pods, name: a, uid: a}]
- kind: Pod
  metadata: {name: a, uid: a, ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]}
  spec: {nodeName: n0, containers: [name: main], resourceClaims: [{name: e, resourceClaimTemplateName: nic}]}
  status: {resourceClaimStatuses: [{name: e, resourceClaimName: a}]}
- kind: Pod
  metadata: {name: big}
  spec: {nodeSelector: {disk: fast}, containers: [name: main], resourceClaims: [{name: e, resourceClaimTemplateName: nic}]})"),
              Prints(ContainsRegex("default/a +moves +n0 +n2"), ContainsRegex("default/big +n1")));
}

TEST(Dra, TopReportsAFaultyPoolOfSeveralNodes) {
  EXPECT_THAT(Berth("top", Cluster() + R"(
- kind: ResourceSlice
  metadata: {name: half}
  spec: {driver: dra.net, allNodes: true, pool: {name: fabric, resourceSliceCount: 2}, devices: [name: nic]})"),
              Prints(ContainsRegex("Problems.*dra.net/fabric")));
}

TEST(Dra, AMovedPodGetsANewClaim) {
  const std::string cluster = Cluster() + Running("b", "n1");
  EXPECT_THAT(Berth("explain big", cluster), Prints(HasSubstr("needs 2 devices for request gpu")));
  EXPECT_THAT(Berth("capacity a", cluster), Prints(HasSubstr("More that fit:  2, on 2 nodes")));
  EXPECT_THAT(Berth("drain n0", cluster), Prints(ContainsRegex("a +moves +n0 [^ ]+ +n1 n1/gpu-1")));
  EXPECT_THAT(Berth("defrag big", cluster),
              Prints(HasSubstr("1 move would start pod default/big")));
}

TEST(Dra, CapacityTakesATemplateFromThePodsFile) {
  WriteTestFile("pod.yaml", Template(3) + R"(
- {kind: Pod, metadata: {name: new}, spec: {containers: [name: main], resourceClaims: [{name: e, resourceClaimTemplateName: cards-3}]}})");
  EXPECT_THAT(Berth("capacity --pod pod.yaml", Cluster()),
              Prints(HasSubstr("Each asks for:  3 gpu devices")));
}

TEST(Dra, ASnapshotGivesTheSamePlan) {
  const ShellResult direct = Berth("plan", Cluster());
  EXPECT_THAT(Shell("berth snapshot -f cluster.yaml > saved.json && berth plan -f saved.json"),
              Prints(direct.out));
}

TEST(Dra, ASelectorWithoutTheHelperNamesTheRemedy) {
  WriteTestFile("class.yaml", R"({kind: DeviceClass, metadata: {name: gpu},
    spec: {selectors: [cel: {expression: "true"}]}})");
  EXPECT_THAT(Shell("berth plan -f class.yaml").err, HasSubstr("put it beside berth"));
}

TEST(Dra, ACapacityOutsideRequestsIsNotDropped) {
  EXPECT_THAT(Berth("plan", Cluster() + R"(
- {kind: ResourceClaim, metadata: {name: c}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, capacity: {memory: 1Gi}}}]}}})")
                  .out,
              HasSubstr("write requests.memory"));
}

TEST(Dra, AnOldApiVersionIsRefusedAndNotMisread) {
  const ShellResult result = Berth("plan", Cluster() + R"(
- {apiVersion: resource.k8s.io/v1beta1, kind: ResourceClaim, metadata: {name: old}})");
  EXPECT_THAT(result.out + result.err, HasSubstr("convert it to resource.k8s.io/v1"));
}

}  // namespace
}  // namespace berth
