#include "core/kube/unread.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/kube/annotations.h"
#include "core/kube/berth_annotations.h"
#include "core/model/suggestion.h"

namespace berth {
namespace {

struct UnreadKey {
  std::string_view key;
  std::string_view remedy;
};

constexpr std::string_view kWriteFraction =
    "write the limit nvidia.com/gpumem-percentage, such as 50 for half of a card";
constexpr std::string_view kWriteMemory = "write the limit nvidia.com/gpumem, in MiB";
constexpr std::string_view kWriteCores = "write the limit nvidia.com/gpucores, in percent";
constexpr std::string_view kWriteCount = "write the limit nvidia.com/gpu";
constexpr std::string_view kWriteQueue = "write the annotation berth.dev/queue";
constexpr std::string_view kWriteAffinity = "write a pod affinity or anti-affinity";
constexpr std::string_view kWriteBudget = "write a PodDisruptionBudget";
constexpr std::string_view kWritePreemptable = "write volcano.sh/preemptable";
constexpr std::string_view kWriteParent = "write the queue's parent and weight";

// KAI's and Run:ai's.
constexpr auto kCardAnnotations =
    std::to_array<UnreadKey>({{"gpu-fraction", kWriteFraction}, {"gpu-memory", kWriteMemory}});

// Their device plugins expect their own scheduler to have chosen the card.
constexpr auto kCardResources = std::to_array<UnreadKey>({
    {"aliyun.com/gpu-mem", kWriteMemory},
    {"koordinator.sh/gpu", kWriteFraction},
    {"koordinator.sh/gpu-core", kWriteCores},
    {"koordinator.sh/gpu-memory", kWriteMemory},
    {"koordinator.sh/gpu-memory-ratio", kWriteFraction},
    {"koordinator.sh/gpu.shared", kWriteCount},
    {"tencent.com/vcuda-core", kWriteCores},
    {"tencent.com/vcuda-memory", kWriteMemory},
    {"volcano.sh/gpu-memory", "write the limit volcano.sh/vgpu-memory"},
    {"volcano.sh/gpu-number", "write the limit volcano.sh/vgpu-number"},
});

constexpr auto kUnreadAnnotations = std::to_array<UnreadKey>({
    {"gang.scheduling.koordinator.sh/groups", "give all those pods one gang name"},
    {"gpu-fraction-num-devices", kWriteCount},
    {"kai.scheduler/topology-preferred-placement",
     "write kueue.x-k8s.io/podset-preferred-topology"},
    {"kai.scheduler/topology-required-placement", "write kueue.x-k8s.io/podset-required-topology"},
    {"nvidia.com/gpu", kWriteCount},
    {"nvidia.com/gpucores", kWriteCores},
    {"nvidia.com/gpumem", kWriteMemory},
    {"nvidia.com/gpumem-percentage", kWriteFraction},
    {"sla-waiting-time", "room is reserved for any job that has waited for holdRoomAfter"},
    {"volcano.sh/hierarchy", kWriteParent},
    {"volcano.sh/hierarchy-weights", kWriteParent},
    {"volcano.sh/jdb-max-unavailable", kWriteBudget},
    {"volcano.sh/jdb-min-available", kWriteBudget},
    {"volcano.sh/numa-topology-policy", "nvidia.com/numa-bind keeps cards on one NUMA node"},
    {"volcano.sh/revocable-zone", "write a node affinity"},
    {"volcano.sh/task-topology-affinity", kWriteAffinity},
    {"volcano.sh/task-topology-anti-affinity", kWriteAffinity},
    {"volcano.sh/task-topology-task-order", "members start by their priority and index"},
    {"yunikorn.apache.org/allow-preemption", kWritePreemptable},
    {"yunikorn.apache.org/queue", kWriteQueue},
    {"yunikorn.apache.org/task-groups", "write berth.dev/gang and berth.dev/gang-size"},
});

constexpr auto kUnreadLabels = std::to_array<UnreadKey>({
    {"kai.scheduler/preemptibility", kWritePreemptable},
    {"kai.scheduler/queue", kWriteQueue},
    {"quota.scheduling.koordinator.sh/name", kWriteQueue},
    {"runai/queue", kWriteQueue},
    {"yunikorn.apache.org/queue", kWriteQueue},
});

// Other projects' keys that Berth reads and that people type. Their domains have many more keys, so
// only a near miss is noted.
constexpr auto kTypedAnnotations = std::to_array<std::string_view>(
    {"hami.io/device-scoring-weights", "hami.io/gpu-scheduler-policy",
     "hami.io/node-scheduler-policy", "nvidia.com/nouse-gputype", "nvidia.com/nouse-gpuuuid",
     "nvidia.com/numa-bind", "nvidia.com/use-gputype", "nvidia.com/use-gpuuuid",
     "nvidia.com/vgpu-mode", "scheduling.volcano.sh/queue-name", "volcano.sh/preemptable"});

// Each remedy starts with "; ", and is empty where there is nothing to note.
std::string RemedyIn(absl::Span<const UnreadKey> table, std::string_view key) {
  const auto* const found = std::ranges::find(table, key, &UnreadKey::key);
  return found == table.end() ? "" : absl::StrCat("; ", found->remedy);
}

std::string RemedyIfNearMiss(std::string_view key) {
  if (absl::c_linear_search(kTypedAnnotations, key)) return "";
  std::vector<std::string_view> alike;
  for (const std::string_view known : kTypedAnnotations) {
    if (std::abs(std::ssize(known) - std::ssize(key)) <= 2 && DomainOf(known) == DomainOf(key))
      alike.push_back(known);
  }
  return DidYouMean(key, alike);
}

std::string RemedyForAnnotation(std::string_view key) {
  if (absl::StartsWithIgnoreCase(key, "berth.") || absl::StartsWithIgnoreCase(key, "berth/")) {
    if (absl::c_linear_search(kUsersAnnotations, key) ||
        absl::c_linear_search(kOwnAnnotations, key) ||
        absl::c_linear_search(kWorkloadAnnotations, key)) {
      return "";
    }
    return "; Berth reads " + absl::StrJoin(kUsersAnnotations, ", ");
  }
  const std::string remedy = RemedyIn(kCardAnnotations, key) + RemedyIn(kUnreadAnnotations, key);
  return remedy.empty() ? RemedyIfNearMiss(key) : remedy;
}

std::string RemedyForValue(std::string_view key, std::string_view value) {
  return key == kCooldown && !ParseDuration(value) ? "; write a duration such as 10m" : "";
}

std::string RemedyForLabel(const std::string& key, const v1::ObjectMeta& metadata) {
  if (absl::c_linear_search(kUsersAnnotations, key) && !metadata.annotations().contains(key))
    return "; write it as an annotation";
  return RemedyIn(kUnreadLabels, key);
}

// Null if there is none. A value that is no amount shows that the key means something else.
const UnreadKey* FindCardAnnotation(const Labels& annotations, const Request& request) {
  if (!request.cards.empty() || !request.claims.empty()) return nullptr;
  for (const UnreadKey& entry : kCardAnnotations) {
    const std::optional<std::string_view> text = annotations.Find(entry.key);
    double amount = 0;
    if (text && absl::SimpleAtod(*text, &amount) && amount > 0) return &entry;
  }
  return nullptr;
}

bool IsApiServerLimit(std::string_view key) {
  if (key == "pods" || key == "count/pods" || key.starts_with("hugepages-") ||
      key.ends_with(".deviceclass.resource.k8s.io/devices")) {
    return true;
  }
  if (absl::ConsumePrefix(&key, "requests.")) return key != "storage";
  absl::ConsumePrefix(&key, "limits.");
  return key == kCpu || key == kMemory || key == "ephemeral-storage";
}

// The API server counts an extended resource only under "requests.", and Berth counts only memory
// and cores, under "limits.".
std::string RemedyForIdleLimit(std::string_view key) {
  const bool is_limit = absl::ConsumePrefix(&key, "limits.");
  const std::string_view domain = DomainOf(key);
  if (domain == key || domain == "count" || domain.ends_with(".k8s.io") ||
      key.starts_with("requests.")) {
    return "";
  }
  const std::string_view name = key.substr(domain.size() + 1);
  const bool is_count = name == "gpu" || name == "gpu.shared" || name.starts_with("mig-");
  if (is_count) return absl::StrCat("; write requests.", key);
  return is_limit ? "" : absl::StrCat("; write requests.", key, ", or limits.", key);
}

std::vector<std::string> Sorted(std::vector<std::string> notes) {
  std::ranges::sort(notes);
  return notes;
}

void AddNote(std::string_view noun, std::string_view key, std::string_view remedy,
             std::vector<std::string>& notes) {
  if (!remedy.empty())
    notes.push_back(absl::StrCat("the ", noun, " ", Quoted(key), " has no effect", remedy));
}

}  // namespace

std::vector<std::string> NotesOnKeys(const v1::ObjectMeta& metadata) {
  std::vector<std::string> notes;
  for (const auto& [key, value] : metadata.annotations())
    AddNote("annotation", key, RemedyForAnnotation(key) + RemedyForValue(key, value), notes);
  for (const auto& [key, value] : metadata.labels())
    AddNote("label", key, RemedyForLabel(key, metadata) + RemedyForValue(key, value), notes);
  return Sorted(std::move(notes));
}

std::vector<std::string> NotesOnIdleLimits(const v1::ResourceQuota& quota) {
  std::vector<std::string> notes;
  for (const auto& [key, limit] : quota.spec().hard())
    AddNote("quota key", key, RemedyForIdleLimit(key), notes);
  return Sorted(std::move(notes));
}

std::vector<std::string> NotesOnApiServerLimits(const v1::ResourceQuota& quota) {
  std::vector<std::string> notes;
  for (const auto& [key, limit] : quota.spec().hard()) {
    if (!IsApiServerLimit(key)) continue;
    notes.push_back(absl::StrCat("the quota key ", Quoted(key),
                                 " is not checked here; in a cluster, the API server refuses to "
                                 "create the pods that exceed it"));
  }
  return Sorted(std::move(notes));
}

bool AsksForCardByAnnotation(const Labels& annotations, const Request& request) {
  return FindCardAnnotation(annotations, request) != nullptr;
}

void CheckCardsAreServed(const Labels& annotations, const Request& request, Faults& faults) {
  constexpr std::string_view kUnserved = "asks for a GPU in a way that Berth does not serve";
  if (const UnreadKey* entry = FindCardAnnotation(annotations, request))
    faults.Add(AnnotationField(entry->key), absl::StrCat(kUnserved, "; ", entry->remedy));
  for (const auto& [resource, amount] : request.launch.others()) {
    // The configuration may have given the name to a vendor.
    if (resource->BelongsToVendor()) continue;
    const std::string remedy = RemedyIn(kCardResources, resource->name);
    if (remedy.empty()) continue;
    faults.Add(absl::StrCat("resources.limits[", resource->name, "]"),
               absl::StrCat(kUnserved, remedy));
  }
}

}  // namespace berth
