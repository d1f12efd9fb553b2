#ifndef BERTH_CORE_BATCH_JOB_H_
#define BERTH_CORE_BATCH_JOB_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/model/batch.h"
#include "core/model/pod.h"

namespace berth {

// A pod in the ledger.
struct Holder {
  const Pod* pod = nullptr;
  NodeId node = 0;
};

// A gang as it stood when a round began.
struct Gang {
  std::string key;
  int32_t min_members = 1;
  RoleCounts min_by_role;
  std::optional<TopologyConstraint> topology;
  // Bound or granted.
  std::vector<Holder> holders;
  RoleCounts succeeded_by_role;
  // If not empty, why none of its pods can be placed.
  std::string fault;
};

// A rule of the caller's that keeps apart the members of a gang that have it.
struct Spread {
  std::string name;
  // The node label whose values are the domains. If empty, each node is one.
  std::string node_label;
  // One member to a domain, and not just as few as can be.
  bool is_strict = false;

  bool operator==(const Spread&) const = default;
};

// A pod that is to be placed.
struct Member {
  std::shared_ptr<const Pod> pod;
  // Null, or nodes that the caller has ruled out.
  const absl::flat_hash_set<std::string>* except_nodes = nullptr;
  absl::Span<const Spread> spreads;

  bool RulesOut(const NodeInfo& info) const {
    return except_nodes != nullptr && except_nodes->contains(info.name());
  }
};

// The pending pods of one gang, or a lone pod.
struct Job {
  // In the order of arrival. Never empty.
  std::vector<Member> members;
  // Null for a lone pod.
  const Gang* gang = nullptr;
  // The stand-ins of members to which an earlier round gave room. They count towards the minimum.
  std::vector<Holder> claimed;
  absl::Time waiting_since = absl::InfiniteFuture();
  // Whether a lack of room needs its numbers, which costs a visit to every node.
  bool explain = true;
  // Whether to look for room to hold, which costs a copy of every node if there is none.
  bool seek_room_to_hold = true;

  const Pod& first() const { return *members.front().pod; }
  const std::string& key() const { return gang != nullptr ? gang->key : first().key; }
  const std::optional<TopologyConstraint>& topology() const;
};

// How many more members a gang needs, in all and by role.
class Shortfall {
 public:
  // Of a lone pod.
  Shortfall() = default;
  // Counts the members that have succeeded, and none of the holders.
  explicit Shortfall(const Gang& gang);

  // `sign` is 1 for a member that joins, and -1 for one that leaves.
  void Count(const Pod& pod, int sign);

  // At least this many must still join.
  int32_t missing() const;
  // Whether `missing` would fall if the pod joined.
  bool Needs(const Pod& pod) const;

 private:
  int32_t MissingFromRoles() const;

  int32_t members_ = 1;
  RoleCounts by_role_;
};

// A pod's place.
struct Placed {
  NodeId node = 0;
  Allocation allocation;
};

// The pod, with its gang if it has one, as people are told of it.
std::string NameWithGang(const Pod& pod);

}  // namespace berth

#endif  // BERTH_CORE_BATCH_JOB_H_
