// What the commands say about slices, replicas and plain cards that are out of service.

#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kFleet = R"(
- kind: Node
  metadata:
    name: mixed
    labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB, nvidia.com/gpu.memory: "81920"}
  status: {allocatable: {cpu: 64, nvidia.com/gpu: 0, nvidia.com/mig-3g.40gb: 4}}
- kind: Node
  metadata:
    name: single
    labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB-MIG-1g.10gb, nvidia.com/gpu.count: "7"}
  status: {allocatable: {cpu: 64, nvidia.com/gpu: 6}}
- kind: Node
  metadata:
    name: replicas
    labels: {nvidia.com/gpu.product: Tesla-T4-SHARED, nvidia.com/gpu.replicas: "4"}
  status: {allocatable: {cpu: 64, nvidia.com/gpu: 4}}
- kind: Node
  metadata: {name: sick, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
  status: {capacity: {nvidia.com/gpu: 2}, allocatable: {cpu: 64, nvidia.com/gpu: 1}}
- kind: Node
  metadata: {name: down, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
  status: {allocatable: {cpu: 64, nvidia.com/gpu: 2}, conditions: [{type: Ready, status: Unknown}]}
- kind: Pod
  metadata: {name: notebook}
  spec:
    nodeName: mixed
    containers: [&half {name: main, resources: {limits: {nvidia.com/mig-3g.40gb: 1}}}]
- {kind: Pod, metadata: {name: next}, spec: {containers: [*half]}}
- kind: Pod
  metadata: {name: small}
  spec: {nodeName: replicas, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
)";

TEST(GpuOperator, TopShowsRealCardsWithNoInventedIds) {
  EXPECT_THAT(Berth("top", kFleet),
              Prints(ContainsRegex(R"(\(2 x 3g.40gb\) +NVIDIA-A100-SXM4-80GB .* 40960/81920 MiB)"),
                     ContainsRegex(R"(default/notebook +main \(3g.40gb\) +40960 MiB +50%)"),
                     HasSubstr("(7 x 1g.10gb)"), ContainsRegex(R"(\(4 x replica\) +Tesla-T4 )"),
                     ContainsRegex(R"(\(plain\) +NVIDIA-L4 .* node not ready)"),
                     HasSubstr("5 nodes with 8 cards, 3 idle."), Not(HasSubstr("-nvidia-"))));
}

TEST(GpuOperator, ModelsCountPartsAsFractionsAndMissingCardsAsOutOfService) {
  EXPECT_THAT(Berth("top --by model", kFleet),
              Prints(ContainsRegex("NVIDIA-A100-SXM4-80GB +[^ ]+ 0.5/3 +2 "),
                     ContainsRegex("NVIDIA-L4 +[^ ]+ 0/4 +1 +0 +[0-9.]+ +3 +0\n"),
                     ContainsRegex("Tesla-T4 +[^ ]+ 0.25/1 +0 ")));
}

TEST(GpuOperator, PlanAndExplainNameTheSlice) {
  EXPECT_THAT(
      Berth("plan", kFleet),
      Prints(ContainsRegex(R"(default/next +PLACED +mixed +main +\(3g.40gb\) +40960 MiB)")));
  EXPECT_THAT(Berth("explain notebook", kFleet),
              Prints(HasSubstr("1 nvidia.com/mig-3g.40gb"), HasSubstr("(3g.40gb)"),
                     Not(HasSubstr("whole"))));
}

TEST(GpuOperator, CapacityListsEachCardThatIsOutOfService) {
  EXPECT_THAT(Berth("capacity", kFleet),
              Prints(ContainsRegex("a card of node sick: takes no pods.*unhealthy"),
                     ContainsRegex("a card of node down: takes no pods.*not Ready"),
                     HasSubstr("node single: the node's allocatable lacks 1 of its 7 slices"),
                     Not(HasSubstr("-nvidia-"))));
}

TEST(GpuOperator, DrainTakesNoPlainCard) {
  EXPECT_THAT(Berth("drain --device sick-nvidia-0", kFleet), Fails(1, "drain its node instead"));
}

TEST(Unread, KeysOfPodsAndQuotasAreNoted) {
  constexpr std::string_view kObjects = R"(
- {kind: Node, metadata: {name: cpu}, status: {allocatable: {cpu: 64}}}
- kind: ResourceQuota
  metadata: {name: team}
  spec: {hard: {requests.nvidia.com/gpu: 1, limits.nvidia.com/gpu: 1, limits.nvidia.com/gpumem: 9, secrets: 9}}
- kind: Pod
  metadata: {name: half, labels: {kai.scheduler/queue: ml}, annotations: {gpu-fraction: "0.5"}}
  spec: {schedulerName: kai-scheduler, containers: [{name: main}]}
)";
  EXPECT_THAT(
      Berth("plan", kObjects),
      FieldsAre(0, AllOf(ContainsRegex("default/half +INVALID"), HasSubstr("gpumem-percentage")),
                AllOf(HasSubstr(R"(:3: the quota key "requests.nvidia.com/gpu" is not checked)"),
                      HasSubstr(R"("limits.nvidia.com/gpu" has no effect; write requests.)"),
                      HasSubstr(R"(:6: the label "kai.scheduler/queue" has no effect)"),
                      Not(HasSubstr("limits.nvidia.com/gpumem")), Not(HasSubstr("secrets")))));
}

}  // namespace
}  // namespace berth
