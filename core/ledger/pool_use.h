#ifndef BERTH_CORE_LEDGER_POOL_USE_H_
#define BERTH_CORE_LEDGER_POOL_USE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/model/claim.h"
#include "core/model/pool.h"

namespace berth {

// Which claims have devices of one pool, and what they leave. Like a node, it records what it is
// told, even past capacity.
class PoolUse : public std::enable_shared_from_this<PoolUse> {
 public:
  // A claim, and how many refer to it.
  struct Holder {
    std::shared_ptr<const ClaimAllocation> claim;
    // Assigned pods, and the claim's own status.
    int32_t assigned = 0;
    int32_t reserved = 0;
  };

  // How many results have one device.
  struct DeviceUse {
    int32_t wholes = 0;
    int32_t shares = 0;

    bool any() const { return wholes > 0 || shares > 0; }
  };

  // `pool` is null while no slice names it.
  PoolUse(std::string key, std::shared_ptr<const Pool> pool);

  // The same claims on another version of the pool.
  PoolUse On(std::shared_ptr<const Pool> pool) const;

  const std::shared_ptr<const Pool>& pool() const { return pool_; }
  absl::Span<const Holder> holders() const { return holders_; }
  // By position in the pool.
  const DeviceUse& device(int32_t position) const { return devices_[position]; }
  absl::int128 free(int32_t counter) const { return free_[counter]; }

  // Whether more has been given out than the device, or a counter that it draws on, has.
  bool IsOverbooked(const PoolDevice& device) const;

  // `sign` is 1 for a reference that is added, and -1 for one that is removed.
  void Count(const std::shared_ptr<const ClaimAllocation>& claim, AllocationKind kind, int sign);

 private:
  void Charge(const ClaimAllocation& claim, int sign);

  std::string key_;
  std::shared_ptr<const Pool> pool_;
  std::vector<Holder> holders_;
  std::vector<DeviceUse> devices_;
  std::vector<absl::int128> free_;
};

// The keys of the pools from which the claim takes something, each once.
absl::InlinedVector<std::string_view, 2> PoolsOf(const ClaimAllocation& claim);

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_POOL_USE_H_
