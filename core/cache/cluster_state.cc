#include "core/cache/cluster_state.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "core/batch/cost_estimator.h"
#include "core/fit/card_rules.h"
#include "core/kube/names.h"
#include "core/model/interned.h"
#include "core/model/object_key.h"
#include "core/model/resources.h"

namespace berth {
namespace {

constexpr int kMaxOtherDevices = 32;

// What weights divide even if no queue names it. Each check of a queue goes through these, so they
// are only those that the nodes have.
std::vector<Interned<Resource>> ListAlwaysCounted(const Ledger& ledger, Catalog& catalog) {
  Names& names = catalog.names;
  absl::btree_set<VendorId> vendors = {0};
  for (const Interned<DeviceKind>& kind : ledger.kinds()) vendors.insert(kind->vendor);
  std::vector<Interned<Resource>> counted = {names.ResourceNamed(kCpu),
                                             names.ResourceNamed(kMemory)};
  for (const VendorId id : vendors) {
    const v1::Vendor& vendor = catalog.settings.vendors[id];
    for (const std::string* name :
         {&vendor.count_resource(), &vendor.memory_resource(), &vendor.cores_resource()}) {
      if (!name->empty()) counted.push_back(names.ResourceNamed(*name));
    }
  }
  int others = 0;
  for (const auto& [resource, amount] : ledger.queues().capacity().host().others()) {
    // A class of DRA devices may be cards of several models.
    if (resource->role == Resource::Role::kExtended && IsExtendedResource(resource->name) &&
        !absl::StrContains(resource->name, "deviceclass/") && ++others <= kMaxOtherDevices)
      counted.push_back(resource);
  }
  return counted;
}

// Whether more members of its workload follow it, whose cards must be promised.
bool HasPromise(const Pod& pod) {
  // Anybody can write the annotation on a pod that never passed its queue.
  return pod.batch.workload != nullptr && !pod.batch.workload->resources.empty() &&
         (!pod.bound || pod.batch.admitted_queue);
}

bool IsPart(const Interned<DeviceKind>& kind) { return kind->part.has_value(); }

// Whether the member has slices or replicas, or could get nothing else.
bool TakesPartsOfCards(const CachedPod& member, const ClusterState& state) {
  const Pod& pod = *member.pod;
  if (pod.request->cards.empty()) return false;
  if (!member.assigned)
    return std::ranges::all_of(*KindsFor(pod, state.settings(), state.ledger), IsPart);
  return std::ranges::any_of(state.ledger.info(member.assigned->node).node().devices, IsPart,
                             &Device::kind);
}

using Kinds = std::vector<Interned<DeviceKind>>;

// Null unless those that `is_wanted` are all of one model.
Interned<Resource> OnlyModelOf(const Kinds& kinds, auto is_wanted) {
  Interned<Resource> only;
  for (const Interned<DeviceKind>& kind : kinds) {
    if (!is_wanted(*kind)) continue;
    if (only.get() != nullptr && only != kind->model_resource) return {};
    only = kind->model_resource;
  }
  return only;
}

// A count of cards is of whole ones if there are any, unless a member shows otherwise.
QueueAmounts CostOfPromise(const QueueAmounts& requests, const CachedPods& members,
                           const ClusterState& state) {
  Kinds kinds = state.ledger.kinds();
  const auto takes_parts = [&](const CachedPod* member) {
    return TakesPartsOfCards(*member, state);
  };
  if (std::ranges::any_of(kinds, IsPart) && !std::ranges::all_of(kinds, IsPart) &&
      std::ranges::none_of(members, takes_parts))
    std::erase_if(kinds, IsPart);
  QueueAmounts cost = LeastCostOf(requests, kinds);
  // A key counts only where a queue names it, but a model always does.
  for (Resources::Entry& entry : cost) {
    if (entry.first->role != Resource::Role::kModelKey) continue;
    const Interned<Resource> model = OnlyModelOf(state.ledger.kinds(), [&](const DeviceKind& kind) {
      return entry.first->Covers(*kind.model_resource);
    });
    if (model.get() != nullptr) entry.first = model;
  }
  return cost;
}

// Those that any member could get, whether it exists yet or not.
Kinds KindsForWorkload(const WorkloadMinimum& workload, const CachedPods& members,
                       const ClusterState& state) {
  const Request& later = *workload.later_pods;
  // A webhook may yet add to their tolerations.
  const Request anywhere{.affinity = later.affinity, .tolerations = {Toleration()}};
  Kinds kinds = *state.ledger.KindsFor(anywhere, [](const DeviceKind&) { return true; });
  for (const CardFilter& filter : later.card_filters) {
    std::erase_if(kinds, [&](const Interned<DeviceKind>& kind) {
      return !Allows(filter, *kind, state.settings().vendors[kind->vendor].name());
    });
  }
  // Their nodes may be yet to come, with any model.
  if (kinds.empty()) return kinds;
  absl::flat_hash_set<const Request*> seen;
  for (const CachedPod* member : members) {
    const Pod& pod = *member->pod;
    if (!pod.request->cards.empty() && seen.insert(pod.request.get()).second)
      std::ranges::copy(*KindsFor(pod, state.settings(), state.ledger), std::back_inserter(kinds));
  }
  return kinds;
}

// Idle cards of another model are of no use to members that can get only one.
QueueAmounts CostOfPromise(const WorkloadMinimum& workload, const CachedPods& members,
                           const ClusterState& state) {
  QueueAmounts cost = CostOfPromise(workload.resources, members, state);
  const Kinds kinds = KindsForWorkload(workload, members, state);
  for (const Resources::Entry& count : QueueAmounts(cost)) {
    if (count.first->role != Resource::Role::kDeviceCount) continue;
    const Interned<Resource> model = OnlyModelOf(kinds, [&](const DeviceKind& kind) {
      return kind.vendor == count.first->vendor && kind.resource.get() == nullptr &&
             !kind.counts_slots;
    });
    if (model.get() != nullptr) cost.emplace_back(model, count.second);
  }
  return cost;
}

// Whether the gang's members have taken all of `promise`.
bool UsesAllOf(const QueueAmounts& promise, const std::string& gang, const ClusterState& state) {
  const CachedPods& members = state.pods.MembersOf(gang).unfinished;
  const Footprint* used = state.ledger.queues().UsedByGang(gang);
  const auto is_used = [&](const Resources::Entry& entry) {
    return used->Get(*entry.first) >= entry.second;
  };
  // The ledger counts nominated members too, and those may never start.
  const auto is_assigned = [](const CachedPod* cached) { return cached->assigned.has_value(); };
  return used != nullptr && std::ranges::all_of(promise, is_used) &&
         std::ranges::any_of(members, &CachedPod::bound) &&
         std::ranges::count_if(members, is_assigned) >= used->Get({.role = Resource::Role::kPods});
}

// Whether a later pod runs, and then no other came for a long time. A new engine has no better sign
// that the workload has had all its pods.
bool HasStoppedGrowing(const CachedPods& members, const ClusterState& state) {
  bool has_later_pod = false;
  absl::Time newest_running = absl::InfinitePast();
  absl::Time next = state.changed_at;
  for (const CachedPod* member : members) {
    const Pod& pod = *member->pod;
    if (member->bound()) {
      has_later_pod |= !HasPromise(pod) && !pod.request->cards.empty();
      newest_running = std::max(newest_running, pod.created);
    } else {
      next = std::min(next, pod.created);
    }
  }
  // Without creation times it cannot tell, and a promise that came back could release the gang.
  return has_later_pod && (newest_running == absl::InfiniteFuture() ||
                           next > newest_running + state.settings().gang_start_timeout);
}

// Whether the promise that `carrier` has, at a cost of `least`, has been used.
bool HasUsedPromise(const CachedPod& carrier, const QueueAmounts& least,
                    const ClusterState& state) {
  if (!carrier.bound()) return false;
  const BatchSpec& batch = carrier.pod->batch;
  if (UsesAllOf(least, batch.gang, state)) return true;
  // The first snapshot has the pods in any order, so only its last word counts.
  if (!state.ready && state.snapshot == 1)
    return HasStoppedGrowing(state.pods.MembersOf(batch.gang).unfinished, state);
  const QueueAmounts* used = state.used_promises.Find(batch.gang);
  return used != nullptr && *used == batch.workload->resources;
}

// The promise lasts until it has been used, or no member carries it.
void UpdateWorkloadPromise(const std::string& gang, const Pod* changed, ClusterState& state) {
  const bool was_used = state.used_promises.Find(gang) != nullptr;
  if ((changed == nullptr || !HasPromise(*changed)) && !was_used &&
      state.ledger.queues().MinResourcesOf(gang) == nullptr)
    return;
  const GangMembers& members = state.pods.MembersOf(gang);
  const CachedPod* newest = nullptr;
  for (const CachedPod* cached : members.unfinished) {
    if (HasPromise(*cached->pod) && (newest == nullptr || cached->arrival > newest->arrival))
      newest = cached;
  }
  if (newest == nullptr || members.succeeded > 0 || newest->pod->batch.queue.empty()) {
    if (was_used) state.used_promises.Erase(gang);
    state.ledger.SetMinResources(gang, "", {});
    return;
  }
  const BatchSpec& batch = newest->pod->batch;
  QueueAmounts least = CostOfPromise(*batch.workload, members.unfinished, state);
  state.ledger.CountQueues();
  const bool is_used = HasUsedPromise(*newest, least, state);
  if (is_used) state.used_promises.Edit(gang) = batch.workload->resources;
  if (was_used && !is_used) state.used_promises.Erase(gang);
  // If the cluster is too small, only the later pods can make an autoscaler add nodes.
  const auto is_too_much = [&](const Resources::Entry& entry) {
    return entry.second > state.ledger.queues().capacity().Get(*entry.first);
  };
  if (is_used || std::ranges::any_of(least, is_too_much)) least.clear();
  state.ledger.SetMinResources(gang, batch.queue, std::move(least));
}

}  // namespace

absl::StatusOr<ClusterState> ClusterState::Create(const v1::Config& config) {
  absl::StatusOr<Catalog> catalog = Catalog::FromConfig(config);
  if (!catalog.ok()) return catalog.status();
  ClusterState state{std::make_shared<const v1::Config>(config), *std::move(catalog)};
  state.workload_kinds = std::make_shared<const WorkloadKinds>(*state.config);
  state.RefreshQueues();
  return state;
}

absl::Status ClusterState::CheckReady() const {
  if (ready) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the engine has no whole snapshot; send one through Sync, ending with snapshot_complete, or "
      "start the server with -f");
}

const SharedMap<std::string, SentObject>& ClusterState::SentOf(std::string_view kind) const {
  static const auto& none = *new SharedMap<std::string, SentObject>();
  const auto found = sent->find(kind);
  return found == sent->end() ? none : found->second;
}

const PodGroup* ClusterState::FindPodGroup(std::string_view key) const {
  const CachedPodGroup* found = pod_groups.Find(key);
  return found == nullptr ? nullptr : &found->group;
}

bool ClusterState::NeedsCycle(const Pod& pod) const {
  if (pod.batch.gang.empty()) return false;
  if (pod.batch.topology || pod.batch.sub_group != nullptr) return true;
  // Volcano makes a group of one for every plain pod.
  const PodGroup* group = FindPodGroup(pod.batch.gang);
  if (group == nullptr) return pod.batch.gang_size != 1 || HasPromise(pod);
  return group->min_members > 1 || group->topology || !group->sub_group_policies.empty() ||
         !group->fault.empty();
}

const TopologyConstraint* ClusterState::RequiredDomainOf(const Pod& pod) const {
  const auto required = [](const std::optional<TopologyConstraint>& topology) {
    return topology && topology->required;
  };
  const BatchSpec& batch = pod.batch;
  if (batch.gang.empty()) return nullptr;
  if (batch.sub_group != nullptr && required(batch.sub_group->topology))
    return &*batch.sub_group->topology;
  if (required(batch.topology)) return &*batch.topology;
  const PodGroup* group = FindPodGroup(batch.gang);
  return group != nullptr && required(group->topology) ? &*group->topology : nullptr;
}

void ClusterState::UpdateMinResources(const std::string& gang, const Pod* member) {
  const CachedPodGroup* cached = pod_groups.Find(gang);
  if (cached == nullptr) {
    UpdateWorkloadPromise(gang, member, *this);
    return;
  }
  // A job whose members have begun to finish will not grow.
  if (cached->group.min_resources.empty() || cached->has_used_min_resources ||
      pods.MembersOf(gang).succeeded > 0) {
    if (ledger.queues().MinResourcesOf(gang) != nullptr) ledger.SetMinResources(gang, "", {});
    return;
  }
  const PodGroup& group = cached->group;
  // A group that names no queue leaves that to its pods.
  const CachedPods& members = pods.MembersOf(gang).unfinished;
  std::string queue = group.queue;
  if (queue.empty() && member == nullptr && !members.empty())
    member = (*std::ranges::min_element(members, {}, &CachedPod::arrival))->pod.get();
  if (queue.empty())
    queue = member == nullptr ? DefaultQueueOf(NamespaceOfKey(gang)) : member->batch.queue;
  QueueAmounts least = CostOfPromise(group.min_resources, members, *this);
  if (UsesAllOf(least, gang, *this)) {
    pod_groups.Edit(gang).has_used_min_resources = true;
    least.clear();
  }
  ledger.SetMinResources(gang, std::move(queue), std::move(least));
}

std::string_view ClusterState::DefaultQueueOf(std::string_view namespace_name,
                                              bool is_bound) const {
  const NamespaceQueue* queue = namespace_queues.Find(namespace_name);
  return queue == nullptr || (is_bound && !queue->takes_its_pods) ? kDefaultQueue : queue->name;
}

bool ClusterState::RefreshQueues() {
  if (queue_tree != nullptr &&
      std::exchange(queue_tree_nodes, ledger.node_revision()) == ledger.node_revision())
    return false;
  if (!queue_specs->empty() || !settings().queues.empty()) ledger.CountQueues();
  std::vector<Interned<Resource>> counted = ListAlwaysCounted(ledger, catalog);
  if (queue_tree != nullptr && counted == *queue_resources &&
      std::ranges::equal(ledger.kinds(), queue_tree->kinds()))
    return false;
  queue_resources.Edit() = counted;
  std::vector<QueueSpec> specs;
  for (const auto& [name, spec] : *queue_specs) specs.push_back(spec);
  for (const QueueSpec& spec : settings().queues) {
    if (!queue_specs->contains(spec.name)) specs.push_back(spec);
  }
  queue_tree = std::make_shared<const Queues>(std::move(specs), std::move(counted), ledger.kinds(),
                                              catalog.shared_settings);
  ledger.SetQueueTree(queue_tree->tree());
  absl::flat_hash_map<std::string, NodeGroupRules> groups;
  for (const Queues::Queue& queue : queue_tree->all()) {
    if (!queue.node_groups.empty()) groups[queue.spec.name] = queue.node_groups;
  }
  if (groups == *node_groups) return false;
  node_groups.Edit() = std::move(groups);
  return true;
}

}  // namespace berth
