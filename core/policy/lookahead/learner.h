#ifndef BERTH_CORE_POLICY_LOOKAHEAD_LEARNER_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_LEARNER_H_

#include <cstdint>
#include <memory>

#include "core/ledger/ledger.h"
#include "core/model/request.h"
#include "core/model/settings.h"
#include "core/policy/lookahead/forecast.h"
#include "core/policy/lookahead/mix.h"
#include "core/policy/lookahead/outlook.h"

namespace berth {

// Learns the mix from the pods that arrive, and keeps an outlook that is close to it.
//
// A new outlook voids every cached score, so one is made only when the mix or the room left has
// drifted. A cluster in a steady state keeps the same one.
class Learner {
 public:
  // All that later outlooks depend on, besides the ledger.
  struct Memory {
    Mix mix;
    std::shared_ptr<Forecast> forecast;
    Outlook::PriceList prices;
    double priced_free = 0;
    double priced_clustered = 0;
    uint64_t arrivals_to_check = 0;
    uint64_t changes_to_check = 0;
  };

  // Both must outlive the learner.
  Learner(const Settings& settings, const Ledger& ledger);
  // Goes on from where the learner that gave `memory` was, as does `Resume`.
  Learner(const Settings& settings, const Ledger& ledger, Memory memory);

  Memory Recall() const;
  void Resume(Memory memory);
  const Mix& mix() const { return mix_; }

  // Call once for each pod, whether or not it is placed.
  void Observe(const Shape& shape) { mix_.Observe(shape); }
  // Call once for each pod that gives back its room.
  void ObserveDeparture() { mix_.ObserveDeparture(); }

  // May replace the outlook. Its cost, averaged over changes, does not grow with the cluster.
  void CatchUp();

  Outlook& outlook() const { return *outlook_; }
  // Changes whenever the outlook is replaced.
  uint64_t generation() const { return generation_; }

 private:
  // A cheap stand-in for the supply, in cards.
  struct Room {
    double free = 0;
    double idle = 0;
    // On nodes that could take a large pod, with the emptier nodes counting for more.
    double clustered = 0;
  };

  Room MeasureRoom() const;
  bool MixHasDrifted();

  const Settings& settings_;
  const Ledger& ledger_;
  Mix mix_;
  std::shared_ptr<Forecast> forecast_;
  std::unique_ptr<Outlook> outlook_;
  uint64_t generation_ = 0;
  Room priced_room_;
  uint64_t next_mix_check_ = 0;
  Revision next_room_check_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_LEARNER_H_
