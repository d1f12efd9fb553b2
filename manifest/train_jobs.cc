#include "manifest/train_jobs.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/kube/pod_reader.h"
#include "manifest/operator_workloads.h"

namespace berth {
namespace {

using Type = YamlNode::Type;
using Edit = absl::FunctionRef<YamlNode(const YamlNode&)>;

constexpr std::string_view kOfNamespace = "TrainingRuntime";

std::string KeyOf(std::string_view kind, const YamlNode& metadata, const std::string& name) {
  return kind == kOfNamespace ? PodKey(metadata["namespace"].text, name) : name;
}

// A copy with another value at the path.
YamlNode With(YamlNode node, absl::Span<const std::string_view> path, Edit edit) {
  if (path.empty()) return edit(node);
  auto value = std::make_shared<const YamlNode>(With(node[path[0]], path.subspan(1), edit));
  node.type = Type::kMapping;
  std::erase_if(node.entries, [&](const YamlEntry& entry) { return entry.key == path[0]; });
  node.entries.push_back({std::string(path[0]), value->line, value});
  return node;
}

YamlNode With(YamlNode node, absl::Span<const std::string_view> path, const YamlNode& value) {
  return With(std::move(node), path, [&](const YamlNode&) { return value; });
}

// Likewise for each item of the list at the path.
YamlNode WithEach(YamlNode node, absl::Span<const std::string_view> path, Edit edit) {
  return With(std::move(node), path, [&](YamlNode list) {
    for (YamlEntry& item : list.entries)
      item.value = std::make_shared<const YamlNode>(edit(*item.value));
    return list;
  });
}

YamlNode WithResources(YamlNode container, const YamlNode& resources) {
  if (container["name"].text != "node") return container;
  for (const std::string_view list : {"limits", "requests"}) {
    for (const YamlEntry& amount : resources[list].entries)
      container = With(std::move(container), {"resources", list, amount.key}, *amount.value);
  }
  return container;
}

YamlNode JobSetOf(const YamlNode& job, const YamlNode& runtime) {
  const YamlNode& trainer = job["spec"]["trainer"];
  const YamlNode& nodes =
      (trainer["numNodes"].type != Type::kNull ? trainer : runtime["mlPolicy"])["numNodes"];
  YamlNode set = WithEach(runtime["template"], {"spec", "replicatedJobs"}, [&](YamlNode step) {
    const YamlNode& labels = step["template"]["metadata"]["labels"];
    if (labels["trainer.kubeflow.org/trainjob-ancestor-step"].text != "trainer") return step;
    step = With(std::move(step), {"replicas"}, YamlNode());
    for (const std::string_view count : {"parallelism", "completions"})
      step = With(std::move(step), {"template", "spec", count}, nodes);
    return WithEach(std::move(step), {"template", "spec", "template", "spec", "containers"},
                    [&](const YamlNode& container) {
                      return WithResources(container, trainer["resourcesPerNode"]);
                    });
  });
  for (const std::string_view key : {"name", "generateName", "namespace"})
    set = With(std::move(set), {"metadata", key}, job["metadata"][key]);
  for (const std::string_view map : {"annotations", "labels"}) {
    for (const YamlEntry& entry : job["metadata"][map].entries)
      set = With(std::move(set), {"metadata", map, entry.key}, *entry.value);
  }
  set.line = job.line;
  return set;
}

}  // namespace

bool TrainingRuntimes::Add(const YamlNode& object, std::string_view kind) {
  if (kind != kOfNamespace && kind != "ClusterTrainingRuntime") return false;
  specs_[KeyOf(kind, object["metadata"], object["metadata"]["name"].text)] = object["spec"];
  return true;
}

std::optional<Workload> TrainingRuntimes::Read(std::string_view file, const YamlNode& job,
                                               const WorkloadKinds& kinds) const {
  const YamlNode& ref = job["spec"]["runtimeRef"];
  const auto runtime = specs_.find(KeyOf(ref["kind"].text, job["metadata"], ref["name"].text));
  // Under MPI, Trainer divides the nodes between a launcher and the rest.
  if (runtime == specs_.end() || runtime->second["mlPolicy"]["mpi"].type != Type::kNull)
    return ReadAnyWorkload(file, job, "TrainJob", kinds);
  std::optional<Workload> alone =
      ReadAnyWorkload(file, With(job, {"spec", "runtimeRef"}, YamlNode()), "TrainJob", kinds);
  // It may be malformed, suspended or over.
  if (!alone || !alone->spec) return alone;
  std::optional<Workload> whole =
      ReadAnyWorkload(file, JobSetOf(job, runtime->second), "JobSet", kinds);
  if (!whole) return ReadAnyWorkload(file, job, "TrainJob", kinds);
  whole->notes.insert(whole->notes.end(), alone->notes.begin(), alone->notes.end());
  return whole;
}

}  // namespace berth
