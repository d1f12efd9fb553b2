#include "core/policy/lookahead/workload_histogram.h"

#include <algorithm>
#include <functional>

namespace berth {
namespace {

constexpr size_t kMaxShapes = 1024;

// All weights halve when their sum reaches this, so the histogram follows the last few tens of
// thousands of pods.
constexpr double kMaxWeight = 32'768;

// Churn is averaged over about this many arrivals.
constexpr double kChurnWindow = 256;

}  // namespace

WorkloadHistogram::WorkloadHistogram(absl::Span<const Entry> entries, double total_weight,
                                     double churn)
    : total_weight_(total_weight), churn_(churn) {
  for (const Entry& entry : entries) {
    const auto [position, is_new] = positions_.try_emplace(entry.shape.get(), entries_.size());
    if (is_new) entries_.push_back({entry.shape});
    entries_[position->second].weight += entry.weight;
  }
}

void WorkloadHistogram::Observe(const Shape& shape, double weight) {
  if (entries_.size() >= kMaxShapes) DropRareShapes();
  const auto [position, is_new] = positions_.try_emplace(shape.get(), entries_.size());
  if (is_new) entries_.push_back({shape});
  entries_[position->second].weight += weight;
  total_weight_ += weight;
  ++arrivals_;
  churn_ -= churn_ / kChurnWindow;
  if (total_weight_ < kMaxWeight) return;
  for (Entry& entry : entries_) entry.weight /= 2;
  total_weight_ /= 2;
}

void WorkloadHistogram::ObserveDeparture() { churn_ = std::min(churn_ + 1 / kChurnWindow, 2.0); }

void WorkloadHistogram::DropRareShapes() {
  // Of equally rare shapes the newest are kept. Otherwise the first ones seen would never be
  // dropped.
  std::ranges::reverse(entries_);
  std::ranges::stable_sort(entries_, std::greater(), &Entry::weight);
  entries_.resize(kMaxShapes / 2);
  std::ranges::reverse(entries_);
  positions_.clear();
  total_weight_ = 0;
  for (size_t i = 0; i < entries_.size(); ++i) {
    positions_[entries_[i].shape.get()] = i;
    total_weight_ += entries_[i].weight;
  }
}

double WorkloadHistogram::DistanceTo(const WorkloadHistogram& other) const {
  if (entries_.empty() && other.entries_.empty()) return 0;
  double in_common = 0;
  for (const Entry& entry : entries_) {
    const auto found = other.positions_.find(entry.shape.get());
    if (found == other.positions_.end()) continue;
    in_common += std::min(entry.weight / total_weight_,
                          other.entries_[found->second].weight / other.total_weight_);
  }
  return 1 - in_common;
}

}  // namespace berth
