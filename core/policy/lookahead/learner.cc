#include "core/policy/lookahead/learner.h"

#include <algorithm>
#include <cmath>
#include <utility>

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

}  // namespace

Learner::Learner(const Settings& settings, const Ledger& ledger)
    : settings_(settings),
      ledger_(ledger),
      forecast_(std::make_shared<Forecast>(settings, mix_, Impatience(0, 0))),
      outlook_(std::make_unique<Outlook>(ledger, forecast_)) {}

Learner::Learner(const Settings& settings, const Ledger& ledger, Memory memory)
    : settings_(settings), ledger_(ledger) {
  Resume(std::move(memory));
}

Learner::Memory Learner::Recall() const {
  return {mix_,
          forecast_,
          outlook_->prices(),
          priced_room_.free,
          priced_room_.clustered,
          next_mix_check_ - std::min(next_mix_check_, mix_.arrivals()),
          next_room_check_ - std::min(next_room_check_, ledger_.revision())};
}

void Learner::Resume(Memory memory) {
  mix_ = std::move(memory.mix);
  forecast_ = std::move(memory.forecast);
  outlook_ = std::make_unique<Outlook>(ledger_, forecast_, memory.prices);
  priced_room_ = {.free = memory.priced_free, .clustered = memory.priced_clustered};
  next_mix_check_ = mix_.arrivals() + memory.arrivals_to_check;
  next_room_check_ = ledger_.revision() + memory.changes_to_check;
  ++generation_;
}

Learner::Room Learner::MeasureRoom() const {
  int64_t free_millis = 0;
  int64_t idle = 0;
  int64_t clustered = 0;
  for (NodeId id = 0; id < ledger_.id_limit(); ++id) {
    const Headroom& headroom = ledger_.headroom(id);
    free_millis += headroom.free_card_millis;
    idle += headroom.idle_cards;
    clustered += int64_t{headroom.idle_cards} * (headroom.idle_cards - 1);
  }
  // The second term keeps the last few large places from being repriced at each pod that leaves.
  const double free = free_millis / 1000.0;
  return {free, static_cast<double>(idle), clustered + free};
}

bool Learner::MixHasDrifted() {
  if (mix_.arrivals() < next_mix_check_) return false;
  next_mix_check_ =
      mix_.arrivals() + 1 + static_cast<uint64_t>(mix_.total_weight()) / kCheckDivisor;
  return mix_.DistanceTo(forecast_->mix()) > kMixDrift;
}

void Learner::CatchUp() {
  const bool mix_has_drifted = MixHasDrifted();
  if (!mix_has_drifted && ledger_.revision() < next_room_check_) return;
  // Unlike the highest id, this is the same in a ledger that was rebuilt from a snapshot.
  const auto nodes = static_cast<NodeId>(ledger_.ids_by_name().size());
  next_room_check_ = ledger_.revision() + 1 + nodes / kCheckDivisor;
  const Room room = MeasureRoom();
  const double impatience = Impatience(room.idle, mix_.churn());
  if (mix_has_drifted || std::max(impatience / forecast_->impatience(),
                                  forecast_->impatience() / impatience) > kImpatienceDrift) {
    forecast_ = std::make_shared<Forecast>(settings_, mix_, impatience);
  } else if (!Drifted(room.free, priced_room_.free, nodes) &&
             !Drifted(room.clustered, priced_room_.clustered, nodes)) {
    return;
  }
  outlook_ = std::make_unique<Outlook>(ledger_, forecast_);
  priced_room_ = room;
  ++generation_;
}

}  // namespace berth
