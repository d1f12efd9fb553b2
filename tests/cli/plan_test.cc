#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSmallCluster = R"(kind: Node
metadata:
  name: n1
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-0","count":10,"devmem":8000,"devcore":100,"type":"NVIDIA T4","health":true}]
status: {allocatable: {cpu: 4, memory: 8Gi, nvidia.com/gpu: 10}}
---
kind: Pod
metadata: {name: a, namespace: ml}
spec:
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}}}]
)";

TEST(Plan, PlacesTheExamples) {
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES/"),
              FieldsAre(0,
                        AllOf(ContainsRegex("embed-1 +PLACED +a10-1 +server +GPU-a10-1 +6000 MiB"),
                              ContainsRegex("transcode +PLACED +l4-1"),
                              ContainsRegex("notebook +PLACED +t4-1 +jupyter +GPU-t4-0"),
                              ContainsRegex("report +PLACED .*backfill"),
                              ContainsRegex("  data/ocr-backlog\n[^\n]*10000[^\n]*7360"),
                              ContainsRegex("  data/typo\n[^\n]*MostAllocated"),
                              HasSubstr("12 pods: 8 placed, 3 pending, 1 invalid.\n")),
                        ""));
}

TEST(Plan, ReclaimsForAGangAndSparesWhatABudgetCovers) {
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES/batch"),
              FieldsAre(0,
                        AllOf(ContainsRegex("train-0 +PLACED +gpu-2"),
                              ContainsRegex("train-1 +PLACED +gpu-2"),
                              ContainsRegex("Evictions:\n  analytics/sweep\n    [^\n]*research"),
                              HasSubstr("2 pods: 2 placed, 0 pending, 0 invalid. 1 eviction.\n")),
                        ""));
}

TEST(Plan, EvictsNobodyForAGangThatItsRackCannotHold) {
  EXPECT_THAT(Shell("sed 's/exactMatch: {name: gpu-2}/exactMatch: {name: gone}/' "
                    "$EXAMPLES/batch/reclaim.yaml | berth plan -f -")
                  .out,
              HasSubstr("2 pods: 0 placed, 2 pending, 0 invalid.\n"));
}

TEST(Plan, TakesTheExampleConfiguration) {
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES --config $EXAMPLES/config/resource-strategy.yaml"),
              FieldsAre(0, HasSubstr("12 pods: 8 placed"), ""));
}

TEST(Plan, KeepsToTheQuotasInItsFiles) {
  WriteTestFile("small.yaml", kSmallCluster);
  WriteTestFile("quota.yaml", R"(kind: ResourceQuota
metadata: {name: gpus, namespace: ml}
spec: {hard: {limits.nvidia.com/gpumem: 3k, requests.cpu: 2}})");
  EXPECT_THAT(Shell("berth plan -f small.yaml -f quota.yaml"),
              FieldsAre(0, HasSubstr("quota has 3000 left"), HasSubstr("requests.cpu")));
}

TEST(Plan, ReadsHamisDeviceConfigurationBeforeItsOwn) {
  WriteTestFile("small.yaml", kSmallCluster);
  WriteTestFile("hami.yaml", R"(nvidia:
  resourceCountName: nvidia.com/gpu
  memoryFactor: 2
  defaultCores: 10
  defaultGPUNum: 1
  deviceMemoryScaling: 1.5
  runtimeClassName: ""
  gpuCorePolicy:
  knownMigGeometries: [{models: [A30]}]
vnpus: [{chipName: 910B, commonWord: Ascend910B, memoryAllocatable: 65536}])");
  WriteTestFile("own.yaml", "vendors: [{name: NVIDIA, defaultCores: 25}]");
  EXPECT_THAT(Shell("berth plan -f small.yaml --hami-device-config hami.yaml"),
              FieldsAre(0, ContainsRegex("8000 MiB +10%"), ""));
  EXPECT_THAT(Shell("berth plan -f small.yaml --hami-device-config hami.yaml --config own.yaml"),
              FieldsAre(0, ContainsRegex("8000 MiB +25%"), ""));
}

TEST(Plan, NamesTheFaultInHamisDeviceConfiguration) {
  const std::string plan = " | berth plan -f $EXAMPLES --hami-device-config -";
  EXPECT_THAT(Shell("echo 'kind: ConfigMap'" + plan), Fails(1, "or the ConfigMap itself"));
  EXPECT_THAT(Shell("echo 'nvidia: {defaultMemory: 4Gi}'" + plan),
              Fails(1, "nvidia.defaultMemory"));
  EXPECT_THAT(Shell("echo 'nvidia: {defaultGPUNum: -1}'" + plan), Fails(1, "-1 is out of range"));
}

TEST(Plan, APodWithTooManyKindsOfResourceIsInvalid) {
  WriteTestFile("small.yaml", kSmallCluster);
  const std::string plan = R"sh(
    echo "{kind: Pod, metadata: {name: b}, spec: {containers: [$containers]}}" |
      berth plan -f small.yaml -f -)sh";
  for (const std::string containers :
       {R"sh(containers="{resources: {limits: {$(seq -f 'x.io/r%g: 1,' 200)}}}")sh",
        R"sh(containers=$(seq -f '{resources: {limits: {x.io/r%g: 1}}},' 200))sh"}) {
    EXPECT_THAT(Shell(containers + plan),
                FieldsAre(0, HasSubstr("over 128 kinds of resource"), ""));
  }
}

TEST(Plan, JsonHasTheShapeOfTheContract) {
  WriteTestFile("small.yaml", kSmallCluster);
  WriteTestFile("big.json", R"({"kind": "Pod", "metadata": {"name": "b"}, "spec": {"containers":
      [{"name": "main", "resources": {"requests": {"cpu": 5}}}]}})");
  const auto plan =
      ParseJson(Shell("berth plan -f - -f big.json -o json <small.yaml").out).fields();
  EXPECT_TRUE(plan.at("evictions").has_list_value());
  const auto& pods = plan.at("pods").list_value().values();
  ASSERT_EQ(pods.size(), 2);

  const auto& placed = pods[0].struct_value().fields();
  EXPECT_EQ(placed.at("namespace").string_value(), "ml");
  EXPECT_EQ(placed.at("name").string_value(), "a");
  EXPECT_EQ(placed.at("outcome").string_value(), "PLACED");
  EXPECT_EQ(placed.at("node").string_value(), "n1");
  EXPECT_EQ(placed.at("annotations").struct_value().fields().at("hami.io/vgpu-node").string_value(),
            "n1");
  EXPECT_FALSE(placed.contains("reason"));
  const auto& device = placed.at("devices").list_value().values(0).struct_value().fields();
  EXPECT_EQ(device.size(), 4);
  EXPECT_EQ(device.at("container").string_value(), "main");
  EXPECT_EQ(device.at("id").string_value(), "GPU-0");
  EXPECT_EQ(device.at("memoryMib").number_value(), 4000);
  EXPECT_TRUE(device.at("cores").has_number_value());

  const auto& pending = pods[1].struct_value().fields();
  EXPECT_EQ(pending.at("namespace").string_value(), "default");
  EXPECT_EQ(pending.at("outcome").string_value(), "PENDING");
  EXPECT_THAT(pending.at("reason").string_value(), HasSubstr("cpu"));
  EXPECT_FALSE(pending.contains("node"));
}

TEST(Plan, JsonIsTheSameEachTimeButForTheClock) {
  constexpr std::string_view kCommand = "berth plan -f $EXAMPLES -o json | sed '/-time/d'";
  const std::string first = Shell(kCommand).out;
  EXPECT_THAT(first, HasSubstr("PLACED"));
  EXPECT_EQ(Shell(kCommand).out, first);
}

TEST(Plan, AWronglyTypedPodIsInvalidAndTheRestGoesOn) {
  WriteTestFile("small.yaml", kSmallCluster);
  WriteTestFile("bad.yaml",
                "kind: Pod\nmetadata: {name: b}\nspec: {priority: high}\n---\nkind: TFJob");
  EXPECT_THAT(Shell("berth plan -f bad.yaml -f small.yaml"),
              FieldsAre(0,
                        AllOf(HasSubstr("bad.yaml:3: spec.priority is \"high\""),
                              HasSubstr("1 placed, 0 pending, 1 invalid")),
                        HasSubstr("skipped TFJob (1)")));
}

TEST(Plan, AWronglyTypedBoundPodSetsItsNodeAside) {
  WriteTestFile("small.yaml", kSmallCluster);
  WriteTestFile("bad.yaml", "kind: Pod\nmetadata: {name: b}\nspec: {nodeName: n1, containers: 3}");
  EXPECT_THAT(Shell("berth plan -f small.yaml bad.yaml").out,
              AllOf(HasSubstr("bad.yaml:3: spec.containers"), HasSubstr("0 placed, 1 pending")));
}

TEST(Plan, AWorkloadPastTheLimitOnPodsIsInvalid) {
  WriteTestFile("small.yaml", kSmallCluster);
  WriteTestFile("huge.yaml",
                "{kind: Deployment, metadata: {name: web, namespace: ml}, spec: {replicas: 200001, "
                "template: {}}}");
  EXPECT_THAT(Shell("berth plan -f huge.yaml -f small.yaml"),
              FieldsAre(0,
                        AllOf(ContainsRegex("ml/web-0 +INVALID"),
                              ContainsRegex("huge.yaml:1: [^\n]*limit of 200000 pods"),
                              HasSubstr("1 placed, 0 pending, 1 invalid")),
                        ""));
  const auto plan = ParseJson(Shell("berth plan -f huge.yaml -o json").out).fields();
  const auto& pod = plan.at("pods").list_value().values(0).struct_value().fields();
  EXPECT_EQ(pod.at("outcome").string_value(), "INVALID");
  EXPECT_THAT(pod.at("reason").string_value(), HasSubstr("lower its replicas"));
}

TEST(Plan, PlacesAPodFromJsonWithAnEscapedEmoji) {
  WriteTestFile("small.yaml", kSmallCluster);
  WriteTestFile("python.json", R"({"kind": "Pod", "metadata": {"name": "b", "annotations":
      {"note": "\ud83c\udf89"}}, "spec": {"containers": [{"name": "main"}]}})");
  EXPECT_THAT(Shell("berth plan -f small.yaml -f python.json"),
              FieldsAre(0, HasSubstr("2 placed"), ""));
}

TEST(Plan, ReadsAnOctalAmountAndAnEmptyQuotaAsTheApiServerDoes) {
  WriteTestFile("small.yaml", kSmallCluster);
  EXPECT_THAT(Shell("sed 's/gpumem: 4000/gpumem: 04000/' small.yaml | berth plan -f -"),
              FieldsAre(0, HasSubstr(" 2048 MiB"), ""));
  WriteTestFile("quota.yaml", R"(kind: ResourceQuota
metadata: {name: gpus, namespace: ml}
spec:
  hard:
    limits.nvidia.com/gpumem:
)");
  EXPECT_THAT(Shell("berth plan -f small.yaml -f quota.yaml"),
              FieldsAre(0, HasSubstr("0 placed, 1 pending"), ""));
}

TEST(Plan, EscapesControlCharacters) {
  WriteTestFile("odd.yaml", R"({kind: Pod, metadata: {name: "a\e[2J"}})");
  EXPECT_THAT(Shell("berth plan -f odd.yaml odd.yaml 2>&1").out,
              AllOf(HasSubstr(R"(a\x1b[2J)"), Not(HasSubstr("\x1b"))));
}

TEST(Plan, FailsOnAnUnreadableFile) {
  EXPECT_THAT(Shell("berth plan -f absent.yaml"), Fails(1, "cannot open absent.yaml"));
  EXPECT_THAT(Shell(R"(printf 'a: 1\n b: 2' | berth plan -f -)"), Fails(1, "<stdin>:2: not valid"));
}

TEST(Plan, FailsOnABadConfiguration) {
  WriteTestFile("key.yaml", "cardPolicy: spread\nnodePolcy: spread\n");
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES --config key.yaml"),
              Fails(1,
                    "key.yaml:2: the document has the unknown key \"nodePolcy\"; the valid "
                    "keys are nodePolicy"));
  WriteTestFile("value.yaml", "nodePolicy: tetris\n");
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES --config value.yaml"), Fails(1, "value.yaml: "));
}

TEST(Plan, FailsWhenItCannotWrite) {
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES >/dev/full"), Fails(1, "cannot write"));
}

TEST(Usage, HelpHasExamplesAndMistakesExitWithTwo) {
  EXPECT_THAT(Shell("berth plan --help"),
              FieldsAre(0, HasSubstr("\n  berth plan -f examples/"), ""));
  EXPECT_THAT(Shell("berth"), Fails(2, "berth --help"));
  EXPECT_THAT(Shell("berth plam"), Fails(2, "unknown argument plam"));
  EXPECT_THAT(Shell("berth plan"), Fails(2, "--server"));
  EXPECT_THAT(Shell("berth plan -f x -o yaml"), Fails(2, "json"));
}

}  // namespace
}  // namespace berth
