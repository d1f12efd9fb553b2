#include "core/cache/claim_resolver.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/cache/resolved_claim.h"
#include "core/kube/extended_claim.h"
#include "core/ledger/claim_index.h"
#include "core/model/object_key.h"

namespace berth {
namespace {

using Certainty = CardDemand::Certainty;

// Bounds the search for one pod's devices.
constexpr int kMaxClaimsPerPod = 64;

// The name of the class that offers the extended resource, if any. The newest wins.
const std::string* ClassOffering(std::string_view resource, const DraState& dra) {
  const auto& classes = *dra.classes;
  if (absl::ConsumePrefix(&resource, "deviceclass.resource.kubernetes.io/")) {
    const auto found = classes.find(resource);
    return found == classes.end() || !found->second.fault.empty() ? nullptr : &found->first;
  }
  const std::string* newest = nullptr;
  for (const auto& [name, other] : classes) {
    if (other.extended_resource == resource && other.fault.empty() &&
        (newest == nullptr || other.created > classes.at(*newest).created))
      newest = &name;
  }
  return newest;
}

class PodResolver {
 public:
  PodResolver(const v1::Pod& object, ClusterState& state, Pod& pod, Request& request)
      : object_(object), state_(state), pod_(pod), request_(request) {}

  void Add(const v1::PodResourceClaim& entry) {
    const std::string_view prefix = PrefixOfKey(pod_.key);
    if (!entry.resource_claim_name().empty()) {
      AddObject({absl::StrCat(prefix, entry.resource_claim_name())}, nullptr);
      return;
    }
    const std::string from = absl::StrCat(prefix, entry.resource_claim_template_name());
    const ResourceClaim* model = state_.dra.templates.Find(from);
    const auto& statuses = object_.status().resource_claim_statuses();
    const auto status =
        std::ranges::find(statuses, entry.name(), &v1::PodResourceClaimStatus::name);
    if (status != statuses.end()) {
      if (!status->resource_claim_name().empty())
        AddObject({absl::StrCat(prefix, status->resource_claim_name()), true}, model);
      return;
    }
    const std::string what = "its ResourceClaimTemplate " + from;
    if (model == nullptr || !model->why_unusable.empty()) {
      NotReady(what, model == nullptr ? "does not exist" : model->why_unusable);
    } else if (!pod_.uid.empty()) {
      NotReady(what, "has not been made into a claim by kube-controller-manager yet");
    }
    Append({.is_own = true}, model, what, false);
  }

  void AddExtended() {
    const bool had_one = object_.status().has_extended_resource_claim_status();
    ClaimSpec spec{.is_extended = true, .is_named_in_status = had_one && !pod_.bound};
    for (const auto& [resource, amount] : request_.launch.others()) {
      const std::string* device_class = ClassOffering(resource->name, state_.dra);
      if (device_class != nullptr && AsksForWholeDevices(*resource)) {
        AddExtendedRequests(object_.spec(), pod_, resource, *device_class, state_.catalog.names,
                            spec);
      }
    }
    if (spec.requests.empty() && !had_one) return;
    if (spec.requests.empty()) {
      NotReady("its status.extendedResourceClaimStatus",
               "names a claim, but no DeviceClass serves its limits any more; delete the pod");
    }
    PodClaim claim{ExtendedClaimKey(object_, pod_), true};
    const CachedClaim* earlier = state_.dra.claims.Find(claim.key);
    const bool may_join = earlier != nullptr && earlier->claim.allocation != nullptr;
    if (earlier != nullptr && !earlier->claim.why_unusable.empty())
      NotReady("its ResourceClaim " + claim.key, earlier->claim.why_unusable);
    // A class that cannot be used only takes away the nodes that DRA serves.
    Append(std::move(claim),
           *Resolve(state_.catalog.names.claim_specs.Intern(std::move(spec)), state_),
           may_join && !pod_.bound);
  }

 private:
  void NotReady(std::string_view what, std::string_view why) {
    if (pod_.why_claims_not_ready.empty() && !pod_.bound && !why.empty())
      pod_.why_claims_not_ready = absl::StrCat(what, " ", why);
  }

  // A part of a card has no counterpart in the claim.
  bool AsksForWholeDevices(const Resource& resource) const {
    if (!resource.BelongsToVendor()) return true;
    return resource.role == Resource::Role::kDeviceCount &&
           std::ranges::all_of(request_.limits(), [&](const CardDemand& demand) {
             return demand.vendor != resource.vendor || demand.undivided;
           });
  }

  std::string WhyUnusable(const ResourceClaim& claim, bool must_be_own) const {
    if (!claim.why_unusable.empty()) return claim.why_unusable;
    if (must_be_own && !SameUid(claim.owner_uid, pod_.uid))
      return "was not made for this pod; delete the claim";
    // The ledger counts those that are only planned, and not those that have gone.
    if (claim.consumers.size() >= kMaxClaimUsers &&
        std::ranges::count(claim.consumers, pod_.uid) == 0)
      return absl::StrCat("is reserved for ", kMaxClaimUsers, " pods, which is the limit");
    return "";
  }

  // `model` is null, or the template that tells what the claim will ask for once it has come.
  void AddObject(PodClaim claim, const ResourceClaim* model) {
    if (std::ranges::count(pod_.claims, claim.key, &PodClaim::key) > 0) return;
    const std::string what = "its ResourceClaim " + claim.key;
    const CachedClaim* cached = state_.dra.claims.Find(claim.key);
    NotReady(what, cached == nullptr ? "does not exist" : WhyUnusable(cached->claim, claim.is_own));
    const bool is_allocated = cached != nullptr && cached->claim.allocation != nullptr;
    const ResourceClaim* object = cached != nullptr ? &cached->claim : model;
    if (!pod_.bound || cached == nullptr || cached->counts_expressions) {
      Append(std::move(claim), object, what, is_allocated);
      return;
    }
    // Its classes say enough of what a running pod takes.
    ClaimSpec spec = *object->spec;
    for (std::vector<DeviceRequest>& alternatives : spec.requests) {
      for (DeviceRequest& request : alternatives) request.selectors.clear();
    }
    const ResourceClaim by_class{state_.catalog.names.claim_specs.Intern(std::move(spec))};
    Append(std::move(claim), &by_class, what, is_allocated);
  }

  void Append(PodClaim claim, const ResourceClaim* object, std::string_view what,
              bool is_allocated) {
    const std::shared_ptr<const ResolvedClaim> resolved = Resolve(
        object != nullptr ? object->spec : state_.catalog.names.claim_specs.Intern({}), state_);
    // A claim that has its devices no longer needs its class.
    if (!is_allocated) NotReady(what, resolved->why_not_ready);
    const bool may_join = !claim.is_own || (is_allocated && !pod_.bound);
    Append(std::move(claim), *resolved, may_join);
  }

  void Append(PodClaim claim, const ResolvedClaim& resolved, bool may_join) {
    claim.is_wide = resolved.is_wide;
    // Limits tell what they are for, with or without DRA devices.
    claim.is_matched =
        resolved.spec->is_extended || (resolved.is_matched && !resolved.spec->requests.empty());
    pod_.claims.push_back(std::move(claim));
    request_.claims.push_back(resolved.spec);
    if (!may_join) request_.class_use += resolved.class_use;
    for (auto [resource, demand] : resolved.cards) {
      // A device plugin may serve an extended resource, with no cards that the engine knows.
      const bool is_limit = resource.get() != nullptr;
      if (may_join || (is_limit && !resource->BelongsToVendor()))
        demand.certainty = Certainty::kNone;
      if (is_limit && resource->BelongsToVendor()) {
        WidenLimits(resource->vendor, demand);
      } else {
        request_.cards.push_back(demand);
      }
    }
    for (CardDemand& limit : request_.cards) {
      if (!limit.from_claim && std::ranges::count(resolved.met_without_cards, limit.vendor) > 0)
        limit.certainty = Certainty::kNone;
    }
  }

  // The limits on the vendor's cards may now also be met as `by_dra` says.
  void WidenLimits(VendorId vendor, const CardDemand& by_dra) {
    const bool is_as_asked = by_dra.vendor == vendor && by_dra.undivided;
    const Certainty most = by_dra.vendor == vendor ? Certainty::kCost : Certainty::kNone;
    for (CardDemand& limit : request_.cards) {
      if (limit.from_claim || limit.vendor != vendor) continue;
      if (by_dra.vendor == vendor) limit.dra_shares = by_dra.dra_shares;
      limit.certainty =
          std::min({limit.certainty, by_dra.certainty, is_as_asked ? Certainty::kRoom : most});
    }
  }

  const v1::Pod& object_;
  ClusterState& state_;
  Pod& pod_;
  Request& request_;
};

}  // namespace

void ResolveClaims(const v1::Pod& object, ClusterState& state, Pod& pod, Request& request,
                   Faults& faults) {
  PodResolver resolver(object, state, pod, request);
  const auto& entries = object.spec().resource_claims();
  if (entries.size() > kMaxClaimsPerPod) {
    faults.Add("spec.resourceClaims",
               absl::StrCat("has over ", kMaxClaimsPerPod, " entries; remove some"));
  }
  // The claims that are left out keep their devices by themselves.
  for (int i = 0; i < std::min(entries.size(), kMaxClaimsPerPod); ++i) {
    if (entries[i].resource_claim_name().empty() ==
        entries[i].resource_claim_template_name().empty()) {
      faults.Add(absl::StrCat("spec.resourceClaims[", i, "]"),
                 "needs either resourceClaimName or resourceClaimTemplateName; write one of them");
    } else {
      resolver.Add(entries[i]);
    }
  }
  if (!state.dra.classes->empty() || object.status().has_extended_resource_claim_status())
    resolver.AddExtended();
}

}  // namespace berth
