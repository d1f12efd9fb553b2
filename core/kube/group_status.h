#ifndef BERTH_CORE_KUBE_GROUP_STATUS_H_
#define BERTH_CORE_KUBE_GROUP_STATUS_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "berth/v1/batch.pb.h"

namespace berth {

// What is known of one PodGroup's members.
struct GroupFacts {
  int32_t min_members = 1;
  // Not counting those that have finished.
  int32_t bound = 0;
  int32_t running = 0;
  int32_t succeeded = 0;
  int32_t failed = 0;
  // Some member that has not finished is Berth's.
  bool has_own_member = false;
  bool admitted = false;
  bool has_used_min_resources = false;
  // If not empty, why it cannot start.
  std::string obstacle;
  // If not empty, why a member that had room could not be bound.
  std::string failure;
};

// False for the kinds of PodGroup that Berth only reads.
bool TakesStatus(const std::string& api_version);

// The status that a group of this API version should have, whose status is now `current`.
v1::PodGroupStatus StatusFor(const std::string& api_version, const GroupFacts& facts,
                             const v1::PodGroupStatus& current, absl::Time now);

// Whether the status says that the group has been let into its queue.
bool WasAdmitted(const v1::PodGroupStatus& status);
// Whether it says that the group has once used all of its minResources.
bool HasUsedMinResources(const v1::PodGroupStatus& status);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_GROUP_STATUS_H_
