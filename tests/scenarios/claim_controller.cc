#include "tests/scenarios/claim_controller.h"

#include <algorithm>
#include <string>

namespace berth::test {

void ClaimController::Create(const std::string& name, const v1::ResourceClaimSpec& spec,
                             v1::Changes& changes) {
  v1::ResourceClaim& claim = claims_[name] = v1::ResourceClaim();
  claim.mutable_metadata()->set_name(name);
  *claim.mutable_spec() = spec;
  *changes.add_resource_claims() = claim;
}

void ClaimController::CreateFor(v1::Pod& pod, const v1::ResourceClaimSpec& spec,
                                v1::Changes& changes) {
  const std::string& name = pod.metadata().name();
  pod.mutable_metadata()->set_uid(name);
  v1::PodResourceClaim& entry = *pod.mutable_spec()->add_resource_claims();
  entry.set_name("own");
  entry.set_resource_claim_template_name("own");
  v1::PodResourceClaimStatus& status = *pod.mutable_status()->add_resource_claim_statuses();
  status.set_name("own");
  status.set_resource_claim_name(name);

  Create(name, spec, changes);
  v1::OwnerReference& owner = *claims_[name].mutable_metadata()->add_owner_references();
  owner.set_uid(name);
  owner.set_controller(true);
  *changes.mutable_resource_claims()->rbegin() = claims_[name];
}

void ClaimController::Reserve(const v1::Grant& grant, v1::Pod& pod, v1::Changes& changes) {
  for (const v1::ClaimGrant& granted : grant.claims()) {
    if (granted.has_spec()) {
      Create(granted.name(), granted.spec(), changes);
      pod.mutable_status()->mutable_extended_resource_claim_status()->set_resource_claim_name(
          granted.name());
    }
    v1::ResourceClaim& claim = claims_.at(granted.name());
    *claim.mutable_status()->mutable_allocation() = granted.allocation();
    v1::ResourceClaimConsumerReference& consumer = *claim.mutable_status()->add_reserved_for();
    consumer.set_resource("pods");
    consumer.set_name(pod.metadata().name());
    consumer.set_uid(pod.metadata().uid());
    *changes.add_resource_claims() = claim;
  }
}

void ClaimController::Unreserve(const std::string& pod, v1::Changes& changes) {
  for (auto& [name, claim] : claims_) {
    auto& consumers = *claim.mutable_status()->mutable_reserved_for();
    const auto found = std::ranges::find(consumers, pod, &v1::ResourceClaimConsumerReference::name);
    if (found == consumers.end()) continue;
    consumers.erase(found);
    if (consumers.empty()) claim.clear_status();
    *changes.add_resource_claims() = claim;
  }
}

}  // namespace berth::test
