#include "tests/faults/dra_objects.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace berth::faults {
namespace {

constexpr char kClass[] = "cards";

}  // namespace

v1::DeviceClass CardClass() {
  v1::DeviceClass object;
  object.mutable_metadata()->set_name(kClass);
  object.mutable_spec()->set_extended_resource_name("nvidia.com/gpu");
  return object;
}

v1::ResourceSlice SliceOf(const Machine& machine) {
  v1::ResourceSlice slice;
  slice.mutable_metadata()->set_name(machine.name);
  v1::ResourceSliceSpec& spec = *slice.mutable_spec();
  spec.set_driver("hami-core-gpu.project-hami.io");
  spec.set_node_name(machine.name);
  spec.mutable_pool()->set_name(machine.name);
  spec.mutable_pool()->set_resource_slice_count(1);
  for (const Card& card : machine.cards) {
    v1::Device& device = *spec.add_devices();
    device.set_name(card.id);
    device.set_allow_multiple_allocations(true);
    (*device.mutable_attributes())["uuid"].set_string(card.id);
    auto& capacity = *device.mutable_capacity();
    capacity["memory"].mutable_value()->set_value(absl::StrCat(card.memory_mib, "Mi"));
    capacity["cores"].mutable_value()->set_value("100");
    capacity["slots"].mutable_value()->set_value(absl::StrCat(kSlotsPerCard));
    capacity["slots"].mutable_request_policy()->mutable_default_()->set_value("1");
    if (card.healthy) continue;
    v1::Taint& taint = *device.add_taints();
    taint.set_key("xid");
    taint.set_effect("NoSchedule");
  }
  return slice;
}

v1::ResourceClaim ObjectOf(const Claim& claim) {
  const Work& pod = claim.owner;
  v1::ResourceClaim object;
  object.mutable_metadata()->set_namespace_(pod.namespace_name);
  object.mutable_metadata()->set_name(claim.name);
  v1::OwnerReference& owner = *object.mutable_metadata()->add_owner_references();
  owner.set_uid(pod.uid);
  owner.set_controller(true);
  if (claim.grant) {
    *object.mutable_spec() = claim.grant->claims(0).spec();
    *object.mutable_status()->mutable_allocation() = claim.grant->claims(0).allocation();
    object.mutable_status()->add_reserved_for()->set_uid(pod.uid);
  }
  if (!pod.has_claim) return object;

  v1::DeviceRequest& request = *object.mutable_spec()->mutable_devices()->add_requests();
  request.set_name("gpu");
  request.mutable_exactly()->set_device_class_name(kClass);
  request.mutable_exactly()->set_count(pod.cards);
  if (pod.memory_mib == 0) return object;
  auto& amounts = *request.mutable_exactly()->mutable_capacity()->mutable_requests();
  amounts["memory"].set_value(absl::StrCat(pod.memory_mib, "Mi"));
  amounts["cores"].set_value(absl::StrCat(pod.cores));
  return object;
}

void AddClaimOf(const Work& work, v1::Pod& pod) {
  if (work.has_claim) {
    v1::PodResourceClaim& entry = *pod.mutable_spec()->add_resource_claims();
    entry.set_name("gpu");
    entry.set_resource_claim_template_name("gpu");
    v1::PodResourceClaimStatus& status = *pod.mutable_status()->add_resource_claim_statuses();
    status.set_name("gpu");
    status.set_resource_claim_name(work.uid);
  } else if (work.bound && !work.bound->claims().empty()) {
    pod.mutable_status()->mutable_extended_resource_claim_status()->set_resource_claim_name(
        work.bound->claims(0).name());
  }
}

void TakeCardsFromClaim(v1::Grant& grant) {
  if (grant.claims().empty()) return;
  grant.clear_devices();
  for (const auto& result : grant.claims(0).allocation().devices().results()) {
    v1::DeviceShare& share = *grant.add_devices();
    share.set_id(result.device());
    share.set_memory_mib(std::stoi(result.consumed_capacity().at("memory").value()));
    share.set_cores(std::stoi(result.consumed_capacity().at("cores").value()));
  }
}

}  // namespace berth::faults
