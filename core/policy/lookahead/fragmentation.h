#ifndef BERTH_CORE_POLICY_LOOKAHEAD_FRAGMENTATION_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_FRAGMENTATION_H_

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/model/device.h"
#include "core/policy/lookahead/layouts.h"

namespace berth {

// The expected fragmentation of one kind of card: how much of a given free amount will never be
// used.
//
// The free part of a card can take the next share that arrives or wait for one that fits it better,
// but no better one may come. That is an optimal stopping problem. It is solved on a grid of memory
// and cores, and only for the cells that are asked about.
class FragmentationTable {
 public:
  // A share, and the fraction of all arrivals that ask for it.
  using Size = std::pair<Share, double>;

  // `discount` is the weight of the outcome that no further pod arrives, on the same scale as the
  // frequencies in `sizes`. The higher it is, the less it pays to wait for a close fit.
  FragmentationTable(const DeviceKind& kind, absl::Span<const Size> sizes, double discount);

  // `free`, measured in cards. Memory and cores are weighted by how much of each the recent shares
  // ask for.
  double Worth(const Share& free) const {
    if (worth_per_piece_ > 0) {
      return worth_per_piece_ * (by_layout_.empty() ? free.slots : std::popcount(free.slices));
    }
    return free.memory_mib * worth_per_mib_ + free.cores * worth_per_core_;
  }

  // The part of `Worth(free)` that is expected to stay idle.
  double Waste(const Share& free);

  // How much of the waste in `left` an idle card would end up with anyway. The first pod on a card
  // is charged only the rest. That is never below zero, so an exact fit on another card still wins.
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

  double discount_;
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

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_FRAGMENTATION_H_
