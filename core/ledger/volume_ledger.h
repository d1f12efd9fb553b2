#ifndef BERTH_CORE_LEDGER_VOLUME_LEDGER_H_
#define BERTH_CORE_LEDGER_VOLUME_LEDGER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/ledger/storage_index.h"
#include "core/model/copy_on_write.h"
#include "core/model/node.h"
#include "core/model/pod.h"
#include "core/model/shared_map.h"
#include "core/model/storage.h"

namespace berth {

// The storage objects, and which pods use each claim. As kube-scheduler does, it assumes that an
// unbound claim takes a free volume as soon as its pod has a node, so that no other pod counts on
// it.
class VolumeLedger {
 public:
  // A claim that some pod of the ledger mounts.
  struct Use {
    absl::flat_hash_map<Occupant, NodeId> pods;
    // How many of them would have the claim bound, and the node of the first of those. A pod that
    // got its node from no scheduler would not.
    int32_t binders = 0;
    NodeId node = 0;
    // Empty unless the claim is unbound, and a free volume suited it there.
    std::string assumed_volume;
    // For a template, the capacity that its volume would come from. A real claim draws on none, as
    // its driver reports what is left.
    std::string capacity;
    int64_t bytes_drawn = 0;
  };

  // A claim of one pod that has no volume yet.
  struct Unbound {
    const PodVolume* mount = nullptr;
    const VolumeClaim* claim = nullptr;
    std::string_view class_name;
    // The volume that was made or set aside for it, if any.
    const PersistentVolume* kept = nullptr;
  };

  // A volume that counts towards its driver's attach limit: the driver, and a name for the volume.
  using Attachment = std::pair<std::string_view, std::string_view>;

  // In each of these, nothing means that the object has been deleted.
  void SetClaim(const std::string& key, std::optional<VolumeClaim> claim);
  void SetVolume(const std::string& name, std::optional<PersistentVolume> volume);
  void SetClass(const std::string& name, std::optional<StorageClass> storage_class);
  void SetCapacity(const std::string& key, std::optional<StorageCapacity> capacity);
  void SetDriver(const std::string& name, std::optional<CsiDriver> driver);
  void SetAttachLimits(const std::string& node, std::optional<AttachLimits> limits);

  // `sign` is 1 for an allocation that is added, and -1 for one that is removed.
  void Count(const Allocation& allocation, const NodeInfo& info, int sign);

  // Each of these is null if there is none.
  const VolumeClaim* FindClaim(const PodVolume& mount) const;
  const PersistentVolume* FindVolume(std::string_view name) const;
  const StorageClass* FindClass(std::string_view name) const;
  const CsiDriver* FindDriver(std::string_view name) const { return drivers_.Find(name); }
  const AttachLimits* FindAttachLimits(std::string_view node) const {
    return attach_limits_.Find(node);
  }
  const Use* FindUse(std::string_view claim) const;

  std::string_view ClassOf(const VolumeClaim& claim) const;
  std::optional<Attachment> AttachmentOf(const PodVolume& mount) const;

  // The pod's claims that have no volume, smallest first, which is the order in which they choose.
  std::vector<Unbound> UnboundClaimsOf(const Pod& pod) const;
  // The smallest free volume that suits the claim on the node, apart from `chosen`. Null if none
  // does.
  const PersistentVolume* Match(const Unbound& unbound, const Node& node,
                                absl::Span<const PersistentVolume* const> chosen) const;
  // The largest volume that the class says it can make for the node, and the key of that capacity.
  std::pair<int64_t, std::string_view> CapacityOn(std::string_view class_name, const Node& node,
                                                  int64_t also_drawn = 0) const;

 private:
  void Index(const PersistentVolume& volume, int sign);
  void DropAssumption(const std::string& claim);

  SharedMap<std::string, std::shared_ptr<const VolumeClaim>> claims_;
  SharedMap<std::string, std::shared_ptr<const PersistentVolume>> volumes_;
  SharedMap<std::string, std::shared_ptr<const StorageCapacity>> capacities_;
  CopyOnWrite<absl::btree_map<std::string, StorageClass>> classes_;
  SharedMap<std::string, CsiDriver> drivers_;
  SharedMap<std::string, AttachLimits> attach_limits_;

  StorageIndex free_volumes_;
  StorageIndex capacity_index_;
  // By claim, the names of the volumes that are kept for it.
  SharedMap<std::string, std::vector<std::string>> kept_volumes_;
  SharedMap<std::string, CopyOnWrite<Use>> uses_;
  // The names of the volumes that some `Use` assumes.
  SharedMap<std::string, bool> assumed_;
  // By capacity.
  SharedMap<std::string, int64_t> bytes_drawn_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_VOLUME_LEDGER_H_
