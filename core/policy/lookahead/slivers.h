#ifndef BERTH_CORE_POLICY_LOOKAHEAD_SLIVERS_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_SLIVERS_H_

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/model/device.h"
#include "core/policy/lookahead/layouts.h"

namespace berth {

// For one kind of card: how much of any amount left on it will never be used.
//
// A gap takes the next share that arrives only if that beats waiting for a better one, and may
// never see another. That is an optimal stopping problem, solved here on a grid of memory and
// cores, and only for the cells that are asked about.
class SliverTable {
 public:
  // A share, and its part of all arrivals.
  using Size = std::pair<Share, double>;

  // `impatience` is the odds that a gap sees no further pod, against the frequencies of the sizes.
  SliverTable(const DeviceKind& kind, absl::Span<const Size> sizes, double impatience);

  // `free`, in cards. Memory and cores each count as much as the shares seen compete for them.
  double Worth(const Share& free) const {
    if (worth_per_piece_ > 0) {
      return worth_per_piece_ * (by_layout_.empty() ? free.slots : std::popcount(free.slices));
    }
    return free.memory_mib * worth_per_mib_ + free.cores * worth_per_core_;
  }

  // The part of `Worth(free)` that is expected to stay idle.
  double Waste(const Share& free);

  // How much of the waste in `left` an idle card would have come to anyway. Opening a card is
  // charged only the rest, which is never below zero, so an exact fit elsewhere still wins.
  double Unavoidable(const Share& capacity, const Share& left);

 private:
  struct Cell {
    int32_t memory = 0;
    int32_t cores = 0;

    auto operator<=>(const Cell&) const = default;
  };
  struct Step {
    Cell size;
    double frequency = 0;
  };

  // It rounds down, so shares that fit together on the card fit together on the grid.
  Cell CellOf(const Share& share) const;
  double WorthOf(Cell cell) const;
  double WasteAt(Cell cell);
  double Solve(Cell cell);

  double impatience_;
  double steps_per_mib_ = 0;
  double steps_per_core_ = 0;
  double memory_weight_ = 1;
  double worth_per_mib_ = 0;
  double worth_per_core_ = 0;
  double largest_worth_ = 0;
  // For a card that is handed out in slices, or else in slots alone. The grid is then unused.
  double worth_per_piece_ = 0;
  std::vector<float> by_layout_;
  std::vector<Step> steps_;
  // By cores, then by memory. A row is empty, and a cell negative, until it is needed.
  std::vector<std::vector<float>> waste_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_SLIVERS_H_
