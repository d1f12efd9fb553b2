// What the commands say about pods with volumes, host ports, pod affinity and spread.

#include <filesystem>
#include <format>
#include <fstream>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/object_kinds.h"
#include "manifest/test_files.h"
#include "tests/cli/plain_manifests.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::ContainsRegex;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kOwnNode =
    R"(affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  [{labelSelector: {matchLabels: {app: llm}}, topologyKey: kubernetes.io/hostname}]}})";
constexpr std::string_view kMountsData =
    "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";

// The claim "data", as the API server has it once it is bound to a volume on the nodes with this
// label.
std::string BoundClaim(std::string_view label, std::string_view value) {
  return std::format(R"(
- kind: PersistentVolumeClaim
  metadata: {{name: data, uid: c1, annotations: {{pv.kubernetes.io/bind-completed: "yes"}}}}
  spec: {{volumeName: pv-1}}
- kind: PersistentVolume
  metadata: {{name: pv-1, uid: v1}}
  spec:
    claimRef: {{namespace: default, name: data, uid: c1}}
    nodeAffinity: {{required: {{nodeSelectorTerms: [matchExpressions: [{{key: {}, operator: In, values: [{}]}}]]}}}})",
                     label, value);
}

TEST(PodRules, DrainTellsOfTheGangThatAZonalVolumeWouldCost) {
  constexpr std::string_view kGang =
      R"(annotations: {berth.dev/gang: train, berth.dev/gang-size: "2"})";
  const std::string cluster = Node("a0", 8) + Node("a1", 8) + Node("b0", 8) +
                              BoundClaim("zone", "a") + Pod("train-0", 4, "nodeName: a1", kGang) +
                              Pod("train-1", 4, "nodeName: a1", kGang);
  EXPECT_THAT(Berth("drain a0", cluster + Pod("llm", 1, "nodeName: a0, priority: 9")),
              Prints(ContainsRegex("default/llm +moves +a0 [^ ]+ +b0"), Not(HasSubstr("preempt"))));
  EXPECT_THAT(
      Berth("drain a0",
            cluster + Pod("llm", 1, absl::StrCat("nodeName: a0, priority: 9, ", kMountsData))),
      Prints(ContainsRegex("default/llm +moves +a0 [^ ]+ +a1"),
             ContainsRegex("would preempt:.*default/train-0"),
             ContainsRegex("would preempt:.*default/train-1")));
}

TEST(PodRules, CapacityCountsOneReplicaForEachNodeOfTheVolumesZone) {
  const std::string cluster =
      Node("a0", 8) + Node("a1", 8) + Node("a2", 8) + Node("b0", 8) + BoundClaim("zone", "a") +
      Pod("llm-0", 1, absl::StrCat("nodeName: a0, ", kMountsData, ", ", kOwnNode));
  EXPECT_THAT(
      Berth("capacity llm-0", cluster),
      Prints(HasSubstr("More that fit:  2, on 2 nodes"),
             ContainsRegex("Why no more: [^\n]*anti-affinity"),
             HasSubstr("affinity, spread or volumes keep the pod off"), Not(HasSubstr("quota"))));
  WriteTestFile("app.yaml", Pod("web", 8, kMountsData) +
                                "\n- {kind: PersistentVolumeClaim, metadata: {name: data}}");
  EXPECT_THAT(Berth("capacity --pod app.yaml", cluster), Prints(HasSubstr("More that fit:  2,")));
}

TEST(PodRules, CapacityUsesUpTheStorageThatANodeReports) {
  const std::string cluster = Node("a0", 8) + R"(
- {kind: StorageClass, metadata: {name: lvm}, provisioner: lvm.example.com, volumeBindingMode: WaitForFirstConsumer}
- {kind: CSIDriver, metadata: {name: lvm.example.com}, spec: {storageCapacity: true}}
- {kind: CSIStorageCapacity, metadata: {name: a0}, storageClassName: lvm, capacity: 100Gi, nodeTopology: {matchLabels: {zone: a}}})";
  WriteTestFile("pod.yaml", Pod("job", 1, R"(volumes: [{name: v, ephemeral: {volumeClaimTemplate:
    {spec: {storageClassName: lvm, resources: {requests: {storage: 40Gi}}}}}}])"));
  EXPECT_THAT(Berth("capacity --pod pod.yaml", cluster), Prints(HasSubstr("More that fit:  2,")));
  EXPECT_THAT(
      Berth("plan",
            cluster + Pod("job", 1, R"(volumes: [{name: v, ephemeral: &large {volumeClaimTemplate:
    {spec: {storageClassName: lvm, resources: {requests: {storage: 60Gi}}}}}}, {name: w, ephemeral: *large}])")),
      Prints(HasSubstr("0 placed, 1 pending")));
}

TEST(PodRules, DrainLeavesItsNodeOutOfASpreadThatHonoursTaints) {
  constexpr std::string_view kSpread =
      R"(topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone,
    whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {app: web}}}])";
  const std::string cluster = Node("a0", 8) + Node("b0", 8) +
                              Pod("web-0", 1, absl::StrCat("nodeName: a0, ", kSpread)) +
                              Pod("web-1", 1, absl::StrCat("nodeName: b0, ", kSpread));
  EXPECT_THAT(Berth("drain a0", cluster), Prints(ContainsRegex("web-0 +moves +a0 [^ ]+ +b0")));
}

TEST(PodRules, ASnapshotHidesTheAnnotationsOfAClaimTemplate) {
  const std::string cluster = Node("a0", 8) + Pod("job", 1, R"(volumes: [{name: v, ephemeral:
    {volumeClaimTemplate: {metadata: {annotations: {example.com/token: s3cret}}}}}])");
  EXPECT_THAT(Berth("snapshot", cluster),
              Prints(HasSubstr("example.com/token"), Not(HasSubstr("s3cret"))));
}

TEST(PodRules, DefragDoesNotMoveAPodOffItsLocalVolume) {
  const std::string cluster = Node("a0", 4) + Node("a1", 4) +
                              BoundClaim("kubernetes.io/hostname", "a0") +
                              Pod("notebook", 1, absl::StrCat("nodeName: a0, ", kMountsData)) +
                              Pod("train", 4) + Pod("web-0", 1, "nodeName: a1");
  EXPECT_THAT(Berth("defrag train", cluster + Pod("web-1", 1, "nodeName: a1")),
              Prints(ContainsRegex("web-0 +moves +a1 [^ ]+ +a0"),
                     ContainsRegex("web-1 +moves +a1 [^ ]+ +a0"), Not(HasSubstr("notebook"))));
  EXPECT_EQ(
      Berth("defrag train --script moves.sh", cluster + Pod("web-1", 3, "nodeName: a1")).exit_code,
      1);
  EXPECT_THAT(Berth("defrag train", cluster + Pod("web-1", 3, "nodeName: a1")),
              Prints(ContainsRegex("notebook +a0 +a volume ties it to its node")));
}

TEST(PodRules, ExplainNamesAClaimThatDoesNotExist) {
  const std::string cluster =
      Node("a0", 8) + BoundClaim("zone", "a") +
      Pod("llm", 1, "volumes: [{name: v, persistentVolumeClaim: {claimName: wieghts}}]");
  EXPECT_THAT(
      Berth("explain llm", cluster),
      Prints(ContainsRegex("Why: [^\n]*wieghts[^\n]*does not exist"), Not(HasSubstr("has room"))));
}

TEST(PodRules, TheExampleStatefulSetGetsANodeAndADiskForEachReplica) {
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES/volumes"),
              Prints(ContainsRegex("chat-0 +PLACED +a-0"), ContainsRegex("chat-1 +PLACED +a-1"),
                     ContainsRegex("chat-2\n[^\n]*8000")));
  EXPECT_THAT(Shell("berth explain chat-2 -f $EXAMPLES/volumes"),
              Prints(ContainsRegex("host port in use +2 nodes"),
                     ContainsRegex("storage short +1 node +100Gi +40Gi +b-0 +[^\n]*cache-chat-2")));
}

TEST(PodRules, CapacityGivesEachReplicaOfAStatefulSetItsOwnClaim) {
  WriteTestFile("db.yaml", R"(kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}
  volumeClaimTemplates:
  - {metadata: {name: data}, spec: {storageClassName: local, resources: {requests: {storage: 1Gi}}}}
)");
  std::string cluster = Node("a0", 8) + R"(
- {kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer})";
  for (int i = 0; i < 3; ++i) {
    cluster += std::format(R"(
- {{kind: PersistentVolume, metadata: {{name: pv-{}}}, spec: {{storageClassName: local, capacity: {{storage: 1Gi}}}}, status: {{phase: Available}}}})",
                           i);
  }
  EXPECT_THAT(Berth("capacity --pod db.yaml", cluster), Prints(HasSubstr("More that fit:  3,")));
  WriteTestFile("shared.yaml", Pod("llm", 1, kMountsData) + R"(
- {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: local, resources: {requests: {storage: 1Gi}}}})");
  EXPECT_THAT(Berth("capacity --pod shared.yaml", cluster),
              Prints(HasSubstr("More that fit:  8,")));
}

TEST(PodRules, AClaimThatIsAppliedAgainKeepsItsVolume) {
  WriteTestFile("app.yaml", Pod("llm", 1, kMountsData) +
                                "\n- {kind: PersistentVolumeClaim, metadata: {name: data}}");
  const std::string cluster = Node("a0", 8) + Node("b0", 8) + BoundClaim("zone", "b");
  EXPECT_THAT(Berth("plan --compare app.yaml", cluster),
              Prints(ContainsRegex("llm +- +PLACED b0")));
  EXPECT_THAT(Shell("berth plan -f cluster.yaml app.yaml"),
              Prints(ContainsRegex("llm +PLACED +b0")));
  EXPECT_THAT(Shell("berth snapshot -f cluster.yaml | berth plan -f - app.yaml"),
              Prints(ContainsRegex("llm +PLACED +b0")));
}

TEST(PodRules, ASnapshotAndAnotherConfigurationPlanAsTheFilesDo) {
  // The class is now found only by its annotation, which the snapshot must not hide.
  ASSERT_THAT(Shell(R"(sed -e '/^        storageClassName: fast/d' \
      -e 's|{name: fast}|{name: fast, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}|' \
      $EXAMPLES/volumes/cluster.yaml >default.yaml; berth plan -f default.yaml | tee plan)"),
              Prints(HasSubstr("2 placed, 1 pending")));
  EXPECT_THAT(Shell("berth snapshot -f default.yaml | berth plan -f - | diff plan -"),
              FieldsAre(0, "", ""));
  EXPECT_THAT(Shell("echo 'preemption: false' | berth plan -f default.yaml --compare-config -"),
              Prints(HasSubstr("No pending pod's decision changes")));
}

// That format kept only the namespaces of a term.
TEST(PodRules, PodAffinityInASnapshotOfFormat1DoesNothing) {
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES/../tests/cli/snapshot-v1-affinity.json"),
              FieldsAre(0, HasSubstr("1 pod: 1 placed, 0 pending, 0 invalid.\n"),
                        HasSubstr("format 1, which has no volumes")));
}

TEST(PodRules, WhatTheEngineCannotCheckIsNamedForItsPodAlone) {
  const std::string disk = "volumes: [{name: v, iscsi: {lun: 0}}]";
  const std::string cluster =
      Node("a0", 4) + Node("a1", 4) + Pod("plain", 1) + Pod("disk", 1, disk);
  EXPECT_THAT(Berth("plan", cluster),
              Prints(ContainsRegex("Unchecked[^\n]*\n  default/disk: its inline disk \"v\"\n\n")));
  for (const std::string command : {"explain", "capacity", "defrag"}) {
    EXPECT_THAT(Berth(command + " disk", cluster),
                Prints(ContainsRegex("Unchecked: [^\n]*inline disk")));
    EXPECT_THAT(Berth(command + " plain", cluster), Prints(Not(HasSubstr("Unchecked"))));
  }
  const std::string running = Node("a0", 4) + Node("a1", 4) + Pod("train", 4) +
                              Pod("first", 1, "nodeName: a0, " + disk) +
                              Pod("second", 1, "nodeName: a1, " + disk);
  EXPECT_THAT(Berth("drain a1", running),
              Prints(ContainsRegex("Warnings:\n  default/second: [^\n]*inline disk")));
  EXPECT_THAT(Berth("defrag train", running), Prints(Not(ContainsRegex("moves +a"))));
}

TEST(DumpCommand, IsGivenOnceForPodsWhoseClaimsAreLeftOut) {
  const ShellResult result =
      Berth("top", Node("a0", 8) + Pod("llm-0", 1, kMountsData) + Pod("llm-1", 1, kMountsData));
  EXPECT_THAT(result.err, testing::EndsWith(DumpCommand() + "\n"));
  EXPECT_EQ(result.err.find('\n'), result.err.size() - 1) << result.err;
}

TEST(DumpCommand, IsTheOneInEveryPage) {
  int found = 0;
  const auto check = [&](const std::filesystem::path& page) {
    std::ifstream file(page);
    for (std::string line; std::getline(file, line);) {
      // berth-picture reads only nodes and pods.
      if (!testing::Value(line, ContainsRegex("kubectl get [a-z]+,")) ||
          absl::StrContains(line, "berth-picture"))
        continue;
      ++found;
      EXPECT_THAT(line, HasSubstr(DumpCommand())) << page;
    }
  };
  check("README.md");
  for (const auto& page : std::filesystem::directory_iterator("docs")) check(page.path());
  EXPECT_GE(found, 2);
}

}  // namespace
}  // namespace berth
