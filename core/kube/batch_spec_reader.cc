#include "core/kube/batch_spec_reader.h"

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_reader.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/gang_marks.h"
#include "core/kube/selector_syntax.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

constexpr std::string_view kSystemNamespace = "kube-system";
constexpr std::string_view kJobOfJobSet = "jobset.sigs.k8s.io/job-key";

std::optional<std::string_view> FirstOf(
    std::initializer_list<std::optional<std::string_view>> values) {
  const auto* found =
      std::ranges::find_if(values, [](const auto& value) { return value.has_value(); });
  return found == values.end() ? std::nullopt : *found;
}

std::optional<std::string_view> AnnotationOrLabel(const PodMeta& meta, std::string_view key) {
  return FirstOf({FindNonBlank(meta.annotations, key), FindNonBlank(meta.labels, key)});
}

// `mark` is left as it is unless one of `kGangMarks` gives the name.
std::optional<std::string_view> GangNamedBy(const PodMeta& meta, const v1::PodSpec& spec,
                                            GangMark& mark) {
  for (const GangMark& known : kGangMarks) {
    const auto name = FindNonBlank(known.is_label ? meta.labels : meta.annotations, known.name);
    if (!name) continue;
    mark = known;
    return name;
  }
  const std::string& group = spec.scheduling_group().pod_group_name();
  return group.empty() ? std::nullopt : std::optional<std::string_view>(group);
}

// The items of a list such as "a=1,b=2".
std::vector<std::pair<std::string, std::string>> PairsIn(const Pod& pod, std::string_view key) {
  std::vector<std::pair<std::string, std::string>> pairs;
  std::ranges::transform(SplitList(pod.meta.annotations.Find(key).value_or("")),
                         std::back_inserter(pairs), [](const std::string& item) {
                           return std::pair<std::string, std::string>(absl::StrSplit(item, '='));
                         });
  return pairs;
}

constexpr std::string_view kRemedy = "is not as Berth writes it; create the pod again without it";

// A filter cannot accept either of a whole name and a part of one, so a mixed list allows all.
CardFilter ReadModels(std::string_view text) {
  const CardFilter::Names names = SplitList(text);
  const auto is_part = [](const std::string& name) { return name.starts_with('*'); };
  if (std::ranges::none_of(names, is_part)) return {.models = names};
  if (!std::ranges::all_of(names, is_part)) return {};
  return {.use_types = SplitList(absl::StrReplaceAll(text, {{"*", ""}}))};
}

Toleration ReadToleration(std::string_view text) {
  const std::pair<std::string, std::string> taint = absl::StrSplit(text, ':');
  const std::vector<std::string> pair = absl::StrSplit(taint.first, '=');
  return {pair.front(), taint.second, pair.size() > 1 ? std::optional(pair[1]) : std::nullopt};
}

Shape ReadLaterPods(const Pod& pod, Names& names, Faults& faults) {
  const Labels& annotations = pod.meta.annotations;
  // A webhook that has added a toleration to this pod is likely to add it to them too.
  Request request{.tolerations = pod.request->tolerations};
  for (const std::string& text : SplitList(annotations.Find(kWorkloadTolerations).value_or("")))
    request.tolerations.push_back(ReadToleration(text));
  if (const auto selectors = FindNonBlank(annotations, kWorkloadNodes)) {
    request.affinity.emplace();
    for (const std::string_view text : absl::StrSplit(*selectors, ';')) {
      const absl::StatusOr<Selector> selector = ParseSelector(text);
      if (!selector.ok()) faults.Add(AnnotationField(kWorkloadNodes), kRemedy);
      request.affinity->push_back({.on_labels = selector.value_or(Selector())});
    }
  }
  if (const auto models = FindNonBlank(annotations, kWorkloadModels))
    request.card_filters.push_back(ReadModels(*models));
  return names.shapes.Intern(std::move(request));
}

// Reads back what workloads/gang.h writes.
void ReadWorkloadGang(const Pod& pod, Names& names, Faults& faults, BatchSpec& batch) {
  const auto name = FindNonBlank(pod.meta.annotations, kWorkloadGang);
  if (!name) return;
  batch.gang = absl::StrCat(pod.namespace_name(), "/", *name);
  batch.role = pod.meta.annotations.Find(kWorkloadRole).value_or("");
  WorkloadMinimum minimum;
  for (const auto& [role, text] : PairsIn(pod, kWorkloadMinimum)) {
    int32_t count = 0;
    if (!absl::SimpleAtoi(text, &count) || count < 0)
      faults.Add(AnnotationField(kWorkloadMinimum), kRemedy);
    minimum.by_role[role] = std::clamp(count, 0, kMaxGangSize - batch.gang_size);
    batch.gang_size += minimum.by_role[role];
  }
  batch.gang_size = std::max(batch.gang_size, 1);
  if (const auto amounts = PairsIn(pod, kWorkloadResources); !amounts.empty()) {
    v1::PodGroup group;
    for (const auto& [resource, amount] : amounts)
      (*group.mutable_spec()->mutable_min_resources())[resource].set_value(amount);
    Faults own;
    minimum.resources = ReadGroup(group, PriorityClasses(), names, own).min_resources;
    if (own.any()) faults.Add(AnnotationField(kWorkloadResources), kRemedy);
  }
  if (const auto text = FindNonBlank(pod.meta.annotations, kWorkloadFollowers)) {
    const std::vector<std::string> halves = absl::StrSplit(*text, '@');
    if (halves.size() > 1) minimum.followers_priority_class = halves[1];
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(halves[0], 'x');
    int32_t pods = 0;
    int32_t cards = 0;
    if (absl::SimpleAtoi(parts.first, &pods) && absl::SimpleAtoi(parts.second, &cards) &&
        pods > 0 && cards > 0) {
      minimum.followers = std::min(pods, kMaxGangSize);
      minimum.cards_per_follower = std::min<int32_t>(cards, kMaxDevicesPerNode);
    } else {
      faults.Add(AnnotationField(kWorkloadFollowers), kRemedy);
    }
  }
  minimum.later_pods = ReadLaterPods(pod, names, faults);
  batch.workload = std::make_shared<const WorkloadMinimum>(std::move(minimum));
}

void ReadGang(const v1::Pod& object, const Pod& pod, Names& names, Faults& faults,
              BatchSpec& batch) {
  GangMark mark;
  const std::optional<std::string_view> name = GangNamedBy(pod.meta, object.spec(), mark);
  if (name) {
    // The namespace is the pod's own, so nobody can join another's gang.
    batch.gang = absl::StrCat(pod.namespace_name(), "/", *name);
    batch.role = AnnotationOrLabel(pod.meta, "volcano.sh/task-spec").value_or("");
  } else {
    ReadWorkloadGang(pod, names, faults, batch);
  }
  if (FindNonBlank(pod.meta.annotations, kGangSize)) mark = {.size = kGangSize};
  const std::optional<std::string_view> size =
      FindNonBlank(mark.is_label ? pod.meta.labels : pod.meta.annotations, mark.size);
  if (!size) return;
  if (!name) {
    faults.Add(AnnotationField(kGang), "is missing, though the pod has a gang size; name the gang");
  } else if (!absl::SimpleAtoi(*size, &batch.gang_size) || batch.gang_size < 1 ||
             batch.gang_size > kMaxGangSize) {
    faults.Add(mark.is_label ? absl::StrCat("metadata.labels[", mark.size, "]")
                             : AnnotationField(mark.size),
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
               meta.labels.Find("leaderworkerset.sigs.k8s.io/worker-index"),
               meta.labels.Find("apps.kubernetes.io/pod-index")});
  int32_t index = 0;
  return text && absl::SimpleAtoi(*text, &index) && index >= 0 ? index : kNoIndex;
}

bool IsHead(const PodMeta& meta, std::string_view role) {
  constexpr std::string_view kHeads[] = {"driver", "head", "master", "launcher", "chief", "leader"};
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
  const std::optional<std::string_view> label = FindNonBlank(meta.annotations, kSliceTopology);
  if (!label) return;
  // In a JobSet, each Job is a slice unless a size says otherwise.
  const std::optional<std::string_view> job = meta.labels.Find(kJobOfJobSet);
  const std::optional<std::string_view> text = FindNonBlank(meta.annotations, kSize);
  int32_t size = kNoIndex;
  if (text ? !absl::SimpleAtoi(*text, &size) || size < 1 : !job) {
    faults.Add(AnnotationField(kSize), "must be a number above zero; write the pods in a slice");
  } else if (batch.index == kNoIndex) {
    faults.Add(AnnotationField(kSliceTopology),
               "needs the pod's index; name its label in kueue.x-k8s.io/pod-index-label");
  } else {
    batch.sub_group = std::make_shared<const SubGroup>(SubGroup{
        .name =
            absl::StrCat(*label, "/", batch.role, "/", job.value_or(""), "/", batch.index / size),
        .topology = TopologyConstraint{.required = true, .label = std::string(*label)}});
  }
}

// Their operators make the later pods follow the first, so the first must choose for them all.
void ReadExclusiveTopology(const PodMeta& meta, BatchSpec& batch) {
  const auto of_group =
      FindNonBlank(meta.annotations, "leaderworkerset.sigs.k8s.io/exclusive-topology");
  if (of_group && !batch.topology)
    batch.topology = {.required = true, .label = std::string(*of_group)};
  const auto of_job = FindNonBlank(meta.annotations, "alpha.jobset.sigs.k8s.io/exclusive-topology");
  const std::optional<std::string_view> job = meta.labels.Find(kJobOfJobSet);
  if (!of_job || !job || batch.sub_group != nullptr) return;
  batch.sub_group = std::make_shared<const SubGroup>(
      SubGroup{.name = std::string(*job),
               .topology = TopologyConstraint{.required = true, .label = std::string(*of_job)}});
}

// Kueue gives each pod a node selector for its place. It may put two pod sets that name one label
// in two domains, which Berth would not.
bool IsPlacedByKueue(const v1::Pod& object, const PodMeta& meta) {
  if (!meta.annotations.Find("kueue.x-k8s.io/workload") && !meta.labels.Find("kueue.x-k8s.io/tas"))
    return false;
  const StringMap& selector = object.spec().node_selector();
  const auto is_selected = [&](std::string_view key) {
    return selector.contains(meta.annotations.Find(key).value_or(""));
  };
  return selector.contains("kubernetes.io/hostname") || is_selected(kRequiredTopology) ||
         is_selected(kPreferredTopology) || is_selected(kSliceTopology);
}

// Where the member stands in its gang.
void ReadPodSet(const v1::Pod& object, const PodMeta& meta, Faults& faults, BatchSpec& batch) {
  batch.index = IndexOf(meta);
  batch.is_head = IsHead(meta, batch.role);
  for (const v1::OwnerReference& owner : object.metadata().owner_references()) {
    if (owner.kind() == "Pod") batch.owner_uid = owner.uid();
  }
  if (IsPlacedByKueue(object, meta)) return;
  const Labels& annotations = meta.annotations;
  if (const auto label = FindNonBlank(annotations, kRequiredTopology)) {
    batch.topology = {.required = true, .label = std::string(*label)};
  } else if (const auto liked = FindNonBlank(annotations, kPreferredTopology)) {
    batch.topology = {.required = false, .label = std::string(*liked)};
  }
  ReadSlice(meta, faults, batch);
  if (batch.workload != nullptr) ReadExclusiveTopology(meta, batch);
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

std::optional<absl::Duration> ReadDuration(const PodMeta& meta, std::string_view key,
                                           Faults& faults) {
  const std::optional<std::string_view> text = FindNonBlank(meta.annotations, key);
  if (!text) return std::nullopt;
  const std::optional<absl::Duration> duration = ParseDuration(*text);
  if (duration > absl::ZeroDuration()) return duration;
  faults.Add(AnnotationField(key),
             Quoted(*text) + " is not a duration above zero; write one such as 90m or 2h");
  return std::nullopt;
}

Disruption ReadDisruption(const v1::Pod& object, const PodMeta& meta, Faults& faults) {
  Disruption disruption{.checkpoint_interval = ReadDuration(meta, kCheckpointInterval, faults)};
  if (object.status().has_start_time()) disruption.started = ToTime(object.status().start_time());
  const std::optional<std::string_view> movable = FindNonBlank(meta.annotations, kMovable);
  if (movable && !absl::SimpleAtob(*movable, &disruption.is_stateless))
    faults.Add(AnnotationField(kMovable), Quoted(*movable) + " is unknown; write true or false");
  // As in Volcano, the label wins, and a value that cannot be read has no effect.
  if (const auto text = FirstOf({meta.labels.Find(kCooldown), meta.annotations.Find(kCooldown)}))
    disruption.cooldown = ParseDuration(*text).value_or(absl::ZeroDuration());
  disruption.is_pinned =
      (movable && !disruption.is_stateless) ||
      meta.annotations.Find("karpenter.sh/do-not-disrupt").value_or("false") != "false" ||
      meta.annotations.Find("cluster-autoscaler.kubernetes.io/safe-to-evict") == "false";
  for (const v1::OwnerReference& owner : object.metadata().owner_references()) {
    if (owner.controller() && disruption.AllowsMoves()) disruption.controller_uid = owner.uid();
  }
  return disruption;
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
                        Names& names, Faults& faults) {
  BatchSpec batch{.priority = pod.meta.priority, .permanent = IsPermanent(object, pod)};
  ReadGang(object, pod, names, faults, batch);
  batch.disruption = ReadDisruption(object, pod.meta, faults);
  batch.max_runtime = ReadDuration(pod.meta, kMaxRuntime, faults);
  if (batch.max_runtime) batch.due = batch.disruption.started + *batch.max_runtime;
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

bool NamesGang(const v1::Pod& object) {
  const PodMeta meta{ToLabels(object.metadata().labels()),
                     ToLabels(object.metadata().annotations())};
  GangMark mark;
  return GangNamedBy(meta, object.spec(), mark).has_value();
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
