#include "core/kube/admission.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/fit/device_match.h"
#include "core/kube/annotations.h"
#include "core/kube/denial.h"
#include "core/kube/faults.h"
#include "core/kube/ownership.h"
#include "core/kube/pod_sizes.h"
#include "core/kube/pool_cards.h"
#include "core/kube/quantity.h"
#include "core/kube/unread.h"
#include "core/kube/vendors/codecs.h"
#include "core/model/node_rules.h"

namespace berth {
namespace {

using Containers = std::vector<const v1::Container*>;

Containers InitThenApp(const v1::PodSpec& spec) {
  Containers containers;
  for (const v1::Container& container : spec.init_containers()) containers.push_back(&container);
  for (const v1::Container& container : spec.containers()) containers.push_back(&container);
  return containers;
}

// Whether a container names a card's memory or cores without asking for a card. No node advertises
// those resources, so no other scheduler could place the pod.
bool NamesPartsOfNoCard(const v1::PodSpec& spec, const Request& request, const Settings& settings) {
  return std::ranges::any_of(request.launch.others(), [&](const Resources::Entry& entry) {
    return entry.first->BelongsToVendor() &&
           std::ranges::any_of(InitThenApp(spec), [&](const v1::Container* container) {
             return container->resources().limits().contains(
                 settings.vendors[entry.first->vendor].count_resource());
           });
  });
}

// For a pod whose limits ask for no card. One that asks by an annotation would get none from the
// default scheduler, and Berth at least says so.
bool NeedsBerthAnyway(const v1::PodSpec& spec, const Pod& pod, const Settings& settings) {
  return !pod.claims.empty() || NamesPartsOfNoCard(spec, *pod.request, settings) ||
         (!pod.bound && AsksForCardByAnnotation(pod.meta.annotations, *pod.request));
}

// Whether it names a slice or replica that no node of the pool has, and could go to another node.
bool AsksForPartsOutsidePool(const Request& request, const Ledger& ledger) {
  const auto is_lacking = [&](const CardDemand& demand) {
    return demand.resource.get() != nullptr &&
           std::ranges::none_of(ledger.kinds(),
                                [&](const auto& kind) { return demand.IsCountedAs(*kind); });
  };
  if (std::ranges::none_of(request.limits(), is_lacking)) return false;
  for (NodeId id = 0; id < ledger.id_limit(); ++id) {
    const Node& node = ledger.info(id).node();
    if (node.outside_pool && CouldEverAdmit(request, node)) return true;
  }
  return false;
}

// Whether the node has devices that the pod's limits or claims could take.
bool CouldServe(const Node& node, const Pod& pod, const DeviceMatch& match) {
  const auto has_cards = [&](const CardDemand& demand) {
    return node.HasPluginCards(demand.vendor) ||
           absl::c_linear_search(node.unregistered_vendors, demand.vendor);
  };
  // Its claims may not be known yet.
  const auto has_devices = [&](const PoolView& view) {
    return !pod.why_claims_not_ready.empty() || match.MatchesAny(view);
  };
  return std::ranges::any_of(pod.request->limits(), has_cards) ||
         std::ranges::any_of(node.pools, has_devices);
}

// A pod with claims is Berth's unless only nodes outside the pool have devices for it, as two
// schedulers would give the same device twice. If no node has, one that is still to come will.
bool ClaimsOutsidePool(const Pod& pod, const Ledger& ledger, FindPools pools_near) {
  if (pod.claims.empty()) return false;
  const DeviceMatch match(*pod.request, ledger);
  bool has_other_nodes = false;
  for (NodeId id = 0; id < ledger.id_limit(); ++id) {
    const Node& node = ledger.info(id).node();
    if (!CouldEverAdmit(*pod.request, node)) continue;
    if (CouldServe(node, pod, match)) return false;
    if (!node.outside_pool || has_other_nodes) continue;
    // The ledger has no devices for such a node.
    Node with_pools = node;
    AddPools(pools_near(node.name), with_pools);
    has_other_nodes = CouldServe(with_pools, pod, match);
  }
  return has_other_nodes;
}

// No node advertises memory or cores, so a pod that gained them could go to no other scheduler, and
// no autoscaler would add a node for it. The engine applies the same defaults without them.
void DropAddedLimits(const v1::PodSpec& spec, Catalog& catalog, std::vector<LimitEdit>& limits) {
  const Containers containers = InitThenApp(spec);
  std::erase_if(limits, [&](const LimitEdit& edit) {
    return catalog.names.ResourceNamed(edit.resource)->role != Resource::Role::kDeviceCount &&
           !containers[edit.container]->resources().limits().contains(edit.resource);
  });
}

void EditEnv(const v1::Container& container, int32_t position, const std::vector<CardDemand>& cards,
             const Settings& settings, StringMap& env) {
  const auto& limits = container.resources().limits();
  for (const v1::Vendor& vendor : settings.vendors) {
    env.insert(vendor.env().begin(), vendor.env().end());
    env.insert(vendor.env_without_devices().begin(), vendor.env_without_devices().end());
    if (const auto priority = limits.find(vendor.priority_resource());
        priority != limits.end() && !vendor.priority_env().empty()) {
      env[vendor.priority_env()] =
          absl::StrCat(ParseQuantity(priority->second.value()).value_or(Quantity{}).amount);
    }
  }
  for (const CardDemand& demand : cards) {
    if (demand.container != position) continue;
    // The environment variable that hides devices is shared by all chips of a family, and by both
    // vendors that name the same cards.
    for (const VendorId id : {demand.vendor, demand.hardware}) {
      for (const auto& [name, value] : settings.vendors[id].env_without_devices()) env.erase(name);
    }
    const std::string& name_env = settings.vendors[demand.vendor].container_name_env();
    if (!name_env.empty()) env[name_env] = container.name();
  }
}

void EditPod(const v1::Pod& pod, const std::vector<CardDemand>& cards, const Settings& settings,
             v1::AdmitResponse& response) {
  for (const CardDemand& demand : cards) {
    const v1::Vendor& vendor = settings.vendors[demand.vendor];
    if (!pod.spec().has_runtime_class_name() && response.runtime_class_name().empty()) {
      response.set_runtime_class_name(vendor.runtime_class_name());
    }
    if (!vendor.count_annotation().empty() && demand.count > 1) {
      (*response.mutable_annotations())[vendor.count_annotation()] = absl::StrCat(demand.count);
    }
    if (!vendor.qos_annotation().empty() && !demand.IsForeground() &&
        !pod.metadata().annotations().contains(vendor.qos_annotation())) {
      (*response.mutable_annotations())[vendor.qos_annotation()] = kDefaultQosPolicy;
    }
  }
}

void EditContainers(const v1::PodSpec& spec, const std::vector<CardDemand>& cards,
                    const std::vector<LimitEdit>& limits, const Settings& settings,
                    v1::AdmitResponse& response) {
  const Containers containers = InitThenApp(spec);
  for (int index = 0; index < std::ssize(containers); ++index) {
    v1::ContainerEdit edit;
    EditEnv(*containers[index], index, cards, settings, *edit.mutable_env());
    for (const auto& [container, resource, amount] : limits) {
      if (container == index) (*edit.mutable_resources())[resource] = absl::StrCat(amount);
    }
    if (edit.env().empty() && edit.resources().empty()) continue;
    edit.set_container_index(index);
    *response.add_containers() = std::move(edit);
  }
}

}  // namespace

bool MayTakeOver(const v1::AdmitRequest& request, const v1::PodSpec& spec) {
  const std::string& scheduler = spec.scheduler_name();
  return scheduler.empty() || (scheduler == kDefaultScheduler && !request.keep_default_scheduler());
}

bool IsForOtherNodes(const Pod& pod, const Ledger& ledger, FindPools pools_near) {
  return ClaimsOutsidePool(pod, ledger, pools_near) ||
         AsksForPartsOutsidePool(*pod.request, ledger);
}

v1::AdmitResponse Admit(const v1::AdmitRequest& request, const Pod& pod, const Ledger& ledger,
                        FindPools pools_near, bool is_whole, Catalog& catalog) {
  const Settings& settings = catalog.settings;
  const v1::PodSpec& spec = request.pod().spec();
  v1::AdmitResponse response;
  if (spec.containers().empty()) {
    response.set_denial("pod has no containers");
    return response;
  }
  const std::string& scheduler = spec.scheduler_name();
  const bool is_ours = absl::c_linear_search(request.scheduler_names(), scheduler);
  if (!is_ours && (!MayTakeOver(request, spec) || IsForOtherNodes(pod, ledger, pools_near)))
    return response;

  // A pod's amounts cannot be edited later, so a fault in them denies the pod. An annotation can be
  // corrected, so a pod with a faulty one is admitted and waits with the reason.
  Faults faults;
  std::vector<LimitEdit> limits;
  const std::vector<CardDemand> cards =
      ReadPodSizes(request.pod(), pod.meta.annotations, catalog, faults, faults, &limits).cards;
  const bool is_for_pool = spec.node_name().empty() || ledger.FindPresent(spec.node_name());
  if (!cards.empty()) {
    std::string denial = faults.any() ? faults.Describe("pod") : DenyNodeName(spec, pod, ledger);
    if (denial.empty() && is_whole && is_for_pool) denial = DenyOverQuota(pod, ledger, settings);
    response.set_denial(std::move(denial));
    if (!response.denial().empty()) return response;
  }
  // A pod that names a node of the pool needs no scheduler, but becomes Berth's to count in a
  // queue.
  if (!is_ours && is_for_pool && (!cards.empty() || NeedsBerthAnyway(spec, pod, settings))) {
    response.set_scheduler_name(request.scheduler_names(0));
  }
  if (MayRunOnPlainCards(*pod.request, settings)) DropAddedLimits(spec, catalog, limits);
  EditContainers(spec, cards, limits, settings, response);
  EditPod(request.pod(), cards, settings, response);
  return response;
}

}  // namespace berth
