#include "core/batch/queue_rules.h"

#include <algorithm>
#include <string>

#include "core/fit/fitter.h"
#include "core/fit/node_rules.h"
#include "core/fit/quota_rules.h"
#include "core/ledger/closed_cards.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

using v1::Obstacle;

// Prefers the cards that the queue, or the pod itself, pays the most of already.
class PaidForFirst final : public CardPolicy {
 public:
  explicit PaidForFirst(const std::string& queue) : queue_(queue) {}

  void Rank(const NodeInfo& info, const CardDemand& /*demand*/,
            absl::Span<Candidate> candidates) const override {
    const auto is_own = [&](const Pod& pod) { return pod.batch.queue == queue_; };
    for (Candidate& card : candidates) {
      const bool is_taken_by_pod = card.free != info.load().devices[card.device].free;
      card.rank = is_taken_by_pod || IsClosedBy(info, card.device, is_own)
                      ? 0
                      : -1 - UnpaidPart(info, card.device, is_own).memory_mib;
    }
  }

 private:
  const std::string& queue_;
};

}  // namespace

Amounts EstimateCost(const Pod& pod, const Queues& queues, const Ledger& ledger, bool typical) {
  return queues.Measure(Footprint::Estimate(pod, ledger.kinds(), !typical));
}

bool CostDependsOnResidents(const Pod& pod, const Queues& queues, const Ledger& ledger) {
  return queues.in_use() && !pod.request->cards.empty() &&
         (pod.request->ClosesCards() || ledger.queues().HasSharingSelectors(pod.batch.queue)) &&
         queues.IsLimited(pod.batch.queue);
}

std::optional<v1::Refusal> CheckQueue(const Pod& pod, const Placed* place, const Queues& queues,
                                      const Ledger& ledger) {
  if (const std::string why = queues.WhyClosed(pod.batch.queue, pod.namespace_name());
      !why.empty()) {
    return HeldRefusal(Obstacle::CODE_QUEUE_CLOSED, why);
  }
  const std::optional<QueueId> queue = queues.Find(pod.batch.queue);
  if (!queue || !queues.IsLimited(*queue)) return std::nullopt;
  // It may join a card that the queue pays for already.
  if (place == nullptr && !pod.request->card_policy.exclusive &&
      CostDependsOnResidents(pod, queues, ledger)) {
    return std::nullopt;
  }
  const Amounts wanted =
      place == nullptr
          ? EstimateCost(pod, queues, ledger, false)
          : queues.Measure(Footprint::OfAdding(place->allocation, ledger.info(place->node)));
  const auto excess = queues.FindExcess(*queue, wanted, wanted, ledger.queues());
  return excess ? std::optional(HeldRefusal(Obstacle::CODE_QUEUE_FULL, excess->reason))
                : std::nullopt;
}

std::optional<Placed> FindAffordablePlace(const std::shared_ptr<const Pod>& pod, NodeId chosen,
                                          absl::FunctionRef<bool(NodeId)> allowed,
                                          const Settings& settings, const Queues& queues,
                                          const Ledger& ledger) {
  const Quota quota_left = BindingQuota(*pod, ledger);
  const PaidForFirst policy(pod->batch.queue);
  Fitter fitter(settings, *pod, quota_left, policy);
  const auto place_on = [&](const NodeInfo& info) -> std::optional<Placed> {
    const Assignment* assignment = fitter.Fit(info, nullptr);
    if (assignment == nullptr) return std::nullopt;
    Placed place{info.id(), MakeAllocation(pod, info, *assignment)};
    return CheckQueue(*pod, &place, queues, ledger) ? std::nullopt : std::optional(place);
  };
  std::optional<Placed> place = place_on(ledger.info(chosen));
  if (pod->request->card_policy.exclusive) return place;

  // Another node can be cheaper only through a card that the queue uses there.
  const auto is_own = [&](const auto& entry) {
    return entry.first->batch.queue == pod->batch.queue;
  };
  const Headroom least = LeastHeadroom(*pod->request);
  for (NodeId node = 0; !place && node < ledger.id_limit(); ++node) {
    const NodeInfo& info = ledger.info(node);
    if (Covers(ledger.headroom(node), least) && std::ranges::any_of(info.allocations(), is_own) &&
        allowed(node) && NodeAdmits(*pod->request, info, nullptr)) {
      place = place_on(info);
    }
  }
  return place;
}

}  // namespace berth
