#include "core/inspect/start_goal.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>

#include "core/batch/domain_choice.h"
#include "core/batch/round.h"
#include "core/fit/node_rules.h"
#include "core/fit/quota_rules.h"

namespace berth {
namespace {

constexpr ClearingLimits kLimits = {.sets = 4, .steps = 256};
// Steps of a clearing that take as long as a pod's move.
constexpr int kStepsPerWork = 64;
constexpr size_t kMaxDomains = 16;

std::vector<Holder> HoldersOn(NodeId node, const std::vector<const Pod*>& pods) {
  std::vector<Holder> holders;
  holders.reserve(pods.size());
  for (const Pod* pod : pods) holders.push_back({pod, node});
  return holders;
}

}  // namespace

StartGoal::StartGoal(const KnownPod& known, const Pods& pods, Movers& movers)
    : movers_(movers), context_(movers.context()), ways_(context_.ledger.id_limit()) {
  const Job& job = movers.roster().AddToJobs({known.pod}, jobs_);
  if (job.gang == nullptr) return;
  shortfall_ = Shortfall(*job.gang);
  for (const Holder& holder : context_.roster.Staying(*job.gang)) {
    shortfall_.Count(*holder.pod, 1);
    holders_.push_back(holder);
  }
  if (shortfall_.missing() <= 0) {
    // An elastic member starts alone.
    shortfall_ = Shortfall();
    return;
  }
  for (const KnownPod& other : pods.all()) {
    const Pod& pod = *other.pod;
    if (&other == &known || other.hold || pod.batch.gang != known.pod->batch.gang) continue;
    if (pod.fault.empty() && pod.gated_because.empty())
      movers.roster().AddToJobs({other.pod}, jobs_);
  }
}

std::optional<v1::Refusal> StartGoal::FindRefusal() {
  jobs_.front().explain = true;
  RoundResult round = RunRound(context_, jobs_, {.may_evict = false});
  if (!round.starts.empty()) return std::nullopt;
  return std::move(round.setbacks.front().refusal);
}

std::optional<Relocation> StartGoal::Try(absl::Span<const Holder> moved) {
  Transaction transaction(context_.ledger);
  Lift(moved, transaction);
  jobs_.front().explain = false;
  movers_.CountWork(shortfall_.missing());
  RoundResult round = RunRound(context_, jobs_, {.may_evict = false});
  if (round.starts.empty()) return std::nullopt;
  // The later starts are of elastic members, which can wait.
  std::vector<Placed>& starts = round.starts.front().places;
  for (const Placed& place : starts) transaction.Add(place.node, place.allocation);
  std::optional<Relocation> relocation = movers_.Rehome({moved.begin(), moved.end()}, nullptr);
  if (relocation) relocation->starts = std::move(starts);
  return relocation;
}

const StartGoal::Ways& StartGoal::WaysOn(NodeId node, const Pod& pod) {
  Ways& ways = ways_[node];
  if (ways.shape == pod.request.get() && ways.revision == context_.ledger.revision(node))
    return ways;
  ways = {pod.request.get(), context_.ledger.revision(node)};
  const NodeInfo& info = context_.ledger.info(node);
  if (!NodeAdmits(*pod.request, info, nullptr)) return ways;
  // The pods that move come back, so they give the pod none of its quota.
  ways.clearings = FindClearings(
      pod, BindingQuota(pod, context_.ledger), info, context_.settings,
      [&](const Pod& other) { return movers_.MayMove({&other, node}); }, kLimits);
  movers_.CountWork(ways.clearings.steps / kStepsPerWork);
  for (const std::vector<const Pod*>& set : ways.clearings.sets) {
    const std::optional<std::vector<Holder>> all = movers_.WithFollowers(HoldersOn(node, set));
    ways.moves.push_back(all ? all->size() : 0);
  }
  return ways;
}

bool StartGoal::NoNodeTakesTwo() const {
  const int64_t cards = LeastHeadroom(*jobs_.front().first().request).idle_cards;
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    if (std::ssize(context_.ledger.info(node).load().devices) >= 2 * cards) return false;
  }
  return true;
}

// What the cheapest nodes cost to clear, if each of several like pods needs one to itself.
std::optional<size_t> StartGoal::LeastMoves() {
  const Job& job = jobs_.front();
  const auto is_alike = [&](const Member& member) {
    return member.pod->request == job.first().request &&
           (job.members.size() == 1 || context_.ledger.sharing_terms().empty());
  };
  const size_t needed = shortfall_.missing();
  if (!std::ranges::all_of(job.members, is_alike) || (needed > 1 && !NoNodeTakesTwo())) return 1;
  std::vector<size_t> costs;
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    const Clearings& clearings = WaysOn(node, job.first()).clearings;
    if (!clearings.sets.empty())
      costs.push_back(clearings.is_complete ? clearings.sets.front().size() : 1);
  }
  if (costs.size() < needed) return std::nullopt;
  std::ranges::sort(costs);
  return std::max<size_t>(1, std::reduce(costs.begin(), costs.begin() + needed));
}

// Takes the cheapest way whose pods, and all those moved before, find a place.
bool StartGoal::SeatByMoving(const Member& member, const Domain& nodes, Transaction& transaction,
                             std::vector<Holder>& moved) {
  std::vector<std::tuple<size_t, NodeId, size_t>> options;
  for (const NodeId node : nodes) {
    const Ways& ways = WaysOn(node, *member.pod);
    for (size_t i = 0; i < ways.moves.size(); ++i) {
      if (ways.moves[i] > 0) options.emplace_back(ways.moves[i], node, i);
    }
  }
  std::ranges::sort(options);
  absl::flat_hash_set<const Pod*> lifted;
  for (const Holder& holder : moved) lifted.insert(holder.pod);
  for (const auto& [moves, node, way] : options) {
    const std::vector<const Pod*>& set = ways_[node].clearings.sets[way];
    if (movers_.work() > kMaxMoveWork) return false;
    if (dead_ends_.contains(set)) continue;
    std::vector<Holder> chosen = HoldersOn(node, set);
    chosen.insert(chosen.end(), moved.begin(), moved.end());
    if (std::optional<std::vector<Holder>> all = movers_.WithFollowers(chosen)) {
      const size_t mark = transaction.size();
      for (const Holder& holder : *all) {
        if (!lifted.contains(holder.pod)) transaction.Remove(holder.node, *holder.pod);
      }
      const std::string* name = &context_.ledger.info(node).name();
      if (context_.placer.Place(member.pod, {&name, 1}, transaction) &&
          movers_.Rehome(*all, nullptr)) {
        moved = *std::move(all);
        return true;
      }
      transaction.RollBackTo(mark);
    }
    dead_ends_.insert(set);
  }
  return false;
}

// Seats the members one by one, the largest first, and says who had to move.
std::optional<std::vector<Holder>> StartGoal::ClearFor(const Domain& nodes) {
  std::vector<const std::string*> names;
  if (std::ssize(nodes) < context_.ledger.id_limit()) {
    for (const NodeId node : nodes) names.push_back(&context_.ledger.info(node).name());
  }
  std::vector<Member> members = jobs_.front().members;
  std::ranges::sort(members, IsLarger,
                    [](const Member& member) -> const Pod& { return *member.pod; });
  dead_ends_.clear();
  Transaction transaction(context_.ledger);
  Shortfall shortfall = shortfall_;
  std::vector<Holder> moved;
  const Request* misfit = nullptr;
  for (const Member& member : members) {
    const Pod& pod = *member.pod;
    if (shortfall.missing() <= 0 || !shortfall.Needs(pod) || pod.request.get() == misfit) continue;
    if (context_.placer.Place(member.pod, names, transaction) ||
        SeatByMoving(member, nodes, transaction, moved)) {
      shortfall.Count(pod, 1);
    } else {
      misfit = pod.request.get();
    }
  }
  return shortfall.missing() <= 0 ? std::optional(std::move(moved)) : std::nullopt;
}

Goal::Guess StartGoal::MakeGuess() {
  if (std::optional<Relocation> none_needed = Try({})) return {std::move(none_needed), 0};
  Guess guess{.least_moves = LeastMoves()};
  if (!guess.least_moves) return guess;

  Domain everywhere(context_.ledger.id_limit());
  std::iota(everywhere.begin(), everywhere.end(), 0);
  std::vector<const Domain*> domains =
      DomainChoice(context_, jobs_.front().topology(), holders_).Fallbacks();
  domains.resize(std::min(domains.size(), kMaxDomains));
  for (const Domain* domain : domains) {
    const std::optional<std::vector<Holder>> moved =
        ClearFor(domain != nullptr ? *domain : everywhere);
    if (!moved || (guess.relocation && guess.relocation->moved.size() <= moved->size())) continue;
    if (std::optional<Relocation> found = Try(*moved)) guess.relocation = std::move(found);
  }
  return guess;
}

}  // namespace berth
