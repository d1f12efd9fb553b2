#include <format>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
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

// A HAMi node with cards of 8000 MiB, named NAME-0 and so on.
std::string Node(std::string_view name, int cards, std::string_view annotations = "",
                 std::string_view spec = "") {
  std::string inventory;
  for (int i = 0; i < cards; ++i) {
    inventory += std::format(
        R"({}{{"id":"{}-{}","index":{},"count":10,"devmem":8000,"devcore":100,"type":"T4","health":true}})",
        i == 0 ? "" : ",", name, i, i);
  }
  return std::format(
      "---\n{{kind: Node, metadata: {{name: {}, annotations: {{hami.io/node-nvidia-register: "
      "'[{}]', {}}}}},\n"
      " spec: {{{}}}, status: {{allocatable: {{cpu: 8, memory: 32Gi, nvidia.com/gpu: 100}}}}}}\n",
      name, inventory, annotations, spec);
}

struct PodText {
  std::string name;
  int memory_mib = 4000;
  // Such as "n1-0". Empty for a pending pod.
  std::string card;
  std::string metadata;
  std::string annotations;
  int cpu = 1;
};

std::string Pod(const PodText& pod) {
  const std::string record =
      pod.card.empty() ? ""
                       : std::format("hami.io/vgpu-devices-allocated: '{},NVIDIA,{},0:;',",
                                     pod.card, pod.memory_mib);
  return std::format(
      "---\n{{kind: Pod, metadata: {{name: {}, annotations: {{{} {}}}, {}}}, spec: {{nodeName: "
      "'{}', containers:\n"
      " [{{name: main, resources: {{limits: {{cpu: {}, nvidia.com/gpu: 1, nvidia.com/gpumem: "
      "{}}}}}}}]}}}}\n",
      pod.name, record, pod.annotations, pod.metadata, pod.card.substr(0, pod.card.find('-')),
      pod.cpu, pod.memory_mib);
}

TEST(Top, ShowsCardsWithTheirResidents) {
  EXPECT_THAT(Shell("berth top t4-1 -f $EXAMPLES"),
              Prints(ContainsRegex("GPU-t4-1 +NVIDIA-Tesla T4 +███░░░░░░░ 4000/15360 MiB "
                                   ".*disabled\n +serving/ocr-0 +server +4000 MiB"),
                     HasSubstr("1 node with 2 cards, 1 idle.")));
}

TEST(Top, SumsUpByNodeModelNamespaceAndQueue) {
  EXPECT_THAT(Shell("berth top --by node -f $EXAMPLES"),
              Prints(ContainsRegex("a10-1 +NVIDIA A10 +2 +1 [^\n]* 6000/46056 MiB")));
  EXPECT_THAT(Shell("berth top --by model -f $EXAMPLES"),
              Prints(ContainsRegex("NVIDIA A100-SXM4-80GB [^\n]* 0.5/4 +3"),
                     ContainsRegex("0.74 +out of service")));
  EXPECT_THAT(Shell("berth top --by namespace -f $EXAMPLES"),
              Prints(ContainsRegex("serving +3 [^\n]* 1.02/10 +50000 MiB")));
  EXPECT_THAT(Shell("berth top --by queue -f $EXAMPLES/batch"),
              Prints(ContainsRegex("research +(░)+ 0% +nvidia.com/gpu +0 ")));
  EXPECT_THAT(Shell("berth top --pending -f $EXAMPLES"),
              Prints(ContainsRegex("data/ocr-backlog [^\n]*the most free is 7360"),
                     ContainsRegex("1 +invalid")));
}

TEST(Top, ColoursOnlyATerminalAndMindsNoColor) {
  constexpr std::string_view kOnTerminal = R"sh(
    script --quiet --command "berth top -f $EXAMPLES" /dev/null)sh";
  EXPECT_THAT(Shell(absl::StrCat("export TERM=xterm NO_COLOR=", kOnTerminal)).out,
              HasSubstr("\x1b[36m█"));
  EXPECT_THAT(Shell(absl::StrCat("export TERM=xterm NO_COLOR=1", kOnTerminal)).out,
              AllOf(HasSubstr("█"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(Shell("berth top -f $EXAMPLES").out, Not(HasSubstr("\x1b")));
}

TEST(Top, SaysNothingWhenItsReaderHasGone) {
  std::string nodes;
  for (int i = 0; i < 400; ++i) nodes += Node(absl::StrCat("n", i), 8);
  WriteTestFile("many.yaml", nodes);
  for (const std::string_view signals : {"", "trap '' PIPE;"}) {
    EXPECT_THAT(
        Shell(absl::StrCat(signals, "berth top -f many.yaml | head -1; echo ${PIPESTATUS[0]}")),
        Prints(ContainsRegex("^NODE[^\n]*\n141\n$")));
  }
}

TEST(Explain, GivesTheRuleTheNearestMissAndTheSmallestChange) {
  EXPECT_THAT(
      Shell("berth explain ocr-backlog -f $EXAMPLES"),
      Prints(ContainsRegex("card memory short +1 card +10000 MiB +7360 MiB +t4-1 GPU-t4-0"),
             ContainsRegex("in the way:\n  t4-1: [^\n]*\n    [a-z]+/notebook "),
             ContainsRegex("start it:\n  ask for at most 7360 MiB on a card \\(for node t4-1\\)\n"),
             HasSubstr("allow the model")));
}

TEST(Explain, OffersOnlyChangesThatWork) {
  const std::string pod = Pod({"a", 6000, "", "", "", 4});
  const std::string hog = Pod({"hog", 3000, "n1-0", "", "", 6});
  EXPECT_THAT(Berth("explain a", Node("n1", 1) + hog + pod),
              Prints(HasSubstr("ask for at most 5000 MiB on a card, and ask for at most 2 cpu"),
                     HasSubstr("wait for pod default/hog to end")));
  EXPECT_THAT(
      Berth(
          "explain a",
          Node("n1", 1, "", "unschedulable: true, taints: [{key: new, effect: NoSchedule}]") + pod),
      Prints(HasSubstr("uncordon node n1, and tolerate the taint new:NoSchedule")));
  EXPECT_THAT(
      Berth("explain a", Node("n1", 1) + pod +
                             "---\n{kind: ResourceQuota, metadata: {name: q}, spec: {hard: "
                             "{limits.nvidia.com/gpumem: 1000}}}"),
      Prints(HasSubstr("raise its namespace's quota for nvidia.com/gpumem by at least 5000")));
}

TEST(Explain, TellsOfGangsPlacedPodsAndInvalidOnes) {
  EXPECT_THAT(Berth("explain a",
                    Node("n1", 1) +
                        Pod({"a", 4000, "", "", "berth.dev/gang: g, berth.dev/gang-size: '3'"})),
              Prints(HasSubstr("2 more must arrive")));
  EXPECT_THAT(Shell("berth explain train-0 -f $EXAMPLES/batch"),
              Prints(HasSubstr("would start on node gpu-2")));
  EXPECT_THAT(Berth("explain a", Node("n1", 1) + Node("n2", 1) + Pod({"a", 4000, "n1-0"}) +
                                     Pod({"b", 4000, "n1-0"})),
              Prints(HasSubstr("bound to node n1; lookahead rates none higher of the 2 nodes"),
                     HasSubstr("Other pods on these cards:\n  default/b")));
  EXPECT_THAT(Shell("berth explain typo -n data -f $EXAMPLES"),
              Prints(ContainsRegex("State: +invalid"), HasSubstr("MostAlocated")));
}

TEST(Explain, AgreesWithTopThatAGangStartsByEvicting) {
  const std::string reason = "would start on node gpu-2 by evicting pod analytics/sweep";
  EXPECT_THAT(Shell("berth explain train -f $EXAMPLES/batch"),
              Prints(HasSubstr(reason), ContainsRegex("Members: +2 pending, 0 placed; it needs 2"),
                     Not(HasSubstr("analytics/dashboard"))));
  EXPECT_THAT(Shell("berth top --pending -f $EXAMPLES/batch"), Prints(HasSubstr(reason)));
}

TEST(Explain, CountsCardsAsCardsAndGivesThePlaceInLine) {
  EXPECT_THAT(
      Berth("explain b", Node("n1", 1) + Pod({"hog", 8000, "n1-0"}) + Pod({"a"}) + Pod({"b"})),
      Prints(ContainsRegex("In line: +2 of 2 jobs"), ContainsRegex("card [a-z ]+ 1 card ")));
}

TEST(Top, GivesAPendingGangOneRow) {
  std::string cluster = Node("n1", 1) + Pod({"lone", 9000});
  for (int i = 0; i < 30; ++i)
    cluster +=
        Pod({absl::StrCat("w", i), 8000, "", "", "berth.dev/gang: g, berth.dev/gang-size: '30'"});
  EXPECT_THAT(
      Berth("top --pending", cluster),
      Prints(ContainsRegex("^POD[^\n]*\ndefault/lone [^\n]*\ndefault/g \\(30 pods\\) [^\n]*\n\n")));
}

TEST(Explain, TakesTheNameOfAGangAPodGroupOrAWorkload) {
  for (const std::string_view name : {"train", "research/train", "podgroup/train"}) {
    EXPECT_THAT(Shell(absl::StrCat("berth explain ", name, " -f $EXAMPLES/batch")),
                Prints(ContainsRegex("Gang: +research/train\n")));
  }
  for (const std::string_view name : {"llm", "PyTorchJob/llm", "default/pytorchjob/llm"}) {
    EXPECT_THAT(Shell(absl::StrCat("berth explain ", name, " -f $EXAMPLES/fleet")),
                Prints(ContainsRegex("Gang: +default/pytorchjob/llm\n")));
  }
  EXPECT_THAT(Shell("berth explain jupyter -f $EXAMPLES/fleet"),
              Prints(ContainsRegex("Pod: +notebooks/jupyter-")));
  EXPECT_THAT(Shell("berth explain trian -f $EXAMPLES/batch"),
              Fails(1, "did you mean research/train?"));
  const std::string in_gang = "berth.dev/gang: g, berth.dev/gang-size: '1'";
  EXPECT_THAT(Berth("explain g", Node("n1", 1) + Pod({"a", 4000, "n1-0", "", in_gang}) +
                                     Pod({"b", 8000, "", "", in_gang})),
              Prints(ContainsRegex("Pod: +default/b\n")));
  EXPECT_THAT(Berth("explain g", Node("n1", 1) + Pod({"a", 1, "", "namespace: x", in_gang}) +
                                     Pod({"b", 1, "", "namespace: y", in_gang})),
              Fails(1, "2 namespaces have a job g; name one, as in x/g"));
}

TEST(Explain, PicksAPodOfTheJobThatDoesNotStart) {
  EXPECT_THAT(Shell("berth explain chat -f $EXAMPLES/volumes"),
              Prints(ContainsRegex("Pod: +serving/chat-2\n"), Not(HasSubstr("would start on"))));
  EXPECT_THAT(Shell("berth explain jupyter -f $EXAMPLES/fleet"), Prints(HasSubstr("its limit is")));
  EXPECT_THAT(Shell("berth explain chat-0 -f $EXAMPLES/volumes"),
              Prints(HasSubstr("would start on")));
}

TEST(Explain, DoesNotTakeANamespaceForAKind) {
  EXPECT_THAT(Shell("berth explain analytics/train -f $EXAMPLES/batch"),
              Fails(1, "analytics/train is unknown"));
  EXPECT_THAT(Shell("berth explain train -n nosuch -f $EXAMPLES/batch"),
              Fails(1, "nosuch/train is unknown"));
  EXPECT_THAT(Shell("berth explain statefulset/chat -f $EXAMPLES/volumes"),
              Prints(ContainsRegex("Pod: +serving/chat-")));
}

TEST(Capacity, CountsWhatFitsAndWhyTheRestIsStranded) {
  const std::string cluster = Node("n1", 2) + Node("n2", 1, "", "unschedulable: true") +
                              Node("n3", 2) + Pod({"hog", 2000, "n3-0", "", "", 8});
  EXPECT_THAT(
      Berth("capacity --resources nvidia.com/gpu=1,nvidia.com/gpumem=3000,cpu=1", cluster),
      Prints(HasSubstr("4, on 1 node"), HasSubstr("Of 4.75 free cards, 3.25 would be left over"),
             ContainsRegex("1.75 +cpu[^\n]*\n +1 +node closed[^\n]*\n +0.5 +sliver")));
  EXPECT_THAT(Berth("capacity hog", cluster), Prints(HasSubstr("1, on 1 node")));
  EXPECT_THAT(Berth("capacity --resources nvidia.com/gpu=2", Node("n1", 3)),
              Prints(ContainsRegex("1 +scattered")));
  EXPECT_THAT(Berth("capacity --resources nvidia.com/gpu=1 --model A100", Node("n1", 3)),
              Prints(ContainsRegex("3 +mismatch")));
  EXPECT_THAT(
      Berth("capacity --resources nvidia.com/gpu=1 --queue q",
            Node("n1", 3) +
                "---\n{kind: Queue, metadata: {name: q}, spec: {capability: {nvidia.com/gpu: 1}}}"),
      Prints(HasSubstr("1, on 1 node"), ContainsRegex("2 +quota")));
  EXPECT_THAT(Berth("capacity --resources cpu=0", Node("n1", 1)),
              Prints(HasSubstr("at least 100000")));
  EXPECT_THAT(Berth("capacity --resources cpu", cluster), Fails(1, "is not NAME=VALUE"));
  EXPECT_THAT(Berth("capacity --resources cpu=lots", cluster), Fails(1, "lots"));
  EXPECT_THAT(Shell("berth capacity --pod $EXAMPLES/2-running.yaml -f $EXAMPLES"),
              Fails(1, "holds 3 Pods"));
}

TEST(Capacity, AnUnknownQueueIsAnError) {
  EXPECT_THAT(Berth("capacity --resources nvidia.com/gpu=1 --queue reserch",
                    Node("n1", 3) + "---\n{kind: Queue, metadata: {name: research}}"),
              AllOf(Fails(1, "queue reserch is unknown"), Fails(1, "did you mean research?")));
}

TEST(Capacity, AuditsTheLedger) {
  const std::string foreign =
      "---\n{kind: Pod, metadata: {name: foreign}, spec: {nodeName: n2, containers: [{resources: "
      "{limits: {nvidia.com/gpu: 1}}}]}}\n";
  EXPECT_THAT(
      Berth("capacity", Node("n1", 1, "hami.io/mutex.lock: '2020-01-01T00:00:00Z,default,a'") +
                            Node("n2", 1, "hami.io/mutex.lock: '2999-01-01T00:00:00Z,ml,gone'") +
                            Node("n3", 1, "hami.io/mutex.lock: '2999-01-01T00:00:00Z,default,c'") +
                            Node("n4", 1, "hami.io/mutex.lock: soon") + Pod({"a", 6000, "n1-0"}) +
                            Pod({"b", 6000, "n1-0"}) + Pod({"c"}) + Pod({"stray", 1000, "n9-0"}) +
                            foreign),
      Prints(HasSubstr("card n1-0 of node n1: is booked for 12000 of 8000 MiB"),
             HasSubstr("Foreign pod (1):\n  pod default/foreign"), HasSubstr("Stuck lock (3)"),
             ContainsRegex("n1: has been locked for [0-9]+h[^\n]* by pod default/a;"),
             HasSubstr("by pod ml/gone, which is gone"), HasSubstr("malformed lock \"soon\""),
             HasSubstr("uses cards on node n9")));
}

TEST(Capacity, APodWithoutCardsOutsideThePoolIsNoLeak) {
  EXPECT_THAT(
      Berth(
          "capacity",
          Node("n1", 1) +
              "---\n{kind: Pod, metadata: {name: dns}, spec: {nodeName: other, containers: [{}]}}"),
      Prints(testing::Not(HasSubstr("dns"))));
}

TEST(Drain, SaysWhoMovesWhoHasNoRoomAndWhatHoldsItUp) {
  const std::string cluster = Node("n1", 2) + Node("n2", 1) +
                              Pod({"a", 6000, "n1-0", "labels: {app: web}"}) +
                              Pod({"b", 6000, "n1-1"}) +
                              Pod({"agent", 100, "n1-1", "ownerReferences: [{kind: DaemonSet}]"}) +
                              Pod({"bare", 100, "n1-1", "uid: u1"}) +
                              "---\n{kind: PodDisruptionBudget, metadata: {name: web}, spec: "
                              "{selector: {matchLabels: {app: web}}}}";
  EXPECT_THAT(
      Berth("drain n1", cluster),
      Prints(
          ContainsRegex("default/a +moves +n1 n1-0 +n2 n2-0"), ContainsRegex("default/b +no room"),
          ContainsRegex("default/agent +stays"), ContainsRegex("default/bare +lost"),
          HasSubstr("default/a: its disruption budget default/web allows 0 evictions"),
          HasSubstr("4 pods: 1 would move, 1 would find no room, 1 would be lost, 1 would stay.")));
  EXPECT_THAT(Berth("drain --device n1-0", cluster), Prints(HasSubstr("1 pod: 1 would move")));
  EXPECT_THAT(Berth("drain n2", cluster), Prints(HasSubstr("No pod is affected.")));
  const std::string in_gang = "berth.dev/gang: g, berth.dev/gang-size: '2'";
  EXPECT_THAT(
      Berth("drain n1", Node("n1", 1) + Node("n2", 1) + Pod({"a", 4000, "n1-0", "", in_gang}) +
                            Pod({"b", 4000, "n2-0", "", in_gang})),
      Prints(ContainsRegex("default/a +moves"),
             HasSubstr("gang default/g falls below its minimum, which stalls 1 member")));
}

TEST(Defrag, MovesTheFewestPodsForTheExample) {
  EXPECT_THAT(
      Shell("berth defrag train -f $EXAMPLES/fragmented"),
      Prints(ContainsRegex("search/embed-0 +moves +gpu-2"), ContainsRegex("research/train +gpu-2"),
             HasSubstr("2 moves would start pod research/train, and no fewer would.")));
  EXPECT_THAT(Shell("berth defrag --free-nodes 1 --model l4 -f $EXAMPLES/fragmented"),
              Prints(HasSubstr("Free:\n  gpu-2\n")));
  EXPECT_THAT(Shell("berth defrag --free-nodes 2 -f $EXAMPLES/fragmented"),
              Prints(HasSubstr("No moves can leave 2 nodes free")));
  EXPECT_THAT(Shell("berth defrag graph-build -f $EXAMPLES"),
              Prints(HasSubstr("No moves can start pod data/graph-build: needs 256Gi")));
  EXPECT_THAT(Shell("berth defrag render -f $EXAMPLES/fragmented"), Fails(1, "name a pending pod"));
}

TEST(Defrag, MovesAShareToAnotherCardOfItsNode) {
  EXPECT_THAT(Berth("defrag big", Node("n1", 2) + Pod({"a", 3000, "n1-0"}) +
                                      Pod({"b", 3000, "n1-1"}) + Pod({"big", 8000})),
              Prints(ContainsRegex("moves +n1 n1-. +n1 n1-."), HasSubstr("1 move would")));
}

TEST(Defrag, DoesNotWriteItsScriptOverAnInput) {
  WriteTestFile("input.yaml", Node("n1", 2) + Pod({"big", 8000}));
  EXPECT_THAT(Shell("berth defrag big -f input.yaml --script ./input.yaml"),
              Fails(1, "would overwrite the input"));
}

TEST(Defrag, WritesAScriptOnlyForSoundNamesAndUids) {
  const auto script_for = [](const std::string& name, const std::string& metadata) {
    return Berth("defrag big --script moves.sh >/dev/null",
                 Node("n1", 2) + Pod({name, 3000, "n1-0", metadata}) +
                     Pod({"b", 3000, "n1-1", "uid: u2"}) + Pod({"big", 8000}));
  };
  const std::string owned = "uid: u1, ownerReferences: [{kind: Job}]";
  EXPECT_THAT(script_for("a", ""), Fails(1, "has no uid"));
  EXPECT_THAT(script_for("'a$(id)'", owned), Fails(1, "a name that Kubernetes would refuse"));
  EXPECT_THAT(script_for("a", owned), FieldsAre(0, "", HasSubstr("run: sh moves.sh")));
  // This kubectl refuses the dry run, so nothing else may be called.
  EXPECT_THAT(
      Shell("kubectl() { echo \"$@\" >&2; cat >&2; false; }; export -f kubectl; bash moves.sh"),
      FieldsAre(1, "",
                AllOf(HasSubstr("/namespaces/default/pods/a/eviction"),
                      HasSubstr(R"("uid": "u1"}, "dryRun": ["All"])"), Not(HasSubstr("cordon")))));
}

TEST(Snapshot, ReplaysWithItsSettingsAndKeepsNoSecret) {
  WriteTestFile(
      "settings.yaml",
      "{cardPolicy: spread, preemption: false, vendors: [{name: NVIDIA, env: {TOKEN: secret-1}}]}");
  WriteTestFile("secrets.yaml", R"(kind: Pod
metadata:
  name: leaky
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: secret-2
    vault.example.com/template: secret-3
    hami.io/note: "\U000E0001 \uFFFF \\udb40\\udc01"
    berth.dev/avoid-sharing-with: vault.example.com/template
spec:
  containers: [{name: main, env: [{name: KEY, value: secret-4}], resources: {limits: {nvidia.com/gpumem: 100}}}]
)");
  EXPECT_THAT(
      Shell("berth snapshot -f $EXAMPLES secrets.yaml --config settings.yaml | tee snapshot.json"),
      Prints(HasSubstr(R"("formatVersion": 3)"), HasSubstr(R"("preemption": false)"),
             HasSubstr("leaky"), Not(HasSubstr("secret-"))));
  const std::string plan = Shell("berth plan -f $EXAMPLES secrets.yaml --config settings.yaml").out;
  EXPECT_THAT(Shell("berth plan -f snapshot.json"), FieldsAre(0, plan, ""));
  EXPECT_NE(Shell("berth plan -f $EXAMPLES secrets.yaml").out, plan);
  EXPECT_THAT(Shell("berth snapshot -f snapshot.json | cmp - snapshot.json"), FieldsAre(0, "", ""));
}

TEST(Snapshot, HidesAValueThatCouldNotBeRead) {
  WriteTestFile("bad.yaml", "{kind: Pod, metadata: {name: b}, spec: {priority: secret}}");
  EXPECT_THAT(Shell("berth snapshot -f $EXAMPLES bad.yaml").out,
              AllOf(HasSubstr("spec.priority is (hidden)"), Not(HasSubstr("secret"))));
}

TEST(Snapshot, OneOfFormatVersion1StillReplays) {
  EXPECT_THAT(
      Shell("berth plan -f $EXAMPLES/../tests/cli/snapshot-v1.json"),
      testing::FieldsAre(0, HasSubstr("14 pods: 10 placed, 3 pending, 1 invalid. 1 eviction."),
                         HasSubstr("a snapshot of format 1")));
}

TEST(Workloads, CountThePodsOfASnapshotAndOfTheClusterThatIsCompared) {
  WriteTestFile("node.yaml", Node("n", 8));
  WriteTestFile("web.yaml", R"(kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
)");
  ASSERT_EQ(Shell("berth snapshot -f node.yaml web.yaml >web.json").exit_code, 0);
  EXPECT_THAT(Shell("berth plan -f web.json web.yaml"), Prints(HasSubstr("3 placed")));
  EXPECT_THAT(Shell("sed s/3/4/ web.yaml | berth plan -f web.json --compare -"),
              Prints(HasSubstr("web-3"), Not(HasSubstr("web-4"))));
  EXPECT_THAT(Shell("berth capacity -f node.yaml --pod web.yaml"),
              Prints(HasSubstr("More that fit:  8,")));
}

TEST(Workloads, AVolcanoJobDoesNotRunItsSucceededPodsAgain) {
  WriteTestFile("job.yaml", Node("n", 1) + R"(---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: j}
spec: {minAvailable: 1, tasks: [{name: t, replicas: 2, template: {spec: {containers: [{name: main}]}}}]}
---
kind: Pod
metadata: {name: j-t-0, labels: {volcano.sh/job-name: j, volcano.sh/task-spec: t}}
status: {phase: Succeeded}
)");
  EXPECT_THAT(Shell("berth plan -f job.yaml"), Prints(HasSubstr("1 placed")));
}

TEST(Flags, AnEmptyValueIsRefused) {
  EXPECT_THAT(Shell("berth top -f $EXAMPLES --config ''"), Fails(2, "--config: is empty"));
}

TEST(Snapshot, ADamagedOneIsRefusedWithItsField) {
  ASSERT_EQ(Shell("berth snapshot -f $EXAMPLES >snapshot.json").exit_code, 0);
  const auto edited = [](std::string_view edit) {
    return Shell(absl::StrCat(edit, " snapshot.json | berth plan -f -"));
  };
  EXPECT_THAT(edited(R"(sed 's/"formatVersion": 3/"formatVersion": 4, "novelty": 1/')"),
              Fails(1, "formatVersion is 4, and this berth reads 1 to 3"));
  EXPECT_THAT(edited(R"(sed 's/"shape": 1,/"shape": 999,/')"), Fails(1, "mix.entries.shape: 999"));
  EXPECT_THAT(edited(R"(sed 's/"impatience": [0-9.]*/"impatience": -1/')"),
              Fails(1, "impatience: -1"));
  EXPECT_THAT(edited(R"(sed 's/"pods": \[/"pdos": [/')"), Fails(1, "unknown key \"pdos\""));
  EXPECT_THAT(edited("head -n -30"), Fails(1, "not valid"));
  EXPECT_THAT(Shell("berth plan -f snapshot.json snapshot.json"), Fails(1, "a second snapshot"));
}

TEST(Compare, ShowsWhatAQuotaAQueueOrAPolicyWouldChange) {
  WriteTestFile(
      "quota.yaml",
      "{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {limits.nvidia.com/gpumem: 4000}}}");
  WriteTestFile("spread.yaml", "cardPolicy: spread");
  WriteTestFile("kept.yaml",
                "{kind: Queue, metadata: {name: analytics}, spec: {reclaimable: "
                "false}}\n---\n{kind: Queue, metadata: {name: loop}, spec: {parent: loop}}");
  const std::string cluster = Node("n1", 2) + Pod({"a"}) + Pod({"b"});
  EXPECT_THAT(
      Berth("plan --compare quota.yaml", cluster),
      Prints(ContainsRegex("default/b +PLACED n1 n1-0 +PENDING\n"), HasSubstr("quota has 0 left"),
             Not(HasSubstr("default/a")), HasSubstr("After:  1 placed, 1 pending")));
  EXPECT_THAT(Berth("plan --compare-config spread.yaml", cluster),
              Prints(ContainsRegex("default/. +PLACED n1 n1-0 +PLACED n1 n1-1")));
  EXPECT_THAT(Shell("berth plan -f $EXAMPLES/batch --compare kept.yaml"),
              Prints(HasSubstr("No longer evicted:\n  analytics/sweep"),
                     HasSubstr("New problems:\n  queue loop")));
}

constexpr std::string_view kQuestions[] = {"top",
                                           "top --by node",
                                           "top --by model",
                                           "top --by namespace",
                                           "top --by queue",
                                           "top --pending",
                                           "explain POD",
                                           "capacity POD",
                                           "drain NODE",
                                           "defrag POD",
                                           "defrag --free-nodes 1",
                                           "plan"};

TEST(Questions, AServerAnswersAsItsFilesDoInTextAndJson) {
  std::string script = R"sh(
    : >log
    berth serve --listen unix:berth.sock -f $EXAMPLES 2>log &
    trap 'kill $!' EXIT
    until grep -q 'listening on' log; do kill -0 $! || exit; sleep 0.05; done
    ask() { berth "$@" >answer || exit; sed -E '/"(epoch|time|hami.io.*time)"/d' answer; }
    alike() { ask "$@" --server unix:berth.sock >served; ask "$@" -f $EXAMPLES | diff served - || exit; }
  )sh";
  for (const std::string_view question : kQuestions) {
    const std::string words =
        absl::StrReplaceAll(question, {{"POD", "pretrain"}, {"NODE", "a10-1"}});
    absl::StrAppend(&script, "alike ", words, "\nalike ", words, " -o json\n");
    EXPECT_FALSE(ParseJson(Shell(absl::StrCat("berth ", words, " -o json -f $EXAMPLES")).out)
                     .fields()
                     .empty())
        << words;
  }
  EXPECT_THAT(Shell(script), FieldsAre(0, "", ""));
}

TEST(Questions, HostileNamesStayText) {
  const std::string names = R"(labels: {a: "\e[2J"}, namespace: "n\e[2J\nforged")";
  const std::string queue = R"(berth.dev/queue: "q\e]0;x\a")";
  std::string cluster = Node("n1", 2, R"(hami.io/mutex.lock: "\e[2J")") +
                        Pod({R"("a\e[2J\u202e")", 3000, "n1-0", names, queue}) +
                        Pod({R"("b\x9b2J")", 3000, "n1-1", names}) + Pod({"big", 8000, "", names}) +
                        Node("n2", 1) + Pod({R"("c\e[2J")", 1000, "n2-0", names});
  WriteTestFile("hostile.yaml", absl::StrReplaceAll(cluster, {{R"("T4")", R"("T4\u001b[2J")"}}));
  for (const std::string_view question : kQuestions) {
    const std::string words = absl::StrReplaceAll(question, {{"POD", "big"}, {"NODE", "n1"}});
    EXPECT_THAT(Shell(absl::StrCat("berth ", words, " -f hostile.yaml 2>&1")),
                Prints(HasSubstr("\\x1b"), Not(HasSubstr("\x1b")), Not(HasSubstr("\nforged")),
                       Not(HasSubstr("\xC2\x9B")),
                       Not(HasSubstr("\xE2\x80\xAE"))))  // NOLINT(*-bidirectional)
        << words;
  }
}

TEST(Questions, AMistypedNameGetsASuggestion) {
  EXPECT_THAT(Shell("berth expalin x"), Fails(2, "did you mean explain?"));
  EXPECT_THAT(Shell("berth explain $'\\xff' -f $EXAMPLES"), Fails(1, "UTF-8"));
  EXPECT_THAT(Shell("berth top --pendng -f x"), Fails(2, "did you mean --pending?"));
  EXPECT_THAT(Shell("berth explain pretrian -f $EXAMPLES"),
              Fails(1, "did you mean research/pretrain?"));
  EXPECT_THAT(Shell("berth explain data/pretrain -f $EXAMPLES"),
              Fails(1, "did you mean research/pretrain?"));
  EXPECT_THAT(Shell("berth top a100-2 -f $EXAMPLES"), Fails(1, "did you mean a100-1?"));
  EXPECT_THAT(Shell("berth drain T4-1 -f $EXAMPLES"), Fails(1, "did you mean t4-1?"));
  EXPECT_THAT(Shell("berth drain --device gpu-t4 -f $EXAMPLES"),
              Fails(1, "did you mean GPU-t4-0?"));
  EXPECT_THAT(Shell("berth defrag --free-nodes 1 --model A100-SXM4-80G -f $EXAMPLES"),
              Fails(1, "did you mean NVIDIA A100-SXM4-80GB?"));
  EXPECT_THAT(Shell("berth explain zebra -f $EXAMPLES"),
              Fails(1, "pod or job default/zebra is unknown\n"));
  EXPECT_THAT(Berth("explain a", Node("n1", 1) + Pod({"a", 1, "", "namespace: x"}) +
                                     Pod({"a", 1, "", "namespace: y"})),
              Fails(1, "2 namespaces have a pod a"));
  EXPECT_THAT(Shell("berth defrag -f $EXAMPLES"), Fails(2, "POD or --free-nodes"));
}

TEST(Questions, TheExamplesOnFilesInEachHelpWork) {
  EXPECT_THAT(Shell(R"sh(
    ln -sfn $EXAMPLES examples
    for command in plan top explain capacity drain defrag; do
      berth $command --help | grep '^  berth .*-f examples' >commands || echo "$command has none"
      bash -e commands >/dev/null || echo "$command fails"
    done)sh"),
              FieldsAre(0, "", ""));
}

}  // namespace
}  // namespace berth
