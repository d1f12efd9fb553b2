#ifndef BERTH_CORE_BATCH_QUEUE_RULES_H_
#define BERTH_CORE_BATCH_QUEUE_RULES_H_

#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/job.h"
#include "core/batch/queues.h"
#include "core/ledger/ledger.h"
#include "core/model/settings.h"

namespace berth {

// The least that the pod can cost its queue, or with `typical` about what it will.
Amounts EstimateCost(const Pod& pod, const Queues& queues, const Ledger& ledger, bool typical);

// Why its queue would refuse the pod in `place`, which is not booked, or if that is null anywhere.
std::optional<v1::Refusal> CheckQueue(const Pod& pod, const Placed* place, const Queues& queues,
                                      const Ledger& ledger);

// For a pod with a sharing selector whose queue cannot pay for the place that its policy `chose`:
// a place on an `allowed` node, on cards that the queue has closed already. Otherwise nothing.
std::optional<Placed> JoinClosedCards(const std::shared_ptr<const Pod>& pod,
                                      absl::FunctionRef<Placed()> chose,
                                      absl::FunctionRef<bool(NodeId)> allowed,
                                      const Settings& settings, const Queues& queues,
                                      const Ledger& ledger);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_QUEUE_RULES_H_
