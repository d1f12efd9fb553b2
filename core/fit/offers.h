#ifndef BERTH_CORE_FIT_OFFERS_H_
#define BERTH_CORE_FIT_OFFERS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/numeric/int128.h"
#include "absl/types/span.h"
#include "core/ledger/node_info.h"
#include "core/ledger/pool_use.h"
#include "core/model/pool.h"

namespace berth {

// One DRA device that a node reaches.
struct Offer {
  const PoolUse* use = nullptr;
  const PoolDevice* device = nullptr;
  // The position of its card on the node, if it has one.
  int32_t card = PoolDevice::kNone;
  // Where its pool's counters begin among those of all the node's pools.
  int32_t first_counter = 0;
  // By the cluster's claims, and by the pod that is being placed.
  PoolUse::DeviceUse taken;
  PoolUse::DeviceUse picked;

  const Pool& pool() const { return *use->pool(); }
};

// A device that suits a request, and what the request would take of it.
struct Option {
  int32_t offer = 0;
  CapacityAmounts amounts;
};

// The devices of one node's usable pools, with the picks of a search on top of their real use.
class Offers {
 public:
  // Which devices to offer of a pool that several nodes reach, as that can be large.
  using Narrow = absl::FunctionRef<absl::Span<const int32_t>(const PoolView&, const PoolUse&)>;

  // `info` must not change until the next call.
  void Reset(const NodeInfo& info, Narrow narrow);

  int32_t size() const { return static_cast<int32_t>(offers_.size()); }
  const Offer& operator[](int32_t position) const { return offers_[position]; }
  // Null if every pool of the node is usable.
  const Pool* faulty_pool() const { return faulty_pool_; }

  absl::int128 Free(const Offer& offer, int32_t counter) const {
    return offer.use->free(counter) - picked_[offer.first_counter + counter];
  }
  bool HasRoom(const Option& option) const;
  // `sign` is 1 for a pick, and -1 to take it back.
  void Pick(const Option& option, int sign);

 private:
  std::vector<Offer> offers_;
  std::vector<int64_t> picked_;
  const Pool* faulty_pool_ = nullptr;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_OFFERS_H_
