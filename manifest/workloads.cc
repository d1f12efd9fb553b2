#include "manifest/workloads.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/kube/pod_reader.h"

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

  int64_t CountMissing(const Workload::Replicas& replicas) const {
    if (replicas.labels.empty() && replicas.requirements.empty()) return replicas.count;
    const auto in_namespace =
        by_namespace_.find(NamespaceOrDefault(replicas.pattern.metadata().namespace_()));
    if (in_namespace == by_namespace_.end()) return replicas.count;
    const std::vector<const v1::Pod*>* fewest = &in_namespace->second;
    Selector selector = replicas.requirements;
    for (const auto& [key, value] : replicas.labels) {
      const auto found = by_label_.find(Label(in_namespace->first, key, value));
      if (found == by_label_.end()) return replicas.count;
      if (found->second.size() < fewest->size()) fewest = &found->second;
      selector.push_back({key, Requirement::Operator::kIn, {value}});
    }
    const int64_t present = std::ranges::count_if(
        *fewest, [&](const v1::Pod* pod) { return Matches(selector, LabelsOf{*pod}); });
    return std::max<int64_t>(replicas.count - present, 0);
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
      left.bytes -= replicas.count * static_cast<int64_t>(replicas.pattern.SpaceUsedLong());
      if (left.pods < 0 || left.bytes < 0) return false;
    }
    *this = left;
    return true;
  }

  int64_t pods = kMaxPods;
  int64_t bytes = kMaxMib << 20;
};

void MakePods(const Workload::Replicas& replicas, absl::flat_hash_set<std::string>& taken,
              Pods& pods) {
  for (int64_t made = 0, number = 0; made < replicas.count; ++made) {
    v1::ObjectMeta& metadata = *(*pods.Add() = replicas.pattern).mutable_metadata();
    do {
      metadata.set_name(absl::StrCat(replicas.pattern.metadata().name(), "-", number++));
    } while (!taken.insert(KeyOf(metadata)).second);
  }
}

}  // namespace

void Workloads::Add(const std::string& identity, int position, Workload workload) {
  const auto [known, is_new] = by_identity_.try_emplace(identity, entries_.size());
  if (is_new) entries_.push_back({position});
  entries_[known->second].workload = std::move(workload);
}

bool Workloads::WantPods() const {
  return std::ranges::any_of(entries_,
                             [](const Entry& entry) { return !entry.workload.replicas.empty(); });
}

void Workloads::Expand(absl::Span<const v1::Changes* const> base, v1::Changes& objects) && {
  if (!WantPods()) return;
  PodIndex index;
  absl::flat_hash_set<std::string> pod_keys;
  absl::flat_hash_set<std::string> group_keys;
  const auto learn = [&](const v1::Changes& existing) {
    for (const v1::Pod& pod : existing.pods()) {
      if (pod_keys.insert(KeyOf(pod.metadata())).second) index.Add(pod);
    }
    for (const v1::PodGroup& group : existing.pod_groups())
      group_keys.insert(KeyOf(group.metadata()));
  };
  learn(objects);
  for (const v1::Changes* part : base) learn(*part);
  for (Entry& entry : entries_) {
    for (Workload::Replicas& replicas : entry.workload.replicas)
      replicas.count = index.CountMissing(replicas);
  }

  PodLimits limits;
  Pods given = std::exchange(*objects.mutable_pods(), {});
  int next = 0;
  const auto keep_up_to = [&](int position) {
    for (; next < position; ++next) *objects.add_pods() = std::move(given[next]);
  };
  for (auto& [position, workload] : entries_) {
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

}  // namespace berth
