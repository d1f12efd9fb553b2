#include "manifest/workload_reader.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "core/kube/annotations.h"
#include "core/kube/faults.h"
#include "core/kube/node_constraints.h"
#include "core/kube/pod_reader.h"
#include "manifest/input_file.h"
#include "manifest/kubernetes_object.h"
#include "manifest/message_reader.h"
#include "manifest/scalar_field.h"
#include "manifest/whole_number.h"

namespace berth {
namespace {

using Type = YamlNode::Type;

constexpr int32_t kMaxCount = std::numeric_limits<int32_t>::max();
constexpr char kPreemptable[] = "volcano.sh/preemptable";
constexpr char kTask[] = "volcano.sh/task-spec";

class WorkloadReader {
 public:
  WorkloadReader(std::string_view file, const YamlNode& object)
      : file_(file),
        object_(object),
        spec_(object["spec"]),
        name_(object["metadata"]["name"].text) {
    workload_.location = absl::StrCat(file, ":", object.line);
    // The line number keeps apart objects with the same generateName.
    const std::string& prefix = object["metadata"]["generateName"].text;
    if (name_.empty()) name_ = absl::StrCat(prefix.empty() ? "unnamed-" : prefix, object.line);
    if (prefix.empty() && object["metadata"]["name"].text.empty()) {
      Reject(object, "metadata.name is missing; give the object a name");
    }
  }

  Workload ReadName() && { return Finish(); }

  Workload ReadReplicaSet() && {
    AddSelected();
    return Finish();
  }

  Workload ReadDeployment() && {
    AddSelected().generated_labels = {"pod-template-hash"};
    return Finish();
  }

  Workload ReadStatefulSet() && {
    Workload::Replicas& replicas = AddSelected();
    replicas.generated_labels = {"controller-revision-hash"};
    replicas.index_label = kPodIndexLabel;
    replicas.first_ordinal = Count(spec_["ordinals"], "start", 0);
    for (const YamlEntry& entry : List(spec_, "volumeClaimTemplates")) {
      v1::PersistentVolumeClaimTemplate& claim = replicas.claim_templates.emplace_back();
      error_.Update(FillKubernetesObject(file_, *entry.value, claim));
      if (claim.metadata().name().empty())
        Reject(*entry.value,
               "volumeClaimTemplates: metadata.name is missing; give the claim a name");
    }
    return Finish();
  }

  Workload ReadJob() && {
    const YamlNode& status = object_["status"];
    const bool has_ended =
        std::ranges::any_of(status["conditions"].entries, [](const YamlEntry& entry) {
          const std::string& type = (*entry.value)["type"].text;
          return (type == "Complete" || type == "Failed") &&
                 (*entry.value)["status"].text == "True";
        });
    if (has_ended) return {};
    if (IsSuspended()) {
      Workload suspended = Finish();
      suspended.NoteSuspended("Job");
      return suspended;
    }
    const int32_t succeeded = Count(status, "succeeded", 0);
    // With no number of completions, the first success ends the job.
    const int32_t left = Count(spec_, "completions", succeeded > 0 ? 0 : kMaxCount) - succeeded;
    Workload::Replicas& replicas =
        Add(spec_, name_, std::clamp(left, 0, Count(spec_, "parallelism", 1)));
    Label(replicas, "job-name", name_);
    LabelsOf(replicas)["batch.kubernetes.io/job-name"] = name_;
    replicas.generated_labels = {"controller-uid", "batch.kubernetes.io/controller-uid"};
    if (spec_["completionMode"].text == "Indexed") replicas.index_label = kCompletionIndexLabel;
    return Finish();
  }

  Workload ReadVolcanoJob() && {
    const std::string& phase = object_["status"]["state"]["phase"].text;
    if (!phase.empty() && phase != "Pending" && phase != "Running" && phase != "Restarting")
      return {};
    v1::PodGroup& group = workload_.group.emplace();
    const std::string& uid = object_["metadata"]["uid"].text;
    group.mutable_metadata()->set_name(uid.empty() ? name_ : absl::StrCat(name_, "-", uid));
    group.mutable_metadata()->set_namespace_(object_["metadata"]["namespace"].text);
    // A job has the queue, priority class and network topology under a PodGroup's own keys.
    error_.Update(FillKubernetesObject(file_, spec_, *group.mutable_spec()));
    if (spec_["tasks"].entries.empty()) Reject(object_, "spec.tasks is empty; give at least one");
    int64_t least = 0;
    for (const YamlEntry& task : spec_["tasks"].entries) least += AddTask(*task.value, group);
    const int32_t given = Count(spec_, "minAvailable", 0);
    group.mutable_spec()->set_min_member(given > 0 ? given
                                                   : std::clamp<int64_t>(least, 1, kMaxCount));
    return Finish();
  }

 private:
  void Reject(const YamlNode& node, std::string_view problem) {
    error_.Update(ErrorAtLine(file_, node.line, problem));
  }

  const YamlNode& OnlyValue(const YamlNode& parent, std::string_view key) {
    const YamlEntry* earlier = nullptr;
    for (const YamlEntry& entry : parent.entries) {
      if (entry.key != key) continue;
      const std::string problem = earlier == nullptr ? "" : DescribeRepeatedKey(*earlier, entry);
      if (!problem.empty()) Reject(*entry.value, absl::StrCat(key, " ", problem));
      earlier = &entry;
    }
    return parent[key];
  }

  absl::Span<const YamlEntry> List(const YamlNode& parent, std::string_view key) {
    const YamlNode& node = OnlyValue(parent, key);
    if (node.type == Type::kList) return node.entries;
    if (node.type != Type::kNull)
      Reject(node, absl::StrCat(key, " is ", node.Describe(), "; it must be a list"));
    return {};
  }

  bool IsSuspended() {
    const YamlNode& node = OnlyValue(spec_, "suspend");
    const std::optional<bool> value = node.type == Type::kNull ? false : ParseBool(node.text);
    if (!value)
      Reject(node, absl::StrCat("suspend is ", node.Describe(), "; it must be true or false"));
    return error_.ok() && *value;
  }

  int32_t Count(const YamlNode& parent, std::string_view key, int32_t by_default) {
    const YamlNode& node = OnlyValue(parent, key);
    if (node.type == Type::kNull) return by_default;
    const int32_t count = ParseWholeNumber<int32_t>(node.NumberText()).value_or(-1);
    if (count < 0)
      Reject(node, absl::StrCat(key, " is ", node.Describe(),
                                "; it must be a whole number of 0 or more"));
    return std::max(count, 0);
  }

  // Adds `count` replicas of the pod template in `owner`.
  Workload::Replicas& Add(const YamlNode& owner, const std::string& stem, int32_t count) {
    Workload::Replicas& replicas = workload_.replicas.emplace_back();
    replicas.count = count;
    if (owner["template"].type == Type::kNull)
      Reject(object_, "template is missing; describe the pods there");
    error_.Update(FillKubernetesObject(file_, owner["template"], replicas.pattern));
    v1::ObjectMeta& metadata = *replicas.pattern.mutable_metadata();
    metadata.set_name(stem);
    metadata.set_namespace_(object_["metadata"]["namespace"].text);
    metadata.clear_uid();
    return replicas;
  }

  // Adds the replicas of an object that finds its pods by `spec.selector`.
  Workload::Replicas& AddSelected() {
    Workload::Replicas& replicas = Add(spec_, name_, Count(spec_, "replicas", 1));
    v1::LabelSelector selector;
    error_.Update(FillKubernetesObject(file_, spec_["selector"], selector));
    const StringMap& labels =
        selector.match_labels().empty() && selector.match_expressions().empty()
            ? replicas.pattern.metadata().labels()
            : selector.match_labels();
    replicas.labels.insert(labels.begin(), labels.end());
    Faults faults;
    for (const v1::NodeSelectorRequirement& expression : selector.match_expressions()) {
      const auto path = [&] {
        return absl::StrCat("matchExpressions[", replicas.requirements.size(), "]");
      };
      replicas.requirements.push_back(ReadRequirement(expression, path, faults));
    }
    if (faults.any()) Reject(spec_["selector"], faults.Describe("selector"));
    return replicas;
  }

  static StringMap& LabelsOf(Workload::Replicas& replicas) {
    return *replicas.pattern.mutable_metadata()->mutable_labels();
  }

  // Sets a label by which the existing pods are found too.
  static void Label(Workload::Replicas& replicas, const std::string& key,
                    const std::string& value) {
    replicas.labels[key] = LabelsOf(replicas)[key] = value;
  }

  // All pods of a Volcano Job share each of its `volumes`, which names a claim or describes one.
  void AddJobVolumes(v1::PodSpec& pod) {
    int number = 0;
    for (const YamlEntry& entry : List(spec_, "volumes")) {
      v1::Volume& volume = *pod.add_volumes();
      volume.set_name(absl::StrCat(name_, "-pvc-", number++));
      v1::PersistentVolumeClaimVolumeSource& source = *volume.mutable_persistent_volume_claim();
      source.set_claim_name((*entry.value)["volumeClaimName"].text);
      if (!source.claim_name().empty()) continue;
      source.set_claim_name(volume.name());
      const YamlNode& claim = (*entry.value)["volumeClaim"];
      if (claim.type == Type::kNull)
        Reject(*entry.value, "volumes: give a volumeClaimName or a volumeClaim");
      error_.Update(FillKubernetesObject(file_, claim,
                                         *source.mutable_volume_claim_template()->mutable_spec()));
    }
  }

  // Returns how many of its pods the gang needs.
  int32_t AddTask(const YamlNode& task, v1::PodGroup& group) {
    const std::string role = task["name"].text.empty()
                                 ? absl::StrCat("default", workload_.replicas.size())
                                 : task["name"].text;
    Workload::Replicas& replicas =
        Add(task, absl::StrCat(name_, "-", role), Count(task, "replicas", 0));
    Label(replicas, "volcano.sh/job-name", name_);
    Label(replicas, kTask, role);
    LabelsOf(replicas)["volcano.sh/job-namespace"] =
        NamespaceOrDefault(group.metadata().namespace_());
    LabelsOf(replicas)["volcano.sh/queue-name"] =
        group.spec().queue().empty() ? "default" : group.spec().queue();
    replicas.index_label = kTaskIndexLabel;
    AddJobVolumes(*replicas.pattern.mutable_spec());
    StringMap& annotations = *replicas.pattern.mutable_metadata()->mutable_annotations();
    annotations["scheduling.k8s.io/group-name"] = group.metadata().name();
    annotations[kTask] = role;
    for (const std::string_view where : {"labels", "annotations"}) {
      const YamlNode& mark = object_["metadata"][where][kPreemptable];
      if (mark.type == Type::kScalar) annotations[kPreemptable] = mark.text;
    }
    if (replicas.pattern.spec().priority_class_name().empty()) {
      replicas.pattern.mutable_spec()->set_priority_class_name(group.spec().priority_class_name());
    }
    const int32_t least =
        AddPartitions(task["partitionPolicy"], role, replicas, *group.mutable_spec());
    return (*group.mutable_spec()->mutable_min_task_member())[role] =
               Count(task, "minAvailable", least);
  }

  // Returns the task's minimum, unless it states one.
  int32_t AddPartitions(const YamlNode& partitions, const std::string& role,
                        Workload::Replicas& replicas, v1::PodGroupSpec& spec) {
    if (partitions.type == Type::kNull) return replicas.count;
    v1::SubGroupPolicy& policy = *spec.add_sub_group_policy();
    error_.Update(FillKubernetesObject(file_, partitions, policy));
    policy.set_name(role);
    policy.set_sub_group_size(Count(partitions, "partitionSize", 0));
    policy.set_min_sub_groups(Count(partitions, "minPartitions", 0));
    (*policy.mutable_label_selector()->mutable_match_labels())[kTask] = role;
    policy.add_match_label_keys(kPartitionLabel);
    replicas.partition_size = policy.sub_group_size();
    if (replicas.partition_size == 0 ||
        int64_t{replicas.partition_size} * Count(partitions, "totalPartitions", 0) !=
            replicas.count) {
      Reject(partitions, "partitionSize times totalPartitions must be the task's replicas");
    }
    const int64_t least = int64_t{policy.min_sub_groups()} * policy.sub_group_size();
    return least > 0 ? std::min<int64_t>(least, replicas.count) : replicas.count;
  }

  Workload Finish() {
    workload_.name = name_;
    workload_.namespace_name = object_["metadata"]["namespace"].text;
    if (!error_.ok()) workload_.Invalidate(error_.message());
    return std::move(workload_);
  }

  std::string_view file_;
  const YamlNode& object_;
  const YamlNode& spec_;
  std::string name_;
  Workload workload_;
  absl::Status error_;
};

}  // namespace

void Workload::Invalidate(std::string_view error) {
  is_valid = false;
  group.reset();
  spec.reset();
  replicas = {{.count = 1}};
  v1::ObjectMeta& metadata = *replicas.front().pattern.mutable_metadata();
  metadata.set_name(name);
  metadata.set_namespace_(namespace_name);
  (*metadata.mutable_annotations())[kUnreadableAnnotation] = error;
}

void Workload::NoteSuspended(std::string_view kind) {
  notes.push_back(
      absl::StrCat(kind, " ", Quoted(name),
                   " is suspended, so it is left out; remove suspend to plan its pods"));
}

Workload NameWorkload(std::string_view file, const YamlNode& object) {
  return WorkloadReader(file, object).ReadName();
}

std::optional<Workload> ReadWorkload(std::string_view file, const YamlNode& object,
                                     std::string_view kind) {
  const auto is = [&](std::string_view name) { return absl::EqualsIgnoreCase(kind, name); };
  const std::string& version = object["apiVersion"].text;
  if (is("Job") && (version.starts_with("batch.volcano.sh/") ||
                    (version.empty() && object["spec"]["tasks"].type != Type::kNull))) {
    return WorkloadReader(file, object).ReadVolcanoJob();
  }
  if (absl::StrContains(version, '.')) return std::nullopt;
  if (is("Job")) return WorkloadReader(file, object).ReadJob();
  // Its Deployment makes the pods.
  if (is("ReplicaSet") && !object["metadata"]["ownerReferences"].entries.empty()) return Workload{};
  if (is("ReplicaSet")) return WorkloadReader(file, object).ReadReplicaSet();
  if (is("Deployment")) return WorkloadReader(file, object).ReadDeployment();
  if (is("StatefulSet")) return WorkloadReader(file, object).ReadStatefulSet();
  return std::nullopt;
}

}  // namespace berth
