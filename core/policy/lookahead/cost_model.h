#ifndef BERTH_CORE_POLICY_LOOKAHEAD_COST_MODEL_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_COST_MODEL_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/fit/assignment.h"
#include "core/ledger/ledger.h"
#include "core/model/resources.h"
#include "core/policy/lookahead/forecast.h"
#include "core/policy/lookahead/prices.h"
#include "core/policy/lookahead/scarce_nodes.h"

namespace berth {

// The cost model of the lookahead policy. A node's cost is the amount of GPU that is expected to
// stay unused once the node has filled up with the forecast pods, less the value of what it keeps
// free for pods that fit on few other nodes.
//
// Its prices are fixed when it is made. Its methods only fill caches, so their results depend on
// their arguments alone.
class CostModel {
 public:
  using PriceList = std::vector<std::pair<Interned<DeviceKind>, Prices>>;

  // Visits every node. `ledger` must outlive the model.
  CostModel(const Ledger& ledger, std::shared_ptr<Forecast> forecast,
            std::vector<ReachPrice> reach_prices);
  // Takes the `prices` of an earlier model.
  CostModel(const Ledger& ledger, std::shared_ptr<Forecast> forecast, const PriceList& prices,
            std::vector<ReachPrice> reach_prices);

  // In no particular order.
  PriceList prices() const;

  // How much the node's cost would rise, in cards, if it took `host` and `assignment`.
  double NodeCostRise(const NodeInfo& info, const Resources& host, const Assignment& assignment);

  // A pod without cards that leaves more millicores than this raises the cost by more than `rise`.
  static double MostCpuLeftWithin(double rise);

  // The most by which that rise falls for a pod that takes `cpu_millis` more.
  static double MostFallWith(int64_t cpu_millis);

  // What each card that a pod takes adds to the rise. It goes by the node's labels and taints, and
  // not by its load.
  double NodePrice(NodeId node);
  bool has_node_prices() const { return !reach_prices_.empty(); }

  // The part of a node's rise which depends on the choice of one card, with `free` left on it.
  double CardCostRise(const NodeInfo& info, int device, const Share& free, const Share& share);

 private:
  struct KindCosts {
    Forecast::ForKind* forecast = nullptr;
    Prices prices;
  };

  // Sums over the open cards of one kind on one node.
  struct Cards {
    const DeviceKind* kind = nullptr;
    const KindCosts* costs = nullptr;
    double worth = 0;
    double waste = 0;
    int32_t idle = 0;
  };
  using CardsByKind = absl::InlinedVector<Cards, 1>;

  struct NodeSummary {
    Revision revision = 0;
    CardsByKind cards;
    double cost = 0;
  };

  const NodeSummary& SummaryOf(const NodeInfo& info);
  void Summarise(const NodeInfo& info, NodeSummary& summary);
  static void Count(Cards& cards, const Share& free, int sign);
  double CostOf(const Cards& cards, int64_t cpu_millis, int64_t memory_bytes) const;

  const Ledger& ledger_;
  std::shared_ptr<Forecast> forecast_;
  double tight_node_weight_;
  absl::flat_hash_map<const DeviceKind*, std::unique_ptr<KindCosts>> kinds_;

  std::vector<ReachPrice> reach_prices_;
  // These two are by node. A price is as of a `Ledger::node_revision`.
  std::vector<NodeSummary> summaries_;
  std::vector<std::pair<Revision, double>> node_prices_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_COST_MODEL_H_
