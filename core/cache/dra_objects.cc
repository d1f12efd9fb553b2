#include "core/cache/dra_objects.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "core/cache/claims.h"
#include "core/cache/pod_updates.h"
#include "core/cache/pools.h"
#include "core/cache/resolved_claim.h"
#include "core/cache/selectors.h"
#include "core/kube/claim_reader.h"
#include "core/kube/pod_reader.h"

namespace berth {
namespace {

void CountExpressions(const ResourceClaim* claim, int sign, ClusterState& state) {
  if (claim == nullptr) return;
  for (const std::vector<DeviceRequest>& alternatives : claim->spec->requests) {
    for (const DeviceRequest& request : alternatives)
      CountExpressions(request.selectors, sign, state);
  }
}

// The selectors of an allocated claim serve only forecasts and rehearsals. Each running pod may
// have one of its own, and evaluating all of those on all devices would take minutes.
bool IsWorthEvaluating(const ResourceClaim& claim, const DraState& dra) {
  constexpr size_t kFewExpressions = 64;
  if (claim.allocation == nullptr || dra.expressions->size() < kFewExpressions) return true;
  bool are_known = true;
  for (const std::vector<DeviceRequest>& alternatives : claim.spec->requests) {
    for (const DeviceRequest& request : alternatives) {
      for (const std::string& text : request.selectors)
        are_known &= dra.expressions->contains(text);
    }
  }
  return are_known;
}

void RereadPending(absl::FunctionRef<bool(const Pod&)> is_outdated, ClusterState& state) {
  std::vector<const CachedPod*> pods;
  std::ranges::copy_if(state.pods.pending(), std::back_inserter(pods),
                       [&](const CachedPod* cached) { return is_outdated(*cached->pod); });
  ReparsePods(std::move(pods), state);
}

void SetClaim(const std::string& key, std::optional<ResourceClaim> claim, ClusterState& state) {
  const CachedClaim* found = state.dra.claims.Find(key);
  const CachedClaim before = found != nullptr ? *found : CachedClaim();
  const bool counts = claim && (before.counts_expressions || IsWorthEvaluating(*claim, state.dra));
  CountExpressions(counts ? &*claim : nullptr, 1, state);
  CountExpressions(before.counts_expressions ? &before.claim : nullptr, -1, state);
  CachedClaim& after = state.dra.claims.Edit(key);
  after.claim = claim.value_or(ResourceClaim());
  after.counts_expressions = counts;
  std::erase_if(after.gone, [&](const std::string& uid) {
    return std::ranges::count(after.claim.consumers, uid) == 0;
  });
  const std::shared_ptr<const ClaimAllocation> allocation = after.claim.allocation;

  // A granted pod has its devices already, and a bound one needs only the claim's.
  const auto is_outdated = [&](const CachedPod* user) {
    if (!user->assigned) return true;
    return user->bound() && allocation != nullptr && !Carries(*user, *allocation, state);
  };
  std::vector<const CachedPod*> users;
  std::ranges::copy_if(state.pods.UsersOf(key), std::back_inserter(users), is_outdated);
  SettleClaim(key, state);
  if (!claim) state.dra.claims.Erase(key);
  ReparsePods(std::move(users), state);
}

// Lets queues divide the devices of each class.
void MeasureClasses(ClusterState& state) {
  Resources capacity;
  const auto add = [&](const Interned<Resource>& key, absl::int128 amount) {
    capacity.Set(key, static_cast<int64_t>(
                          std::min<absl::int128>(capacity.Get(*key) + amount, kMaxPodAmount)));
  };
  Names& names = state.catalog.names;
  for (const auto& [name, device_class] : *state.dra.classes) {
    const std::shared_ptr<const DeviceMatches> matches = MatchesOf(device_class.selectors, state);
    for (const auto& [hash, type] : matches->types) {
      // Each share counts as a device, and there may be any number of them.
      add(ClassKey(name, "", names), type.example->is_shared() ? kMaxPodAmount : type.devices);
      for (const DeviceCapacity& each : type.example->capacities)
        add(ClassKey(name, each.name, names),
            absl::int128(each.value) * type.devices / kMillisPerUnit);
    }
  }
  state.ledger.SetClassCapacity(capacity);
}

bool HaveSameTypes(const DeviceMatches& a, const DeviceMatches& b) {
  return a.why_not_ready == b.why_not_ready && a.is_wide == b.is_wide &&
         std::ranges::equal(std::views::keys(a.types), std::views::keys(b.types));
}

}  // namespace

void UpdateDeviceClass(const std::string& name, const v1::DeviceClass* object, Faults& faults,
                       ClusterState& state) {
  auto& classes = state.dra.classes.Edit();
  const auto before = classes.extract(name);
  if (object != nullptr)
    CountExpressions((classes[name] = ReadDeviceClass(*object, faults)).selectors, 1, state);
  if (before) CountExpressions(before.mapped().selectors, -1, state);
  state.dra.resolved = {};
  state.dra.has_new_classes = true;
}

void UpdateClaimTemplate(const std::string& key, const v1::ResourceClaimTemplate* object,
                         Faults& faults, ClusterState& state) {
  auto& templates = state.dra.templates;
  CountExpressions(templates.Find(key), -1, state);
  if (object == nullptr) {
    templates.Erase(key);
  } else {
    templates.Edit(key) = ReadClaimTemplate(*object, state.catalog.names, faults);
  }
  CountExpressions(templates.Find(key), 1, state);
  state.dra.has_new_templates = true;
}

void UpdateResourceClaim(const std::string& key, const v1::ResourceClaim* object, Faults& faults,
                         ClusterState& state) {
  std::optional<ResourceClaim> claim;
  if (object != nullptr) claim = ReadResourceClaim(key, *object, state.catalog.names, faults);
  SetClaim(key, std::move(claim), state);
}

void RefreshDra(ClusterState& state) {
  DraState& dra = state.dra;
  const bool has_new_pools = RebuildPools(state);
  if (has_new_pools) RefreshMatches(nullptr, state);
  if (has_new_pools || dra.has_new_classes) RereadProvisionalPods(state);
  if (std::exchange(dra.has_new_classes, false)) {
    MeasureClasses(state);
    RereadPending(
        [](const Pod& pod) { return !pod.claims.empty() || !pod.request->launch.others().empty(); },
        state);
  }
  if (std::exchange(dra.has_new_templates, false)) {
    const auto has_no_object = [](const PodClaim& claim) { return claim.key.empty(); };
    RereadPending([&](const Pod& pod) { return std::ranges::any_of(pod.claims, has_no_object); },
                  state);
  }
}

void RefreshMatches(const std::string* expression, ClusterState& state) {
  const auto is_affected = [&](const std::vector<std::string>& selectors) {
    return expression == nullptr || std::ranges::count(selectors, *expression) > 0;
  };
  const auto before = state.dra.matches;
  absl::erase_if(state.dra.matches.Edit(),
                 [&](const auto& entry) { return is_affected(entry.first); });
  state.dra.resolved = {};
  MeasureClasses(state);

  absl::flat_hash_map<const Request*, bool> by_shape;
  const auto is_outdated = [&](const Pod& pod) {
    const auto [entry, is_new] = by_shape.try_emplace(pod.request.get());
    if (!is_new) return entry->second;
    bool has_changed = false;
    ForEachRequest(*pod.request, [&](const DeviceRequest& request) {
      if (!is_affected(request.selectors)) return;
      const auto earlier = before->find(request.selectors);
      has_changed |= earlier == before->end() ||
                     !HaveSameTypes(*earlier->second, *MatchesOf(request.selectors, state));
    });
    entry->second = has_changed;
    return has_changed;
  };
  RereadPending(is_outdated, state);
}

void RereadProvisionalPods(ClusterState& state) {
  if (!state.dra.unevaluated->empty() || state.dra.provisional_pods->empty()) return;
  std::vector<const CachedPod*> pods;
  for (const std::string& key : std::exchange(state.dra.provisional_pods.Edit(), {}))
    pods.push_back(state.pods.Find(key));
  ReparsePods(std::move(pods), state);
}

void UseClaimsAsTemplates(v1::Pod& object, ClusterState& state) {
  for (v1::PodResourceClaim& entry : *object.mutable_spec()->mutable_resource_claims()) {
    const std::string key = PodKey(object.metadata().namespace_(), entry.resource_claim_name());
    const CachedClaim* cached = state.dra.claims.Find(key);
    if (cached == nullptr) continue;
    CountExpressions(&(state.dra.templates.Edit(key) = {cached->claim.spec}), 1, state);
    entry.set_resource_claim_template_name(entry.resource_claim_name());
    entry.clear_resource_claim_name();
  }
}

void ClearClaimsOf(const Pod& gone, ClusterState& state) {
  for (const PodClaim& used : gone.claims) {
    const CachedClaim* cached = state.dra.claims.Find(used.key);
    if (cached == nullptr) continue;
    ResourceClaim claim = cached->claim;
    std::erase(claim.consumers, gone.uid);
    if (claim.consumers.empty()) claim.allocation = nullptr;
    SetClaim(used.key, std::move(claim), state);
  }
}

}  // namespace berth
