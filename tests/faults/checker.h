#ifndef BERTH_TESTS_FAULTS_CHECKER_H_
#define BERTH_TESTS_FAULTS_CHECKER_H_

#include <map>
#include <string>
#include <vector>

#include "berth/v1/inspector.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "tests/faults/world.h"

// What must hold, worked out with none of the engine's code. Each check returns what is wrong, or
// nothing.
namespace berth::faults {

// A pod, and the room that it has or may still be bound to.
struct Allocation {
  const Work* pod;
  const v1::Grant* grant;
};
using Allocations = std::vector<Allocation>;

// That `added` has what it asked for, and overbooks no card, node, quota or queue beside `others`.
// `told` is what the engine has been sent.
std::string CheckGrant(const Allocation& added, const Allocations& others, const Objects& told);

// That the engine's ledger has exactly `assigned`. `all_nodes` counts deleted nodes too.
std::string CheckLedger(const v1::InventoryResponse& inventory, const Allocations& assigned,
                        int all_nodes);

// That if `member` is the first of its gang, room is reserved for the rest of its minimum.
std::string CheckGangIsWhole(const Work& member, const v1::InventoryResponse& inventory,
                             const Allocations& assigned, const Objects& told);

// That nobody goes who is protected, by a mark or a budget, and that each victim has a lower
// priority in the preemptor's queue or has borrowed what that queue is owed.
std::string CheckEvictions(const v1::WatchResponse& news, const Allocations& assigned,
                           const Objects& told);

bool HasMoves(const v1::WatchResponse& news);

// That each pod that is moved or gives way allows it now, and that room is kept for each that is
// moved. `inventory` is from after the cycle.
std::string CheckMoves(const v1::WatchResponse& news, const v1::InventoryResponse& inventory,
                       const Objects& told, absl::Time now);

int CountReserved(const v1::InventoryResponse& inventory);

// Whether this pending pod's job could surely start, or grow, beside `assigned`. Only cards that
// are not in MIG mode are tried.
bool CouldSurelyStart(const Work& pod, const Allocations& assigned, const Objects& told);

}  // namespace berth::faults

#endif  // BERTH_TESTS_FAULTS_CHECKER_H_
