#ifndef BERTH_CORE_ALLOCATE_GANG_H_
#define BERTH_CORE_ALLOCATE_GANG_H_

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/queue/cluster.h"

namespace berth {

// Grants every pod of the gang, or none. Those that are assigned already stay where they are.
absl::StatusOr<v1::AllocateResponse> AllocateGang(const v1::Gang& objects, Cluster& cluster,
                                                  absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_ALLOCATE_GANG_H_
