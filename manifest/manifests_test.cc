#include "manifest/manifests.h"

#include <string>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::UnorderedElementsAre;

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
{kind: Pod, metadata: {name: a}, spec: {hostname: dropped}}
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

TEST(Manifests, ReadsJsonObjectsOneAfterAnotherAndAmongYaml) {
  const Manifests manifests = Read(R"({"kind": "Pod", "metadata": {"name": "a"}}{"kind": "Pod",
"metadata": {"name": "b"}}
{"kind": "Pod", "metadata": {"name": "c"}, "spec": 3}
---
kind: Pod
metadata: {name: d}
--- # JSON again
{"kind": "Pod", "metadata": {"name": "\ud83d\ude80"}, "spec": 3}
)");
  ASSERT_THAT(Names(manifests.objects.pods()), ElementsAre("a", "b", "c", "d", "\U0001F680"));
  EXPECT_THAT(FaultOf(manifests.objects.pods(2)), HasSubstr("in.yaml:3: spec"));
  EXPECT_THAT(FaultOf(manifests.objects.pods(4)), HasSubstr("in.yaml:8: spec"));
  EXPECT_THAT(ErrorOf("{}{}\n{\"a\": 1\n]"), HasSubstr("in.yaml:3: not valid YAML or JSON"));
}

TEST(Manifests, AnEmptyQuantityIsZeroExceptInACustomResource) {
  const v1::Changes objects = Read(R"(
- {kind: Pod, metadata: {name: a}, spec: {containers: [{resources: {limits: {nvidia.com/gpumem: }}}]}}
- {kind: ResourceQuota, metadata: {name: q}, spec: {hard: {limits.nvidia.com/gpumem: null}}}
- {kind: Queue, metadata: {name: q}, spec: {capability: {cpu: null}}}
)")
                                  .objects;
  EXPECT_EQ(
      objects.pods(0).spec().containers(0).resources().limits().at("nvidia.com/gpumem").value(),
      "0");
  EXPECT_EQ(objects.resource_quotas(0).spec().hard().at("limits.nvidia.com/gpumem").value(), "0");
  EXPECT_THAT(objects.queues(0).spec().capability(), IsEmpty());
}

TEST(Manifests, EachMisspeltAnnotationOfBerthsGetsOneNote) {
  const Manifests manifests = Read(R"(
- {kind: Pod, metadata: {name: a, annotations: {berth.dev/gangsize: "2", berth.dev/queue: q}}}
- {kind: Pod, metadata: {name: b, annotations: {berth.dev/gangsize: "2", berth.dev/voided-binding: x}}}
- {kind: Job, metadata: {name: c}, spec: {template: {metadata: {annotations: {berth.io/queue: q}}}}}
- {kind: Queue, metadata: {name: q, annotations: {berth.dev/namespace: ml, example.com/berth: x}}}
)");
  EXPECT_THAT(
      manifests.notes,
      ElementsAre(testing::ContainsRegex(":2: .*\"berth.dev/gangsize\".*berth.dev/gang-size"),
                  HasSubstr(":4: the annotation \"berth.io/queue\" has no effect"),
                  HasSubstr(":5: the annotation \"berth.dev/namespace\"")));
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

TEST(Manifests, AWorkloadCountsThePodsThatItsWholeSelectorMatches) {
  const auto pods_with = [](const std::string& selector) {
    return Read(R"(
- {kind: Pod, metadata: {name: old, labels: {app: web, version: v1}}}
- {kind: Pod, metadata: {name: canary, labels: {app: web, track: canary}}}
- {kind: Pod, metadata: {name: far, namespace: other, labels: {app: web}}}
- kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 2
    template: {metadata: {labels: {app: web, version: v2}}}
    selector: )" +
                selector)
        .objects.pods();
  };
  EXPECT_THAT(Names(pods_with("{matchExpressions: [{key: app, operator: In, values: [web]}]}")),
              ElementsAre("old", "canary", "far"));
  EXPECT_THAT(Names(pods_with("{matchExpressions: [{key: track, operator: DoesNotExist}]}")),
              ElementsAre("old", "canary", "far", "web-0"));
  EXPECT_THAT(
      Names(pods_with(
          "{matchLabels: {app: web}, matchExpressions: [{key: version, operator: Exists}]}")),
      ElementsAre("old", "canary", "far", "web-0"));
  EXPECT_THAT(FaultOf(pods_with("{matchExpressions: [{key: app, operator: Is}]}").at(3)),
              HasSubstr(":10: selector: matchExpressions[0].operator: \"Is\" is unknown"));
}

TEST(Manifests, ReplicasAreANumberAsForKubectl) {
  EXPECT_EQ(Read("{kind: Deployment, metadata: {name: a}, spec: {replicas: 010, template: {}}}")
                .objects.pods_size(),
            8);
}

TEST(Manifests, FetchesTheClusterOnlyForAWorkload) {
  const auto read = [](std::string_view text) {
    return ReadManifests({WriteTestFile("in.yaml", text)}, {},
                         [] { return absl::UnavailableError("fetched"); })
        .status();
  };
  EXPECT_EQ(read("{kind: Pod, metadata: {name: a}}"), absl::OkStatus());
  EXPECT_EQ(read("{kind: Job, metadata: {name: a}, spec: {template: {}}}").message(), "fetched");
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

TEST(Manifests, AStatefulSetGetsItsMissingOrdinalsWithTheirClaims) {
  const v1::Changes objects = Read(R"(
- {kind: Pod, metadata: {name: db-5, labels: {app: db, controller-revision-hash: db-7f9}}}
- {kind: Pod, metadata: {name: db-6, labels: {app: db}, deletionTimestamp: "2026-01-01T00:00:00Z"}}
- kind: StatefulSet
  metadata: {name: db}
  spec:
    replicas: 3
    ordinals: {start: 5}
    selector: {matchLabels: {app: db}}
    template: {metadata: {labels: {app: db}}, spec: {volumes: [{name: data, iscsi: {}}, {name: other}]}}
    volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast}}]
)")
                                  .objects;
  ASSERT_THAT(Names(objects.pods()), ElementsAre("db-5", "db-6", "db-7"));
  const v1::Pod& pod = objects.pods(2);
  EXPECT_THAT(pod.metadata().labels(),
              UnorderedElementsAre(Pair("app", "db"), Pair("controller-revision-hash", "db-7f9"),
                                   Pair("apps.kubernetes.io/pod-index", "7"),
                                   Pair("statefulset.kubernetes.io/pod-name", "db-7")));
  ASSERT_EQ(pod.spec().volumes_size(), 2);
  EXPECT_FALSE(pod.spec().volumes(0).has_iscsi());
  const auto& source = pod.spec().volumes(0).persistent_volume_claim();
  EXPECT_EQ(source.claim_name(), "data-db-7");
  EXPECT_EQ(source.volume_claim_template().spec().storage_class_name(), "fast");
}

TEST(Manifests, MalformedClaimTemplatesMakeTheirWorkloadFaulty) {
  const v1::Changes objects = Read(R"(
- {kind: StatefulSet, metadata: {name: a}, spec: {template: {}, volumeClaimTemplates: {metadata: {name: x}}}}
- {kind: StatefulSet, metadata: {name: b}, spec: {template: {}, volumeClaimTemplates: [spec: {}]}}
- {kind: Job, metadata: {name: c}, spec: {volumes: [mountPath: /x], tasks: [{replicas: 1, template: {}}]}}
)")
                                  .objects;
  EXPECT_THAT(FaultOf(objects.pods(0)), HasSubstr(":2: volumeClaimTemplates is a mapping"));
  EXPECT_THAT(FaultOf(objects.pods(1)), HasSubstr(":3: volumeClaimTemplates: metadata.name"));
  EXPECT_THAT(FaultOf(objects.pods(2)), HasSubstr(":4: volumes: give a volumeClaimName"));
}

TEST(Manifests, NewReplicasAreOfTheNewestRevisionOrOfOneOfTheirOwn) {
  const v1::Changes objects = Read(R"(
- {kind: Pod, metadata: {name: new, labels: {app: a, pod-template-hash: v2}, creationTimestamp: "2026-02-01T00:00:00Z"}}
- {kind: Pod, metadata: {name: old, labels: {app: a, pod-template-hash: v1}, creationTimestamp: "2026-01-01T00:00:00Z"}}
- {kind: Deployment, metadata: {name: a}, spec: {replicas: 3, template: {metadata: {labels: {app: a}}}}}
- {kind: Deployment, metadata: {name: b}, spec: {replicas: 2, template: {}}}
- {kind: Deployment, metadata: {name: c}, spec: {template: {}}}
)")
                                  .objects;
  ASSERT_THAT(Names(objects.pods()), ElementsAre("new", "old", "a-0", "b-0", "b-1", "c-0"));
  const auto hash = [&](int i) {
    return objects.pods(i).metadata().labels().at("pod-template-hash");
  };
  EXPECT_EQ(hash(2), "v2");
  EXPECT_EQ(hash(3), hash(4));
  EXPECT_NE(hash(3), hash(5));
}

TEST(Manifests, AnIndexedJobGetsTheIndexesThatNoPodHas) {
  const v1::Changes objects = Read(R"(
- {kind: Pod, metadata: {name: j-0-x, labels: {job-name: j, controller-uid: u, batch.kubernetes.io/job-completion-index: "0"}}}
- {kind: Job, metadata: {name: j}, spec: {completionMode: Indexed, completions: 2, parallelism: 2, template: {}}}
)")
                                  .objects;
  ASSERT_THAT(Names(objects.pods()), ElementsAre("j-0-x", "j-1"));
  EXPECT_THAT(objects.pods(1).metadata().labels(),
              UnorderedElementsAre(Pair("job-name", "j"), Pair("batch.kubernetes.io/job-name", "j"),
                                   Pair("controller-uid", "u"),
                                   Pair("batch.kubernetes.io/job-completion-index", "1")));
}

TEST(Manifests, ThePodsOfAVolcanoJobShareItsVolumes) {
  const v1::Changes objects = Read(R"(
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: j}
spec:
  volumes: [{mountPath: /in, volumeClaimName: input}, {mountPath: /out, volumeClaim: {storageClassName: fast}}]
  tasks: [{name: a, replicas: 1, template: {}}, {name: b, replicas: 2, template: {}}]
)")
                                  .objects;
  const auto source = [&](int pod, int volume) {
    return objects.pods(pod).spec().volumes(volume).persistent_volume_claim();
  };
  EXPECT_EQ(source(2, 0).claim_name(), "input");
  EXPECT_EQ(source(2, 1).claim_name(), source(0, 1).claim_name());
  EXPECT_EQ(source(2, 1).volume_claim_template().spec().storage_class_name(), "fast");
  EXPECT_THAT(objects.pods(2).metadata().labels(),
              testing::IsSupersetOf({Pair("volcano.sh/task-index", "1"),
                                     Pair("volcano.sh/job-namespace", "default")}));
}

TEST(Manifests, ReadsStorageAsKubectlPrintsIt) {
  const Manifests manifests = Read(R"(
- {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n1}, spec: {drivers: null}}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacityList, items: [{metadata: {name: c}, capacity: 0x10, nodeTopology: {}}]}
- {apiVersion: example.com/v1, kind: StorageClass, metadata: {name: other}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {capacity: {storage: }, claimRef: {kind: PersistentVolumeClaim, name: a}}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {storageClassName: ""}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, namespace: ml}, spec: {storageClassName: null}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: b}, spec: {accessMode: [ReadWriteOnce]}}
- {kind: Pod, metadata: {name: p}, spec: {containers: [ports: [{hostIP: 10.0.0.1, hostPort: 80}]]}}
)");
  const v1::Changes& objects = manifests.objects;
  EXPECT_THAT(manifests.notes, IsEmpty());
  EXPECT_EQ(FaultOf(objects.csi_nodes(0)), "");
  EXPECT_EQ(objects.csi_storage_capacities(0).capacity().value(), "16");
  EXPECT_TRUE(objects.csi_storage_capacities(0).has_node_topology());
  EXPECT_THAT(objects.storage_classes(), IsEmpty());
  EXPECT_EQ(objects.persistent_volumes(0).spec().capacity().at("storage").value(), "0");
  EXPECT_TRUE(objects.persistent_volume_claims(0).spec().has_storage_class_name());
  EXPECT_FALSE(objects.persistent_volume_claims(1).spec().has_storage_class_name());
  EXPECT_THAT(FaultOf(objects.persistent_volume_claims(2)), HasSubstr("write accessModes"));
  EXPECT_EQ(objects.pods(0).spec().containers(0).ports(0).host_ip(), "10.0.0.1");
}

TEST(Manifests, NotesADumpThatLeavesOutItsClaimsOrItsVolumes) {
  const std::string pod =
      "- {kind: Pod, metadata: {name: p}, spec: {volumes: [persistentVolumeClaim: {claimName: "
      "a}]}}\n";
  const std::string claim =
      "- {kind: PersistentVolumeClaim, metadata: {name: a}, spec: {volumeName: v}}\n";
  EXPECT_THAT(Read(pod).notes, ElementsAre(HasSubstr("kubectl get")));
  EXPECT_THAT(Read(pod + claim).notes, ElementsAre(HasSubstr("kubectl get")));
  EXPECT_THAT(Read(pod + claim + "- {kind: PersistentVolume, metadata: {name: v}}").notes,
              IsEmpty());
  EXPECT_THAT(Read(pod + "- {kind: PersistentVolumeClaim, metadata: {name: a}}").notes, IsEmpty());
  EXPECT_THAT(Read("{kind: Pod, metadata: {name: p}, spec: {volumes: [ephemeral: {}]}}").notes,
              IsEmpty());
}

TEST(Manifests, AFaultyOrHugeWorkloadStopsNoOther) {
  const Manifests manifests = Read(R"(
- {kind: Deployment, metadata: {name: typo}, spec: {replicas: many, template: {}}}
- {kind: Deployment, metadata: {name: huge}, spec: {replicas: 2000000000, template: {}}}
- {kind: Deployment, metadata: {name: fine}, spec: {template: {}}}
)");
  ASSERT_THAT(Names(manifests.objects.pods()), ElementsAre("typo-0", "huge-0", "fine-0"));
  EXPECT_THAT(FaultOf(manifests.objects.pods(0)), HasSubstr(":2: replicas is \"many\""));
  EXPECT_THAT(FaultOf(manifests.objects.pods(1)),
              testing::ContainsRegex(":3: .*limit of 200000 pods"));
  EXPECT_EQ(FaultOf(manifests.objects.pods(2)), "");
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

TEST(Manifests, RealKeysBesideThoseThatAreReadAreNotTakenForMistyped) {
  const v1::Changes objects = Read(R"(
kind: Pod
metadata: {name: a}
spec:
  activeDeadlineSeconds: 60
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 1
        podAffinityTerm:
          labelSelector: {matchLabels: {app: a}}
          matchLabelKeys: [app]
          namespaces: [ml]
          namespaceSelector: {matchLabels: {team: ml}}
          topologyKey: kubernetes.io/hostname
status:
  allocatedResources: {cpu: 1}
  resources: {requests: {cpu: 1}, claims: []}
  resourceClaimStatuses: []
  resize: ""
  containerStatuses: [{name: main, allocatedResourcesStatus: [], lastState: {}}]
---
kind: ResourceQuota
metadata: {name: q}
spec:
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
status: {hard: {pods: 1}, used: {pods: 0}}
)")
                                  .objects;
  EXPECT_EQ(FaultOf(objects.pods(0)), "");
  EXPECT_EQ(FaultOf(objects.resource_quotas(0)), "");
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

// Fails for a kind that is added to the API and not to the table of kinds.
TEST(Manifests, KnowsEveryKindOfTheApi) {
  const auto& type = *v1::Changes::descriptor();
  int kinds = 0;
  for (int i = 0; i < type.field_count(); ++i) {
    const auto* kind = type.field(i)->message_type();
    if (kind == nullptr || kind->FindFieldByName("metadata") == nullptr) continue;
    ++kinds;
    const Manifests manifests =
        Read("{metadata: {name: a}, kind: " + std::string(kind->name()) + "}");
    EXPECT_EQ(v1::Changes::GetReflection()->FieldSize(manifests.objects, type.field(i)), 1)
        << kind->name();
  }
  EXPECT_GE(kinds, 15);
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
