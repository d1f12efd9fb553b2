#include "core/inspect/lookup.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/cache/stored_object.h"
#include "core/kube/pod_reader.h"
#include "core/model/device.h"
#include "core/model/object_key.h"
#include "core/model/pod.h"
#include "core/model/suggestion.h"

namespace berth {
namespace {

absl::Status Unknown(std::string_view kind, std::string_view name,
                     absl::Span<const std::string_view> known) {
  return absl::NotFoundError(absl::StrCat(kind, " ", name, " is unknown", DidYouMean(name, known)));
}

// The workloads that a file may hold, and whose pods may have no gang to name them.
constexpr std::string_view kNumberedKinds[] = {"deployment", "replicaset", "statefulset", "job"};

// The name of a job, as a person would type it.
struct JobName {
  // Either may be empty, for any.
  std::string_view namespace_name;
  std::string_view kind;
  std::string_view name;

  bool Is(std::string_view other_kind, std::string_view other_name) const {
    return other_name == name && (kind.empty() || absl::EqualsIgnoreCase(kind, other_kind));
  }

  // A workload's gang is named "kind/name", and then perhaps its replica and its phase.
  bool IsGangOf(const Pod& pod) const {
    if (pod.batch.gang.empty()) return false;
    const std::string_view gang = NameOfKey(pod.batch.gang);
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(gang, absl::MaxSplits('/', 1));
    return Is("podgroup", gang) || Is(parts.first, parts.second) ||
           Is(parts.first, parts.second.substr(0, parts.second.find('/')));
  }

  bool IsWorkloadOf(const CachedPod& cached, const WorkloadKinds& kinds) const {
    // Controllers name pods after their workload, so few have to be parsed.
    if (!cached.pod->name().starts_with(name)) return false;
    const v1::Pod object = StoredPod(cached.stored);
    if (const auto workload = kinds.WorkloadOf(object.metadata());
        workload && Is(workload->kind->kind(), workload->name))
      return true;
    // The pods of a workload in a file have no owner, and are numbered. They do not tell its kind.
    std::string_view number = cached.pod->name().substr(name.size());
    const auto is_of = [&](std::string_view other_kind) { return Is(other_kind, name); };
    if (cached.pod->uid.empty() && std::ranges::any_of(kNumberedKinds, is_of) &&
        absl::ConsumePrefix(&number, "-") && std::ranges::all_of(number, absl::ascii_isdigit))
      return true;
    const Labels& labels = cached.pod->meta.labels;
    const std::string revision = absl::StrCat("-", labels.Find("pod-template-hash").value_or(""));
    return Is("job", labels.Find("volcano.sh/job-name").value_or("")) ||
           std::ranges::any_of(object.metadata().owner_references(), [&](const auto& owner) {
             return Is(owner.kind(), owner.name()) ||
                    Is("deployment", absl::StripSuffix(owner.name(), revision));
           });
  }
};

// The pods of the job in each namespace that has it.
absl::btree_map<std::string_view, std::vector<const CachedPod*>> FindJobs(
    const JobName& job, const ClusterState& state) {
  const auto order = [](const CachedPod* cached) {
    const Pod& pod = *cached->pod;
    return std::tuple(cached->assigned.has_value(), pod.terminating, pod.request->cards.empty(),
                      cached->arrival);
  };
  absl::btree_map<std::string_view, std::vector<const CachedPod*>> found;
  for (const CachedPod* cached : state.pods.List()) {
    const std::string_view namespace_name = cached->pod->namespace_name();
    if (!job.namespace_name.empty() && namespace_name != job.namespace_name) continue;
    if (job.IsGangOf(*cached->pod) || job.IsWorkloadOf(*cached, *state.workload_kinds))
      found[namespace_name].push_back(cached);
  }
  for (auto& [namespace_name, pods] : found) std::ranges::sort(pods, {}, order);
  return found;
}

}  // namespace

absl::StatusOr<const CachedPod*> LookUpPod(const v1::PodRef& ref, const PodTable& pods) {
  if (const CachedPod* cached = pods.Find(ref)) return cached;
  if (ref.name().empty())
    return absl::InvalidArgumentError("the request names no pod; set pod_ref.name");
  const std::string key = PodKey(ref.namespace_(), ref.name());
  if (const CachedPod* other = pods.Find(key)) {
    return absl::NotFoundError(absl::StrCat("pod ", key, " now has the uid ", other->pod->uid,
                                            "; give that one, or none"));
  }
  std::vector<std::string_view> keys;
  std::vector<const CachedPod*> namesakes;
  for (const CachedPod* cached : pods.List()) {
    keys.push_back(cached->pod->key);
    if (cached->pod->name() == ref.name() && SameUid(cached->pod->uid, ref.uid()))
      namesakes.push_back(cached);
  }
  if (!ref.namespace_().empty() || namesakes.empty()) return Unknown("pod", key, keys);
  if (namesakes.size() == 1) return namesakes.front();
  return absl::NotFoundError(absl::StrCat(namesakes.size(), " namespaces have a pod ", ref.name(),
                                          "; name one, as in ", namesakes.front()->pod->key));
}

absl::StatusOr<std::vector<const CachedPod*>> LookUpJob(const v1::PodRef& ref,
                                                        const ClusterState& state) {
  const absl::StatusOr<const CachedPod*> pod = LookUpPod(ref, state.pods);
  if (pod.ok()) return std::vector{*pod};
  if (!absl::IsNotFound(pod.status()) || !ref.uid().empty()) return pod.status();
  JobName job{.namespace_name = ref.namespace_(), .name = ref.name()};
  if (const size_t slash = job.name.find('/'); slash != std::string_view::npos) {
    job.kind = job.name.substr(0, slash);
    job.name.remove_prefix(slash + 1);
  }
  auto found = FindJobs(job, state);
  // To a command, "pytorchjob/bert" looks like a namespace and a name.
  if (found.empty() && !ref.namespace_().empty())
    found = FindJobs({.kind = ref.namespace_(), .name = ref.name()}, state);
  if (found.size() == 1) return found.begin()->second;
  const std::string key = PodKey(ref.namespace_(), ref.name());
  if (const auto usual = found.find(NamespaceOfKey(key)); usual != found.end())
    return usual->second;
  if (!found.empty()) {
    return absl::NotFoundError(absl::StrCat(found.size(), " namespaces have a job ", ref.name(),
                                            "; name one, as in ", found.begin()->first, "/",
                                            ref.name()));
  }
  if (const std::optional<std::string> group = LookUpEmptyGroup(ref, state))
    return absl::NotFoundError(absl::StrCat("PodGroup ", *group, " has no pods"));

  std::vector<std::string_view> known;
  for (const CachedPod* cached : state.pods.List()) {
    // There are pods of this name, and their error says what to do.
    if (ref.namespace_().empty() && cached->pod->name() == ref.name()) return pod.status();
    known.push_back(cached->pod->key);
    if (!cached->pod->batch.gang.empty()) known.push_back(cached->pod->batch.gang);
  }
  return Unknown("pod or job", key, known);
}

std::optional<std::string> LookUpEmptyGroup(const v1::PodRef& ref, const ClusterState& state) {
  std::vector<std::string> keys = {PodKey(ref.namespace_(), ref.name())};
  if (state.FindPodGroup(keys.front()) == nullptr) {
    keys.clear();
    state.pod_groups.ForEach([&](const std::string& key, const CachedPodGroup& /*group*/) {
      if (ref.namespace_().empty() && NameOfKey(key) == ref.name()) keys.push_back(key);
    });
  }
  if (keys.size() != 1 || !state.pods.MembersOf(keys.front()).unfinished.empty())
    return std::nullopt;
  return keys.front();
}

absl::StatusOr<NodeId> LookUpNode(const std::string& name, const Ledger& ledger) {
  if (const std::optional<NodeId> node = ledger.FindPresent(name)) return *node;
  std::vector<std::string_view> names;
  for (const auto& [known, id] : ledger.ids_by_name()) {
    if (ledger.info(id).present()) names.push_back(known);
  }
  return Unknown("node", name, names);
}

absl::StatusOr<CardPlace> LookUpCard(const std::string& id, const Ledger& ledger) {
  std::optional<CardPlace> found;
  std::vector<std::string_view> ids;
  bool has_plain_cards = false;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    const std::vector<Device>& devices = ledger.info(node).node().devices;
    for (int i = 0; std::cmp_less(i, devices.size()); ++i) {
      has_plain_cards |= devices[i].kind->plain;
      if (devices[i].kind->plain) continue;
      ids.push_back(devices[i].id);
      if (devices[i].id != id) continue;
      if (found) {
        return absl::InvalidArgumentError(
            absl::StrCat("card ", id, " is on both ", ledger.info(found->node).name(), " and ",
                         ledger.info(node).name(), "; name a node instead"));
      }
      found = {node, i};
    }
  }
  if (found) return *found;
  absl::Status unknown = Unknown("card", id, ids);
  if (!has_plain_cards) return unknown;
  return absl::NotFoundError(absl::StrCat(
      unknown.message(), " (only the kubelet knows who has a plain card; drain its node instead)"));
}

}  // namespace berth
