#include "core/kube/admission.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/fit/quota_rules.h"
#include "core/kube/faults.h"
#include "core/kube/pod_sizes.h"
#include "core/kube/quantity.h"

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

// `demand` is null for a container without the vendor's devices.
void EditContainer(const v1::Container& container, const CardDemand* demand,
                   const v1::Vendor& vendor, v1::ContainerEdit& edit) {
  const auto& limits = container.resources().limits();
  auto& env = *edit.mutable_env();
  env.insert(vendor.env().begin(), vendor.env().end());
  if (const auto priority = limits.find(vendor.priority_resource());
      priority != limits.end() && !vendor.priority_env().empty()) {
    env[vendor.priority_env()] =
        absl::StrCat(ParseQuantity(priority->second.value()).value_or(Quantity{}).amount);
  }
  if (demand == nullptr) {
    env.insert(vendor.env_without_devices().begin(), vendor.env_without_devices().end());
    return;
  }
  const auto write_default = [&](const std::string& resource, int32_t amount) {
    if (resource.empty() || limits.contains(resource) ||
        container.resources().requests().contains(resource)) {
      return;
    }
    (*edit.mutable_resources())[resource] = absl::StrCat(amount);
  };
  write_default(vendor.count_resource(), demand->count);
  if (demand->cores == kWholePercent) write_default(vendor.cores_resource(), demand->cores);
}

void AddEdits(const v1::PodSpec& spec, const std::vector<CardDemand>& cards,
              const Settings& settings, v1::AdmitResponse& response) {
  const Containers containers = InitThenApp(spec);
  for (int index = 0; index < std::ssize(containers); ++index) {
    v1::ContainerEdit edit;
    for (size_t vendor = 0; vendor < settings.vendors.size(); ++vendor) {
      const auto demand = std::ranges::find_if(
          cards, [&](const CardDemand& d) { return d.container == index && d.vendor == vendor; });
      EditContainer(*containers[index], demand == cards.end() ? nullptr : &*demand,
                    settings.vendors[vendor], edit);
    }
    if (edit.env().empty() && edit.resources().empty()) continue;
    edit.set_container_index(index);
    *response.add_containers() = std::move(edit);
  }
  for (const CardDemand& demand : cards) {
    if (spec.has_runtime_class_name() || !response.runtime_class_name().empty()) break;
    response.set_runtime_class_name(settings.vendors[demand.vendor].runtime_class_name());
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
  const PodSizes sizes = ReadPodSizes(request.pod(), catalog, faults, faults);
  if (!sizes.cards.empty()) {
    response.set_denial(faults.any() ? faults.Describe("pod")
                                     : FindDenial(spec, sizes.cards, quota_left, catalog.settings));
    if (!response.denial().empty()) return response;
    if (!is_ours) response.set_scheduler_name(request.scheduler_names(0));
  }
  AddEdits(spec, sizes.cards, catalog.settings, response);
  return response;
}

}  // namespace berth
