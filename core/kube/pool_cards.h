#ifndef BERTH_CORE_KUBE_POOL_CARDS_H_
#define BERTH_CORE_KUBE_POOL_CARDS_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/kube/catalog.h"
#include "core/model/node.h"
#include "core/model/pool.h"

namespace berth {

// By the name of the set and then of the counter, its position in the pool.
using CounterSets =
    absl::flat_hash_map<std::string_view, absl::flat_hash_map<std::string_view, int32_t>>;

// Describes a GPU driver's devices as cards and their parts, as HAMi's are, so that policies,
// queues and reports need not know of DRA. Devices that several nodes reach are no cards.
void FindCards(const CounterSets& sets, Catalog& catalog, Pool& pool);

// Gives the node those of the pools that reach it, and their cards.
void AddPools(std::vector<std::shared_ptr<const Pool>> pools, Node& node);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_POOL_CARDS_H_
