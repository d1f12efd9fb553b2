#include "core/job_inventory.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/cache/eviction_log.h"
#include "core/cache/pod_table.h"
#include "core/kube/pod_reader.h"
#include "core/model/pod.h"

namespace berth {
namespace {

constexpr int kListedMembers = 1000;
constexpr int kListedEvictions = 100;

bool Names(std::string_view reason, std::string_view name) {
  if (!absl::StrContains(reason, name)) return false;
  const std::vector<std::string_view> words = absl::StrSplit(reason, absl::ByAnyChar(" ,:;"));
  return std::ranges::count(words, name) > 0;
}

// The log does not record the gang of an evicted pod, so this goes by names.
void ListEvictions(std::string_view key, const std::vector<const CachedPod*>& members,
                   const EvictionLog& log, v1::JobInventory& out) {
  absl::flat_hash_set<std::string_view> keys = {key};
  for (const CachedPod* member : members) keys.insert(member->pod->key);
  for (const EvictionLog::Entry& past : log.entries() | std::views::reverse) {
    if (out.evictions_size() == kListedEvictions) return;
    const v1::Eviction& eviction = past->eviction();
    if (keys.contains(PodKey(eviction.namespace_(), eviction.name())) ||
        Names(eviction.reason(), key))
      *out.add_evictions() = *past;
  }
}

}  // namespace

v1::JobInventory DescribeJob(std::string_view key, const ClusterState& cluster) {
  const CachedPods& gang = cluster.pods.MembersOf(key).unfinished;
  std::vector<const CachedPod*> members(gang.begin(), gang.end());
  if (const CachedPod* lone = cluster.pods.Find(key); lone != nullptr && members.empty())
    members.push_back(lone);
  std::ranges::sort(members, {}, [](const CachedPod* member) {
    return std::tuple(member->assigned.has_value(), std::string_view(member->pod->key));
  });
  v1::JobInventory out;
  out.set_placed(std::ranges::count_if(
      members, [](const CachedPod* member) { return member->assigned.has_value(); }));
  out.set_waiting(std::ssize(members) - out.placed());
  for (const CachedPod* member : members | std::views::take(kListedMembers)) {
    v1::JobInventory::Member& listed = *out.add_members();
    *listed.mutable_pod() = RefTo(*member->pod);
    if (member->assigned) listed.set_node(cluster.ledger.info(member->assigned->node).name());
  }
  ListEvictions(key, members, *cluster.evictions, out);
  return out;
}

}  // namespace berth
