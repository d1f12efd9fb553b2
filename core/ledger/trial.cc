#include "core/ledger/trial.h"

#include <ranges>
#include <utility>

namespace berth {

Trial::~Trial() {
  if (!kept_) {
    for (Step& step : steps_ | std::views::reverse) {
      if (step.removed) {
        ledger_.Add(step.node, *std::move(step.removed));
      } else {
        ledger_.Remove(step.node, *step.pod);
      }
    }
  }
  // Only now, as undoing a step needs its node's id to stand.
  for (const Step& step : steps_) ledger_.FreeIfUnused(step.node);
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
