#include <memory>
#include <string>
#include <string_view>
#include <utility>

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

void Ledger::CountClaim(const ClaimUse& use, AllocationKind kind, int sign) {
  claims_.Count(use, sign);
  for (const std::string_view key : PoolsOf(*use.claim)) {
    PoolEntry& entry = EditPool(key);
    auto after = std::make_shared<PoolUse>(*entry.use);
    after->Count(use.claim, kind, sign);
    entry.use = std::move(after);
    for (const NodeId node : *entry.nodes) {
      Edit(node).SetPoolUse(entry.use);
      RecordChange(node);
    }
    ForgetIfUnused(key);
  }
}

void Ledger::CountStandingClaim(const std::shared_ptr<const ClaimAllocation>& claim, int sign) {
  CountClaim({.claim = claim, .pays = false}, AllocationKind::kAssigned, sign);
  ++committed_;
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
