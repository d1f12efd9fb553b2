#ifndef BERTH_CLI_SNAPSHOT_MEMBERSHIP_H_
#define BERTH_CLI_SNAPSHOT_MEMBERSHIP_H_

#include "absl/status/statusor.h"
#include "berth/v1/snapshot.pb.h"
#include "web/dashboard/membership.h"

namespace berth {

// It uses the engine's readers, so a gang is what the scheduler takes it for.
absl::StatusOr<Membership> ReadMembership(const v1::SnapshotFile& snapshot);

}  // namespace berth

#endif  // BERTH_CLI_SNAPSHOT_MEMBERSHIP_H_
