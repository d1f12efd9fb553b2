#include "core/placement/placer.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/log/absl_check.h"
#include "core/policy/policies.h"

namespace berth {

Evaluator Placer::EvaluatorFor(const Pod& pod) {
  if (UsesOutlook(*pod.request)) learner_.CatchUp();
  return {settings_, ledger_, pod,
          PoliciesFor(*pod.request, settings_, learner_.outlook(), best_sets_)};
}

std::vector<Offer> Placer::Best(Evaluator& evaluator, Among among, size_t limit) {
  const Pod& pod = evaluator.pod();
  if (among.empty()) {
    return index_.Best(evaluator, UsesOutlook(*pod.request) ? learner_.generation() : 0, limit);
  }
  std::vector<Offer> offers;
  for (const std::string* name : among) {
    const std::optional<NodeId> node = ledger_.FindPresent(*name);
    if (!node) continue;
    if (const auto score = evaluator.Evaluate(*node)) offers.push_back({*node, *score});
  }
  std::ranges::sort(offers, IsBetter);
  offers.erase(std::ranges::unique(offers).begin(), offers.end());
  if (offers.size() > limit) offers.resize(limit);
  return offers;
}

std::optional<NodeId> Placer::Place(const std::shared_ptr<const Pod>& pod, Among among,
                                    Trial& trial) {
  Evaluator evaluator = EvaluatorFor(*pod);
  const std::vector<Offer> offers = Best(evaluator, among, 1);
  if (offers.empty()) return std::nullopt;
  trial.Book(offers.front().node, BookingOn(pod, evaluator, offers.front().node));
  return offers.front().node;
}

Booking Placer::BookingOn(const std::shared_ptr<const Pod>& pod, Evaluator& evaluator,
                          NodeId node) const {
  // Fitting again, from the books, means that no fault in a cache can ever overbook.
  const Assignment* assignment = evaluator.Assign(node, nullptr);
  ABSL_CHECK(assignment != nullptr) << pod->key << " does not fit " << ledger_.books(node).name();
  return MakeBooking(pod, ledger_.books(node), *assignment);
}

v1::Refusal Placer::Explain(const Pod& pod, Among among) {
  Evaluator evaluator = EvaluatorFor(pod);
  if (among.empty()) return index_.Explain(evaluator);
  Obstacles obstacles;
  absl::btree_set<std::string_view> seen;
  for (const std::string* name : among) {
    if (!seen.insert(*name).second) continue;
    if (const std::optional<NodeId> node = ledger_.FindPresent(*name)) {
      evaluator.Assign(*node, &obstacles);
    } else {
      obstacles.Add({v1::Obstacle::CODE_NODE_UNKNOWN, *name});
    }
  }
  return std::move(obstacles).ToRefusal();
}

}  // namespace berth
