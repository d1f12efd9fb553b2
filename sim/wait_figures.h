#ifndef BERTH_SIM_WAIT_FIGURES_H_
#define BERTH_SIM_WAIT_FIGURES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "berth/v1/simulation.pb.h"
#include "manifest/trace.h"

namespace berth {

// Collects waiting times by the size of the pod.
class WaitsBySize {
 public:
  void Add(const TracePod& pod, int64_t seconds, bool has_started);
  void Merge(const WaitsBySize& other);

  // From the smallest size up.
  std::vector<v1::WaitFigures> Figures() const;
  // Of all sizes together. Unset if there is no pod.
  std::optional<v1::WaitFigures> Total() const;

 private:
  // The number of cards, and whether the pod asks for more than a fraction of one card.
  using Size = std::pair<int, bool>;

  struct Waits {
    void Merge(const Waits& other);
    v1::WaitFigures Figures() const;

    std::vector<int64_t> seconds;
    int still_waiting = 0;
  };

  std::map<Size, Waits> waits_;
};

}  // namespace berth

#endif  // BERTH_SIM_WAIT_FIGURES_H_
