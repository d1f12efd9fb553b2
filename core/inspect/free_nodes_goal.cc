#include "core/inspect/free_nodes_goal.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <string>
#include <tuple>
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

FreeNodesGoal::FreeNodesGoal(size_t wanted, std::string_view model, std::string_view label,
                             MovePlanner& planner)
    : wanted_(wanted), planner_(planner) {
  const CycleContext& context = planner.context();
  for (NodeId node = 0; node < context.ledger.id_limit(); ++node) {
    const NodeInfo& info = context.ledger.info(node);
    const std::optional<std::string_view> value = info.node().labels.Find(label);
    if (!Counts(info, model, context.settings) || (!label.empty() && !value)) continue;
    Candidate& candidate = counted_[value.value_or("")].emplace_back(node);
    // This includes reservations. Only bound pods may move, so a reserved node cannot be freed.
    info.ForEachOccupant([&](const Allocation& allocation) {
      if (Occupies(*allocation.pod)) candidate.occupants.push_back({allocation.pod.get(), node});
    });
    std::ranges::sort(candidate.occupants, {},
                      [](const AssignedPod& one) { return std::string_view(one.pod->key); });
  }
  for (auto& [value, counted] : counted_) {
    // Among nodes with equally many pods, the emptiest has the smallest pods to move.
    std::ranges::stable_sort(counted, {}, [&](const Candidate& candidate) {
      return std::pair(candidate.occupants.size(),
                       -context.ledger.headroom(candidate.node).free_card_millis);
    });
    Candidates movable = counted;
    std::erase_if(movable,
                  [&](const Candidate& one) { return !planner.WithFollowers(one.occupants); });
    most_candidates_ = std::max(most_candidates_, movable.size());
    if (movable.size() >= wanted) domains_.push_back(std::move(movable));
  }
  std::ranges::stable_sort(
      domains_, {}, [&](const Candidates& domain) { return SumOccupants(domain, 0, wanted); });
}

size_t FreeNodesGoal::SumOccupants(const Candidates& candidates, size_t first, size_t count) {
  size_t sum = 0;
  for (size_t i = first; i < first + count; ++i) sum += candidates[i].occupants.size();
  return sum;
}

std::optional<Relocation> FreeNodesGoal::Free(const Chosen& chosen,
                                              absl::Span<const AssignedPod> moved) {
  Ledger& ledger = planner_.context().ledger;
  absl::flat_hash_set<std::string> names;
  for (const Candidate* candidate : chosen) names.insert(ledger.info(candidate->node).name());
  // Each pod's choice passes over the nodes that are to stay free.
  constexpr size_t kNodesPerWork = 64;
  planner_.CountWork((moved.size() + 1) * chosen.size() / kNodesPerWork);
  Transaction transaction(ledger);
  RemoveFromLedger(moved, transaction);
  std::optional<Relocation> relocation = planner_.Reschedule({moved.begin(), moved.end()}, &names);
  if (!relocation) return std::nullopt;
  for (const Candidate* candidate : chosen) relocation->freed.push_back(candidate->node);
  return relocation;
}

std::optional<Relocation> FreeNodesGoal::Try(absl::Span<const AssignedPod> moved) {
  const auto moves = [&](const AssignedPod& occupant) {
    return std::ranges::count(moved, occupant.pod, &AssignedPod::pod) > 0;
  };
  const int64_t limit = planner_.work() + kMaxMoveWork;
  std::optional<Relocation> found;
  for (const Candidates& domain : domains_) {
    Chosen emptied;
    for (const Candidate& candidate : domain) {
      if (candidate.occupants.size() > moved.size()) break;
      if (std::ranges::all_of(candidate.occupants, moves)) emptied.push_back(&candidate);
    }
    const auto is_over = [&](absl::Span<const size_t> picks) {
      Chosen chosen;
      for (const size_t pick : picks) chosen.push_back(emptied[pick]);
      found = Free(chosen, moved);
      return found || planner_.work() > limit;
    };
    if (AnyCombination(emptied.size(), wanted_, is_over)) break;
  }
  return found;
}

// The emptiest nodes usually work, which saves adding them one by one.
void FreeNodesGoal::TryEmptiest(const Candidates& candidates, std::optional<Relocation>& best) {
  Chosen chosen;
  std::vector<AssignedPod> occupants;
  for (const Candidate& candidate : candidates | std::views::take(wanted_)) {
    chosen.push_back(&candidate);
    occupants.insert(occupants.end(), candidate.occupants.begin(), candidate.occupants.end());
  }
  const std::optional<std::vector<AssignedPod>> moved = planner_.WithFollowers(occupants);
  if (!moved || (best && moved->size() >= best->moved.size())) return;
  if (std::optional<Relocation> found = Free(chosen, *moved)) best = std::move(found);
}

// Adds one more node, from `first` on, in every way that could still beat `best`.
void FreeNodesGoal::Extend(const Candidates& candidates, size_t first, Chosen& chosen,
                           const std::vector<AssignedPod>& occupants,
                           std::optional<Relocation>& best) {
  const size_t missing = wanted_ - chosen.size();
  for (size_t next = first; next + missing <= candidates.size(); ++next) {
    if (planner_.work() > kMaxMoveWork) return;
    if (best && occupants.size() + SumOccupants(candidates, next, missing) >= best->moved.size())
      return;
    planner_.CountWork(1);
    std::vector<AssignedPod> more = occupants;
    more.insert(more.end(), candidates[next].occupants.begin(), candidates[next].occupants.end());
    const std::optional<std::vector<AssignedPod>> moved = planner_.WithFollowers(more);
    if (!moved || (best && moved->size() >= best->moved.size())) continue;
    chosen.push_back(&candidates[next]);
    if (std::optional<Relocation> found = Free(chosen, *moved); found && missing == 1) {
      best = std::move(found);
    } else if (found) {
      Extend(candidates, next + 1, chosen, more, best);
    }
    chosen.pop_back();
  }
}

Goal::Guess FreeNodesGoal::MakeGuess() {
  if (domains_.empty()) return {};
  Guess guess{.least_moves = SumOccupants(domains_.front(), 0, wanted_)};
  for (const Candidates& domain : domains_) {
    if (planner_.work() <= kMaxMoveWork) TryEmptiest(domain, guess.relocation);
  }
  Chosen chosen;
  for (const Candidates& domain : domains_) Extend(domain, 0, chosen, {}, guess.relocation);
  return guess;
}

FreeNodesGoal::Nearest FreeNodesGoal::FindNearest() {
  const auto count_unmovable = [&](const std::vector<AssignedPod>& pods) {
    return std::ranges::count_if(pods,
                                 [&](const AssignedPod& one) { return !planner_.MayMove(one); });
  };
  const auto distance = [&](const Nearest& some) {
    return std::tuple(some.nodes.empty(), count_unmovable(some.occupants), some.occupants.size());
  };
  Nearest nearest;
  for (auto [value, counted] : counted_) {
    if (counted.size() < wanted_) continue;
    std::ranges::stable_sort(counted, {},
                             [&](const Candidate& one) { return count_unmovable(one.occupants); });
    Nearest own;
    for (const Candidate& candidate : counted | std::views::take(wanted_)) {
      own.nodes.push_back(candidate.node);
      own.occupants.insert(own.occupants.end(), candidate.occupants.begin(),
                           candidate.occupants.end());
    }
    if (distance(own) < distance(nearest)) nearest = std::move(own);
  }
  return nearest;
}

}  // namespace berth
