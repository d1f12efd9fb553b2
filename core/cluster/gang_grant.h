#ifndef BERTH_CORE_CLUSTER_GANG_GRANT_H_
#define BERTH_CORE_CLUSTER_GANG_GRANT_H_

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// Grants every pod of the gang, or none. Those that hold room already keep it.
absl::StatusOr<v1::AllocateResponse> GrantGang(const v1::Gang& objects, Cluster& cluster,
                                               absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_GANG_GRANT_H_
