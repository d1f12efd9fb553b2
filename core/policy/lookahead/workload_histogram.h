#ifndef BERTH_CORE_POLICY_LOOKAHEAD_WORKLOAD_HISTOGRAM_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_WORKLOAD_HISTOGRAM_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/model/request.h"

namespace berth {

// A histogram of the shapes of recent pods. Old arrivals lose weight, and rare shapes are dropped
// to make way for new ones, so its size is bounded.
class WorkloadHistogram {
 public:
  struct Entry {
    Shape shape;
    double weight = 0;
  };

  WorkloadHistogram() = default;
  // Restores a saved histogram. Entries of one shape are added up.
  WorkloadHistogram(absl::Span<const Entry> entries, double total_weight, double churn);

  void Observe(const Shape& shape, double weight = 1);
  void ObserveDeparture();

  // In the order first seen.
  absl::Span<const Entry> entries() const { return entries_; }
  double total_weight() const { return total_weight_; }
  // Departures for each arrival lately, from 0 in a cluster that only fills to 1 in a steady one.
  double churn() const { return std::min(churn_, 1.0); }
  // `churn` without its cap of 1, for saving the histogram.
  double raw_churn() const { return churn_; }
  // Counts every call to Observe.
  uint64_t arrivals() const { return arrivals_; }

  // The part of all arrivals, from 0 to 1, that would have to change shape to turn one histogram
  // into the other.
  double DistanceTo(const WorkloadHistogram& other) const;

 private:
  void DropRareShapes();

  std::vector<Entry> entries_;
  absl::flat_hash_map<const Request*, size_t> positions_;
  double total_weight_ = 0;
  double churn_ = 0;
  uint64_t arrivals_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_WORKLOAD_HISTOGRAM_H_
