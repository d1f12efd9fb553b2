#include "core/kube/workloads/gang.h"

#include <algorithm>
#include <iterator>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/card_constraints.h"
#include "core/kube/faults.h"
#include "core/kube/node_constraints.h"
#include "core/kube/pod_sizes.h"
#include "core/kube/selector_syntax.h"
#include "core/model/batch.h"
#include "core/model/request.h"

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

std::string RequiredLabel(const PodSetSpec& set) {
  const StringMap& annotations = set.pod.metadata().annotations();
  const auto found = annotations.find(kRequiredTopology);
  return found == annotations.end() ? "" : found->second;
}

// Whether the later pods of `other` are to join the first of `own` in any domain that it requires.
bool JoinsDomainOf(const PodSetSpec& other, const PodSetSpec& own) {
  // Each slice has a domain of its own.
  if (RequiredLabel(own).empty()) return !RequiresTopology(own);
  return RequiredLabel(own) == RequiredLabel(other);
}

// One for each way to meet its node selector and required affinity. Empty if any node may do.
std::vector<std::string> NodeSelectorsOf(const Request& request) {
  std::vector<std::string> selectors;
  for (AffinityTerm& term : request.affinity.value_or(std::vector<AffinityTerm>(1))) {
    Selector& all = term.on_labels;
    all.insert(all.end(), request.node_selector.begin(), request.node_selector.end());
    const std::string& text = selectors.emplace_back(DescribeSelector(all));
    if (all.empty() || text.find(';') != std::string::npos || !ParseSelector(text).ok()) return {};
  }
  return selectors;
}

// Whole names, or else parts of names between stars.
std::vector<std::string> ModelsOf(const Request& request) {
  if (request.card_filters.size() != 1) return {};
  const CardFilter& filter = request.card_filters.front();
  if (filter.models) return *filter.models;
  std::vector<std::string> parts = filter.use_types.value_or(CardFilter::Names());
  for (std::string& part : parts) part = absl::StrCat("*", part, "*");
  return parts;
}

// As kubectl writes taints. Kubernetes may add a toleration for each device that a pod asks for.
std::vector<std::string> TolerationsOf(const Request& request,
                                       const std::vector<Resources::Entry>& devices) {
  std::vector<std::string> texts;
  texts.reserve(request.tolerations.size() + devices.size());
  for (const auto& [key, effect, value] : request.tolerations)
    texts.push_back(absl::StrCat(key, value ? "=" : "", value.value_or(""), ":", effect));
  for (const auto& [resource, amount] : devices) texts.push_back(resource->name + ":NoSchedule");
  return texts;
}

// All that any of several sets may use, where a set that lists nothing may use everything.
struct Choices {
  void Add(const std::vector<std::string>& more) {
    is_open |= more.empty();
    listed.insert(more.begin(), more.end());
  }

  void Annotate(std::string_view key, std::string_view separator, StringMap& annotations) const {
    if (!is_open && !listed.empty()) annotations[key] = absl::StrJoin(listed, separator);
  }

  absl::btree_set<std::string> listed;
  bool is_open = false;
};

void AnnotatePlaces(const auto& later_parts, StringMap& annotations) {
  Choices nodes;
  Choices models;
  Choices tolerations;
  for (const auto* part : later_parts) {
    nodes.Add(part->nodes);
    models.Add(part->models);
    tolerations.Add(part->tolerations);
  }
  nodes.Annotate(kWorkloadNodes, ";", annotations);
  models.Annotate(kWorkloadModels, ",", annotations);
  tolerations.Annotate(kWorkloadTolerations, ",", annotations);
}

void AddDevices(const std::vector<Resources::Entry>& of_one, int32_t pods, Counts& devices) {
  for (const auto& [resource, amount] : of_one) {
    // No pod that asks for more could ever start, and the sum stays in range.
    if (pods > 0) devices[resource->name] += pods * std::min<int64_t>(amount, 1 << 30);
  }
}

bool IsLater(const PodSetSpec& set) { return set.after_start && !set.after_end; }

void LowerTo(const RoleCounts& limits, Counts& by_role) {
  for (auto& [role, count] : by_role)
    count = std::min<int64_t>(count, limits.contains(role) ? limits.at(role) : 0);
}

// The pods that are created only once a set's first pods have nodes.
struct Followers {
  void Add(const PodSetSpec& set, int32_t count, int32_t whole_cards) {
    if (count == 0 || whole_cards == 0) return;
    all_cards += int64_t{count} * whole_cards;
    if (whole_cards <= cards) return;
    cards = whole_cards;
    largest = &set;
  }

  // Each of the first pods answers for its part.
  void Annotate(const PodSetSpec& own, int64_t first_pods, StringMap& annotations) const {
    if (cards == 0 || first_pods == 0) return;
    const int64_t pods = all_cards / cards;
    const int64_t each = std::min<int64_t>((pods + first_pods - 1) / first_pods, kMaxGangSize);
    annotations[kWorkloadFollowers] = absl::StrCat(each, "x", cards);
    if (RequiredLabel(*largest) != RequiredLabel(own))
      annotations[kWorkloadTopology] = RequiredLabel(*largest);
    const std::string& priority_class = largest->pod.spec().priority_class_name();
    if (priority_class != own.pod.spec().priority_class_name())
      absl::StrAppend(&annotations[kWorkloadFollowers], "@", priority_class);
  }

  int64_t all_cards = 0;
  // Of one pod of the largest set, as which they all count.
  int32_t cards = 0;
  const PodSetSpec* largest = nullptr;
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
    const Labels annotations = ToLabels(set.pod.metadata().annotations());
    const PodSizes sizes = ReadPodSizes(set.pod, annotations, catalog, ignored, ignored);
    Request request{.cards = sizes.cards};
    ReadNodeConstraints(set.pod.spec(), ignored, request);
    ReadCardConstraints(annotations, catalog, ignored, request);
    Part& part = parts_.emplace_back(
        Part{.has_cards = !sizes.cards.empty() || !set.pod.spec().resource_claims().empty(),
             .minimum = set.minimum,
             .phase = set.after_start || set.after_end ? phase : nullptr,
             .nodes = NodeSelectorsOf(request),
             .models = ModelsOf(request)});
    for (const CardDemand& demand : sizes.cards) {
      if (demand.IsWholeCard() && demand.role == ContainerRole::kApp)
        part.whole_cards = std::min<int64_t>(part.whole_cards + demand.count, kMaxDeviceShares);
    }
    std::ranges::copy_if(sizes.host.launch.others(), std::back_inserter(part.devices),
                         [](const auto& entry) { return entry.first->BelongsToVendor(); });
    part.tolerations = TolerationsOf(request, part.devices);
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
  std::vector<const Part*> later;
  bool has_first_cards = false;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const PodSetSpec& other = workload_.pod_sets[i];
    const Part& part = parts_[i];
    if (!part.is_member || part.phase != parts_[set].phase || (follows && i != set)) continue;
    const int32_t needed = std::clamp(part.minimum - outsiders(i), 0, kMaxGangSize);
    const int32_t now = IsLater(other) && i != set ? 0 : std::min(needed, other.at_first);
    if (now > 0) by_role[other.role] += now;
    if ((i == set || IsLater(other)) && JoinsDomainOf(other, own))
      followers.Add(other, needed - now, part.whole_cards);
    has_first_cards |= now > 0 && part.has_cards;
    if (now < needed && !part.devices.empty()) later.push_back(&part);
    AddDevices(part.devices, needed, devices);
  }
  StringMap annotations;
  followers.Annotate(own, by_role[own.role], annotations);
  AnnotatePlaces(later, annotations);
  if (only) LowerTo(*only, by_role);
  // Overdue pods without cards take none from others, and the later ones may make an autoscaler add
  // nodes.
  const bool promises = !later.empty() && !follows && (!only || has_first_cards);
  annotations[kWorkloadGang] = NameOf(set, number);
  annotations[kWorkloadRole] = own.role;
  annotations[kWorkloadMinimum] = Join(by_role);
  if (promises) annotations[kWorkloadResources] = Join(devices);
  if (!queue_.empty() && !NamedQueue(ToLabels(own.pod.metadata().annotations())))
    annotations[kQueueName] = queue_;
  return annotations;
}

}  // namespace berth
