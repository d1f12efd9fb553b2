#ifndef BERTH_CORE_POLICY_LOOKAHEAD_LEARNER_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_LEARNER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/ledger/ledger.h"
#include "core/model/copy_on_write.h"
#include "core/model/settings.h"
#include "core/policy/lookahead/cost_model.h"
#include "core/policy/lookahead/forecast.h"
#include "core/policy/lookahead/scarce_nodes.h"
#include "core/policy/lookahead/workload_histogram.h"

namespace berth {

// The costs that lookahead scores by, as they were last set.
struct Pricing {
  WorkloadHistogram histogram;
  double discount = 0;
  CostModel::PriceList prices;
  // The free cards at the time, in all and on nodes that could take a large pod.
  double free = 0;
  double clustered = 0;
  std::vector<ReachPrice> reach_prices;
};

// All that lookahead has learnt, as a value.
struct LearnerState {
  LearnerState();

  // The pods that have arrived and left lately.
  CopyOnWrite<WorkloadHistogram> histogram;
  // The reaches of those with cards, each weighted by its cards.
  CopyOnWrite<WorkloadHistogram> reaches;
  std::shared_ptr<const Pricing> pricing;
  // When to look for drift again, in `histogram.arrivals()` and in `Ledger::changes()`.
  uint64_t next_histogram_check = 0;
  uint64_t next_room_check = 0;
  // The label of the domain that a gang last required, which is empty for a HyperNode. Such domains
  // have a price for so many more arrivals.
  CopyOnWrite<std::string> rack_label;
  uint64_t rack_arrivals_left = 0;
};

// Keeps a `LearnerState`'s prices close to the workload and the free room, and caches the tables
// that follow from them.
//
// New prices void every cached score, so they are set only when the workload or the free room has
// drifted. A cluster in a steady state keeps the same ones.
class Learner {
 public:
  // Puts the prices back, when it is destroyed, as they were when it was made.
  class Checkpoint;

  // All must outlive the learner.
  Learner(const Settings& settings, const Ledger& ledger, LearnerState& state)
      : settings_(settings), ledger_(ledger), state_(state) {}

  // Sets new prices if it is time to. On average its cost does not grow with the cluster.
  void UpdatePrices();

  CostModel& cost_model() { return *Tables().cost_model; }
  // Differs for each set of prices.
  uint64_t generation() { return Tables().generation; }

 private:
  // What has been worked out from one `Pricing`.
  struct Cache {
    std::shared_ptr<const Pricing> pricing;
    std::shared_ptr<Forecast> forecast;
    std::shared_ptr<CostModel> cost_model;
    uint64_t generation = 0;
  };

  const Cache& Tables();
  bool HistogramHasDrifted();

  const Settings& settings_;
  const Ledger& ledger_;
  LearnerState& state_;
  Cache cache_;
  uint64_t last_generation_ = 0;
};

class Learner::Checkpoint {
 public:
  explicit Checkpoint(Learner& learner);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

 private:
  Learner& learner_;
  Cache cache_;
  uint64_t next_histogram_check_;
  uint64_t next_room_check_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_LEARNER_H_
