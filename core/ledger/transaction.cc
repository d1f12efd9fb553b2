#include "core/ledger/transaction.h"

#include <utility>

namespace berth {

Transaction::~Transaction() {
  if (!committed_) RollBackTo(0);
  // Only now, as undoing a step needs its node's id to stand.
  for (const Step& step : steps_) ledger_.FreeIfUnused(step.node);
  for (const NodeId node : absent_nodes_) ledger_.FreeIfUnused(node);
}

void Transaction::RollBackTo(size_t size) {
  for (; steps_.size() > size; steps_.pop_back()) {
    Step& step = steps_.back();
    if (step.removed) {
      ledger_.Add(step.node, *std::move(step.removed));
    } else {
      ledger_.Remove(step.node, *step.pod);
    }
    if (!ledger_.info(step.node).present()) absent_nodes_.push_back(step.node);
  }
}

void Transaction::Add(NodeId node, Allocation allocation) {
  steps_.push_back({node, allocation.pod.get(), std::nullopt});
  ledger_.Add(node, std::move(allocation));
}

NodeId Transaction::Add(std::string_view node, Allocation allocation) {
  const NodeId id = ledger_.IdFor(node);
  Add(id, std::move(allocation));
  return id;
}

void Transaction::Remove(NodeId node, const Pod& pod) {
  steps_.push_back({node, &pod, ledger_.Remove(node, pod)});
}

}  // namespace berth
