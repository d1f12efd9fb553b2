#include "manifest/workloads.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/kube/annotations.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/catalog.h"
#include "core/kube/ownership.h"
#include "core/kube/pod_reader.h"
#include "core/kube/workloads/gang.h"

namespace berth {
namespace {

using Pods = google::protobuf::RepeatedPtrField<v1::Pod>;

constexpr int64_t kMaxPods = 200'000;
constexpr int64_t kMaxMib = 256;

std::string KeyOf(const v1::ObjectMeta& metadata) {
  return PodKey(metadata.namespace_(), metadata.name());
}

struct LabelsOf {
  std::optional<std::string_view> Find(std::string_view key) const {
    const auto found = pod.metadata().labels().find(key);
    if (found == pod.metadata().labels().end()) return std::nullopt;
    return found->second;
  }

  const v1::Pod& pod;
};

// Finds pods by label. The pods must outlive it.
class PodIndex {
 public:
  void Add(const v1::Pod& pod) {
    // Volcano does not run a task's finished pods again.
    const bool is_done = pod.status().phase() == "Succeeded" &&
                         pod.metadata().labels().contains("volcano.sh/job-name");
    if (!is_done && (IsFinished(pod) || pod.metadata().has_deletion_timestamp())) return;
    const std::string_view namespace_name = NamespaceOrDefault(pod.metadata().namespace_());
    by_namespace_[namespace_name].push_back(&pod);
    for (const auto& [key, value] : pod.metadata().labels()) {
      by_label_[{namespace_name, key, value}].push_back(&pod);
    }
  }

  std::vector<const v1::Pod*> Find(const Workload::Replicas& replicas) const {
    if (replicas.labels.empty() && replicas.requirements.empty()) return {};
    const auto in_namespace =
        by_namespace_.find(NamespaceOrDefault(replicas.pattern.metadata().namespace_()));
    if (in_namespace == by_namespace_.end()) return {};
    const std::vector<const v1::Pod*>* fewest = &in_namespace->second;
    Selector selector = replicas.requirements;
    for (const auto& [key, value] : replicas.labels) {
      const auto found = by_label_.find(Label(in_namespace->first, key, value));
      if (found == by_label_.end()) return {};
      if (found->second.size() < fewest->size()) fewest = &found->second;
      selector.push_back({key, Requirement::Operator::kIn, {value}});
    }
    std::vector<const v1::Pod*> matching;
    for (const v1::Pod* pod : *fewest) {
      if (Matches(selector, LabelsOf{*pod})) matching.push_back(pod);
    }
    return matching;
  }

 private:
  // With its namespace first.
  using Label = std::tuple<std::string_view, std::string_view, std::string_view>;

  absl::flat_hash_map<Label, std::vector<const v1::Pod*>> by_label_;
  absl::flat_hash_map<std::string_view, std::vector<const v1::Pod*>> by_namespace_;
};

// What is left of the limits on the pods that are made.
struct PodLimits {
  bool Take(const Workload& workload) {
    PodLimits left = *this;
    for (const Workload::Replicas& replicas : workload.replicas) {
      left.pods -= replicas.count;
      size_t pod_bytes = replicas.pattern.SpaceUsedLong();
      for (const auto& claim : replicas.claim_templates) pod_bytes += claim.SpaceUsedLong();
      left.bytes -= replicas.count * static_cast<int64_t>(pod_bytes);
      if (left.pods < 0 || left.bytes < 0) return false;
    }
    *this = left;
    return true;
  }

  int64_t pods = kMaxPods;
  int64_t bytes = kMaxMib << 20;
};

// Takes the pods that exist off the count, and gives the new ones the same generated labels.
void AllowFor(const std::vector<const v1::Pod*>& existing, Workload::Replicas& replicas) {
  if (!replicas.first_ordinal)
    replicas.count = std::max<int64_t>(replicas.count - std::ssize(existing), 0);
  // During a rollout, the newest pod is of the revision that is being made.
  const auto newest = std::ranges::max_element(existing, {}, [](const v1::Pod* pod) {
    return pod->metadata().creation_timestamp().seconds();
  });
  v1::ObjectMeta& metadata = *replicas.pattern.mutable_metadata();
  const std::string made_up = absl::StrCat(absl::Hex(std::hash<std::string>()(metadata.name())));
  for (const std::string_view key : replicas.generated_labels) {
    const std::optional<std::string_view> value =
        existing.empty() ? std::string_view(made_up) : LabelsOf{**newest}.Find(key);
    if (value) metadata.mutable_labels()->try_emplace(key, *value);
  }
  for (const v1::Pod* pod : existing) {
    if (const auto index = LabelsOf{*pod}.Find(replicas.index_label))
      replicas.taken_indexes.emplace(*index);
  }
}

// Gives the new pods what the webhook would. `scheduler_names` is empty where nobody has said.
void JoinGangs(const WorkloadSpec& spec, const PodIndex& index,
               absl::Span<const std::string> scheduler_names, Catalog& catalog,
               std::vector<Workload::Replicas>& all) {
  const WorkloadGang gang(spec, catalog, [&](size_t set, bool, bool) {
    const std::string& name = spec.pod_sets[set].pod.spec().scheduler_name();
    return scheduler_names.empty() || name.empty() || name == kDefaultScheduler ||
           absl::c_linear_search(scheduler_names, name);
  });
  for (Workload::Replicas& replicas : all) {
    if (!gang.Includes(replicas.pod_set)) continue;
    const std::string number = absl::StrCat(replicas.gang);
    const std::string name = gang.NameOf(replicas.pod_set, number);
    const auto is_outsider = [&](const v1::Pod* pod) {
      const auto found = pod->metadata().annotations().find(kWorkloadGang);
      return found == pod->metadata().annotations().end() || found->second != name;
    };
    const StringMap annotations =
        gang.AnnotationsOf(replicas.pod_set, number, /*has_started=*/false, [&](size_t set) {
          return static_cast<int32_t>(std::ranges::count_if(
              index.Find(all[replicas.gang * spec.pod_sets.size() + set]), is_outsider));
        });
    for (const auto& [key, value] : annotations)
      (*replicas.pattern.mutable_metadata()->mutable_annotations())[key] = value;
    if (replicas.pattern.spec().scheduler_name() == kDefaultScheduler)
      replicas.pattern.mutable_spec()->clear_scheduler_name();
  }
}

std::string ClaimName(const v1::Volume& volume, const v1::Pod& pod) {
  return absl::StrCat(volume.name(), "-", pod.metadata().name());
}

// The claim takes the place of any volume of the same name.
void AddClaim(const v1::PersistentVolumeClaimTemplate& claim, v1::Pod& pod) {
  auto& volumes = *pod.mutable_spec()->mutable_volumes();
  const auto namesake = std::ranges::find(volumes, claim.metadata().name(), &v1::Volume::name);
  v1::Volume& volume = namesake == volumes.end() ? *volumes.Add() : *namesake;
  volume.Clear();
  volume.set_name(claim.metadata().name());
  volume.mutable_persistent_volume_claim()->set_claim_name(ClaimName(volume, pod));
  *volume.mutable_persistent_volume_claim()->mutable_volume_claim_template() = claim;
}

void MakePods(const Workload::Replicas& replicas, absl::flat_hash_set<std::string>& taken,
              Pods& pods) {
  const v1::ObjectMeta& pattern = replicas.pattern.metadata();
  for (int64_t left = replicas.count,
               number = replicas.first_ordinal.value_or(replicas.first_index);
       left > 0; ++number) {
    const std::string index = absl::StrCat(number);
    const std::string name = absl::StrCat(pattern.name(), "-", index);
    const bool is_free = !replicas.taken_indexes.contains(index) &&
                         taken.insert(PodKey(pattern.namespace_(), name)).second;
    // A StatefulSet never uses another ordinal in place of one that is taken.
    if (is_free || replicas.first_ordinal) --left;
    if (!is_free) continue;
    v1::Pod& pod = *pods.Add() = replicas.pattern;
    pod.mutable_metadata()->set_name(name);
    StringMap& labels = *pod.mutable_metadata()->mutable_labels();
    if (!replicas.index_label.empty()) labels[replicas.index_label] = index;
    if (replicas.partition_size > 0)
      labels[replicas.partition_label] = absl::StrCat(number / replicas.partition_size);
    if (replicas.first_ordinal) labels[kPodNameLabel] = name;
    for (const v1::PersistentVolumeClaimTemplate& claim : replicas.claim_templates)
      AddClaim(claim, pod);
  }
}

}  // namespace

void Workloads::Add(const std::string& identity, std::string owner, int position,
                    Workload workload) {
  const auto [known, is_new] = by_identity_.try_emplace(identity, entries_.size());
  if (is_new) entries_.push_back({position});
  entries_[known->second].workload = std::move(workload);
  entries_[known->second].owner = std::move(owner);
}

void Workloads::DropOwned() {
  for (Entry& entry : entries_) {
    const auto owner = by_identity_.find(entry.owner);
    if (owner != by_identity_.end() && &entries_[owner->second] != &entry &&
        entries_[owner->second].workload.spec)
      entry.workload.replicas.clear();
  }
}

bool Workloads::WantPods() const {
  return std::ranges::any_of(entries_,
                             [](const Entry& entry) { return !entry.workload.replicas.empty(); });
}

void Workloads::Expand(absl::Span<const v1::Changes* const> base, const v1::Config& config,
                       v1::Changes& objects) && {
  DropOwned();
  if (!WantPods()) return;
  std::vector<std::string> scheduler_names;
  PodIndex index;
  absl::flat_hash_set<std::string> pod_keys;
  absl::flat_hash_set<std::string> group_keys;
  const auto learn = [&](const v1::Changes& existing) {
    const auto& names = existing.scheduler_names();
    scheduler_names.insert(scheduler_names.end(), names.begin(), names.end());
    for (const v1::Pod& pod : existing.pods()) {
      if (pod_keys.insert(KeyOf(pod.metadata())).second) index.Add(pod);
    }
    for (const v1::PodGroup& group : existing.pod_groups())
      group_keys.insert(KeyOf(group.metadata()));
  };
  learn(objects);
  for (const v1::Changes* part : base) learn(*part);
  // Whoever gave a malformed configuration hears of it from the engine.
  absl::StatusOr<Catalog> catalog = Catalog::FromConfig(config);
  for (Entry& entry : entries_) {
    Workload& workload = entry.workload;
    for (Workload::Replicas& replicas : workload.replicas) AllowFor(index.Find(replicas), replicas);
    if (workload.spec && catalog.ok())
      JoinGangs(*workload.spec, index, scheduler_names, *catalog, workload.replicas);
  }

  PodLimits limits;
  Pods given = std::exchange(*objects.mutable_pods(), {});
  int next = 0;
  const auto keep_up_to = [&](int position) {
    for (; next < position; ++next) *objects.add_pods() = std::move(given[next]);
  };
  for (auto& [position, workload, owner] : entries_) {
    keep_up_to(position);
    if (!limits.Take(workload)) {
      workload.Invalidate(
          absl::StrCat(workload.location,
                       ": with this workload, the pods made from files would pass the limit of ",
                       kMaxPods, " pods or ", kMaxMib, " MiB; lower its replicas"));
    }
    for (const Workload::Replicas& replicas : workload.replicas)
      MakePods(replicas, pod_keys, *objects.mutable_pods());
    if (workload.group && group_keys.insert(KeyOf(workload.group->metadata())).second) {
      *objects.add_pod_groups() = *std::move(workload.group);
    }
  }
  keep_up_to(given.size());
}

void RemoveReplicaIdentity(v1::Pod& pod) {
  for (const std::string_view key :
       {kPodNameLabel, kPodIndexLabel, kCompletionIndexLabel, kTaskIndexLabel})
    pod.mutable_metadata()->mutable_labels()->erase(key);
  for (v1::Volume& volume : *pod.mutable_spec()->mutable_volumes()) {
    const v1::PersistentVolumeClaimVolumeSource& source = volume.persistent_volume_claim();
    if (!source.has_volume_claim_template() || source.claim_name() != ClaimName(volume, pod))
      continue;
    *volume.mutable_ephemeral()->mutable_volume_claim_template() = source.volume_claim_template();
    volume.clear_persistent_volume_claim();
  }
}

}  // namespace berth
