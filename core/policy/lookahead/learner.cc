#include "core/policy/lookahead/learner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/ledger/node_info.h"

namespace berth {
namespace {

// The drift past which the outlook is replaced, as a part of all arrivals and of the room left.
constexpr double kMixDrift = 0.05;
constexpr double kRoomDrift = 0.1;

// The same for impatience, as a ratio.
constexpr double kImpatienceDrift = 1.5;

// The mix is checked after each sixteenth more arrivals, and the room after as many changes as a
// sixteenth of the nodes.
constexpr uint64_t kCheckDivisor = 16;

// Waiting for the ideal pod to fill a gap pays only while there are idle cards for the other pods,
// and while the gap lasts. So impatience grows as idle cards run out, and as pods leave.
double Impatience(double idle_cards, double churn) {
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

LearnerState::LearnerState() : pricing(std::make_shared<Pricing>(Mix(), Impatience(0, 0))) {}

const Learner::Cache& Learner::Tables() {
  if (cache_.pricing == state_.pricing) return cache_;
  const Pricing& pricing = *state_.pricing;
  auto forecast = std::make_shared<Forecast>(settings_, pricing.mix, pricing.impatience);
  cache_ = {state_.pricing, forecast, std::make_shared<Outlook>(ledger_, forecast, pricing.prices),
            ++last_generation_};
  return cache_;
}

bool Learner::MixHasDrifted() {
  const Mix& mix = state_.mix;
  if (mix.arrivals() < state_.next_mix_check) return false;
  state_.next_mix_check =
      mix.arrivals() + 1 + static_cast<uint64_t>(mix.total_weight()) / kCheckDivisor;
  return mix.DistanceTo(state_.pricing->mix) > kMixDrift;
}

void Learner::UpdatePrices() {
  const bool mix_has_drifted = MixHasDrifted();
  if (!mix_has_drifted && ledger_.changes() < state_.next_room_check) return;
  // Unlike the highest id, this is the same in a ledger that was rebuilt from a snapshot.
  const auto nodes = static_cast<NodeId>(ledger_.ids_by_name().size());
  state_.next_room_check = ledger_.changes() + 1 + nodes / kCheckDivisor;

  const Room room = MeasureRoom(ledger_);
  const Pricing& last = *state_.pricing;
  const double impatience = Impatience(room.idle, state_.mix.churn());
  std::shared_ptr<Forecast> forecast;
  if (mix_has_drifted ||
      std::max(impatience / last.impatience, last.impatience / impatience) > kImpatienceDrift) {
    forecast = std::make_shared<Forecast>(settings_, state_.mix, impatience);
  } else if (Drifted(room.free, last.free, nodes) ||
             Drifted(room.clustered, last.clustered, nodes)) {
    forecast = Tables().forecast;
  } else {
    return;
  }
  auto outlook = std::make_shared<Outlook>(ledger_, forecast);
  state_.pricing = std::make_shared<Pricing>(forecast->mix(), forecast->impatience(),
                                             outlook->prices(), room.free, room.clustered);
  cache_ = {state_.pricing, std::move(forecast), std::move(outlook), ++last_generation_};
}

Learner::Checkpoint::Checkpoint(Learner& learner)
    : learner_(learner),
      cache_(learner.Tables()),
      next_mix_check_(learner.state_.next_mix_check),
      next_room_check_(learner.state_.next_room_check) {}

Learner::Checkpoint::~Checkpoint() {
  learner_.state_.pricing = cache_.pricing;
  learner_.state_.next_mix_check = next_mix_check_;
  learner_.state_.next_room_check = next_room_check_;
  learner_.cache_ = std::move(cache_);
}

}  // namespace berth
