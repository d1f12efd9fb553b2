#include "core/inspect/movers.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "absl/container/node_hash_map.h"
#include "core/batch/round.h"
#include "core/fit/node_rules.h"
#include "core/inspect/successor.h"

namespace berth {
namespace {

constexpr int32_t kTopPriority = std::numeric_limits<int32_t>::max();

// A claimant in no queue has grounds against the pods of every queue.
Pod MoverFor(const Pod* beneficiary) {
  Request anything;
  anything.launch.cpu_millis = 1;
  Pod mover =
      beneficiary != nullptr ? *beneficiary : Pod{.request = Interner<Request>().Intern(anything)};
  mover.batch.queue.clear();
  return mover;
}

int32_t PriorityAbove(const Pod* beneficiary) {
  return beneficiary == nullptr ? kTopPriority
                                : std::min(beneficiary->batch.priority, kTopPriority - 1) + 1;
}

void FreezePrices(Learner& learner) {
  constexpr uint64_t kNever = uint64_t{1} << 62;
  learner.CatchUp();
  Learner::Memory memory = learner.Recall();
  memory.arrivals_to_check = memory.changes_to_check = kNever;
  learner.Resume(std::move(memory));
}

}  // namespace

void Lift(absl::Span<const Holder> pods, Transaction& transaction) {
  for (const Holder& holder : pods) transaction.Remove(holder.node, *holder.pod);
}

bool IsLarger(const Pod& a, const Pod& b) {
  const auto size = [](const Pod& pod) {
    const Headroom least = LeastHeadroom(*pod.request);
    return std::tuple(least.idle_cards, least.card_memory_percent, least.card_memory_mib,
                      least.cpu_millis);
  };
  return size(a) != size(b) ? size(a) > size(b) : a.key < b.key;
}

Movers::Movers(Cluster& copy, const Pod* beneficiary, absl::Time now)
    : copy_(copy),
      roster_(copy.pods(), copy.objects()),
      context_(copy.ContextFor(roster_, now)),
      mover_(MoverFor(beneficiary)),
      claimant_{.pod = &mover_, .priority = PriorityAbove(beneficiary), .by_priority = true},
      departures_(copy.ledger()),
      shares_(context_.queues, copy.ledger().queues(),
              std::vector(context_.queues.all().size(), context_.queues.None())),
      casualties_(context_, shares_, departures_) {
  for (const KnownPod& known : copy.pods().all()) {
    if (known.hold && known.hold->pod->terminating)
      departures_.Remove(known.hold->node, *known.hold->pod);
  }
  FreezePrices(copy.placer().learner());
}

const std::shared_ptr<const Pod>& Movers::SuccessorTo(const Pod& pod) {
  const auto [entry, is_new] = successors_.try_emplace(&pod);
  if (!is_new) return entry->second;
  v1::Pod object = StoredPod(copy_.pods().Find(pod.key)->stored);
  if (pod.fault.empty() && !pod.batch.foreign && SuccessionOf(object) == Succession::kMadeAgain) {
    entry->second = std::make_shared<const Pod>(copy_.Read(SuccessorOf(std::move(object))));
  }
  return entry->second;
}

std::optional<std::vector<Holder>> Movers::WithFollowers(absl::Span<const Holder> chosen) {
  if (!casualties_.CostOf(claimant_, chosen)) return std::nullopt;
  std::vector<Holder> all = casualties_.WithGangs(chosen);
  const bool all_return = std::ranges::all_of(
      all, [&](const Holder& holder) { return SuccessorTo(*holder.pod) != nullptr; });
  return all_return ? std::optional(std::move(all)) : std::nullopt;
}

bool Movers::MayMove(const Holder& holder) {
  const auto [entry, is_new] = may_move_.try_emplace(holder.pod);
  if (is_new) entry->second = !holder.pod->reserved && WithFollowers({holder}).has_value();
  return entry->second;
}

std::vector<Holder> Movers::ListAll() {
  std::vector<Holder> all;
  for (NodeId node = 0; node < context_.ledger.id_limit(); ++node) {
    for (const auto& [pod, allocation] : context_.ledger.info(node).allocations()) {
      if (MayMove({pod, node})) all.push_back({pod, node});
    }
  }
  std::ranges::sort(all, {},
                    [](const Holder& holder) { return std::tie(holder.node, holder.pod->key); });
  return all;
}

std::optional<Relocation> Movers::Rehome(std::vector<Holder> moved,
                                         const absl::flat_hash_set<std::string>* except_nodes) {
  work_ += 1 + std::ssize(moved);
  std::ranges::sort(moved, IsLarger,
                    [](const Holder& holder) -> const Pod& { return *holder.pod; });
  // By the successor.
  absl::flat_hash_map<const Pod*, size_t> positions;
  // Each without its members that move, and with the position of its job.
  absl::node_hash_map<std::string, std::pair<Gang, size_t>> gangs;
  std::vector<Job> jobs;
  for (const Holder& holder : moved) {
    const std::shared_ptr<const Pod> successor = SuccessorTo(*holder.pod);
    positions.emplace(successor.get(), positions.size());
    if (holder.pod->batch.gang.empty()) {
      jobs.push_back({.members = {{successor, except_nodes}}, .explain = false});
      continue;
    }
    const auto [entry, is_new] =
        gangs.try_emplace(holder.pod->batch.gang, roster_.GangOf(*holder.pod), jobs.size());
    auto& [gang, position] = entry->second;
    if (is_new) jobs.push_back({.gang = &gang, .explain = false});
    std::erase_if(gang.holders, [&](const Holder& member) { return member.pod == holder.pod; });
    jobs[position].members.push_back({successor, except_nodes});
  }
  RoundResult round = RunRound(context_, jobs, {.may_evict = false});
  if (!round.setbacks.empty()) return std::nullopt;
  Relocation relocation{.moved = std::move(moved), .places = std::vector<Placed>(positions.size())};
  for (Start& start : round.starts) {
    for (Placed& place : start.places) {
      const size_t position = positions.at(place.allocation.pod.get());
      relocation.places[position] = std::move(place);
    }
  }
  return relocation;
}

}  // namespace berth
