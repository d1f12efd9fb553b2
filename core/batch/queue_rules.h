#ifndef BERTH_CORE_BATCH_QUEUE_RULES_H_
#define BERTH_CORE_BATCH_QUEUE_RULES_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/queues.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/reservation.h"
#include "core/model/pod.h"
#include "core/model/settings.h"
#include "core/placement/evaluator.h"

namespace berth {

// Ranks the models that the pod could get: first those of which its queue has a share left, then
// those that nobody has claimed, then those that it may borrow, and last those past a limit.
ModelRanks RankModels(const Pod& pod, const Queues& queues, const Ledger& ledger);

// Whether the pod's queue has a limit, and what the pod costs it depends on who else is on its
// cards.
bool CostDependsOnResidents(const Pod& pod, const Queues& queues, const Ledger& ledger);

// Likewise, but also if it depends on the kind of card.
bool CostDependsOnPlace(const Pod& pod, const Queues& queues, const Ledger& ledger);

// Why the pod's queue would refuse it at `place`, which is not allocated yet. Null means anywhere.
// Its turn is past if a cycle has placed it there. See `Queues::Payer::is_let_in`.
enum class Turn : uint8_t { kNow, kPast };
std::optional<v1::Refusal> CheckQueue(const Pod& pod, const Placement* place, const Queues& queues,
                                      const Ledger& ledger, Turn turn = Turn::kNow);

// Finds cards that the pod's queue can pay for, on `chosen` or on another `allowed` node. Call it
// when the policy's choice is over the queue's limit and `CostDependsOnPlace`.
std::optional<Placement> FindAffordablePlace(const std::shared_ptr<const Pod>& pod, NodeId chosen,
                                             absl::FunctionRef<bool(NodeId)> allowed,
                                             const Settings& settings, const Queues& queues,
                                             const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_QUEUE_RULES_H_
