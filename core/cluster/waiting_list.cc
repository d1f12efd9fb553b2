#include "core/cluster/waiting_list.h"

#include <algorithm>
#include <utility>

#include "core/batch/order.h"

namespace berth {
namespace {

// Twice the time after which kube-scheduler retries a pod, and so asks again, whatever happens.
constexpr absl::Duration kLongestWait = absl::Minutes(10);

}  // namespace

void WaitingList::Add(std::shared_ptr<const Pod> pod, absl::flat_hash_set<std::string> except_nodes,
                      absl::Time now) {
  Waiter waiter{std::move(pod), std::move(except_nodes), now + kLongestWait, ++last_sequence_};
  const std::string key = waiter.pod->key;
  if (Refresh(waiter, now)) waiters_[key] = std::move(waiter);
}

bool WaitingList::Refresh(Waiter& waiter, absl::Time now) const {
  if (now > waiter.until) return false;
  const KnownPod* known = pods_.Find(waiter.pod->key);
  if (known == nullptr || !SameUid(known->pod->uid, waiter.pod->uid)) return !waiter.was_sent;
  waiter.was_sent = true;
  waiter.pod = known->pod;
  return !known->hold;
}

bool WaitingList::TryToPlace(const Waiter& waiter, Trial& trial) {
  Evaluator evaluator = placer_.EvaluatorFor(*waiter.pod);
  for (const Offer& offer : placer_.Best(evaluator, {}, waiter.except_nodes.size() + 1)) {
    if (waiter.except_nodes.contains(ledger_.books(offer.node).name())) continue;
    placer_.Book(waiter.pod, evaluator, offer.node, trial);
    return true;
  }
  return false;
}

std::vector<v1::PodRef> WaitingList::Announce(absl::Time now) {
  std::vector<const Waiter*> turns;
  for (auto next = waiters_.begin(); next != waiters_.end();) {
    const auto current = next++;
    if (!Refresh(current->second, now)) {
      waiters_.erase(current);
      continue;
    }
    // Most wait in vain, and sorting them would cost more than asking.
    const Pod& pod = *current->second.pod;
    if (!pod.fault.empty()) continue;
    Evaluator evaluator = placer_.EvaluatorFor(pod);
    if (!placer_.Best(evaluator, {}, 1).empty()) turns.push_back(&current->second);
  }
  std::ranges::sort(turns, {}, &Waiter::sequence);
  std::ranges::stable_sort(turns, GoesBefore,
                           [](const Waiter* w) -> const Pod& { return *w->pod; });

  std::vector<v1::PodRef> announced;
  Trial trial(ledger_);
  for (const Waiter* waiter : turns) {
    if (!TryToPlace(*waiter, trial)) continue;
    announced.push_back(RefTo(*waiter->pod));
    // Erasing moves no other entry.
    waiters_.erase(waiters_.find(waiter->pod->key));
  }
  return announced;
}

}  // namespace berth
