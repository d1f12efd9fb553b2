#ifndef BERTH_CORE_POLICY_LOOKAHEAD_FORECAST_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_FORECAST_H_

#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/model/device.h"
#include "core/model/settings.h"
#include "core/policy/lookahead/fragmentation.h"
#include "core/policy/lookahead/host_stranding.h"
#include "core/policy/lookahead/workload_histogram.h"

namespace berth {

// What one histogram means for each kind of card.
class Forecast {
 public:
  struct ForKind {
    Interned<DeviceKind> kind;
    // For each entry of the histogram, the cards of this kind that it takes. Zero if it cannot use
    // them.
    std::vector<double> cards_taken;
    // Those of them that it takes whole.
    std::vector<int32_t> whole_cards;
    FragmentationTable fragmentation;
    HostStranding stranding;
  };

  // `settings` must outlive the forecast.
  Forecast(const Settings& settings, WorkloadHistogram histogram, double discount)
      : settings_(settings), histogram_(std::move(histogram)), discount_(discount) {}

  const WorkloadHistogram& histogram() const { return histogram_; }
  // As for `FragmentationTable`.
  double discount() const { return discount_; }

  // Worked out on first use. The reference lasts as long as the forecast.
  ForKind& For(const Interned<DeviceKind>& kind);

 private:
  const Settings& settings_;
  WorkloadHistogram histogram_;
  double discount_;
  absl::flat_hash_map<const DeviceKind*, std::unique_ptr<ForKind>> kinds_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_FORECAST_H_
