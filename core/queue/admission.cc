#include "core/queue/admission.h"

#include <algorithm>
#include <optional>

#include "core/batch/shares.h"
#include "core/kube/group_status.h"
#include "core/model/object_key.h"

namespace berth {
namespace {

// Whether the pods that such a group may preempt or reclaim from are enough for it.
bool CouldEvict(QueueId queue, int32_t priority, const Amounts& wanted,
                const std::vector<Amounts>& promised, const ClusterState& state) {
  const Queues& queues = state.queues();
  const QueueUsage& usage = state.ledger.queues();
  Amounts preemptable = queues.None();
  if (state.settings().preemption) {
    preemptable = queues.Measure(usage.EvictableBelow(queues[queue].spec.name, priority));
    std::vector<Amounts> after = promised;
    Amounts freed = queues.None();
    AddTo(freed, preemptable, -1);
    // The victims' promises end with them. If too many groups get in, their pods still wait.
    if (std::ranges::max(preemptable) > 0) AddTo(freed, queues.PromisedIn(queue, usage), -1);
    queues.AddUpTheTree(queue, freed, after);
    if (!queues.FindExcess({queue}, wanted, Queues::Pods::kUncreated, usage, after)) return true;
  }
  std::vector<Amounts> pending(queues.all().size(), queues.None());
  pending[queue] = wanted;
  if (!promised.empty()) AddTo(pending[queue], promised[queue]);
  return !Shares(queues, usage, pending).ReclaimScopes(queue, pending[queue], preemptable).empty();
}

// The reasons that no departure can change.
std::string WhyNeverAdmitted(const std::string& key, const std::string& queue,
                             const QueueAmounts& least, const ClusterState& state) {
  if (const std::string& fault = state.FindPodGroup(key)->fault; !fault.empty()) return fault;
  const std::string closed = state.queues().WhyClosed(queue, NamespaceOfKey(key));
  return closed.empty() ? state.queues().WhyTooLarge(least, state.ledger.queues()) : closed;
}

std::string WhyNotAdmitted(QueueId queue, int32_t priority, const Amounts& wanted,
                           const std::vector<Amounts>& promised, const ClusterState& state) {
  const Queues& queues = state.queues();
  const QueueUsage& usage = state.ledger.queues();

  const auto excess = queues.FindExcess({queue}, wanted, Queues::Pods::kUncreated, usage, promised);
  return excess && !CouldEvict(queue, priority, wanted, promised, state) ? excess->reason : "";
}

}  // namespace

void Admission::Refresh(const std::string& key, const ClusterState& state) {
  decided_at_.reset();
  std::string refusal;
  if (const auto old = ranks_.extract(key)) {
    refusal = std::move(entries_.extract(old.mapped()).mapped().refusal);
    waiting_ -= std::get<bool>(old.mapped()) ? 1 : 0;
  }
  const CachedPodGroup* cached = state.pod_groups.Find(key);
  if (cached == nullptr) return;
  const PodGroup& group = cached->group;
  const GangMembers& members = state.pods.MembersOf(key);
  const bool is_waiting = !WasAdmitted(cached->status);
  // From then on the ledger keeps the promise.
  const bool has_started = members.succeeded + members.failed > 0 ||
                           cached->status.phase() == "Completed" ||
                           state.ledger.queues().UsedByGang(key) != nullptr;
  QueueAmounts least =
      has_started ? QueueAmounts() : LeastCostOf(group.min_resources, state.ledger.kinds());
  if (!is_waiting && least.empty()) return;
  const Rank rank(-int64_t{group.priority.value_or(0)}, is_waiting, cached->arrival);
  ranks_[key] = rank;
  entries_[rank] = {
      key,
      group.queue.empty() ? std::string(state.DefaultQueueOf(NamespaceOfKey(key))) : group.queue,
      std::move(least), is_waiting ? std::move(refusal) : ""};
  waiting_ += is_waiting ? 1 : 0;
}

std::vector<std::string> Admission::Decide(const ClusterState& state) {
  const std::tuple now(state.ledger.changes(), state.ledger.node_revision(), state.queue_tree);
  if (waiting_ == 0 || std::exchange(decided_at_, now) == now) return {};
  const Queues& queues = state.queues();
  std::vector<std::string> changed;
  // By queue, what its admitted groups have yet to take.
  std::vector<Amounts> promised;
  // A group like one that was refused is refused too.
  absl::flat_hash_map<std::tuple<QueueId, int64_t, Amounts>, std::string> refusals;
  for (auto& [rank, entry] : entries_) {
    const auto& [negated_priority, is_waiting, arrival] = rank;
    std::string refusal = is_waiting ? WhyNeverAdmitted(entry.key, entry.queue, entry.least, state)
                                     : queues.WhyClosed(entry.queue, NamespaceOfKey(entry.key));
    if (refusal.empty() && !entry.least.empty()) {
      const QueueId queue = *queues.Find(entry.queue);
      const Amounts wanted = queues.Measure(entry.least, 0);
      if (is_waiting) {
        std::string& known = refusals[{queue, negated_priority, wanted}];
        if (known.empty())
          known = WhyNotAdmitted(queue, -negated_priority, wanted, promised, state);
        refusal = known;
      }
      if (refusal.empty()) queues.AddUpTheTree(queue, wanted, promised);
    }
    if (!is_waiting || refusal == entry.refusal) continue;
    // New numbers alone are not worth a write for each group at each departure.
    if (refusal.empty() || entry.refusal.empty()) changed.push_back(entry.key);
    entry.refusal = std::move(refusal);
  }
  return changed;
}

const std::string& Admission::RefusalOf(const std::string& key) const {
  static const auto& none = *new std::string();
  const auto rank = ranks_.find(key);
  return rank == ranks_.end() ? none : entries_.at(rank->second).refusal;
}

}  // namespace berth
