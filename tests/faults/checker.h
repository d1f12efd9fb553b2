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

// That `added` has what it asked for, and overbooks no card, node or quota beside `others`.
// `told` is what the engine has been sent.
std::string CheckGrant(const Allocation& added, const Allocations& others, const Objects& told);

// That the engine's ledger has exactly `assigned`. `all_nodes` counts deleted nodes too.
std::string CheckLedger(const v1::InventoryResponse& inventory, const Allocations& assigned,
                        int all_nodes);

// That if `member` is the first of its gang, room is reserved for the rest of its minimum.
std::string CheckGangIsWhole(const Work& member, const v1::InventoryResponse& inventory,
                             const Allocations& assigned, const Objects& told);

// That nobody goes who is protected, or who matters as much as the pods that would come.
std::string CheckEvictions(const v1::Proposal& proposal, const Objects& told);

bool HasReservations(const v1::InventoryResponse& inventory);

// Whether `count` pods like this one, which has one container and card, surely fit beside
// `assigned`. Only cards that are not in MIG mode are tried.
bool SurelyFit(const Work& pod, int count, const Allocations& assigned, const Objects& told);

}  // namespace berth::faults

#endif  // BERTH_TESTS_FAULTS_CHECKER_H_
