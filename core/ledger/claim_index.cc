#include "core/ledger/claim_index.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace berth {

std::vector<ClaimUse> ClaimIndex::JoinedBy(const Pod& pod) const {
  std::vector<ClaimUse> joined;
  for (int32_t i = 0; i < std::ssize(pod.claims); ++i) {
    const auto* entries = by_key_.Find(pod.claims[i].key);
    if (entries == nullptr) continue;
    const Entry& entry = *std::ranges::max_element(
        *entries, {}, [](const Entry& other) { return other.claim->is_recorded; });
    joined.push_back({entry.claim, i, entry.payers == 0});
  }
  return joined;
}

void ClaimIndex::Count(const ClaimUse& use, int sign) {
  const std::string& key = use.claim->key;
  if (key.empty()) return;
  auto& entries = by_key_.Edit(key);
  auto* entry = std::ranges::find_if(
      entries, [&](const Entry& other) { return other.claim->IsSameAs(*use.claim); });
  if (entry == entries.end()) entry = &entries.emplace_back(Entry{use.claim});
  if (use.claim->is_recorded) entry->claim = use.claim;
  entry->uses += sign;
  entry->payers += use.pays ? sign : 0;
  if (entry->uses == 0) entries.erase(entry);
  if (entries.empty()) by_key_.Erase(key);
}

}  // namespace berth
