#ifndef BERTH_CORE_INSPECT_QUEUE_USE_H_
#define BERTH_CORE_INSPECT_QUEUE_USE_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "berth/v1/inspector.pb.h"
#include "core/batch/queues.h"
#include "core/ledger/footprint.h"
#include "core/ledger/queue_usage.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace berth {

// The pending pods of one queue.
struct Backlog {
  int32_t pods = 0;
  Footprint wanted;
};

// What each queue uses, beside what it would deserve in a cycle. `backlogs` is by queue.
google::protobuf::RepeatedPtrField<v1::QueueUse> DescribeQueues(
    const Queues& queues, const QueueUsage& usage,
    const absl::flat_hash_map<std::string, Backlog>& backlogs);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_QUEUE_USE_H_
