#include "core/kube/batch_spec_reader.h"

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/kube/annotations.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

constexpr std::string_view kSystemNamespace = "kube-system";

std::optional<std::string_view> FirstOf(
    std::initializer_list<std::optional<std::string_view>> values) {
  const auto* found =
      std::ranges::find_if(values, [](const auto& value) { return value.has_value(); });
  return found == values.end() ? std::nullopt : *found;
}

std::optional<std::string_view> AnnotationOrLabel(const PodMeta& meta, std::string_view key) {
  return FirstOf({FindNonBlank(meta.annotations, key), FindNonBlank(meta.labels, key)});
}

void ReadGang(const Pod& pod, Faults& faults, BatchSpec& batch) {
  const Labels& annotations = pod.meta.annotations;
  const std::optional<std::string_view> name = FirstOf(
      {FindNonBlank(annotations, kGang), FindNonBlank(annotations, "scheduling.k8s.io/group-name"),
       FindNonBlank(pod.meta.labels, "scheduling.x-k8s.io/pod-group")});
  if (name) {
    // The namespace is the pod's own, so nobody can join another's gang.
    batch.gang = absl::StrCat(pod.namespace_name(), "/", *name);
    batch.role = AnnotationOrLabel(pod.meta, "volcano.sh/task-spec").value_or("");
  }
  const std::optional<std::string_view> size = FindNonBlank(annotations, kGangSize);
  if (!size) return;
  if (!name) {
    faults.Add(AnnotationField(kGang), "is missing, though the pod has a gang size; name the gang");
  } else if (!absl::SimpleAtoi(*size, &batch.gang_size) || batch.gang_size < 1 ||
             batch.gang_size > kMaxGangSize) {
    faults.Add(AnnotationField(kGangSize),
               absl::StrCat(Quoted(*size), " is out of range; write 1 to ", kMaxGangSize));
    batch.gang_size = 0;
  }
}

int32_t IndexOf(const PodMeta& meta) {
  const auto named = FindNonBlank(meta.annotations, "kueue.x-k8s.io/pod-index-label");
  const std::optional<std::string_view> text =
      FirstOf({named ? meta.labels.Find(*named) : std::nullopt,
               AnnotationOrLabel(meta, "volcano.sh/task-index"),
               AnnotationOrLabel(meta, "batch.kubernetes.io/job-completion-index"),
               meta.labels.Find("training.kubeflow.org/replica-index"),
               meta.labels.Find("apps.kubernetes.io/pod-index")});
  int32_t index = 0;
  return text && absl::SimpleAtoi(*text, &index) && index >= 0 ? index : kNoIndex;
}

bool IsHead(const PodMeta& meta, std::string_view role) {
  constexpr std::string_view kHeads[] = {"driver", "head", "master", "launcher", "chief"};
  const auto is_head = [&](std::optional<std::string_view> name) {
    return name && std::ranges::count(kHeads, *name) > 0;
  };
  return is_head(role) || is_head(meta.labels.Find("spark-role")) ||
         is_head(meta.labels.Find("ray.io/node-type")) ||
         is_head(meta.labels.Find("training.kubeflow.org/replica-type"));
}

// Kueue cuts a pod set into slices of one size, in the order of the pods' indexes.
void ReadSlice(const PodMeta& meta, Faults& faults, BatchSpec& batch) {
  constexpr std::string_view kSize = "kueue.x-k8s.io/podset-slice-size";
  constexpr std::string_view kLabel = "kueue.x-k8s.io/podset-slice-required-topology";
  const std::optional<std::string_view> label = FindNonBlank(meta.annotations, kLabel);
  if (!label) return;
  // In a JobSet, each Job is a slice unless a size says otherwise.
  const std::optional<std::string_view> job = meta.labels.Find("jobset.sigs.k8s.io/job-key");
  const std::optional<std::string_view> text = FindNonBlank(meta.annotations, kSize);
  int32_t size = kNoIndex;
  if (text ? !absl::SimpleAtoi(*text, &size) || size < 1 : !job) {
    faults.Add(AnnotationField(kSize), "must be a number above zero; write the pods in a slice");
  } else if (batch.index == kNoIndex) {
    faults.Add(AnnotationField(kLabel),
               "needs the pod's index; name its label in kueue.x-k8s.io/pod-index-label");
  } else {
    batch.sub_group = std::make_shared<const SubGroup>(SubGroup{
        .name =
            absl::StrCat(*label, "/", batch.role, "/", job.value_or(""), "/", batch.index / size),
        .topology = TopologyConstraint{.required = true, .label = std::string(*label)}});
  }
}

// Where the member stands in its gang.
void ReadPodSet(const v1::Pod& object, const PodMeta& meta, Faults& faults, BatchSpec& batch) {
  batch.index = IndexOf(meta);
  batch.is_head = IsHead(meta, batch.role);
  for (const v1::OwnerReference& owner : object.metadata().owner_references()) {
    if (owner.kind() == "Pod") batch.owner_uid = owner.uid();
  }
  const Labels& annotations = meta.annotations;
  if (const auto label = FindNonBlank(annotations, "kueue.x-k8s.io/podset-required-topology")) {
    batch.topology = {.required = true, .label = std::string(*label)};
  } else if (const auto liked =
                 FindNonBlank(annotations, "kueue.x-k8s.io/podset-preferred-topology")) {
    batch.topology = {.required = false, .label = std::string(*liked)};
  }
  ReadSlice(meta, faults, batch);
}

// Null if the policy does not select the pod, or the pod lacks one of its labels.
std::shared_ptr<const SubGroup> SubGroupUnder(const SubGroupPolicy& policy, const Labels& labels) {
  if (!Matches(policy.selector, labels)) return nullptr;
  SubGroup sub_group = policy.sub_group;
  sub_group.name = sub_group.policy;
  for (const std::string& key : policy.label_keys) {
    const std::optional<std::string_view> value = FindNonBlank(labels, key);
    if (!value) return nullptr;
    absl::StrAppend(&sub_group.name, "/", *value);
  }
  return std::make_shared<const SubGroup>(std::move(sub_group));
}

void ReadMaxRuntime(const v1::Pod& object, const Pod& pod, Faults& faults, BatchSpec& batch) {
  const std::optional<std::string_view> text = FindNonBlank(pod.meta.annotations, kMaxRuntime);
  if (!text) return;
  absl::Duration limit;
  if (!absl::ParseDuration(*text, &limit) || limit <= absl::ZeroDuration() ||
      limit == absl::InfiniteDuration()) {
    faults.Add(AnnotationField(kMaxRuntime),
               Quoted(*text) + " is not a duration above zero; write one such as 90m or 2h");
    return;
  }
  batch.max_runtime = limit;
  if (object.status().has_start_time()) batch.due = ToTime(object.status().start_time()) + limit;
}

bool IsPermanent(const v1::Pod& object, const Pod& pod) {
  const std::string& priority_class = pod.meta.priority_class;
  return pod.namespace_name() == kSystemNamespace || priority_class == "system-cluster-critical" ||
         priority_class == "system-node-critical" ||
         std::ranges::any_of(object.metadata().owner_references(),
                             [](const v1::OwnerReference& owner) {
                               // A Node owns the mirrors of its static pods.
                               return owner.kind() == "DaemonSet" || owner.kind() == "Node";
                             });
}

}  // namespace

std::optional<std::string_view> NamedQueue(const Labels& annotations) {
  return FirstOf({FindNonBlank(annotations, kQueueName),
                  FindNonBlank(annotations, "scheduling.volcano.sh/queue-name")});
}

BatchSpec ReadBatchSpec(const v1::Pod& object, const Pod& pod, const PriorityClasses& classes,
                        Faults& faults) {
  BatchSpec batch{.priority = pod.meta.priority, .permanent = IsPermanent(object, pod)};
  ReadGang(pod, faults, batch);
  ReadMaxRuntime(object, pod, faults, batch);
  // Any user can give a pod a system priority class or a DaemonSet as owner, so such a pod's cards
  // still count in its queue.
  const bool is_free =
      batch.permanent && (pod.request->cards.empty() || pod.namespace_name() == kSystemNamespace);
  batch.queue = NamedQueue(pod.meta.annotations).value_or(is_free ? "" : kDefaultQueue);

  // As in Volcano, a value that cannot be read protects the pod from eviction.
  if (const auto text = AnnotationOrLabel(pod.meta, "volcano.sh/preemptable")) {
    if (!absl::SimpleAtob(*text, &batch.evictable)) batch.evictable = false;
  }
  batch.may_borrow = batch.evictable;
  batch.evictable &= !batch.permanent;
  const std::string& policy = object.spec().preemption_policy();
  batch.may_evict = policy.empty() ? classes.MayEvict(pod.meta.priority_class) : policy != "Never";

  if (!batch.gang.empty()) ReadPodSet(object, pod.meta, faults, batch);
  return batch;
}

bool NamesQueueOrGang(const Pod& pod) {
  return NamedQueue(pod.meta.annotations) || !pod.batch.gang.empty();
}

void ApplyGroup(const PodGroup& group, Pod& pod) {
  BatchSpec& batch = pod.batch;
  if (!group.queue.empty()) batch.queue = group.queue;
  batch.priority = group.priority.value_or(batch.priority);
  for (const SubGroupPolicy& policy : group.sub_group_policies) {
    std::shared_ptr<const SubGroup> sub_group = SubGroupUnder(policy, pod.meta.labels);
    if (sub_group == nullptr) continue;
    batch.sub_group = std::move(sub_group);
    return;
  }
}

}  // namespace berth
