#include "core/policy/lookahead/learner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/ledger/node_info.h"

namespace berth {
namespace {

// The drift past which the cost model is replaced, as a part of all arrivals and of the room left.
constexpr double kHistogramDrift = 0.05;
constexpr double kRoomDrift = 0.1;

// The same for the discount, as a ratio.
constexpr double kDiscountDrift = 1.5;

// The histogram is checked after each sixteenth more arrivals, and the room after as many changes
// as a sixteenth of the nodes.
constexpr uint64_t kCheckDivisor = 16;

// Waiting for the ideal pod to fill a gap pays only while there are idle cards for the other pods,
// and while the gap lasts. So the discount grows as idle cards run out, and as pods leave.
double Discount(double idle_cards, double churn) {
  constexpr double kLeast = 0.008;
  constexpr double kIdleCardsAtEvenOdds = 20;
  constexpr double kAtFullChurn = 0.15;
  constexpr double kMost = 0.3;
  return std::min(kLeast + kIdleCardsAtEvenOdds / (idle_cards + 1) + kAtFullChurn * churn, kMost);
}

// The second term keeps a full cluster from being priced anew for each card that comes and goes.
bool Drifted(double now, double then, NodeId nodes) {
  constexpr double kNodesPerCardOfSlack = 256;
  return std::abs(now - then) > kRoomDrift * then + nodes / kNodesPerCardOfSlack;
}

// A cheap measure of the free room, in cards.
struct Room {
  double free = 0;
  double idle = 0;
  // On nodes that could take a large pod, with the emptier nodes counting for more.
  double clustered = 0;
};

Room MeasureRoom(const Ledger& ledger) {
  int64_t free_millis = 0;
  int64_t idle = 0;
  int64_t clustered = 0;
  for (NodeId id = 0; id < ledger.id_limit(); ++id) {
    const Headroom& headroom = ledger.headroom(id);
    free_millis += headroom.free_card_millis;
    idle += headroom.idle_cards;
    clustered += int64_t{headroom.idle_cards} * (headroom.idle_cards - 1);
  }
  // The second term keeps the last few large places from being repriced at each pod that leaves.
  const double free = free_millis / 1000.0;
  return {free, static_cast<double>(idle), clustered + free};
}

}  // namespace

LearnerState::LearnerState()
    : pricing(std::make_shared<Pricing>(WorkloadHistogram(), Discount(0, 0))) {}

const Learner::Cache& Learner::Tables() {
  if (cache_.pricing == state_.pricing) return cache_;
  const Pricing& pricing = *state_.pricing;
  auto forecast = std::make_shared<Forecast>(settings_, pricing.histogram, pricing.discount);
  cache_ = {state_.pricing, forecast,
            std::make_shared<CostModel>(ledger_, forecast, pricing.prices, pricing.reach_prices),
            ++last_generation_};
  return cache_;
}

bool Learner::HistogramHasDrifted() {
  const WorkloadHistogram& histogram = *state_.histogram;
  if (histogram.arrivals() < state_.next_histogram_check) return false;
  state_.next_histogram_check =
      histogram.arrivals() + 1 + static_cast<uint64_t>(histogram.total_weight()) / kCheckDivisor;
  return histogram.DistanceTo(state_.pricing->histogram) > kHistogramDrift;
}

void Learner::UpdatePrices() {
  const bool histogram_has_drifted = HistogramHasDrifted();
  if (!histogram_has_drifted && ledger_.changes() < state_.next_room_check) return;
  // Unlike the highest id, this is the same in a ledger that was rebuilt from a snapshot.
  const auto nodes = static_cast<NodeId>(ledger_.ids_by_name().size());
  state_.next_room_check = ledger_.changes() + 1 + nodes / kCheckDivisor;

  const Room room = MeasureRoom(ledger_);
  const Pricing& last = *state_.pricing;
  const double discount = Discount(room.idle, state_.histogram->churn());
  std::shared_ptr<Forecast> forecast;
  if (histogram_has_drifted ||
      std::max(discount / last.discount, last.discount / discount) > kDiscountDrift) {
    forecast = std::make_shared<Forecast>(settings_, *state_.histogram, discount);
  } else if (Drifted(room.free, last.free, nodes) ||
             Drifted(room.clustered, last.clustered, nodes)) {
    forecast = Tables().forecast;
  } else {
    return;
  }
  std::vector<ReachPrice> reach_prices = PriceReaches(*state_.reaches, ledger_);
  auto cost_model = std::make_shared<CostModel>(ledger_, forecast, reach_prices);
  state_.pricing =
      std::make_shared<Pricing>(forecast->histogram(), forecast->discount(), cost_model->prices(),
                                room.free, room.clustered, std::move(reach_prices));
  cache_ = {state_.pricing, std::move(forecast), std::move(cost_model), ++last_generation_};
}

Learner::Checkpoint::Checkpoint(Learner& learner)
    : learner_(learner),
      cache_(learner.Tables()),
      next_histogram_check_(learner.state_.next_histogram_check),
      next_room_check_(learner.state_.next_room_check) {}

Learner::Checkpoint::~Checkpoint() {
  learner_.state_.pricing = cache_.pricing;
  learner_.state_.next_histogram_check = next_histogram_check_;
  learner_.state_.next_room_check = next_room_check_;
  learner_.cache_ = std::move(cache_);
}

}  // namespace berth
