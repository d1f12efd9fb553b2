#include "core/ledger/trial.h"

#include <utility>

namespace berth {

Trial::~Trial() {
  if (!kept_) RollBackTo(0);
  // Only now, as undoing a step needs its node's id to stand.
  for (const Step& step : steps_) ledger_.FreeIfUnused(step.node);
  for (const NodeId node : absent_nodes_) ledger_.FreeIfUnused(node);
}

void Trial::RollBackTo(size_t size) {
  for (; steps_.size() > size; steps_.pop_back()) {
    Step& step = steps_.back();
    if (step.removed) {
      ledger_.Add(step.node, *std::move(step.removed));
    } else {
      ledger_.Remove(step.node, *step.pod);
    }
    if (!ledger_.books(step.node).present()) absent_nodes_.push_back(step.node);
  }
}

void Trial::Book(NodeId node, Booking booking) {
  steps_.push_back({node, booking.pod.get(), std::nullopt});
  ledger_.Add(node, std::move(booking));
}

NodeId Trial::Book(std::string_view node, Booking booking) {
  const NodeId id = ledger_.IdFor(node);
  Book(id, std::move(booking));
  return id;
}

void Trial::Unbook(NodeId node, const Pod& pod) {
  steps_.push_back({node, &pod, ledger_.Remove(node, pod)});
}

}  // namespace berth
