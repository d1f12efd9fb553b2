// `berth plan` on the kinds of job that operators make pods of.

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/input_file.h"
#include "manifest/test_files.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::_;
using testing::AllOf;
using testing::ContainsRegex;
using testing::FieldsAre;
using testing::HasSubstr;

constexpr std::string_view kPod =
    "{spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]}}";

// Nodes of 8 cards, two to a rack.
std::string Nodes(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(
        &text, "{kind: Node, metadata: {name: n", i, ", labels: {rack: r", i / 2,
        "}}, status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 8}}}\n---\n");
  }
  return text;
}

ShellResult Plan(int nodes, std::string_view manifests) {
  return Berth("plan", absl::StrCat(Nodes(nodes), manifests));
}

std::string PyTorchJob(std::string_view more_spec = "", std::string_view workers = "2") {
  return absl::StrCat(
      "apiVersion: kubeflow.org/v1\nkind: PyTorchJob\nmetadata: {name: pt}\nspec: {", more_spec,
      "pytorchReplicaSpecs: {Worker: {replicas: ", workers, ", template: ", kPod, "}}}\n");
}

TEST(Jobs, EveryExampleOfThePageStartsWholeOrNotAtAll) {
  const std::string page = InputFile::Open("docs/jobs.md").value().ReadAll().value();
  const std::vector<std::string> parts = absl::StrSplit(page, "```yaml\n");
  ASSERT_GT(parts.size(), 10);
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::string example = parts[i].substr(0, parts[i].find("```"));
    SCOPED_TRACE(example);
    EXPECT_THAT(Plan(4, example).out, ContainsRegex("[2-4] placed, 0 pending"));
    EXPECT_THAT(Plan(1, example).out, ContainsRegex("0 placed, [2-4] pending"));
  }
}

TEST(Jobs, EachReplicaOfALeaderWorkerSetStartsOnItsOwn) {
  EXPECT_THAT(
      Plan(3, absl::StrCat("apiVersion: leaderworkerset.x-k8s.io/v1\nkind: LeaderWorkerSet\n"
                           "metadata: {name: l}\nspec: {replicas: 2, leaderWorkerTemplate: "
                           "{size: 2, workerTemplate: ",
                           kPod, "}}")),
      Prints(ContainsRegex("l-0-worker-1 +PLACED"), ContainsRegex("l-1-leader-0 +PENDING"),
             HasSubstr("2 placed, 2 pending")));
}

TEST(Jobs, APodThatRunsOutsideTheGangIsNeitherMadeNorWaitedFor) {
  EXPECT_THAT(Plan(1, PyTorchJob() + R"(---
kind: Pod
metadata:
  name: pt-worker-0
  labels: {training.kubeflow.org/job-name: pt, training.kubeflow.org/operator-name: pytorchjob-controller, training.kubeflow.org/replica-type: worker}
spec: {nodeName: n0, containers: [{name: a}]}
)"),
              Prints(ContainsRegex("pt-worker-1 +PLACED"), HasSubstr("1 placed, 0 pending")));
}

TEST(Jobs, AJobCountsOnlyThroughTheJobSetThatOwnsIt) {
  const std::string job = absl::StrCat(
      "{kind: Job, metadata: {name: js-a-0, ownerReferences: [{kind: JobSet, name: js}]}, "
      "spec: {template: ",
      kPod, "}}\n");
  EXPECT_THAT(Plan(2, job), Prints(HasSubstr("1 placed, 0 pending")));
  EXPECT_THAT(
      Plan(2, absl::StrCat(job, "---\napiVersion: jobset.x-k8s.io/v1alpha2\nkind: JobSet\n",
                           "metadata: {name: js}\nspec: {replicatedJobs: [{name: a, template: ",
                           "{spec: {template: ", kPod, "}}}]}")),
      Prints(HasSubstr("1 placed, 0 pending")));
}

TEST(Jobs, VolcanosMinimumMakesAGangOfADeployment) {
  EXPECT_THAT(Plan(2, absl::StrCat("kind: Deployment\nmetadata: {name: d, annotations: "
                                   "{scheduling.volcano.sh/group-min-member: '3'}}\n"
                                   "spec: {replicas: 4, template: ",
                                   kPod, "}"))
                  .out,
              HasSubstr("0 placed, 4 pending"));
}

TEST(Jobs, WhatIsLeftOutGetsANote) {
  const auto notes = [](std::string_view note) { return FieldsAre(0, _, HasSubstr(note)); };
  EXPECT_THAT(Plan(1, PyTorchJob("runPolicy: {suspend: true}, ")),
              notes("PyTorchJob \"pt\" is suspended"));
  EXPECT_THAT(Plan(1, "{kind: Job, metadata: {name: j}, spec: {suspend: true, template: {}}}"),
              notes("Job \"j\" is suspended"));
  EXPECT_THAT(Plan(1, absl::StrCat("{apiVersion: a.dev/v1, kind: AppWrapper, spec: {components: "
                                   "[{template: {spec: {template: ",
                                   kPod, "}}}]}}")),
              notes("skipped AppWrapper (1)"));
  EXPECT_THAT(Plan(1, "{kind: CronJob, metadata: {name: c, uid: u}, spec: {jobTemplate: {}}}"),
              notes("skipped CronJob (1)"));
  EXPECT_THAT(Plan(1, "{kind: TrainJob, metadata: {name: t}, spec: {runtimeRef: {name: r}}}"),
              notes("spec.runtimeRef is not followed"));
  EXPECT_THAT(Plan(1, "{kind: PodGroup, metadata: {name: g}, spec: {disruptionMode: {all: {}}}}"),
              notes("spec.disruptionMode of a PodGroup has no effect"));
}

TEST(Jobs, AMalformedJobIsInvalidAndTheRestGoesOn) {
  EXPECT_THAT(
      Plan(1, absl::StrCat(PyTorchJob("", "-1"),
                           "---\n{kind: Job, metadata: {name: j}, spec: {template: ", kPod, "}}"))
          .out,
      AllOf(HasSubstr("cluster.yaml:3: spec.pytorchReplicaSpecs.Worker.replicas: \"-1\""),
            HasSubstr("1 placed, 0 pending, 1 invalid")));
}

TEST(Jobs, TheConfigurationAddsAKind) {
  WriteTestFile("kinds.yaml",
                "workloadKinds: [{apiVersion: a.dev/v1, kind: Sweep, podSets: [{replicas: .n}]}]");
  const std::string sweep = absl::StrCat(
      Nodes(2),
      "{apiVersion: a.dev/v1, kind: Sweep, metadata: {name: s}, spec: {n: 3, template: ", kPod,
      "}}");
  EXPECT_THAT(Berth("plan --config kinds.yaml", sweep).out, HasSubstr("0 placed, 3 pending"));
  EXPECT_THAT(Berth("capacity --config kinds.yaml --pod cluster.yaml", sweep).out,
              ContainsRegex("Each asks for: .*8"));
}

TEST(Jobs, ATrainJobFollowsItsRuntime) {
  const auto plan = [](std::string_view trainer) {
    return Plan(
        4, absl::StrCat(
               "{kind: TrainJob, metadata: {name: t}, spec: {runtimeRef: {name: r}, trainer: {",
               trainer, R"(}}}
---
kind: ClusterTrainingRuntime
metadata: {name: r}
spec:
  mlPolicy: {numNodes: 3}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec:
              template:
                spec:
                  nodeSelector: {rack: r1}
                  containers: [{name: node, resources: {limits: {nvidia.com/gpu: 8}}}]
)"));
  };
  EXPECT_THAT(plan("").out, HasSubstr("0 placed, 3 pending"));
  EXPECT_THAT(plan("numNodes: 2"), Prints(HasSubstr("2 placed, 0 pending"), HasSubstr("n3")));
  EXPECT_THAT(plan("resourcesPerNode: {limits: {nvidia.com/gpu: 4}}"),
              Prints(HasSubstr("3 placed, 0 pending")));
}

TEST(Jobs, ATrainJobKeepsItsQueueUnderItsRuntime) {
  EXPECT_THAT(Plan(1, R"(
kind: TrainJob
metadata: {name: t, annotations: {berth.dev/queue: nosuch}}
spec: {runtimeRef: {name: r}}
---
kind: ClusterTrainingRuntime
metadata: {name: r}
spec:
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            spec: {template: {spec: {containers: [{name: node, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
)")
                  .out,
              HasSubstr("queue nosuch is unknown"));
}

}  // namespace
}  // namespace berth
