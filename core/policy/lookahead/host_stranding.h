#ifndef BERTH_CORE_POLICY_LOOKAHEAD_HOST_STRANDING_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_HOST_STRANDING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace berth {

// For one kind of card: how much GPU will stay unused because its node runs out of CPU or memory.
class HostStranding {
 public:
  // The CPU and memory that one shape needs for each card that it takes.
  struct HostRatio {
    double cpu_millis = 0;
    double memory_bytes = 0;
    // The shape's part in the demand for cards.
    double weight = 0;
  };

  explicit HostStranding(std::vector<HostRatio> ratios);

  // The expected part of `cards` that is stranded. A last card goes to a single pod, which may have
  // any ratio. Many cards go to many pods, whose ratios average out.
  double Stranded(double cards, int64_t cpu_millis, int64_t memory_bytes) const;

 private:
  static constexpr size_t kQuantiles = 8;

  // The mean ratio of each quantile of the demand, from the lowest to the highest.
  struct Distribution {
    std::array<double, kQuantiles> quantiles{};
    double mean = 0;
  };

  static Distribution Summarise(std::vector<HostRatio>& ratios, double HostRatio::* amount);

  Distribution cpu_;
  Distribution memory_;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_HOST_STRANDING_H_
