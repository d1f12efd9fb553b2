#include "core/ledger/claim_index.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace berth {
namespace {

auto TurnToPay(const Occupant& occupant) {
  return std::tuple(occupant.queue().empty(), occupant.pod->created,
                    std::string_view(occupant.pod->key), occupant.kind);
}

}  // namespace

std::vector<ClaimUse> ClaimIndex::JoinedBy(const Pod& pod) const {
  std::vector<ClaimUse> joined;
  for (int32_t i = 0; i < std::ssize(pod.claims); ++i) {
    const auto* entries = by_key_.Find(pod.claims[i].key);
    if (entries == nullptr) continue;
    const Entry& entry = *std::ranges::max_element(
        *entries, {}, [](const Entry& other) { return other.claim->is_recorded; });
    const std::optional<User> payer = PayerOf(*entry.claim);
    // Taking over from a pod of the same queue costs that queue nothing more.
    const bool pays = !payer || (payer->occupant.queue() != pod.batch.queue &&
                                 TurnToPay({&pod}) < TurnToPay(payer->occupant));
    joined.push_back({entry.claim, i, pays});
  }
  return joined;
}

const PodClaim* ClaimIndex::FindFull(const Pod& pod) const {
  const auto is_other = [&](const User& user) { return user.occupant.pod->key != pod.key; };
  const auto is_full = [&](const Entry& entry) {
    return entry.users.size() >= kMaxClaimUsers && std::ranges::all_of(entry.users, is_other);
  };
  for (const PodClaim& claim : pod.claims) {
    const auto* entries = claim.is_own ? nullptr : by_key_.Find(claim.key);
    if (entries != nullptr && std::ranges::any_of(*entries, is_full)) return &claim;
  }
  return nullptr;
}

absl::Span<const ClaimIndex::User> ClaimIndex::UsersOf(const ClaimAllocation& claim) const {
  const auto* entries = by_key_.Find(claim.key);
  if (entries == nullptr) return {};
  for (const Entry& entry : *entries) {
    if (entry.claim->IsSameAs(claim)) return entry.users;
  }
  return {};
}

std::optional<ClaimIndex::User> ClaimIndex::PayerOf(const ClaimAllocation& claim) const {
  const absl::Span<const User> users = UsersOf(claim);
  if (users.empty()) return std::nullopt;
  return std::ranges::min(users, {}, [](const User& user) { return TurnToPay(user.occupant); });
}

void ClaimIndex::Count(const std::shared_ptr<const ClaimAllocation>& claim,
                       std::optional<User> user, int sign) {
  if (claim->key.empty()) return;
  auto& entries = by_key_.Edit(claim->key);
  auto* entry = std::ranges::find_if(
      entries, [&](const Entry& other) { return other.claim->IsSameAs(*claim); });
  if (entry == entries.end()) entry = &entries.emplace_back(Entry{claim});
  if (claim->is_recorded) entry->claim = claim;
  entry->uses += sign;
  if (user && sign > 0) entry->users.push_back(*user);
  if (user && sign < 0) entry->users.erase(std::ranges::find(entry->users, *user));
  if (entry->uses == 0) entries.erase(entry);
  if (entries.empty()) by_key_.Erase(claim->key);
}

}  // namespace berth
