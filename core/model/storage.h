#ifndef BERTH_CORE_MODEL_STORAGE_H_
#define BERTH_CORE_MODEL_STORAGE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "core/model/resources.h"
#include "core/model/selector.h"

namespace berth {

// The nodes whose labels match any of the selectors. Unset means all nodes.
using StorageTopology = std::optional<std::vector<Selector>>;

inline bool Reaches(const StorageTopology& topology, const Labels& node) {
  return !topology ||
         std::ranges::any_of(*topology, [&](const Selector& term) { return Matches(term, node); });
}

// Each deprecated label, and the one that has replaced it.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 2> kZoneLabels = {{
    {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
}};

// What a claim asks of a volume, or what a volume offers.
struct VolumeTraits {
  enum AccessMode : uint8_t {
    kReadWriteOnce = 1,
    kReadOnlyMany = 2,
    kReadWriteMany = 4,
    kReadWriteOncePod = 8,
  };

  std::string storage_class;
  std::string attributes_class;
  int64_t bytes = 0;
  // Bits of `AccessMode`.
  uint8_t access_modes = 0;
  bool is_block = false;
};

// A PersistentVolumeClaim, or a template of one.
struct VolumeClaim {
  VolumeTraits wants;
  // On the labels of a volume.
  Selector selector;
  bool takes_default_class = false;
  // It does not exist yet, so the volume that it would get at once does not either.
  bool is_template = false;
  std::string uid;
  // Of the pod that controls it, for an ephemeral volume.
  std::string owner_uid;
  // It may be set before the claim is bound.
  std::string volume;
  bool is_bound = false;
  // The node for which its volume is being made.
  std::string selected_node;
  // If not empty, why no pod can use it, as in "is being deleted".
  std::string why_unusable;
};

struct PersistentVolume {
  std::string name;
  VolumeTraits offers;
  Labels labels;
  StorageTopology node_affinity;
  // From its zone and region labels.
  Selector zones;
  // Empty unless a CSI driver attaches it.
  std::string driver;
  std::string handle;
  // The "namespace/name" of the claim that it is kept for, if any.
  std::string claim;
  std::string claim_uid;
  // A claim could be bound to it: any claim, or else the one that it is kept for.
  bool is_offered = false;
  // If not empty, what is malformed. No pod can then use it.
  std::string fault;
};

struct StorageClass {
  // Empty if it makes no volumes.
  std::string provisioner;
  // Its claims are bound only once their pod has a node.
  bool binds_late = false;
  StorageTopology allowed_topologies;
  bool is_default = false;
  absl::Time created;
};

// The largest volume that a class can make for some nodes.
struct StorageCapacity {
  std::string storage_class;
  StorageTopology nodes;
  int64_t bytes = 0;
  // Of all that it can still make there.
  int64_t total_bytes = kUnlimited;
};

struct CsiDriver {
  bool reports_capacity = false;
  bool must_be_on_node = false;
};

// The drivers on a node, each with the most volumes that it can attach there.
using AttachLimits = std::vector<std::pair<std::string, int64_t>>;

// One claim that a pod mounts.
struct PodVolume {
  // "namespace/name".
  std::string claim;
  bool is_ephemeral = false;
  // Null, or what stands in for the claim while it does not exist.
  std::shared_ptr<const VolumeClaim> claim_template;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_STORAGE_H_
