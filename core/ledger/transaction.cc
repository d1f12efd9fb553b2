#include "core/ledger/transaction.h"

#include <utility>

namespace berth {

Transaction::~Transaction() {
  if (!committed_) RollBackTo(0);
  ledger_.uncommitted_ -= steps_.size();
  ledger_.committed_ += steps_.size();
  // Free node ids only now, as undoing a step needs its node's id to be valid.
  for (const Step& step : steps_) ledger_.FreeIfUnused(step.node);
  for (const NodeId node : absent_nodes_) ledger_.FreeIfUnused(node);
}

void Transaction::RollBackTo(size_t size) {
  for (; steps_.size() > size; steps_.pop_back()) {
    Step& step = steps_.back();
    if (step.removed) {
      ledger_.Add(step.node, *std::move(step.removed));
    } else {
      ledger_.Remove(step.node, step.occupant);
    }
    --ledger_.uncommitted_;
    if (!ledger_.info(step.node).present()) absent_nodes_.push_back(step.node);
  }
}

void Transaction::Add(NodeId node, Allocation allocation) {
  steps_.push_back({node, allocation.occupant(), std::nullopt});
  ledger_.Add(node, std::move(allocation));
  ++ledger_.uncommitted_;
}

NodeId Transaction::Add(std::string_view node, Allocation allocation) {
  const NodeId id = ledger_.IdFor(node);
  Add(id, std::move(allocation));
  return id;
}

void Transaction::Remove(NodeId node, Occupant occupant) {
  steps_.push_back({node, occupant, ledger_.Remove(node, occupant)});
  ++ledger_.uncommitted_;
}

void Transaction::Reserve(const Reservation& reservation) {
  for (const Placement& placement : reservation.placements())
    Add(placement.node, placement.allocation);
}

void Transaction::Unreserve(const Reservation& reservation) {
  for (const Placement& placement : reservation.placements()) Unreserve(placement);
}

void Transaction::Unreserve(const Placement& placement) {
  Unreserve(placement.node,
            [&](const Occupant& other) { return other == placement.allocation.occupant(); });
}

void Transaction::Unreserve(NodeId node, absl::FunctionRef<bool(const Occupant&)> is_ignored) {
  absl::InlinedVector<Occupant, 8> ignored;
  for (const Allocation& reserved : ledger_.info(node).reservations()) {
    if (is_ignored(reserved.occupant())) ignored.push_back(reserved.occupant());
  }
  for (const Occupant& occupant : ignored) Remove(node, occupant);
}

}  // namespace berth
