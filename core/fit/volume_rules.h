#ifndef BERTH_CORE_FIT_VOLUME_RULES_H_
#define BERTH_CORE_FIT_VOLUME_RULES_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "berth/v1/refusal.pb.h"
#include "core/fit/domain_counts.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/volume_ledger.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/storage.h"

namespace berth {

// One pod's claims, as in kube-scheduler's VolumeBinding, VolumeZone, VolumeRestrictions and
// NodeVolumeLimits.
class VolumeRules {
 public:
  // The arguments must outlive this.
  VolumeRules(const Pod& pod, const Ledger& ledger, const VolumeLedger& volumes);

  // If not empty, why the pod can go to no node until a claim or a volume changes.
  const std::string& why_not_ready() const { return why_not_ready_; }

  // Whether each claim is bound and free to use, so that waiting opens no more nodes.
  bool is_settled() const { return why_not_ready_.empty() && unbound_.empty() && rivals_.empty(); }

  // Whether each claim has a volume that reaches the node, or can get one there.
  bool Reach(const NodeInfo& info, Obstacles* obstacles) const;
  // Whether the other pods leave it its ReadWriteOncePod claims, and room to attach its volumes.
  bool Check(const NodeInfo& info, Departures gone, Obstacles* obstacles) const;

 private:
  struct Bound {
    const PersistentVolume* volume;
    bool checks_zones;
    std::string description;
  };
  struct Unbound : VolumeLedger::Unbound {
    // Null if it has no class that makes volumes.
    const StorageClass* maker = nullptr;
    bool checks_capacity = false;
    // For a template, what the pod's earlier templates of the class take.
    int64_t bytes_before = 0;
    // If not empty, the node for which its volume is being made.
    std::string_view only_node;
  };

  std::string AddClaim(const Pod& pod, const PodVolume& mount);
  void AddBound(const PodVolume& mount, const PersistentVolume& volume, bool checks_zones);
  void AddUnbound(const VolumeLedger::Unbound& claim);
  bool CanMake(const Unbound& unbound, const NodeInfo& info, Obstacles* obstacles) const;
  bool HasDrivers(const NodeInfo& info, Obstacles* obstacles) const;
  bool CanAttach(const NodeInfo& info, Obstacles* obstacles) const;

  const Ledger& ledger_;
  const VolumeLedger& volumes_;
  std::string why_not_ready_;
  std::vector<Bound> bound_;
  std::vector<Unbound> unbound_;
  // The pods that have one of its ReadWriteOncePod claims, by name, each with the refusal.
  std::vector<std::pair<std::string, Occupant>> rivals_;
  std::vector<VolumeLedger::Attachment> attachments_;
  std::vector<std::string_view> needed_drivers_;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_VOLUME_RULES_H_
