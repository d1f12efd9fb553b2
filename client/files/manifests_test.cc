#include "client/files/manifests.h"

#include <string>
#include <string_view>
#include <vector>

#include "client/files/test_files.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Manifests Read(std::string_view text) {
  return ReadManifests({WriteTestFile("in.yaml", text)}).value();
}

std::string ErrorOf(std::string_view text) {
  return std::string(ReadManifests({WriteTestFile("in.yaml", text)}).status().message());
}

std::vector<std::string> Names(const auto& objects) {
  std::vector<std::string> names;
  for (const auto& object : objects) names.push_back(object.metadata().name());
  return names;
}

std::string FaultOf(const auto& object) {
  const auto found = object.metadata().annotations().find("berth.dev/(unreadable)");
  return found == object.metadata().annotations().end() ? "" : found->second;
}

TEST(Manifests, ReadsDocumentsAndListsInOrder) {
  const Manifests manifests = Read(R"(---
---
{kind: Pod, metadata: {name: a}, spec: {volumes: [{name: dropped}]}}
---
items:
- {kind: Pod, metadata: {name: b}}
- {metadata: {name: c}}
- {kind: Pod, metadata: {name: d}}
kind: PodList
---
{"kind": "NodeList", "items": [{"metadata": {"name": "n1"}}]}
---
kind: List
items:
- {kind: List, items: [{kind: Pod, metadata: {name: e}}]}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}
- {apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: n1}}
- {kind: Service, metadata: {name: s}}
---
- {kind: Pod, metadata: {name: f}}
)");
  EXPECT_THAT(Names(manifests.objects.pods()), ElementsAre("a", "b", "c", "d", "e", "f"));
  EXPECT_THAT(Names(manifests.objects.nodes()), ElementsAre("n1"));
  EXPECT_THAT(Names(manifests.objects.priority_classes()), ElementsAre("high"));
  EXPECT_EQ(FaultOf(manifests.objects.pods(0)), "");
  EXPECT_THAT(manifests.notes, IsEmpty());
}

TEST(Manifests, ReadsAFolderInNameOrderWithoutItsSubfolders) {
  WriteTestFile("folder/b.json", R"({"kind": "Pod", "metadata": {"name": "b"}})");
  WriteTestFile("folder/a.yml", "{kind: Pod, metadata: {name: a}}");
  WriteTestFile("folder/README.md", "{ not yaml");
  WriteTestFile("folder/sub.yaml/c.yaml", "{kind: Pod, metadata: {name: c}}");
  const std::string first = WriteTestFile("z.txt", "{kind: Pod, metadata: {name: z}}");
  EXPECT_THAT(Names(ReadManifests({first, testing::TempDir() + "folder"})->objects.pods()),
              ElementsAre("z", "a", "b"));
}

TEST(Manifests, AFolderWithoutManifestsIsAnError) {
  WriteTestFile("outer/inner/a.yaml", "");
  EXPECT_THAT(ReadManifests({testing::TempDir() + "outer"}).status().message(),
              HasSubstr("subfolders are not read"));
}

TEST(Manifests, AFaultyObjectKeepsTheRestAndStopsNoOther) {
  const Manifests manifests = Read(R"(kind: Pod
metadata: {name: bound, annotations: {kept: x}}
spec:
  containers: 3
  nodeName: n1
---
{kind: Node, metadata: {name: n1}, spec: {unschedulable: perhaps}}
---
{kind: PriorityClass, metadata: {name: high}, value: high}
---
{kind: Pod, metadata: 3}
---
{kind: Pods, metadata: {name: misspelt}, spec: {nodeName: n1, containers: []}}
---
{kind: Pod, metadata: {name: sound}}
)");
  const auto& pods = manifests.objects.pods();
  ASSERT_EQ(pods.size(), 4);
  EXPECT_THAT(FaultOf(pods[0]),
              HasSubstr("in.yaml:4: spec.containers is \"3\"; it must be a list"));
  EXPECT_EQ(pods[0].spec().node_name(), "n1");
  EXPECT_EQ(pods[0].metadata().annotations().at("kept"), "x");
  EXPECT_THAT(FaultOf(pods[1]), HasSubstr(":11: metadata is"));
  EXPECT_THAT(pods[1].metadata().name(), HasSubstr("unnamed"));
  EXPECT_THAT(FaultOf(pods[2]), HasSubstr("write kind: Pod"));
  EXPECT_EQ(FaultOf(pods[3]), "");
  EXPECT_THAT(FaultOf(manifests.objects.nodes(0)), HasSubstr(":7: spec.unschedulable"));
  EXPECT_THAT(manifests.objects.priority_classes(), IsEmpty());
  EXPECT_THAT(manifests.notes, ElementsAre(HasSubstr("skipped PriorityClass \"high\"")));
}

TEST(Manifests, GeneratedNamesAvoidEveryOther) {
  const Manifests manifests = Read(R"(kind: PodList
items: [metadata: {generateName: w-}, metadata: {generateName: w-}, metadata: {name: w-2}]
)");
  EXPECT_THAT(Names(manifests.objects.pods()), ElementsAre("w-1", "w-3", "w-2"));
}

TEST(Manifests, ADuplicateReplacesTheEarlierObjectWithANote) {
  const Manifests manifests = Read(R"(kind: PodList
items:
- {metadata: {name: a}, spec: {priority: 1}}
- {metadata: {name: a, namespace: other}}
- {metadata: {name: a, namespace: default}, spec: {priority: 2}}
)");
  ASSERT_EQ(manifests.objects.pods_size(), 2);
  EXPECT_EQ(manifests.objects.pods(0).spec().priority(), 2);
  EXPECT_THAT(manifests.notes, ElementsAre(testing::ContainsRegex(":5: Pod \"a\" replaces .*:3")));
}

TEST(Manifests, OtherWorkloadsGetOneNote) {
  EXPECT_THAT(Read("kind: TFJob\n---\nkind: DaemonSet\n---\nkind: TFJob\n").notes,
              ElementsAre(HasSubstr("skipped DaemonSet (1), TFJob (2)")));
}

TEST(Manifests, ADeploymentGetsThePodsThatItLacksInItsPlace) {
  const v1::Changes objects = Read(R"(
- {kind: Pod, metadata: {name: web-1, namespace: ml, labels: {app: web}}}
- kind: Deployment
  metadata: {name: web, namespace: ml}
  spec: &spec
    replicas: 3
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main}]}}
- {kind: ReplicaSet, metadata: {name: web-x, ownerReferences: [{kind: Deployment}]}, spec: *spec}
- {kind: Pod, metadata: {name: elsewhere, labels: {app: web}}}
- {kind: Pod, metadata: {name: ended, namespace: ml, labels: {app: web}}, status: {phase: Failed}}
)")
                                  .objects;
  EXPECT_THAT(Names(objects.pods()), ElementsAre("web-1", "web-0", "web-2", "elsewhere", "ended"));
  EXPECT_EQ(objects.pods(1).metadata().namespace_(), "ml");
  EXPECT_EQ(objects.pods(1).spec().containers(0).name(), "main");
}

TEST(Manifests, AJobGetsAsManyPodsAsWouldRunNow) {
  EXPECT_THAT(Names(Read(R"(
- {kind: Job, metadata: {name: one}, spec: {template: {}}}
- {kind: Job, metadata: {name: last}, spec: {parallelism: 5, completions: 9, template: {}}, status: {succeeded: 7}}
- {kind: Job, metadata: {name: paused}, spec: {suspend: true, template: {}}}
- {kind: Job, metadata: {name: done}, spec: {template: {}}, status: {conditions: [{type: Failed, status: "True"}]}}
- {kind: Job, metadata: {name: runs}, spec: {template: {}}}
- {kind: Pod, metadata: {name: runs-x, labels: {job-name: runs}}}
)")
                        .objects.pods()),
              ElementsAre("one-0", "last-0", "last-1", "runs-x"));
}

TEST(Manifests, AVolcanoJobBecomesAGang) {
  const v1::Changes objects = Read(R"(
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train}
spec:
  queue: research
  priorityClassName: high
  tasks:
  - {name: ps, replicas: 1, template: {}}
  - {name: worker, replicas: 3, minAvailable: 2, template: {}}
)")
                                  .objects;
  EXPECT_THAT(Names(objects.pods()),
              ElementsAre("train-ps-0", "train-worker-0", "train-worker-1", "train-worker-2"));
  EXPECT_EQ(objects.pods(1).metadata().annotations().at("scheduling.k8s.io/group-name"), "train");
  EXPECT_EQ(objects.pods(1).spec().priority_class_name(), "high");
  ASSERT_THAT(Names(objects.pod_groups()), ElementsAre("train"));
  const v1::PodGroupSpec& gang = objects.pod_groups(0).spec();
  EXPECT_EQ(gang.min_member(), 3);
  EXPECT_EQ(gang.min_task_member().at("worker"), 2);
  EXPECT_EQ(gang.queue(), "research");
}

TEST(Manifests, AFaultyOrHugeWorkloadStopsNoOther) {
  const Manifests manifests = Read(R"(
- {kind: Deployment, metadata: {name: typo}, spec: {replicas: many, template: {}}}
- {kind: Deployment, metadata: {name: huge}, spec: {replicas: 2000000000, template: {}}}
- {kind: Deployment, metadata: {name: fine}, spec: {template: {}}}
)");
  ASSERT_THAT(Names(manifests.objects.pods()), ElementsAre("typo-0", "fine-0"));
  EXPECT_THAT(FaultOf(manifests.objects.pods(0)), HasSubstr(":2: replicas is \"many\""));
  EXPECT_THAT(manifests.notes, ElementsAre(HasSubstr(":3: skipped a workload")));
}

TEST(Manifests, AKeyThatIsPlainlyMistypedIsAFault) {
  const Manifests manifests = Read(R"(
- {kind: Pod, metadata: {name: a}, spec: {containers: [{resources: , limits: {cpu: 1}}]}}
- {kind: Pod, metadata: {name: b}, spec: {containers: [{resources: {limit: {cpu: 1}}}]}}
- {kind: Deployment, metadata: {name: c}, spec: {template: {spec: {nodeselector: {a: b}}}}}
- {kind: Pod, metadata: {name: d}, spec: {hostname: d, containers: [{resources: {claims: []}}]}}
- {apiVersion: v1, kind: Nod, status: {allocatable: {cpu: 1}}}
)");
  EXPECT_THAT(FaultOf(manifests.objects.pods(0)), HasSubstr("write resources.limits"));
  EXPECT_THAT(FaultOf(manifests.objects.pods(1)), HasSubstr("key \"limit\"; write limits"));
  EXPECT_THAT(FaultOf(manifests.objects.pods(2)), HasSubstr("write nodeSelector"));
  EXPECT_EQ(FaultOf(manifests.objects.pods(3)), "");
  EXPECT_THAT(manifests.notes, ElementsAre(HasSubstr("write kind: Node")));
}

TEST(Manifests, AWorkloadThatSaysTwoThingsIsFaulty) {
  const Manifests manifests = Read(R"(
- {kind: Deployment, metadata: {name: a}, spec: {replicas: 1, replicas: 4, template: {}}}
- {kind: Job, metadata: {name: b}, spec: {suspend: maybe, template: {}}}
)");
  EXPECT_THAT(FaultOf(manifests.objects.pods(0)), HasSubstr("replicas is also given on line 2"));
  EXPECT_THAT(FaultOf(manifests.objects.pods(1)), HasSubstr("it must be true or false"));
}

TEST(Manifests, AnOwnedReplicaSetInATypedListMakesNoPods) {
  EXPECT_THAT(Read(R"(
kind: ReplicaSetList
items: [{metadata: {name: a, ownerReferences: [{kind: Deployment}]}, spec: {template: {}}}]
)")
                  .objects.pods(),
              IsEmpty());
}

TEST(Manifests, AnEmptyFileGetsANote) {
  EXPECT_THAT(Read("").notes, ElementsAre(HasSubstr("in.yaml holds no objects")));
}

TEST(Manifests, RefusesWhatIsNoManifest) {
  EXPECT_THAT(ErrorOf("name,cpu\na,1\n"), HasSubstr(":1: expected a Kubernetes object"));
  EXPECT_THAT(ErrorOf("kind: Service\nkind: Pod\n"), HasSubstr(":2: a second kind"));
}

TEST(Manifests, LimitsAliasesAcrossItems) {
  std::string text = "big: &big " + std::string(1 << 20, 'x') + "\nitems:\n";
  for (int i = 0; i < 300; ++i) text += "- {kind: Secret, data: *big}\n";
  EXPECT_THAT(ErrorOf(text), HasSubstr("aliases expand past the limit of 256 MiB"));
}

}  // namespace
}  // namespace berth
