#include "core/cache/describe.h"

#include <algorithm>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "berth/v1/config.pb.h"
#include "core/kube/claim_writer.h"
#include "core/kube/faults.h"
#include "core/kube/grant_annotations.h"
#include "core/kube/pod_reader.h"
#include "core/kube/timestamp.h"
#include "core/kube/unread.h"
#include "core/model/card_demand.h"
#include "core/model/node.h"
#include "core/model/pool.h"
#include "core/model/resources.h"

namespace berth {
namespace {

// Null, or a DRA card that a device plugin or another driver offers too. Plain cards have no ids.
const Device* FindCardOfferedTwice(const Node& node) {
  for (const Device& card : node.devices) {
    const auto is_same = [&](const Device& other) {
      return other.kind->driver != card.kind->driver &&
             (other.kind->plain ? other.kind->vendor == card.kind->vendor : other.id == card.id);
    };
    if (card.kind->is_dra() && std::ranges::any_of(node.devices, is_same)) return &card;
  }
  return nullptr;
}

// Only manifests, as the claim of a real pod is on its way.
absl::btree_set<std::string_view> ListPodsWithoutClaims(const NodeInfo& info) {
  absl::btree_set<std::string_view> keys;
  if (info.node().pools.empty()) return keys;
  for (const auto& [pod, allocation] : info.allocations()) {
    if (pod->uid.empty() && allocation.claims.empty() && !pod->claims.empty() &&
        !pod->request->claims.front()->is_extended)
      keys.insert(pod->key);
  }
  return keys;
}

}  // namespace

v1::Grant DescribeGrant(const Allocation& allocation, NodeId node,
                        const std::optional<GrantTerms>& terms, const ClusterState& state) {
  const Node& host = state.ledger.info(node).node();
  v1::Grant grant;
  *grant.mutable_pod() = RefTo(*allocation.pod);
  grant.set_node(host.name);
  for (const DeviceShare& device_share : allocation.device_shares) {
    v1::DeviceShare& out = *grant.add_devices();
    out.set_container(allocation.pod->containers[device_share.container].name);
    if (!device_share.plain) out.set_id(device_share.device_id);
    out.set_memory_mib(device_share.share.memory_mib);
    out.set_cores(device_share.share.cores);
    if (const Device* device = FindDevice(host, device_share))
      DescribeCut(*device->kind, device_share.share, out);
  }
  for (const ClaimUse& use : allocation.claims) {
    *grant.add_claims() = DescribeClaim(use, *allocation.pod, host);
    ForEachCardOf(*use.claim, host, [&](int32_t card, const Share& share) {
      v1::DeviceShare& out = *grant.add_devices();
      out.set_id(host.devices[card].id);
      out.set_memory_mib(share.memory_mib);
      out.set_cores(share.cores);
      DescribeCut(*host.devices[card].kind, share, out);
    });
  }
  if (terms) {
    grant.set_id(terms->id);
    SetTimestamp(terms->end, *grant.mutable_lease_end_time());
    WriteBindAnnotations(allocation, host, terms->granted, state.settings(), grant);
  }
  return grant;
}

std::string DescribeAssignment(const CachedPod& cached, const Ledger& ledger) {
  return absl::StrCat(cached.bound() ? "is bound to node " : "has a grant on node ",
                      ledger.info(cached.assigned->node).name());
}

v1::Eviction DescribeEviction(const Pod& pod, v1::Eviction::Rule rule, std::string_view reason,
                              absl::Time now) {
  v1::Eviction eviction;
  eviction.set_namespace_(pod.namespace_name());
  eviction.set_name(pod.name());
  eviction.set_reason(reason);
  eviction.set_rule(rule);
  const Disruption& disruption = pod.batch.disruption;
  eviction.set_lost_card_seconds(disruption.card_millis *
                                 absl::ToInt64Seconds(disruption.Unsaved(now)) / kMillisPerCard);
  if (!pod.uid.empty()) eviction.set_uid(pod.uid);
  return eviction;
}

v1::Problem MakeProblem(std::string_view kind, std::string_view namespace_name,
                        std::string_view name, std::string_view message) {
  v1::Problem problem;
  problem.set_kind(kind);
  problem.set_namespace_(namespace_name);
  problem.set_name(name);
  problem.set_message(message);
  return problem;
}

std::vector<v1::Problem> ProblemsOn(const NodeInfo& info, const ClusterState& state) {
  std::vector<v1::Problem> problems;
  if (!info.present()) return problems;
  const std::vector<v1::Vendor>& vendors = state.settings().vendors;
  const auto add = [&](const auto&... message) {
    problems.push_back(MakeProblem("Node", "", info.name(), absl::StrCat(message...)));
  };
  if (!info.node().fault.empty()) add(info.node().fault);
  for (const Pod* pod : info.unsized_pods()) {
    problems.push_back(MakeProblem(
        "Pod", pod->namespace_name(), pod->name(),
        absl::StrCat(pod->fault, "; until then node ", info.name(), " may be fuller than it looks",
                     pod->cards_unknown ? ", and the pod may be on any of its cards" : "")));
  }
  for (const auto& [vendor, fault] : info.node().vendor_faults) add(fault);
  for (const PoolView& view : info.node().pools) {
    if (!view.pool->fault.empty() && !view.pool->is_wide) add(view.pool->fault);
  }
  for (const VendorId vendor : info.node().unregistered_vendors) {
    add("node ", info.name(), ": ", AnnotationField(vendors[vendor].inventory_annotation()),
        ": is missing, so its ", vendors[vendor].name(),
        " cards are unused; start the device plugin that writes it",
        vendors[vendor].plain_cards() ? ", or remove HAMi's keys from the node" : "");
  }
  if (const Device* card = FindCardOfferedTwice(info.node())) {
    add("node ", info.name(), ": besides ", card->kind->driver,
        ", a device plugin or another driver offers cards such as ", card->id,
        "; run only one of them on a node");
  }
  for (const std::string_view key : ListPodsWithoutClaims(info)) {
    add("pod ", key,
        ": spec.resourceClaims: has no allocated claim, so its devices are not counted; add the "
        "ResourceClaim with its status, or remove spec.nodeName");
  }
  for (const auto& [occupant, vendor] : info.UnaccountedPods()) {
    const Pod* pod = occupant.pod;
    if (pod->size_unknown) continue;
    std::string message = state.pods.Find(pod->key)->record_fault;
    if (message.empty() &&
        std::ranges::count(pod->request->cards, vendor, &CardDemand::vendor) == 0) {
      message = absl::StrCat("pod ", pod->key, ": uses the cards of node ", info.name(),
                             " under another name, so they take no ", vendors[vendor].name(),
                             " pods; run one device plugin on each node");
    } else if (message.empty()) {
      message = absl::StrCat("pod ", pod->key, ": ",
                             AnnotationField(vendors[vendor].allocated_annotation()),
                             ": names none of the cards of node ", info.name(),
                             ", so it may be on any; recreate the pod to free the node's cards");
    }
    problems.push_back(MakeProblem("Pod", pod->namespace_name(), pod->name(), message));
  }
  return problems;
}

std::vector<v1::Problem> DeviceProblems(const ClusterState& state) {
  std::vector<v1::Problem> problems;
  const auto is_faulty = [](const std::shared_ptr<const Pool>& pool) {
    return !pool->fault.empty() && (pool->is_wide || pool->scopes.empty());
  };
  for (const std::string& key : state.dra.pools.SortedKeys(is_faulty)) {
    const Pool& pool = **state.dra.pools.Find(key);
    problems.push_back(
        MakeProblem("ResourceSlice", "", pool.slices.front()->metadata().name(), pool.fault));
  }
  for (const auto& [name, device_class] : *state.dra.classes) {
    for (size_t i = 0; i < device_class.selectors.size(); ++i) {
      const auto verdicts = state.ledger.VerdictsOf(device_class.selectors[i]);
      if (verdicts == nullptr || verdicts->fault.empty()) continue;
      problems.push_back(MakeProblem(
          "DeviceClass", "", name,
          absl::StrCat("device class ", name, ": spec.selectors[", i, "]: ", verdicts->fault)));
    }
  }
  return problems;
}

void CountOtherDevice(const PoolUse& use, int32_t position, DevicesByDriver& drivers) {
  const Pool& pool = *use.pool();
  const PoolDevice& device = pool.devices[position];
  if (device.card != PoolDevice::kNone || !pool.fault.empty()) return;
  v1::DriverInventory& driver = drivers[pool.driver];
  if (driver.devices() == 0) driver.set_driver(pool.driver);
  driver.set_overbooked(driver.overbooked() + (use.IsOverbooked(device) ? 1 : 0));
  driver.set_devices(driver.devices() + 1);
  driver.set_in_use(driver.in_use() + (use.device(position).any() ? 1 : 0));
}

std::vector<v1::Problem> NotesOn(const v1::Changes& changes, const ClusterState& state) {
  std::vector<v1::Problem> notes;
  const auto add = [&](const auto& object, const std::vector<std::string>& texts) {
    if (texts.empty()) return;
    notes.push_back(MakeProblem(object.GetDescriptor()->name(), object.metadata().namespace_(),
                                object.metadata().name(), absl::StrJoin(texts, "; and ")));
  };
  for (const v1::Pod& pod : changes.pods()) {
    if (pod.status().phase() == "Running") continue;
    const std::vector<std::string> texts = NotesOnKeys(pod.metadata());
    if (texts.empty()) continue;
    const CachedPod* cached =
        state.pods.Find(PodKey(pod.metadata().namespace_(), pod.metadata().name()));
    if (cached != nullptr && !cached->pod->batch.foreign) add(pod, texts);
  }
  const auto add_keys_of = [&](const auto& objects) {
    for (const auto& object : objects) add(object, NotesOnKeys(object.metadata()));
  };
  add_keys_of(changes.nodes());
  add_keys_of(changes.namespaces());
  add_keys_of(changes.queues());
  add_keys_of(changes.pod_groups());
  for (const v1::ResourceQuota& quota : changes.resource_quotas())
    add(quota, NotesOnIdleLimits(quota));
  return notes;
}

v1::Move StartMove(const CachedPod& cached, const ClusterState& state) {
  const v1::Grant grant = DescribeGrant(*cached.assigned, state);
  v1::Move move;
  *move.mutable_pod() = grant.pod();
  move.set_from_node(grant.node());
  *move.mutable_from_devices() = grant.devices();
  return move;
}

}  // namespace berth
