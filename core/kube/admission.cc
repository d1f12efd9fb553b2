#include "core/kube/admission.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/fit/quota_rules.h"
#include "core/kube/annotations.h"
#include "core/kube/faults.h"
#include "core/kube/pod_sizes.h"
#include "core/kube/quantity.h"
#include "core/kube/service_class_reader.h"

namespace berth {
namespace {

using Containers = std::vector<const v1::Container*>;

Containers InitThenApp(const v1::PodSpec& spec) {
  Containers containers;
  for (const v1::Container& container : spec.init_containers()) containers.push_back(&container);
  for (const v1::Container& container : spec.containers()) containers.push_back(&container);
  return containers;
}

// Empty if nothing stands against a pod that asks for `cards`.
std::string FindDenial(const v1::PodSpec& spec, const std::vector<CardDemand>& cards,
                       const Quota& quota_left, const Settings& settings) {
  for (const v1::Container* container : InitThenApp(spec)) {
    if (!container->security_context().privileged()) continue;
    return absl::StrCat("container ", container->name(),
                        " is privileged, so it would see every card whatever its share; remove "
                        "securityContext.privileged");
  }
  if (!spec.node_name().empty()) {
    return "pod has node assigned, so no card would be chosen for it; replace spec.nodeName with a "
           "nodeSelector";
  }
  for (size_t vendor = 0; vendor < quota_left.size(); ++vendor) {
    const CardTotal least = LeastTotal(cards, vendor);
    if (least.FitsIn(quota_left[vendor])) continue;
    Obstacles obstacles;
    obstacles.Add(DescribeQuotaMiss(least, quota_left[vendor], settings.vendors[vendor], ""));
    return absl::StrCat("exceeding resource quota: ", std::move(obstacles).ToRefusal().reason());
  }
  return "";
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
    // The variable that hides devices is the same for all chips of a family, and for both names of
    // a card.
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
    if (!vendor.qos_annotation().empty() && !demand.online &&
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

v1::AdmitResponse Admit(const v1::AdmitRequest& request, const Quota& quota_left,
                        Catalog& catalog) {
  const v1::PodSpec& spec = request.pod().spec();
  v1::AdmitResponse response;
  if (spec.containers().empty()) {
    response.set_denial("pod has no containers");
    return response;
  }
  const std::string& scheduler = spec.scheduler_name();
  const bool is_ours = absl::c_linear_search(request.scheduler_names(), scheduler);
  const bool is_unclaimed =
      scheduler.empty() || (scheduler == "default-scheduler" && !request.keep_default_scheduler());
  if (!is_ours && !is_unclaimed) return response;

  // Amounts cannot be edited later, so a fault in them denies the pod. One in an annotation can be
  // mended, so that pod is let in and waits with the reason.
  Faults faults;
  std::vector<LimitEdit> limits;
  const PodSizes sizes =
      ReadPodSizes(request.pod(), ToLabels(request.pod().metadata().annotations()), catalog, faults,
                   faults, &limits);
  if (!sizes.cards.empty()) {
    response.set_denial(faults.any() ? faults.Describe("pod")
                                     : FindDenial(spec, sizes.cards, quota_left, catalog.settings));
    if (!response.denial().empty()) return response;
    if (!is_ours) response.set_scheduler_name(request.scheduler_names(0));
  }
  EditContainers(spec, sizes.cards, limits, catalog.settings, response);
  EditPod(request.pod(), sizes.cards, catalog.settings, response);
  return response;
}

}  // namespace berth
