#ifndef BERTH_CORE_BATCH_COST_ESTIMATOR_H_
#define BERTH_CORE_BATCH_COST_ESTIMATOR_H_

#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "core/batch/queues.h"
#include "core/ledger/footprint.h"
#include "core/ledger/ledger.h"
#include "core/model/pod.h"

namespace berth {

// The kinds of card on the nodes that could ever take the pod, and that its filters allow.
std::shared_ptr<const NodeColumns::Kinds> KindsFor(const Pod& pod, const Settings& settings,
                                                   const Ledger& ledger);

// Says what pods that have no place yet will cost their queues, on the cards that they could get.
class CostEstimator {
 public:
  // Both must outlive this, and so must the pods.
  CostEstimator(const Queues& queues, const Ledger& ledger) : queues_(queues), ledger_(ledger) {}

  // The least, on cards that its queue does not use yet.
  Footprint Least(const Pod& pod) const { return Estimate(pod, true); }
  // About what it will. A claim is paid for once, so it costs nothing if it has devices or an
  // earlier pod names it.
  Footprint Typical(const Pod& pod);
  // For each model that the pod could get, about what it would cost there.
  absl::InlinedVector<std::pair<Interned<Resource>, Footprint>, 2> ByModel(const Pod& pod) const;
  // For `Queues::Payer::models`.
  std::vector<const Resource*> ModelsOf(absl::Span<const Pod* const> pods) const;

 private:
  Footprint Estimate(const Pod& pod, bool least) const;

  const Queues& queues_;
  const Ledger& ledger_;
  absl::flat_hash_set<std::string_view> claims_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_COST_ESTIMATOR_H_
