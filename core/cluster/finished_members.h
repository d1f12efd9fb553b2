#ifndef BERTH_CORE_CLUSTER_FINISHED_MEMBERS_H_
#define BERTH_CORE_CLUSTER_FINISHED_MEMBERS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "core/model/batch.h"
#include "core/model/pod.h"
#include "core/model/snapshot.h"

namespace berth {

// The members of gangs that have ended. They hold nothing, but those that succeeded count towards
// the minimum, or a gang's last pods could never be replaced.
class FinishedMembers {
 public:
  struct Counts {
    RoleCounts succeeded_by_role;
    int32_t succeeded = 0;
    int32_t failed = 0;
  };

  const Counts& Of(std::string_view gang) const;

  void Set(const Pod& pod, bool succeeded, StoredObject stored, uint64_t snapshot);
  // An empty `uid` matches any.
  void Remove(std::string_view key, std::string_view uid);
  void RemoveUnsent(uint64_t snapshot);
  void AppendStored(std::vector<StoredObject>& objects) const;

 private:
  struct Member {
    std::string uid;
    std::string gang;
    std::string role;
    bool succeeded = false;
    StoredObject stored;
    uint64_t snapshot = 0;
  };

  void Count(const Member& member, int sign);

  absl::btree_map<std::string, Member> members_;
  absl::flat_hash_map<std::string, Counts> counts_;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_FINISHED_MEMBERS_H_
