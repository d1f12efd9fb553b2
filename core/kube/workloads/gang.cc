#include "core/kube/workloads/gang.h"

#include <algorithm>
#include <iterator>

#include "absl/container/btree_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/faults.h"
#include "core/kube/pod_sizes.h"
#include "core/model/batch.h"

namespace berth {
namespace {

using Counts = absl::btree_map<std::string, int64_t>;

std::string Join(const Counts& counts) {
  return absl::StrJoin(counts, ",", absl::PairFormatter("="));
}

bool RequiresTopology(const PodSetSpec& set) {
  const StringMap& annotations = set.pod.metadata().annotations();
  return annotations.contains(kRequiredTopology) || annotations.contains(kSliceTopology);
}

bool PrefersTopology(const PodSetSpec& set) {
  return set.pod.metadata().annotations().contains(kPreferredTopology);
}

bool IsLater(const PodSetSpec& set) { return set.after_start && !set.after_end; }

void LowerTo(const RoleCounts& limits, Counts& by_role) {
  for (auto& [role, count] : by_role)
    count = std::min<int64_t>(count, limits.contains(role) ? limits.at(role) : 0);
}

// The pods that are created only once a set's first pods have nodes.
struct Followers {
  void Add(int32_t count, int32_t whole_cards) {
    if (count == 0 || whole_cards == 0) return;
    pods += count;
    cards = std::max(cards, whole_cards);
  }

  // Each of the first pods answers for its part.
  void Annotate(int64_t first_pods, StringMap& annotations) const {
    if (pods == 0 || first_pods == 0) return;
    const int64_t each = std::min<int64_t>((pods + first_pods - 1) / first_pods, kMaxGangSize);
    annotations[kWorkloadFollowers] = absl::StrCat(each, "x", cards);
  }

  int64_t pods = 0;
  int32_t cards = 0;
};

}  // namespace

WorkloadGang::WorkloadGang(const WorkloadSpec& workload, Catalog& catalog, IsOwn is_own)
    : workload_(workload) {
  const PodSetSpec* phase = nullptr;
  parts_.reserve(workload.pod_sets.size());
  for (const PodSetSpec& set : workload.pod_sets) {
    if (set.after_end) phase = &set;
    // Each pod reports its own faults.
    Faults ignored;
    const PodSizes sizes = ReadPodSizes(set.pod, ToLabels(set.pod.metadata().annotations()),
                                        catalog, ignored, ignored);
    Part& part = parts_.emplace_back(
        Part{.has_cards = !sizes.cards.empty() || !set.pod.spec().resource_claims().empty(),
             .minimum = set.minimum,
             .phase = set.after_start || set.after_end ? phase : nullptr});
    for (const CardDemand& demand : sizes.cards) {
      if (demand.IsWholeCard() && demand.role == ContainerRole::kApp)
        part.whole_cards = std::min<int64_t>(part.whole_cards + demand.count, kMaxDeviceShares);
    }
    std::ranges::copy_if(sizes.host.launch.others(), std::back_inserter(part.devices),
                         [](const auto& entry) { return entry.first->BelongsToVendor(); });
  }
  ChooseMembers(is_own);
  DivideMinimum();
  ChooseQueue();
}

void WorkloadGang::ChooseMembers(IsOwn is_own) {
  const std::vector<PodSetSpec>& sets = workload_.pod_sets;
  const v1::WorkloadKind& kind = *workload_.kind;
  const bool has_cards = std::ranges::any_of(parts_, &Part::has_cards);
  const bool reads_topology = !kind.on_request() || kind.topology_is_request();
  const auto asks = [&](const PodSetSpec& set) {
    return WantsGang(set.pod.metadata()).value_or(reads_topology && RequiresTopology(set));
  };
  const bool is_gang = workload_.wants_gang.value_or((has_cards && !kind.on_request()) ||
                                                     std::ranges::any_of(sets, asks));
  // Pods that only prefer one domain must know each other, but need not start together.
  const bool is_loose = !is_gang && !workload_.wants_gang && reads_topology &&
                        std::ranges::any_of(sets, PrefersTopology);
  if (!is_gang && !is_loose) return;
  // The sets without cards come to Berth only for the sake of members that have some.
  bool gang_has_cards = false;
  for (const bool with_cards : {true, false}) {
    for (size_t i = 0; i < sets.size(); ++i) {
      if (parts_[i].has_cards != with_cards) continue;
      const v1::Pod& pod = sets[i].pod;
      parts_[i].is_member = WantsGang(pod.metadata()).value_or(true) && !NamesGang(pod) &&
                            pod.spec().node_name().empty() &&
                            is_own(i, with_cards, with_cards || gang_has_cards);
      gang_has_cards |= with_cards && parts_[i].is_member;
      if (is_loose) parts_[i].minimum = 0;
    }
  }
}

// A minimum for the whole gang goes to the sets in order, which puts a master before its workers.
void WorkloadGang::DivideMinimum() {
  if (workload_.min_members.value_or(0) == 0) return;
  int32_t left = *workload_.min_members;
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].minimum = std::min(workload_.pod_sets[i].count, left);
    left -= parts_[i].minimum;
  }
}

// Members in two queues could never start, so sets that name another than those with cards stay
// out.
void WorkloadGang::ChooseQueue() {
  for (const bool has_cards : {true, false}) {
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Labels annotations = ToLabels(workload_.pod_sets[i].pod.metadata().annotations());
      const std::optional<std::string_view> named = NamedQueue(annotations);
      if (!parts_[i].is_member || parts_[i].has_cards != has_cards || !named) continue;
      if (queue_.empty()) queue_ = *named;
      parts_[i].is_member = queue_ == *named;
    }
  }
  if (queue_.empty()) queue_ = workload_.queue;
}

std::string WorkloadGang::NameOf(size_t set, std::string_view number) const {
  std::string name =
      absl::StrCat(absl::AsciiStrToLower(workload_.kind->kind()), "/", workload_.name);
  if (!workload_.kind->gang_label().empty()) absl::StrAppend(&name, "/", number);
  if (parts_[set].phase != nullptr) absl::StrAppend(&name, "/", parts_[set].phase->role);
  return name;
}

StringMap WorkloadGang::AnnotationsOf(size_t set, std::string_view number, bool has_started,
                                      absl::FunctionRef<int32_t(size_t)> outsiders,
                                      const std::optional<RoleCounts>& only) const {
  const PodSetSpec& own = workload_.pod_sets[set];
  const bool follows = has_started || IsLater(own);
  Counts by_role = {{own.role, 0}};
  Counts devices;
  Followers followers;
  bool has_later_cards = false;
  bool has_first_cards = false;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const PodSetSpec& other = workload_.pod_sets[i];
    const Part& part = parts_[i];
    if (!part.is_member || part.phase != parts_[set].phase || (follows && i != set)) continue;
    const int32_t needed = std::clamp(part.minimum - outsiders(i), 0, kMaxGangSize);
    const int32_t now = IsLater(other) && i != set ? 0 : std::min(needed, other.at_first);
    if (now > 0) by_role[other.role] += now;
    if (i == set || IsLater(other)) followers.Add(needed - now, part.whole_cards);
    has_first_cards |= now > 0 && part.has_cards;
    has_later_cards |= now < needed && !part.devices.empty();
    for (const auto& [resource, amount] : part.devices) {
      // No pod that asks for more could ever start, and the sum stays in range.
      if (needed > 0) devices[resource->name] += needed * std::min<int64_t>(amount, 1 << 30);
    }
  }
  StringMap annotations;
  followers.Annotate(by_role[own.role], annotations);
  if (only) {
    LowerTo(*only, by_role);
    // Pods without cards take none from others, and the later ones may make an autoscaler add
    // nodes.
    has_later_cards &= has_first_cards;
  }
  annotations[kWorkloadGang] = NameOf(set, number);
  annotations[kWorkloadRole] = own.role;
  annotations[kWorkloadMinimum] = Join(by_role);
  if (has_later_cards && !follows) annotations[kWorkloadResources] = Join(devices);
  if (!queue_.empty() && !NamedQueue(ToLabels(own.pod.metadata().annotations())))
    annotations[kQueueName] = queue_;
  return annotations;
}

}  // namespace berth
