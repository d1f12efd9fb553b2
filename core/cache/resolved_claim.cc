#include "core/cache/resolved_claim.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "core/kube/claim_reader.h"
#include "core/kube/faults.h"
#include "core/model/verdicts.h"

namespace berth {
namespace {

using Certainty = CardDemand::Certainty;

// Past this many entries, each memo starts afresh.
constexpr size_t kMaxRemembered = 4096;

// What the devices of one vendor's cards would give a request.
struct Offered {
  DraShares shares;
  // Each device is a card of its own, so the card's load says all about it.
  bool are_whole_cards = true;
  bool any_is_shared = false;

  void Add(const Pool::Card& card, const PoolDevice& device, Share share) {
    are_whole_cards &= card.device_count == 1 && device.counters.empty();
    any_is_shared |= device.is_shared();
    share.slices = 0;
    const DeviceKind& kind = *card.device.kind;
    const auto size = [&](const Share& s) {
      return std::tuple(kind.FractionTaken(s), s.memory_mib, s.cores);
    };
    auto entry = std::ranges::find(shares, card.device.kind, &DraShares::value_type::first);
    if (entry == shares.end()) entry = shares.emplace(entry, card.device.kind, share);
    if (size(share) < size(entry->second)) entry->second = share;
  }

  // With several alternatives, it is the least that any of them takes.
  CardDemand ToDemand(absl::Span<const DeviceRequest> alternatives, bool is_sure, Names& names) && {
    const DeviceRequest& request =
        *std::ranges::min_element(alternatives, {}, &DeviceRequest::count);
    std::ranges::sort(shares, {}, [](const DraShares::value_type& entry) {
      const DeviceKind& kind = *entry.first;
      return std::tie(kind.driver, kind.model, kind.capacity.memory_mib, kind.capacity.cores,
                      kind.capacity.slots, kind.capacity.slices);
    });
    const DeviceKind& kind = *shares.front().first;
    CardDemand demand{.vendor = kind.vendor,
                      .count = std::max(request.count, 1),
                      .hardware = kind.hardware,
                      .undivided = are_whole_cards && !any_is_shared,
                      .from_claim = true,
                      .certainty = is_sure ? Certainty::kCost : Certainty::kNone};
    // A tainted card is out of service, and yet a request that tolerates it can have it.
    if (is_sure && alternatives.size() == 1 && are_whole_cards && request.tolerations.empty())
      demand.certainty = Certainty::kRoom;
    demand.cores = kWholePercent;
    if (!demand.undivided) {
      demand.memory_percent = 0;
      demand.memory_mib = kMaxDeviceMemoryMib;
      for (const auto& [other, share] : shares) {
        demand.memory_mib = std::min<int64_t>(demand.memory_mib, share.memory_mib);
        demand.cores = std::min(demand.cores, share.cores);
      }
    }
    demand.dra_shares = names.dra_shares.Intern(std::move(shares));
    return demand;
  }
};

class Resolver {
 public:
  explicit Resolver(ClusterState& state) : state_(state), names_(state.catalog.names) {}

  ResolvedClaim Run(ClaimSpec spec) && {
    for (std::vector<DeviceRequest>& alternatives : spec.requests) {
      by_vendor_.clear();
      has_other_devices_ = false;
      for (DeviceRequest& request : alternatives) AddClass(request);
      out_.is_matched &= has_other_devices_ || !by_vendor_.empty();
      const DeviceRequest& first = alternatives.front();
      if (first.admin_access) continue;
      const bool is_only = alternatives.size() == 1;
      const bool is_sure = by_vendor_.size() == 1 && !has_other_devices_;
      for (auto& [vendor, offered] : by_vendor_)
        out_.cards.emplace_back(first.resource,
                                std::move(offered).ToDemand(alternatives, is_sure, names_));
      if (has_other_devices_ && first.resource.get() != nullptr &&
          first.resource->BelongsToVendor())
        out_.met_without_cards.push_back(first.resource->vendor);
      if (!is_only || first.resource.get() != nullptr) continue;
      for (int32_t i = 0; i < std::max(first.count, 1); ++i)
        out_.class_use += first.ClassUse(first.capacity);
    }
    out_.spec = names_.claim_specs.Intern(std::move(spec));
    return std::move(out_);
  }

 private:
  void NotReady(const DeviceRequest& request, const auto&... why) {
    if (out_.why_not_ready.empty())
      out_.why_not_ready = absl::StrCat("has the request ", request.name, ", whose ", why...);
  }

  void AddClass(DeviceRequest& request) {
    const auto found = state_.dra.classes->find(request.device_class);
    if (found == state_.dra.classes->end() || !found->second.fault.empty()) {
      NotReady(request, "DeviceClass ", request.device_class, " ",
               found == state_.dra.classes->end() ? "does not exist" : found->second.fault);
      return;
    }
    const std::vector<std::string>& of_class = found->second.selectors;
    request.selectors.insert(request.selectors.begin(), of_class.begin(), of_class.end());
    const std::shared_ptr<const DeviceMatches> matches = MatchesOf(request.selectors, state_);
    if (!matches->why_not_ready.empty()) NotReady(request, matches->why_not_ready);
    out_.is_wide |= matches->is_wide;
    for (const auto& [hash, type] : matches->types) AddType(*type.pool, *type.example, request);
  }

  void AddType(const Pool& pool, const PoolDevice& device, DeviceRequest& request) {
    const std::optional<CapacityAmounts> amounts = device.AmountsFor(request);
    if (!amounts) return;
    for (size_t i = 0; i < amounts->size(); ++i)
      AddCapacityKey(device.capacities[i].name, names_, request);
    if (device.card == PoolDevice::kNone) {
      has_other_devices_ = true;
      return;
    }
    const Pool::Card& card = pool.cards[device.card];
    by_vendor_[card.device.kind->vendor].Add(card, device, device.ShareOf(*amounts));
  }

  ClusterState& state_;
  Names& names_;
  ResolvedClaim out_;
  // For the request that is being resolved.
  absl::btree_map<VendorId, Offered> by_vendor_;
  bool has_other_devices_ = false;
};

DeviceMatches FindMatches(const std::vector<std::string>& selectors, const ClusterState& state) {
  DeviceMatches matches;
  const Selection selection = state.ledger.SelectionOf(selectors);
  for (size_t i = 0; i < selection.size(); ++i) {
    if (selection[i] != nullptr && selection[i]->fault.empty()) continue;
    matches.why_not_ready =
        absl::StrCat("selector ", Quoted(selectors[i]), " ",
                     selection[i] == nullptr ? "is still being evaluated" : selection[i]->fault);
    return matches;
  }
  state.dra.pools.ForEach([&](const std::string& /*key*/, const std::shared_ptr<const Pool>& pool) {
    for (const PoolDevice& device : pool->devices) {
      const Match match = Select(selection, device).first;
      matches.is_wide |= pool->is_wide && match != Match::kFalse;
      if (match != Match::kTrue) continue;
      DeviceMatches::Type& type = matches.types[device.type_hash];
      if (type.devices == 0) type = {pool, &device};
      ++type.devices;
    }
  });
  return matches;
}

// `make` may itself add to the memo.
auto Remember(auto& memo, const auto& key, auto make) {
  if (const auto found = memo->find(key); found != memo->end()) return found->second;
  auto value = std::make_shared<const decltype(make())>(make());
  if (memo->size() >= kMaxRemembered) memo = {};
  memo.Edit().emplace(key, value);
  return value;
}

}  // namespace

std::shared_ptr<const DeviceMatches> MatchesOf(const std::vector<std::string>& selectors,
                                               ClusterState& state) {
  return Remember(state.dra.matches, selectors, [&] { return FindMatches(selectors, state); });
}

std::shared_ptr<const ResolvedClaim> Resolve(const Interned<ClaimSpec>& spec, ClusterState& state) {
  return Remember(state.dra.resolved, spec, [&] { return Resolver(state).Run(*spec); });
}

}  // namespace berth
