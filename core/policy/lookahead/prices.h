#ifndef BERTH_CORE_POLICY_LOOKAHEAD_PRICES_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_PRICES_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/model/device.h"
#include "core/policy/lookahead/forecast.h"
#include "core/policy/lookahead/supply.h"

namespace berth {

// Scarcity is 1 for cards that the pods which depend on them would use up exactly. Past this it
// adds nothing to their price.
inline constexpr double kMaxScarcity = 2;

inline double PriceOfScarcity(double scarcity) { return 0.4 * std::min(scarcity, kMaxScarcity); }

// What it is worth, in cards, to keep cards of one kind free for pods that have few other places.
struct Prices {
  // A node that has this much free is worth `price` more.
  struct Threshold {
    int32_t idle_cards = 0;
    int64_t cpu_millis = 0;
    int64_t memory_bytes = 0;
    double price = 0;
  };

  // The price of each free card. It grows with the demand that cannot use every kind, relative to
  // the free cards that this demand can use.
  double per_card = 0;
  // Room for pods of several whole cards, by rising number of cards.
  std::vector<Threshold> thresholds;

  double OfRoom(int32_t idle_cards, int64_t cpu_millis, int64_t memory_bytes) const {
    double sum = 0;
    for (const Threshold& threshold : thresholds) {
      if (threshold.idle_cards > idle_cards) break;
      const bool met = threshold.cpu_millis <= cpu_millis && threshold.memory_bytes <= memory_bytes;
      sum += met ? threshold.price : 0;
    }
    return sum;
  }
};

// Weighs the demand that `forecast` expects against `supply`.
absl::flat_hash_map<const DeviceKind*, Prices> SetPrices(Forecast& forecast, const Supply& supply);

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_PRICES_H_
