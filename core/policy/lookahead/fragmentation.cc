#include "core/policy/lookahead/fragmentation.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/inlined_vector.h"
namespace berth {
namespace {

constexpr int32_t kMemorySteps = 200;
constexpr int32_t kCoreSteps = 100;

// Bounds the time for a cell. The commonest sizes are kept.
constexpr size_t kMaxSizes = 32;

// Keeps an exact multiple of a step from rounding down to the step below.
constexpr double kRoundingSlack = 1e-9;

}  // namespace

FragmentationTable::FragmentationTable(const DeviceKind& kind, absl::Span<const Size> sizes,
                                       double discount)
    : discount_(discount), waste_(kCoreSteps + 1) {
  const Share& capacity = kind.capacity;
  if (capacity.slices != 0) {
    worth_per_piece_ = 1.0 / std::popcount(capacity.slices);
    by_layout_ = WasteByLayout(kind, sizes);
    return;
  }
  if (capacity.memory_mib == 0 && capacity.cores == 0) {
    worth_per_piece_ = 1.0 / std::max(capacity.slots, 1);
    return;
  }
  if (capacity.memory_mib > 0) steps_per_mib_ = 1.0 * kMemorySteps / capacity.memory_mib;
  if (capacity.cores > 0) steps_per_core_ = 1.0 * kCoreSteps / capacity.cores;

  absl::btree_map<Cell, double> frequencies;
  double memory_wanted = 0;
  double cores_wanted = 0;
  for (const auto& [share, frequency] : sizes) {
    Cell size = CellOf(share);
    if (share.memory_mib < capacity.memory_mib) {
      memory_wanted += frequency * share.memory_mib * steps_per_mib_ / kMemorySteps;
      cores_wanted += frequency * share.cores * steps_per_core_ / kCoreSteps;
    }
    if (size == Cell{}) size.memory = 1;
    frequencies[size] += frequency;
  }
  if (cores_wanted > 0) memory_weight_ = memory_wanted / (memory_wanted + cores_wanted);
  if (capacity.memory_mib == 0) memory_weight_ = 0;
  worth_per_mib_ = memory_weight_ * steps_per_mib_ / kMemorySteps;
  worth_per_core_ = (1 - memory_weight_) * steps_per_core_ / kCoreSteps;

  for (const auto& [size, frequency] : frequencies) steps_.push_back({size, frequency});
  std::ranges::stable_sort(steps_, std::greater(), &Step::frequency);
  if (steps_.size() > kMaxSizes) steps_.resize(kMaxSizes);
  for (const Step& step : steps_) largest_worth_ = std::max(largest_worth_, WorthOf(step.size));
}

FragmentationTable::Cell FragmentationTable::CellOf(const Share& share) const {
  const auto steps = [](double amount) { return static_cast<int32_t>(amount + kRoundingSlack); };
  return {steps(share.memory_mib * steps_per_mib_), steps(share.cores * steps_per_core_)};
}

double FragmentationTable::WorthOf(Cell cell) const {
  return memory_weight_ * cell.memory / kMemorySteps +
         (1 - memory_weight_) * cell.cores / kCoreSteps;
}

double FragmentationTable::Waste(const Share& free) {
  if (worth_per_piece_ > 0) return by_layout_.empty() ? 0 : by_layout_[free.slices];
  // An idle card can still take anything. If it counted as waste, putting a pod on it would look
  // like a gain.
  if (Worth(free) > 1 - kRoundingSlack) return 0;
  return std::max(WasteAt(CellOf(free)), Worth(free) - free.slots * largest_worth_);
}

double FragmentationTable::Unavoidable(const Share& capacity, const Share& left) {
  return worth_per_piece_ > 0 ? 0 : std::min(Waste(left), WasteAt(CellOf(capacity)));
}

double FragmentationTable::WasteAt(Cell cell) {
  std::vector<float>& row = waste_[cell.cores];
  if (row.empty()) row.assign(kMemorySteps + 1, -1);
  if (row[cell.memory] < 0) row[cell.memory] = Solve(cell);
  return row[cell.memory];
}

double FragmentationTable::Solve(Cell cell) {
  // A card whose cores are all taken refuses even a share that asks for none.
  if (cell.cores == 0 && steps_per_core_ > 0) return WorthOf(cell);
  absl::InlinedVector<std::pair<double, double>, kMaxSizes> outcomes;
  for (const auto& [size, frequency] : steps_) {
    if (size.memory > cell.memory || size.cores > cell.cores) continue;
    outcomes.emplace_back(WasteAt({cell.memory - size.memory, cell.cores - size.cores}), frequency);
  }
  std::ranges::sort(outcomes);
  double odds = discount_;
  double weighted_waste = odds * WorthOf(cell);
  for (const auto& [waste, frequency] : outcomes) {
    if (waste * odds >= weighted_waste) break;
    odds += frequency;
    weighted_waste += frequency * waste;
  }
  return weighted_waste / odds;
}

}  // namespace berth
