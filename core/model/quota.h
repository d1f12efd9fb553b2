#ifndef BERTH_CORE_MODEL_QUOTA_H_
#define BERTH_CORE_MODEL_QUOTA_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "core/model/device.h"
#include "core/model/resources.h"
#include "core/model/selector.h"

namespace berth {

// Memory and cores, summed over the shared cards of one vendor.
struct CardTotal {
  int64_t memory_mib = 0;
  int64_t cores = 0;

  void Add(const Share& share, int64_t times = 1) {
    memory_mib += times * share.memory_mib;
    cores += times * share.cores;
  }

  // An amount of zero fits even where a quota is already exceeded.
  bool FitsIn(const CardTotal& limit) const {
    return (memory_mib == 0 || memory_mib <= limit.memory_mib) &&
           (cores == 0 || cores <= limit.cores);
  }

  bool operator==(const CardTotal&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const CardTotal& total) {
    return H::combine(std::move(state), total.memory_mib, total.cores);
  }
};

inline constexpr CardTotal kNoQuota = {kUnlimited, kUnlimited};

// By vendor, the most that a namespace may use, or may still take. Empty means no limit.
using Quota = std::vector<CardTotal>;

// A ResourceQuota's limits, which apply to the pods whose `QuotaScopes` match.
struct ScopedQuota {
  Selector scope;
  Quota limit;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_QUOTA_H_
