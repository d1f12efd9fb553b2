#include "core/queue/defrag/clearing.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/fit/device_match.h"
#include "core/model/batch.h"

namespace berth {
namespace {

// The order in which to let pods stay. Those on crowded cards come first, card by card, as such a
// card takes the most moves to empty. Small pods come next, as more of them can stay.
std::vector<const Allocation*> ListCandidates(const NodeInfo& info,
                                              absl::FunctionRef<bool(const Pod&)> may_go) {
  absl::flat_hash_map<const Pod*, std::pair<int, int>> crowds;
  for (int card = 0; std::cmp_less(card, info.load().devices.size()); ++card) {
    const absl::Span<const Resident> residents = info.residents(card);
    const bool can_be_emptied =
        std::ranges::all_of(residents, [&](const Resident& r) { return may_go(*r.pod); });
    const int crowd = can_be_emptied ? residents.size() : kMaxGangSize;
    for (const Resident& resident : residents) {
      crowds[resident.pod] = std::max(crowds[resident.pod], std::pair(crowd, card));
    }
  }
  using Key = std::tuple<int, size_t, int, int64_t, std::string_view>;
  std::vector<std::pair<Key, const Allocation*>> keyed;
  info.ForEachOccupant([&](const Allocation& allocation) {
    const Pod& pod = *allocation.pod;
    if (!may_go(pod)) return;
    const auto [crowd, card] = crowds[&pod];
    keyed.emplace_back(
        Key(-crowd, allocation.device_shares.size(), card, pod.request->launch.cpu_millis, pod.key),
        &allocation);
  });
  std::ranges::sort(keyed);
  const auto candidates = std::views::values(keyed);
  return {candidates.begin(), candidates.end()};
}

}  // namespace

Clearings FindClearings(const NodeFilter& filter, const NodeInfo& info,
                        absl::FunctionRef<bool(const Pod&)> may_go, ClearingLimits limits) {
  if (filter.CheckRoom(info) != nullptr) return {.sets = {{}}};
  const std::vector<const Allocation*> candidates = ListCandidates(info, may_go);
  using Positions = std::vector<size_t>;
  std::vector<Positions> found;
  const auto may_remove = [&](RemovalSearch::Set set) {
    const auto no_larger = std::ranges::count_if(
        found, [&](const Positions& other) { return other.size() <= set.size(); });
    return std::cmp_less(no_larger, limits.sets) &&
           std::ranges::none_of(
               found, [&](const Positions& other) { return std::ranges::includes(set, other); });
  };
  const auto keep = [&](RemovalSearch::Set set) {
    found.emplace_back(set.begin(), set.end());
    return false;
  };
  Clearings result{.search =
                       RemovalSearch{filter, candidates, limits.steps, may_remove, keep}.Run(info)};
  std::ranges::stable_sort(found, {}, &Positions::size);
  for (const Positions& positions : found | std::views::take(limits.sets)) {
    std::vector<Occupant>& set = result.sets.emplace_back();
    for (const size_t position : positions) set.push_back(candidates[position]->occupant());
  }
  return result;
}

std::vector<std::string> FindClaimsToDelete(const NodeFilter& filter, const NodeInfo& info,
                                            const Ledger& ledger) {
  const DeviceMatch match(*filter.pod().request, ledger);
  absl::btree_map<std::string_view, ClaimUse> podless;
  for (size_t i = 0; i < info.node().pools.size(); ++i) {
    for (const PoolUse::Holder& holder : info.pool_use(i).holders()) {
      const ClaimAllocation& claim = *holder.claim;
      if (claim.is_recorded && ledger.claims().UsersOf(claim).empty() &&
          !ledger.IsAbandoned(claim.key) && match.MatchesAny(claim, info.node()))
        podless[claim.key] = {holder.claim};
    }
  }
  if (podless.empty()) return {};
  const auto first = podless | std::views::values | std::views::take(kMaxClaimDevices);
  NodeInfo copy = info;
  for (const ClaimUse& use : first) copy.CountClaims({.claims = {use}}, -1);
  if (filter.Check(copy) == nullptr) return {};
  std::vector<std::string> keys;
  for (const ClaimUse& use : first) {
    copy.CountClaims({.claims = {use}}, 1);
    if (filter.Check(copy) != nullptr) continue;
    copy.CountClaims({.claims = {use}}, -1);
    keys.push_back(use.claim->key);
  }
  return keys;
}

}  // namespace berth
