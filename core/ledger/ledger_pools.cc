#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/ledger/ledger.h"

namespace berth {

// The ledger has the one true use of each pool, and hands it to every node that reaches the pool.

Ledger::PoolEntry& Ledger::EditPool(std::string_view key) {
  PoolEntry& entry = pools_.Edit(key);
  if (entry.use == nullptr) entry.use = std::make_shared<PoolUse>(std::string(key), nullptr);
  return entry;
}

void Ledger::ForgetIfUnused(std::string_view pool) {
  const PoolEntry& entry = *pools_.Find(pool);
  if (entry.use->pool() == nullptr && entry.use->holders().empty() && entry.nodes->empty())
    pools_.Erase(pool);
}

void Ledger::SetPool(const std::string& key, std::shared_ptr<const Pool> pool) {
  PoolEntry& entry = EditPool(key);
  entry.use = std::make_shared<PoolUse>(entry.use->On(std::move(pool)));
  ForgetIfUnused(key);
}

void Ledger::CountPools(NodeId id, int sign) {
  for (const PoolView& view : info(id).node().pools) {
    PoolEntry& entry = EditPool(view.pool->key);
    if (sign > 0) {
      entry.nodes.Edit().insert(id);
      Edit(id).SetPoolUse(entry.use);
    } else {
      entry.nodes.Edit().erase(id);
      ForgetIfUnused(view.pool->key);
    }
  }
}

void Ledger::SetPays(const ClaimIndex::User& user, const std::string& claim, bool pays) {
  const auto is_wrong = [&](const ClaimUse& use) {
    return use.claim->key == claim && use.pays != pays;
  };
  if (std::ranges::none_of(info(user.node).AllocationOf(user.occupant).claims, is_wrong)) return;
  const Allocation before = info(user.node).AllocationOf(user.occupant);
  Edit(user.node).SetPays(user.occupant, claim, pays);
  // In this order, the queue is never left with no pod.
  queues_.Count(info(user.node).AllocationOf(user.occupant), info(user.node), 1);
  queues_.Count(before, info(user.node), -1);
}

// Call after the user's allocation has been added to its node, or removed.
void Ledger::CountClaim(const std::shared_ptr<const ClaimAllocation>& claim,
                        std::optional<ClaimIndex::User> user, int sign) {
  const std::optional<ClaimIndex::User> before = claims_.PayerOf(*claim);
  claims_.Count(claim, user, sign);
  if (const std::optional<ClaimIndex::User> after = claims_.PayerOf(*claim)) {
    if (user && sign > 0 && user != after) SetPays(*user, claim->key, false);
    if (before && before != after && before != user) SetPays(*before, claim->key, false);
    SetPays(*after, claim->key, true);
  }
  for (const std::string_view key : PoolsOf(*claim)) {
    PoolEntry& entry = EditPool(key);
    auto use = std::make_shared<PoolUse>(*entry.use);
    use->Count(claim, user ? user->occupant.kind : AllocationKind::kAssigned, sign);
    entry.use = std::move(use);
    for (const NodeId node : *entry.nodes) {
      Edit(node).SetPoolUse(entry.use);
      RecordChange(node);
    }
    ForgetIfUnused(key);
  }
}

void Ledger::CountStandingClaim(const std::shared_ptr<const ClaimAllocation>& claim, int sign) {
  CountClaim(claim, std::nullopt, sign);
  ++committed_;
}

void Ledger::SetAbandoned(const std::string& key, std::shared_ptr<const ClaimAllocation> claim) {
  if (claim == nullptr) {
    abandoned_.Edit().erase(key);
  } else {
    abandoned_.Edit()[key] = std::move(claim);
  }
}

absl::btree_map<NodeId, std::vector<ClaimUse>> Ledger::ListAbandonedClaims() const {
  absl::btree_map<NodeId, std::vector<ClaimUse>> by_node;
  for (const auto& [key, claim] : *abandoned_) {
    for (const std::string_view pool : PoolsOf(*claim)) {
      for (const NodeId node : *pools_.Find(pool)->nodes) {
        std::vector<ClaimUse>& uses = by_node[node];
        if (uses.empty() || uses.back().claim != claim) uses.push_back({claim});
      }
    }
  }
  return by_node;
}

std::shared_ptr<const Verdicts> Ledger::VerdictsOf(std::string_view expression) const {
  const std::shared_ptr<const Verdicts>* found = verdicts_.Find(expression);
  return found == nullptr ? nullptr : *found;
}

Selection Ledger::SelectionOf(absl::Span<const std::string> expressions) const {
  Selection selection;
  for (const std::string& expression : expressions) selection.push_back(VerdictsOf(expression));
  return selection;
}

void Ledger::SetVerdicts(const std::string& expression, std::shared_ptr<const Verdicts> verdicts,
                         absl::Span<const std::string> pools) {
  ++object_changes_;
  if (verdicts == nullptr) {
    verdicts_.Erase(expression);
    return;
  }
  verdicts_.Edit(expression) = std::move(verdicts);
  for (const std::string& key : pools) {
    for (const NodeId node : *pools_.Find(key)->nodes) {
      RecordChange(node);
      // To a pod that no node could take, it is as if the node had gained devices.
      node_revision_ = revision();
    }
  }
}

}  // namespace berth
