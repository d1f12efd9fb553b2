#include "core/queue/defrag/start_goal.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>

#include "core/batch/cycle.h"
#include "core/batch/domain_choice.h"
#include "core/batch/gang_search.h"
#include "core/fit/host_rules.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"

namespace berth {
namespace {

constexpr ClearingLimits kLimits = {.sets = 4, .steps = 256};
// How many steps of `FindClearings` take as long as trying one pod's move.
constexpr int kStepsPerWork = 64;
constexpr size_t kMaxDomains = 16;
// A search that holds up scheduling compares only the first ways, on the emptiest nodes.
constexpr size_t kMaxLiveWays = 16;
// Advice for a job that lacks more members tries the quick checks first.
constexpr int kMostForFullCheck = 32;

bool HasSeenEnough(size_t ways, const MovePlanner& planner) {
  return planner.is_live() && (ways >= kMaxLiveWays || planner.work() > planner.max_work() / 2);
}

std::vector<AssignedPod> AssignedOn(NodeId node, const std::vector<Occupant>& pods) {
  std::vector<AssignedPod> assigned_pods;
  assigned_pods.reserve(pods.size());
  for (const Occupant& occupant : pods) assigned_pods.push_back({occupant.pod, node});
  return assigned_pods;
}

}  // namespace

StartGoal::StartGoal(std::vector<Member> members, MovePlanner& planner)
    : planner_(planner), context_(planner.context()), ways_(context_.ledger.id_limit()) {
  const Job& job = planner.lister().AddToJobs(members.front(), jobs_);
  if (job.gang == nullptr) return;
  missing_ = context_.lister.MissingFrom(*job.gang);
  std::ranges::copy(context_.lister.Staying(*job.gang), std::back_inserter(assigned_pods_));
  if (missing_.count() <= 0) {
    // An elastic member starts alone.
    missing_ = MissingMembers();
    return;
  }
  for (Member& member : members | std::views::drop(1))
    planner.lister().AddToJobs(std::move(member), jobs_);
}

std::optional<v1::Refusal> StartGoal::FindRefusal() {
  jobs_.front().explain = true;
  CycleResult cycle = RunCycle(context_, jobs_, CycleMode::kFreeRoomOnly);
  if (!cycle.scheduled.empty()) return std::nullopt;
  return std::move(cycle.unschedulable.front().refusal);
}

std::string_view StartGoal::Unchecked() const {
  for (const Member& member : jobs_.front().members) {
    if (!member.pod->unchecked.empty()) return member.pod->unchecked;
  }
  return "";
}

std::optional<Relocation> StartGoal::Try(absl::Span<const AssignedPod> moved) {
  Transaction transaction(context_.ledger);
  RemoveFromLedger(moved, transaction);
  jobs_.front().explain = false;
  planner_.CountWork(missing_.count());
  CycleResult cycle = RunCycle(context_, jobs_, CycleMode::kFreeRoomOnly);
  if (cycle.scheduled.empty()) return std::nullopt;
  // The later results are for elastic members, which can wait.
  std::vector<Placement>& starts = cycle.scheduled.front().places;
  for (const Placement& place : starts) transaction.Add(place.node, place.allocation);
  std::optional<Relocation> relocation = planner_.Reschedule({moved.begin(), moved.end()}, nullptr);
  if (relocation) relocation->starts = std::move(starts);
  return relocation;
}

const StartGoal::Ways& StartGoal::WaysOn(NodeId node, const NodeFilter& filter) {
  const Pod& pod = filter.pod();
  Ways& ways = ways_[node];
  // Cluster rules depend on other nodes too.
  const Request* shape = filter.rules().empty() ? pod.request.get() : nullptr;
  if (shape != nullptr && ways.shape == shape && ways.revision == context_.ledger.revision(node))
    return ways;
  ways = {shape, context_.ledger.revision(node)};
  const NodeInfo& info = context_.ledger.info(node);
  if (!filter.Admits(info)) return ways;

  ways.clearings = FindClearings(
      filter, info, [&](const Pod& other) { return planner_.MayMove({&other, node}); }, kLimits);
  planner_.CountWork((planner_.is_live() ? 1 : 0) + ways.clearings.search.steps / kStepsPerWork);
  for (const std::vector<Occupant>& set : ways.clearings.sets) {
    const std::optional<std::vector<AssignedPod>> all =
        planner_.WithFollowers(AssignedOn(node, set));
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

// The cost of clearing the cheapest nodes, if each of several similar pods needs a whole node.
std::optional<size_t> StartGoal::LeastMoves() {
  const Job& job = jobs_.front();
  const auto is_alike = [&](const Member& member) {
    return AreAlike(*member.pod, job.first()) &&
           (job.members.size() == 1 || context_.ledger.sharing_terms().empty());
  };
  const size_t needed = missing_.count();
  // The pods that move come back, so they give the pod none of its quota.
  const NodeFilter filter(context_.settings, context_.ledger, job.first());
  if (!filter.rules().why_not_ready().empty()) return std::nullopt;
  // Under cluster rules, or with devices that several nodes reach, pods on other nodes may be in
  // the way too.
  if (!filter.rules().empty() || std::ranges::any_of(job.first().claims, &PodClaim::is_wide) ||
      !std::ranges::all_of(job.members, is_alike) || (needed > 1 && !NoNodeTakesTwo()))
    return 1;
  std::vector<size_t> costs;
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    const Clearings& clearings = WaysOn(node, filter).clearings;
    if (!clearings.sets.empty())
      costs.push_back(clearings.search.ran_out_of_steps ? 1 : clearings.sets.front().size());
  }
  if (costs.size() < needed) return std::nullopt;
  std::ranges::sort(costs);
  return std::max<size_t>(1, std::reduce(costs.begin(), costs.begin() + needed));
}

bool StartGoal::HavePlaces(const std::vector<AssignedPod>& all, std::vector<AssignedPod> own,
                           Check check, Transaction& transaction) {
  if (check == Check::kAll) return planner_.Reschedule(all, nullptr).has_value();
  const std::optional<Relocation> relocation = planner_.Reschedule(std::move(own), nullptr);
  if (relocation && check == Check::kOwnAndKeep) {
    for (const Placement& place : relocation->places) transaction.Add(place.node, place.allocation);
  }
  return relocation.has_value();
}

// Takes the cheapest way that passes the check.
std::optional<NodeId> StartGoal::PlaceByMoving(const Member& member, const Domain& nodes,
                                               Check check, Transaction& transaction,
                                               std::vector<AssignedPod>& moved) {
  std::vector<std::tuple<size_t, NodeId, size_t>> options;
  const NodeFilter filter(context_.settings, context_.ledger, *member.pod);
  for (const NodeId node : nodes) {
    if (HasSeenEnough(options.size(), planner_)) break;
    const Ways& ways = WaysOn(node, filter);
    for (size_t i = 0; i < ways.moves.size(); ++i) {
      if (ways.moves[i] > 0 && !dead_ends_.contains(ways.clearings.sets[i]))
        options.emplace_back(ways.moves[i], node, i);
    }
  }
  std::ranges::sort(options);
  const auto moved_pods = std::views::transform(moved, &AssignedPod::pod);
  const absl::flat_hash_set<const Pod*> lifted(moved_pods.begin(), moved_pods.end());
  for (const auto& [moves, node, way] : options) {
    const std::vector<Occupant>& set = ways_[node].clearings.sets[way];
    if (planner_.work() > planner_.max_work()) return std::nullopt;
    std::vector<AssignedPod> chosen = AssignedOn(node, set);
    chosen.insert(chosen.end(), moved.begin(), moved.end());
    if (std::optional<std::vector<AssignedPod>> all = planner_.WithFollowers(chosen)) {
      const size_t mark = transaction.size();
      std::vector<AssignedPod> own = *all;
      std::erase_if(own, [&](const AssignedPod& one) { return lifted.contains(one.pod); });
      RemoveFromLedger(own, transaction);
      const std::string* name = &context_.ledger.info(node).name();
      if (context_.placer.Place(member.pod, {&name, 1}, transaction) &&
          HavePlaces(*all, std::move(own), check, transaction)) {
        moved = *std::move(all);
        return node;
      }
      transaction.RollBackTo(mark);
    }
    dead_ends_.insert(set);
  }
  return std::nullopt;
}

// Places the members one by one, the largest first, and returns the pods that had to move.
std::optional<std::vector<AssignedPod>> StartGoal::ClearFor(const Domain& nodes, Check check) {
  std::vector<const std::string*> names;
  if (std::ssize(nodes) < context_.ledger.id_limit()) {
    for (const NodeId node : nodes) names.push_back(&context_.ledger.info(node).name());
  }
  std::vector<const Member*> members;
  for (const Member& member : jobs_.front().members) members.push_back(&member);
  std::ranges::sort(members, IsLarger,
                    [](const Member* member) -> const Pod& { return *member->pod; });
  const Domain order = planner_.is_live() ? EmptiestFirst(context_.ledger, &nodes) : nodes;
  dead_ends_.clear();
  Transaction transaction(context_.ledger);
  MissingMembers missing = missing_;
  std::vector<AssignedPod> moved;
  std::vector<Placement> starts;
  const Member* unfit = nullptr;
  const Member* first_unfit = nullptr;
  PlaceInPasses(members, [&](const Member* member) {
    const Pod& pod = *member->pod;
    if (missing.count() <= 0 || !missing.Needs(pod) ||
        (unfit != nullptr && AreAlike(pod, *unfit->pod)))
      return false;
    std::optional<NodeId> node = context_.placer.Place(member->pod, names, transaction);
    if (!node) node = PlaceByMoving(*member, order, check, transaction, moved);
    unfit = node ? nullptr : member;
    if (first_unfit == nullptr || first_unfit == member) first_unfit = unfit;
    if (!node) return false;
    missing.Count(pod, 1);
    if (!planner_.is_live())
      starts.push_back({*node, context_.ledger.info(*node).allocations().at(&pod)});
    return true;
  });
  if (missing.count() <= 0) return moved;
  if (!planner_.is_live() && first_unfit != nullptr &&
      (!impasse_ || missing.count() < impasse_->missing))
    impasse_ = {first_unfit->pod, nodes, missing.count(), std::move(starts), std::move(moved)};
  return std::nullopt;
}

std::vector<Domain> StartGoal::ListDomains() {
  std::vector<const Member*> members;
  for (const Member& member : jobs_.front().members) members.push_back(&member);
  const PodSet root = BuildPodSets(jobs_.front().gang, std::move(members), assigned_pods_);
  std::vector<const Domain*> found = {nullptr};
  // The domains of the innermost set that has all the members.
  for (const PodSet* set = &root; set != nullptr;
       set = set->parts.size() == 1 ? set->parts.data() : nullptr) {
    if (set->topology != nullptr && set->topology->required)
      found = DomainChoice(context_, *set, nullptr).Fallbacks();
  }
  Domain everywhere(context_.ledger.id_limit());
  std::iota(everywhere.begin(), everywhere.end(), 0);
  std::vector<Domain> domains;
  for (const Domain* domain : found | std::views::take(kMaxDomains))
    domains.push_back(domain != nullptr ? *domain : everywhere);
  return domains;
}

void StartGoal::Improve(const Domain& nodes, std::optional<Relocation>& best) {
  const bool is_large = !planner_.is_live() && missing_.count() > kMostForFullCheck;
  for (const Check check : {Check::kOwn, Check::kOwnAndKeep, Check::kAll}) {
    if (check != Check::kAll && !is_large) continue;
    const std::optional<std::vector<AssignedPod>> moved = ClearFor(nodes, check);
    // The first check is the most lenient.
    if (!moved && check == Check::kOwn) return;
    if (!moved) continue;
    if (best && best->moved.size() <= moved->size()) return;
    if (std::optional<Relocation> found = Try(*moved)) {
      best = std::move(found);
      return;
    }
  }
}

Goal::Guess StartGoal::MakeGuess() {
  if (std::optional<Relocation> none_needed = Try({})) return {std::move(none_needed), 0};
  Guess guess{.least_moves = planner_.is_live() ? 1 : LeastMoves()};
  if (!guess.least_moves) return guess;
  for (const Domain& nodes : ListDomains()) Improve(nodes, guess.relocation);
  return guess;
}

std::optional<StartGoal::Impasse> StartGoal::FindImpasse() {
  // The guess tries nothing if too few nodes could be cleared.
  if (!impasse_) {
    for (const Domain& nodes : ListDomains()) ClearFor(nodes, Check::kOwn);
  }
  return impasse_;
}

}  // namespace berth
