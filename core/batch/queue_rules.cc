#include "core/batch/queue_rules.h"

#include <string>

#include "core/fit/fitter.h"
#include "core/fit/node_rules.h"
#include "core/fit/quota_rules.h"
#include "core/ledger/closed_cards.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

using v1::Obstacle;

class ClosedCardsFirst final : public CardPolicy {
 public:
  explicit ClosedCardsFirst(const std::string& queue) : queue_(queue) {}

  void Rank(const NodeBooks& books, const CardDemand& /*demand*/,
            absl::Span<Candidate> candidates) const override {
    const auto is_own = [&](const Pod& pod) { return pod.batch.queue == queue_; };
    for (Candidate& card : candidates) card.rank = IsClosedBy(books, card.device, is_own) ? 1 : 0;
  }

 private:
  const std::string& queue_;
};

}  // namespace

Amounts EstimateCost(const Pod& pod, const Queues& queues, const Ledger& ledger, bool typical) {
  return queues.Measure(Footprint::Estimate(pod, ledger.kinds(), !typical));
}

std::optional<v1::Refusal> CheckQueue(const Pod& pod, const Placed* place, const Queues& queues,
                                      const Ledger& ledger) {
  if (const std::string why = queues.WhyClosed(pod.batch.queue, pod.namespace_name());
      !why.empty()) {
    return HeldRefusal(Obstacle::CODE_QUEUE_CLOSED, why);
  }
  const std::optional<QueueId> queue = queues.Find(pod.batch.queue);
  if (!queue || !queues.IsLimited(*queue)) return std::nullopt;
  const Amounts wanted =
      place == nullptr
          ? EstimateCost(pod, queues, ledger, false)
          : queues.Measure(Footprint::OfAdding(place->booking, ledger.books(place->node)));
  const auto excess = queues.FindExcess(*queue, wanted, wanted, ledger.queues());
  return excess ? std::optional(HeldRefusal(Obstacle::CODE_QUEUE_FULL, excess->reason))
                : std::nullopt;
}

std::optional<Placed> JoinClosedCards(const std::shared_ptr<const Pod>& pod,
                                      absl::FunctionRef<Placed()> chose,
                                      absl::FunctionRef<bool(NodeId)> allowed,
                                      const Settings& settings, const Queues& queues,
                                      const Ledger& ledger) {
  if (!pod->request->HasSharingSelector() || !queues.IsLimited(pod->batch.queue))
    return std::nullopt;
  if (const Placed chosen = chose(); !CheckQueue(*pod, &chosen, queues, ledger))
    return std::nullopt;

  const Quota quota_left = BindingQuota(*pod, ledger);
  const ClosedCardsFirst policy(pod->batch.queue);
  Fitter fitter(settings, *pod, quota_left, policy);
  const auto is_own = [&](const Pod* other) { return other->batch.queue == pod->batch.queue; };
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    const NodeBooks& books = ledger.books(node);
    if (std::ranges::none_of(books.closing_pods(), is_own) || !allowed(node) ||
        !NodeAdmits(*pod->request, books, nullptr)) {
      continue;
    }
    const Assignment* assignment = fitter.Fit(books, nullptr);
    if (assignment == nullptr) continue;
    Placed place{node, MakeBooking(pod, books, *assignment)};
    if (!CheckQueue(*pod, &place, queues, ledger)) return place;
  }
  return std::nullopt;
}

}  // namespace berth
