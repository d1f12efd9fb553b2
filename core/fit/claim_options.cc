#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "core/fit/claim_search.h"
#include "core/model/node_rules.h"
#include "core/model/pool.h"

namespace berth {
namespace {

using v1::Obstacle;

size_t HashOf(const v1::DeviceAttribute* value) {
  if (value == nullptr) return 0;
  return 1 | absl::HashOf(value->value_case(), value->int_(), value->bool_(), value->string(),
                          value->version());
}

bool IsOverbooked(const DeviceResult& result, const NodeInfo& info) {
  for (size_t i = 0; i < info.node().pools.size() && !result.admin_access; ++i) {
    const Pool& pool = *info.node().pools[i].pool;
    const PoolDevice* device = pool.key == result.pool ? pool.Find(result.device) : nullptr;
    if (device != nullptr) return info.pool_use(i).IsOverbooked(*device);
  }
  return false;
}

}  // namespace

bool ClaimSearch::CanJoin(Obstacles* obstacles) const {
  bool may_use_cards = true;
  const auto check_card = [&](int32_t card, const Share& /*share*/) {
    const FitCode code = CheckCard(card);
    // The claim itself keeps its card from being idle.
    if (code == kPasses || code == Obstacle::CODE_CARD_IN_USE ||
        code == Obstacle::CODE_CARD_EXCLUSIVE)
      return;
    may_use_cards = false;
    if (obstacles != nullptr) AddFailure(code, pod_, {}, *info_, card, *obstacles);
  };
  for (const ClaimUse& use : context_.joined) {
    const ClaimAllocation& claim = *use.claim;
    if (!Meets(info_->node(), claim.nodes))
      return Refuse({Obstacle::CODE_CLAIM_UNREACHABLE, info_->name(), "", claim.key}, obstacles);
    if (!pod_.claims[use.position].is_own) ForEachCardOf(claim, info_->node(), check_card);
    if (!may_use_cards) return false;
    // The devices of a plan may be those that its victims still have.
    const auto is_overbooked = [&](const DeviceResult& r) { return IsOverbooked(r, *info_); };
    if (claim.is_recorded || std::ranges::none_of(claim.results, is_overbooked)) continue;
    return Refuse({Obstacle::CODE_DEVICES_IN_USE, info_->name(), "", "claim " + claim.key,
                   std::ssize(claim.results), 0, true},
                  obstacles);
  }
  return true;
}

FitCode ClaimSearch::CheckCard(int32_t card) const {
  const Request& request = *pod_.request;
  const DeviceLoad& load = info_->load().devices[card];
  if (load.state == DeviceState::kDisabled) return Obstacle::CODE_CARD_DISABLED;
  if (load.state == DeviceState::kNodeNotReady) return Obstacle::CODE_CARD_NODE_NOT_READY;
  if (const CardFilter* filter = request.FilterFor(load.kind->vendor)) {
    if (!Allows(*filter, *load.kind, settings_.vendors[load.kind->vendor].name()))
      return Obstacle::CODE_CARD_TYPE_MISMATCH;
    if (const FitCode id = CheckId(*filter, info_->node().devices[card].id); id != kPasses)
      return id;
  }
  if (load.exclusive) return Obstacle::CODE_CARD_EXCLUSIVE;
  if (request.card_policy.exclusive && !load.idle()) return Obstacle::CODE_CARD_IN_USE;
  const bool by_residents = request.sharing.get() != nullptr || info_->has_sharing_rules();
  return by_residents && FindSharingConflict(pod_, info_->residents(card)) != nullptr
             ? Obstacle::CODE_CARD_SHARING_REFUSED
             : kPasses;
}

FitCode ClaimSearch::Check(const Step& step, const DeviceRequest& request,
                           const Option& option) const {
  const Offer& offer = offers_[option.offer];
  for (const Taint& taint : offer.device->taints) {
    if (!Tolerates(request.tolerations, taint)) return Obstacle::CODE_DEVICE_TAINTED;
  }
  for (uint32_t bits = request.constraints; bits != 0; bits &= bits - 1) {
    if (ValueOf(step, std::countr_zero(bits), option.offer) == 0)
      return Obstacle::CODE_REQUESTS_CONFLICT;
  }
  if (request.admin_access) return kPasses;
  if (offer.card != PoolDevice::kNone) {
    if (const FitCode code = CheckCard(offer.card); code != kPasses) return code;
  }
  return offers_.HasRoom(option) ? kPasses : Obstacle::CODE_DEVICES_IN_USE;
}

// A hash of all that the search can tell about a device that is no card. Nothing if no other
// device could stand in for it.
std::optional<size_t> ClaimSearch::LikenessOf(const PoolUse& use, int32_t position) const {
  const Pool& pool = *use.pool();
  const PoolDevice& device = pool.devices[position];
  size_t hash =
      absl::HashOf(device.is_shared(), device.counters, use.device(position).any(),
                   use.device(position).wholes > 0, device.object->binding_conditions().empty());
  for (size_t i = 0; i < device.capacities.size(); ++i)
    hash = absl::HashOf(hash, device.capacities[i].name, use.free(device.first_capacity + i));
  for (const Taint& taint : device.taints)
    hash = absl::HashOf(hash, taint.key, taint.value, taint.effect);
  for (const std::string_view attribute : attributes_)
    hash = absl::HashOf(hash, HashOf(FindAttribute(*device.object, pool.driver, attribute)));
  for (const Step& step : steps_) {
    if (IsPlanned(step.claim, pool, device)) return std::nullopt;
    for (const Alternative& alternative : step.alternatives) {
      const Match match = Select(alternative.selection, device).first;
      hash = absl::HashOf(hash, match);
      if (match != Match::kTrue) continue;
      if (alternative.request->count == DeviceRequest::kAll) return std::nullopt;
      hash = absl::HashOf(hash, device.AmountsFor(*alternative.request));
    }
  }
  return hash;
}

// Of devices that are alike, it keeps only as many as the pod could take.
absl::Span<const int32_t> ClaimSearch::Narrow(const PoolView& view, const PoolUse& use) {
  if (!is_wide_) return {};
  Shortlist& list = shortlists_[view.pool.get()];
  const bool both_reach_all = view.devices.size() == view.pool->devices.size() &&
                              view.devices.size() == list.reached.size();
  if (list.use.get() == &use && (both_reach_all || list.reached == view.devices)) return list.kept;
  int32_t most = 0;
  for (const Step& step : steps_) {
    int32_t count = 1;
    for (const Alternative& each : step.alternatives) count = std::max(count, each.request->count);
    most += count;
  }
  list = {use.shared_from_this(), view.devices};
  absl::flat_hash_map<size_t, int32_t> counts;
  for (const int32_t position : view.devices) {
    const std::optional<size_t> likeness = LikenessOf(use, position);
    if (!likeness || ++counts[*likeness] <= most) list.kept.push_back(position);
  }
  return list.kept;
}

// Returns false if a selector has not been evaluated on some device yet.
bool ClaimSearch::ListOptions(const Step& step, Alternative& alternative) {
  const DeviceRequest& request = *alternative.request;
  const bool takes_all = request.count == DeviceRequest::kAll;
  alternative.options.clear();
  alternative.suitable = 0;
  alternative.failed_on = nullptr;
  for (int32_t i = 0; i < offers_.size() && alternative.failed_on == nullptr; ++i) {
    const Offer& offer = offers_[i];
    const Match match = Select(alternative.selection, *offer.device).first;
    if (match == Match::kUnknown) return false;
    if (match == Match::kError && (offer.taken.wholes == 0 || takes_all || request.admin_access))
      alternative.failed_on = &offer;
    if (match != Match::kTrue) continue;
    std::optional<CapacityAmounts> amounts = offer.device->AmountsFor(request);
    if (!amounts) continue;
    ++alternative.suitable;
    Option option{i, *std::move(amounts)};
    if (Check(step, request, option) == kPasses) alternative.options.push_back(std::move(option));
  }
  alternative.needed = takes_all ? std::max(alternative.suitable, 1) : request.count;
  if (takes_all && alternative.failed_on != nullptr) alternative.options.clear();
  return true;
}

// Returns false if the node's pools are in no state to be searched.
bool ClaimSearch::ListOptions(Obstacles* obstacles) {
  offers_.Reset(*info_,
                [&](const PoolView& view, const PoolUse& use) { return Narrow(view, use); });
  values_.clear();
  for (const std::string_view attribute : attributes_) {
    for (int32_t i = 0; i < offers_.size(); ++i) {
      values_.push_back(
          HashOf(FindAttribute(*offers_[i].device->object, offers_[i].pool().driver, attribute)));
    }
  }
  const auto refuse = [&](std::string_view why) {
    return Refuse({Obstacle::CODE_POOL_UNUSABLE, info_->name(), "", why}, obstacles);
  };
  for (Step& step : steps_) {
    const Resource* resource = step.alternatives.front().request->resource.get();
    step.is_active = resource == nullptr || ServesByDra(info_->node(), *resource);
    if (!step.is_active) continue;
    for (Alternative& alternative : step.alternatives) {
      // Nobody can tell which devices are all of them.
      if (alternative.request->count == DeviceRequest::kAll && offers_.faulty_pool() != nullptr)
        return refuse(offers_.faulty_pool()->fault);
      if (!ListOptions(step, alternative))
        return refuse("its selectors have not been evaluated on them yet");
    }
  }
  const auto serves_limits = [](const Step& step) {
    return step.spec->is_extended && step.is_active;
  };
  if (steps_.empty() || !steps_.back().spec->is_named_in_status ||
      std::ranges::any_of(steps_, serves_limits))
    return true;
  return refuse(
      "a device plugin serves them, and the pod's status.extendedResourceClaimStatus needs DRA; "
      "delete the pod to use them");
}

}  // namespace berth
