#include "core/inspect/free_nodes_goal.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/batch/cycle_context.h"
#include "core/fit/card_rules.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"
#include "core/model/device.h"
#include "core/model/model_name.h"
#include "core/model/node.h"
#include "core/model/pod.h"
#include "core/model/settings.h"

namespace berth {
namespace {

bool Counts(const NodeInfo& info, std::string_view model, const Settings& settings) {
  const Node& node = info.node();
  const auto is_of_model = [&](const Device& device) {
    return model.empty() ||
           NamesModel(model, device.kind->model, settings.vendors[device.kind->vendor].name());
  };
  const auto serves = [](const Device& device) { return device.state == DeviceState::kInService; };
  return !node.cordoned && info.node().fault.empty() &&
         std::ranges::any_of(node.devices, is_of_model) &&
         std::ranges::all_of(node.devices, serves);
}

bool Occupies(const Pod& pod) {
  return pod.batch.permanent ? !pod.request->cards.empty() : !IsEmptyRequest(pod);
}

}  // namespace

FreeNodesGoal::FreeNodesGoal(size_t wanted, std::string_view model, MovePlanner& planner)
    : wanted_(wanted), planner_(planner) {
  const CycleContext& context = planner.context();
  for (NodeId node = 0; node < context.ledger.id_limit(); ++node) {
    const NodeInfo& info = context.ledger.info(node);
    if (!Counts(info, model, context.settings)) continue;
    Candidate candidate{node};
    // This includes reservations. Only bound pods may move, so a reserved node cannot be freed.
    info.ForEachOccupant([&](const Allocation& allocation) {
      if (Occupies(*allocation.pod)) candidate.occupants.push_back({allocation.pod.get(), node});
    });
    if (planner.WithFollowers(candidate.occupants)) candidates_.push_back(std::move(candidate));
  }
  // Among nodes with equally many pods, the emptiest has the smallest pods to move.
  std::ranges::stable_sort(candidates_, {}, [&](const Candidate& candidate) {
    return std::pair(candidate.occupants.size(),
                     -context.ledger.headroom(candidate.node).free_card_millis);
  });
}

std::optional<Relocation> FreeNodesGoal::Free(absl::Span<const size_t> chosen,
                                              absl::Span<const AssignedPod> moved) {
  Ledger& ledger = planner_.context().ledger;
  absl::flat_hash_set<std::string> names;
  for (const size_t position : chosen) names.insert(ledger.info(candidates_[position].node).name());
  // Each pod's choice passes over the nodes that are to stay free.
  constexpr size_t kNodesPerWork = 64;
  planner_.CountWork((moved.size() + 1) * chosen.size() / kNodesPerWork);
  Transaction transaction(ledger);
  RemoveFromLedger(moved, transaction);
  std::optional<Relocation> relocation = planner_.Reschedule({moved.begin(), moved.end()}, &names);
  if (!relocation) return std::nullopt;
  for (const size_t position : chosen) relocation->freed.push_back(candidates_[position].node);
  return relocation;
}

std::optional<Relocation> FreeNodesGoal::Try(absl::Span<const AssignedPod> moved) {
  std::vector<size_t> emptied;
  for (size_t i = 0; i < candidates_.size() && candidates_[i].occupants.size() <= moved.size();
       ++i) {
    const auto moves = [&](const AssignedPod& occupant) {
      return std::ranges::count(moved, occupant.pod, &AssignedPod::pod) > 0;
    };
    if (std::ranges::all_of(candidates_[i].occupants, moves)) emptied.push_back(i);
  }
  const int64_t limit = planner_.work() + kMaxMoveWork;
  std::optional<Relocation> found;
  AnyCombination(emptied.size(), wanted_, [&](absl::Span<const size_t> picks) {
    std::vector<size_t> chosen;
    for (const size_t pick : picks) chosen.push_back(emptied[pick]);
    found = Free(chosen, moved);
    return found || planner_.work() > limit;
  });
  return found;
}

size_t FreeNodesGoal::SumOccupants(size_t first, size_t count) const {
  size_t sum = 0;
  for (size_t i = first; i < first + count; ++i) sum += candidates_[i].occupants.size();
  return sum;
}

// Adds one more node in every way that could still beat `best`.
void FreeNodesGoal::Extend(std::vector<size_t>& chosen, const std::vector<AssignedPod>& occupants,
                           std::optional<Relocation>& best) {
  const size_t missing = wanted_ - chosen.size();
  for (size_t next = chosen.empty() ? 0 : chosen.back() + 1; next + missing <= candidates_.size();
       ++next) {
    if (planner_.work() > kMaxMoveWork) return;
    if (best && occupants.size() + SumOccupants(next, missing) >= best->moved.size()) return;
    planner_.CountWork(1);
    std::vector<AssignedPod> more = occupants;
    more.insert(more.end(), candidates_[next].occupants.begin(), candidates_[next].occupants.end());
    const std::optional<std::vector<AssignedPod>> moved = planner_.WithFollowers(more);
    if (!moved || (best && moved->size() >= best->moved.size())) continue;
    chosen.push_back(next);
    if (std::optional<Relocation> found = Free(chosen, *moved); found && missing == 1) {
      best = std::move(found);
    } else if (found) {
      Extend(chosen, more, best);
    }
    chosen.pop_back();
  }
}

Goal::Guess FreeNodesGoal::MakeGuess() {
  if (candidates_.size() < wanted_) return {};
  Guess guess{.least_moves = SumOccupants(0, wanted_)};
  // The emptiest nodes usually work, which saves adding them one by one.
  std::vector<size_t> chosen;
  std::vector<AssignedPod> occupants;
  for (size_t i = 0; i < wanted_; ++i) {
    chosen.push_back(i);
    occupants.insert(occupants.end(), candidates_[i].occupants.begin(),
                     candidates_[i].occupants.end());
  }
  if (const auto moved = planner_.WithFollowers(occupants)) guess.relocation = Free(chosen, *moved);
  chosen.clear();
  Extend(chosen, {}, guess.relocation);
  return guess;
}

}  // namespace berth
