#ifndef BERTH_CORE_MODEL_OBSTACLES_H_
#define BERTH_CORE_MODEL_OBSTACLES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "berth/v1/refusal.pb.h"

namespace berth {

// Why one node or one card was ruled out. The views need only outlive `Obstacles::Add`.
struct FitFailure {
  v1::Obstacle::Code code = v1::Obstacle::CODE_UNSPECIFIED;
  std::string_view node;
  std::string_view device;
  std::string_view subject;
  int64_t wanted = 0;
  int64_t free = 0;
  bool departures_help = false;
};

// Counts the failures of each rule, and keeps the details of the one that came closest to fitting.
class Obstacles {
 public:
  void Add(const FitFailure& failure);
  // Counts each later failure for this many nodes.
  void set_weight(int32_t nodes) { weight_ = nodes; }
  // Of failures without amounts only the first keeps its details, so the others need not find them.
  bool Has(v1::Obstacle::Code code) const;

  // The obstacles, starting with the closest to fitting, and the sentence that explains them.
  v1::Refusal ToRefusal() &&;

 private:
  std::vector<v1::Obstacle> obstacles_;
  int32_t weight_ = 1;
};

// Adds the failure to `obstacles` unless that is null, and returns false.
inline bool Refuse(const FitFailure& failure, Obstacles* obstacles) {
  if (obstacles != nullptr) obstacles->Add(failure);
  return false;
}

// CODE_UNSPECIFIED if there is no obstacle. `refusal` may also be a `v1::PlannedPod`.
v1::Obstacle::Code FirstCode(const auto& refusal) {
  return refusal.obstacles().empty() ? v1::Obstacle::CODE_UNSPECIFIED : refusal.obstacles(0).code();
}

// Whether the pod waits for a claim of its own, and not for room.
inline bool IsClaimNotReady(v1::Obstacle::Code code) {
  return code == v1::Obstacle::CODE_VOLUME_CLAIM_NOT_READY ||
         code == v1::Obstacle::CODE_RESOURCE_CLAIM_NOT_READY;
}

// The refusal of a pod that waits for something other than nodes.
v1::Refusal HeldRefusal(v1::Obstacle::Code code, std::string_view why);

// Ends the reason with `note` in brackets, unless that is empty.
void AddNote(std::string_view note, v1::Refusal& refusal);

// Puts an obstacle of the pod's gang before those of `refusal`.
void Prepend(v1::Obstacle::Code code, std::string_view why, v1::Refusal& refusal);

// The refusal of a pod that is not to be placed anywhere, for the reason `why`.
v1::Refusal RefusalOfHeldPod(std::string_view why);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_OBSTACLES_H_
