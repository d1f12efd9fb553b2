#include "core/inventory.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/state.pb.h"
#include "core/batch/topology.h"
#include "core/cache/describe.h"
#include "core/cache/pod_table.h"
#include "core/job_inventory.h"
#include "core/ledger/node_info.h"
#include "core/ledger/quota_usage.h"
#include "core/model/device.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/resources.h"
#include "core/model/share.h"

namespace berth {
namespace {

constexpr uint32_t kDefaultPageSize = 100;
constexpr uint32_t kMaxPageSize = 1000;

v1::DeviceInventory::State StateOf(DeviceState state) {
  switch (state) {
    case DeviceState::kInService:
      break;
    case DeviceState::kUnhealthy:
      return v1::DeviceInventory::STATE_UNHEALTHY;
    case DeviceState::kDisabled:
      return v1::DeviceInventory::STATE_DISABLED;
    case DeviceState::kPartitioned:
      return v1::DeviceInventory::STATE_PARTITIONED;
    case DeviceState::kUnadvertised:
      return v1::DeviceInventory::STATE_UNADVERTISED;
    case DeviceState::kUnaccounted:
      return v1::DeviceInventory::STATE_UNACCOUNTED;
    case DeviceState::kNodeNotReady:
      return v1::DeviceInventory::STATE_NODE_NOT_READY;
  }
  return v1::DeviceInventory::STATE_IN_SERVICE;
}

void SetAmounts(const Share& share, v1::DeviceAmounts& amounts) {
  amounts.set_memory_mib(std::min<int64_t>(share.memory_mib, std::numeric_limits<int32_t>::max()));
  amounts.set_cores(share.cores);
  amounts.set_slots(share.slots);
}

void DescribeResident(const Resident& resident, const DeviceKind& kind, bool brief,
                      v1::Resident& out) {
  const Pod& pod = *resident.pod;
  *out.mutable_pod() = RefTo(pod);
  if (!kind.is_dra()) out.set_container(pod.containers[resident.container].name);
  out.set_memory_mib(resident.share.memory_mib);
  out.set_cores(resident.share.cores);
  out.set_priority(pod.meta.priority);
  out.set_priority_class_name(pod.meta.priority_class);
  out.set_bound(pod.bound);
  out.set_reserved(resident.occupant().is_reservation());
  out.set_queue(resident.occupant().queue());
  out.set_gang(pod.batch.gang);
  out.set_container_index(resident.container);
  if (brief) return;
  out.mutable_labels()->insert(pod.meta.labels.begin(), pod.meta.labels.end());
  out.mutable_annotations()->insert(pod.meta.annotations.begin(), pod.meta.annotations.end());
}

std::string ListParts(absl::Span<const Device> card) {
  absl::btree_map<std::string_view, int> counts;
  for (const Device& device : card) {
    if (device.kind->part) ++counts[device.kind->part->name];
  }
  return absl::StrJoin(counts, ", ", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, " x ", entry.first);
  });
}

// `card` is the node's devices from `first` on.
void DescribeCard(const NodeInfo& info, int first, absl::Span<const Device> card,
                  const ClusterState& cluster, bool brief, v1::DeviceInventory& out) {
  const Device& device = card.front();
  out.set_id(device.shown_id());
  out.set_index(device.index);
  out.set_vendor(cluster.settings().vendors[device.kind->vendor].name());
  out.set_model(device.kind->model);
  out.set_numa(device.numa);
  out.set_plain(device.kind->plain);
  out.set_driver(device.kind->driver);
  out.set_state(StateOf(device.kind->part ? info.StateOfCard(first, card.size())
                                          : info.load().devices[first].state));
  if (device.kind->part) out.set_parts(ListParts(card));
  Share used;
  std::vector<std::pair<Resident, const DeviceKind*>> residents;
  for (int i = first; i < first + std::ssize(card); ++i) {
    used += info.DeviceInUse(i).used();
    for (const Resident& resident : info.residents(i))
      residents.emplace_back(resident, info.load().devices[i].kind);
  }
  SetAmounts(CapacityOfCard(card), *out.mutable_capacity());
  SetAmounts(used, *out.mutable_used());
  // The ledger's order depends on its history, which a snapshot does not keep.
  std::ranges::stable_sort(
      residents, {}, [](const auto& entry) { return std::string_view(entry.first.pod->key); });
  for (const auto& [resident, kind] : residents) {
    v1::Resident& described = *out.add_residents();
    DescribeResident(resident, *kind, brief, described);
    DescribeCut(*kind, resident.share, described);
  }
}

void DescribeResources(const NodeInfo& info, v1::NodeInventory& out) {
  const Resources& total = info.load().allocatable;
  const Resources used = info.ResourcesInUse();
  Resources steady;
  for (const auto& [pod, allocation] : info.allocations()) steady += pod->steady;
  const auto add = [&](const Resource& resource) {
    v1::ResourceUse& use = *out.add_resources();
    use.set_name(resource.name);
    use.set_allocatable(total.Get(resource));
    use.set_used(used.Get(resource));
    use.set_steady(steady.Get(resource));
  };
  add({std::string(kCpu), Resource::Role::kCpu});
  add({std::string(kMemory), Resource::Role::kMemory});
  if (total.pods != kUnlimited) add({std::string(kPods), Resource::Role::kPods});
  for (const auto& [resource, amount] : total.others()) add(*resource);
}

// Adds the claims to the cards, which `out` has already, and counts the other devices.
void DescribePools(const NodeInfo& info, const ClaimIndex& index, v1::NodeInventory& out) {
  absl::btree_set<std::pair<int32_t, std::string_view>> claims;
  DevicesByDriver others;
  for (size_t i = 0; i < info.node().pools.size(); ++i) {
    const PoolView& view = info.node().pools[i];
    const PoolUse& use = info.pool_use(i);
    for (const PoolUse::Holder& holder : use.holders()) {
      if (holder.assigned == 0 || holder.claim->key.empty()) continue;
      if (!view.cards.empty()) {
        ForEachCardOf(*holder.claim, info.node(),
                      [&](int32_t card, const Share&) { claims.emplace(card, holder.claim->key); });
      } else if (index.UsersOf(*holder.claim).empty()) {
        others[view.pool->driver].add_claims_without_pod(holder.claim->key);
      }
    }
    for (const int32_t position : view.devices) CountOtherDevice(use, position, others);
  }
  // DRA's cards come after any that are listed once for all their parts.
  const int merged = std::ssize(info.node().devices) - out.devices_size();
  for (const auto& [card, key] : claims) out.mutable_devices(card - merged)->add_claims(key);
  for (auto& [name, driver] : others) {
    driver.set_driver(name);
    std::ranges::sort(*driver.mutable_claims_without_pod());
    *out.add_other_devices() = std::move(driver);
  }
}

void DescribeNode(const NodeInfo& info, const ClusterState& cluster, bool brief,
                  v1::NodeInventory& out) {
  out.set_cordoned(info.node().cordoned);
  DescribeResources(info, out);
  ForEachCard(info.node().devices, [&](int first, absl::Span<const Device> card) {
    DescribeCard(info, first, card, cluster, brief, *out.add_devices());
  });
  DescribePools(info, cluster.ledger.claims(), out);
  for (const v1::Problem& problem : ProblemsOn(info, cluster)) out.add_problems(problem.message());
}

// Of a namespace's limits on one resource, the one with the least left.
void DescribeTightest(const std::string& namespace_name, VendorId vendor, std::string_view resource,
                      int64_t CardTotal::* amount, const QuotaUsage& usage,
                      v1::InventoryResponse& out) {
  std::optional<std::pair<int64_t, int64_t>> tightest;
  for (const ScopedQuota& quota : usage.limits().at(namespace_name)) {
    const int64_t limit = quota.limit[vendor].*amount;
    if (limit == kUnlimited) continue;
    const std::pair left_and_limit(usage.Left(namespace_name, quota)[vendor].*amount, limit);
    tightest = std::min(tightest.value_or(left_and_limit), left_and_limit);
  }
  if (!tightest) return;
  v1::QuotaUse& use = *out.add_quotas();
  use.set_namespace_(namespace_name);
  use.set_resource(resource);
  use.set_limit(tightest->second);
  use.set_used(tightest->second - tightest->first);
}

void DescribeQuotas(const ClusterState& cluster, v1::InventoryResponse& out) {
  const QuotaUsage& usage = cluster.ledger.quotas();
  const std::vector<v1::Vendor>& vendors = cluster.settings().vendors;
  for (const auto& [name, quotas] : usage.limits()) {
    for (size_t id = 0; id < vendors.size(); ++id) {
      DescribeTightest(name, id, vendors[id].memory_resource(), &CardTotal::memory_mib, usage, out);
      DescribeTightest(name, id, vendors[id].cores_resource(), &CardTotal::cores, usage, out);
    }
  }
}

void DescribeHyperNodes(const ClusterState& cluster, v1::InventoryResponse& out) {
  const auto& all = cluster.hyper_nodes->by_name;
  int32_t lowest = std::numeric_limits<int32_t>::max();
  for (const auto& [name, hyper_node] : all) lowest = std::min(lowest, hyper_node.tier);
  Topology topology(cluster.ledger, cluster.hyper_nodes);
  for (const auto& [name, hyper_node] : all) {
    if (hyper_node.tier != lowest) continue;
    v1::HyperNodeInventory& described = *out.add_hyper_nodes();
    described.set_name(name);
    for (const NodeId node : topology.NodesUnder(name))
      described.add_nodes(cluster.ledger.info(node).name());
  }
}

// What only the first page has.
void DescribeCluster(const v1::InventoryRequest& request, const ClusterState& cluster,
                     v1::InventoryResponse& out) {
  if (request.only_topology()) {
    DescribeHyperNodes(cluster, out);
    return;
  }
  DescribeQuotas(cluster, out);
  if (!request.nodes().empty()) return;
  for (const v1::Problem& problem : DeviceProblems(cluster)) out.add_problems(problem.message());
}

}  // namespace

v1::InventoryResponse ListInventory(const v1::InventoryRequest& request,
                                    const ClusterState& cluster) {
  const absl::btree_set<std::string_view> wanted(request.nodes().begin(), request.nodes().end());
  const auto& ids = cluster.ledger.ids_by_name();

  const uint32_t page_size =
      request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize);
  v1::InventoryResponse response;
  response.set_ready(cluster.ready);
  if (!request.job().empty()) {
    *response.mutable_job() = DescribeJob(request.job(), cluster);
    return response;
  }
  if (request.page_token().empty()) DescribeCluster(request, cluster, response);
  for (auto next = ids.lower_bound(request.page_token()); next != ids.end(); ++next) {
    const NodeInfo& info = cluster.ledger.info(next->second);
    if (!info.present() || (!wanted.empty() && !wanted.contains(info.name()))) continue;
    if (std::cmp_equal(response.nodes_size(), page_size)) {
      response.set_next_page_token(info.name());
      break;
    }
    v1::NodeInventory& node = *response.add_nodes();
    node.set_name(info.name());
    if (request.only_topology()) {
      for (const auto& [key, value] : info.node().labels) (*node.mutable_labels())[key] = value;
    } else {
      DescribeNode(info, cluster, request.brief(), node);
    }
  }
  return response;
}

}  // namespace berth
