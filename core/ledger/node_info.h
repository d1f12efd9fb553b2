#ifndef BERTH_CORE_LEDGER_NODE_INFO_H_
#define BERTH_CORE_LEDGER_NODE_INFO_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/prefetch.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/pool_use.h"
#include "core/model/card_demand.h"
#include "core/model/container_role.h"
#include "core/model/device.h"
#include "core/model/interconnect.h"
#include "core/model/interned.h"
#include "core/model/node.h"
#include "core/model/node_rules.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/model/resources.h"
#include "core/model/share.h"

namespace berth {

// A node's position in the ledger. A new node takes the lowest free one.
using NodeId = int32_t;

// A container on a device.
struct Resident {
  const Pod* pod = nullptr;
  // On a DRA card, which belongs to the whole pod, it is 0.
  int32_t container = 0;
  // Copies of the pod's facts, so that counting a device need not load each of its pods.
  ContainerRole role = ContainerRole::kApp;
  bool exclusive = false;
  AllocationKind kind = AllocationKind::kAssigned;
  Share share;

  Occupant occupant() const { return {pod, kind}; }
};

// Adds up `cost_of` for the residents whose occupant `counts`. The containers of one pod add up as
// in Kubernetes, so an init container overlaps with those after it.
template <typename Amount>
Amount SumByPod(absl::Span<const Resident> residents, auto counts, auto cost_of) {
  Amount sum;
  for (const auto* resident = residents.begin(); resident != residents.end();) {
    const Occupant occupant = resident->occupant();
    const bool is_counted = counts(occupant);
    TwoSizes<Amount> sizes;
    for (; resident != residents.end() && resident->occupant() == occupant; ++resident) {
      if (is_counted) sizes.Add(resident->role, cost_of(*resident));
    }
    sum += sizes.launch;
  }
  return sum;
}

// A device's capacity and usage, without its identity or that of its residents.
struct DeviceLoad {
  const DeviceKind* kind = nullptr;
  // Negative where bound pods have overcommitted the device.
  Share free;
  int32_t numa = 0;
  DeviceState state = DeviceState::kInService;
  // A resident needs the device to itself.
  bool exclusive = false;

  Share used() const { return kind->capacity - free; }
  bool idle() const { return free.slots == kind->capacity.slots; }
  // Whether any container at all could still join.
  bool open() const { return state == DeviceState::kInService && !exclusive && free.slots > 0; }

  bool operator==(const DeviceLoad&) const = default;
};

// A node's capacity and usage. Nodes with equal loads are in the same state.
struct NodeLoad {
  Resources allocatable;
  Resources used;
  std::vector<DeviceLoad> devices;
  Interned<Interconnect> interconnect;

  int64_t free_cpu_millis() const { return allocatable.cpu_millis - used.cpu_millis; }
  int64_t free_memory_bytes() const { return allocatable.memory_bytes - used.memory_bytes; }

  bool operator==(const NodeLoad&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const NodeLoad& load) {
    // These few tell nearly all states apart, at a fraction of the cost of hashing everything.
    uint64_t cards = 0;
    for (const DeviceLoad& device : load.devices) {
      cards = cards * 1'000'003 + device.free.memory_mib + device.free.cores;
    }
    return H::combine(std::move(state), load.free_cpu_millis(), load.free_memory_bytes(), cards);
  }
};

// A pod that may be using any of a vendor's cards on its node, as no record says which.
struct Unaccounted {
  Occupant occupant;
  VendorId vendor = 0;
};

// A node with its allocations and reservations. It records what it is told, even past capacity:
// checking is for `fit`. Devices are known by their position in `node().devices`.
class NodeInfo {
 public:
  NodeInfo(NodeId id, std::string name);

  NodeId id() const { return id_; }
  // These two references last until the node is set again, even if this object does not.
  const std::string& name() const { return node_->name; }
  const Node& node() const { return *node_; }
  // False while pods are assigned to a node that has not arrived, or has been deleted.
  bool known() const { return known_; }
  // Whether it is known, and in the node pool.
  bool present() const { return present_; }
  // Whether it admits a pod with no selector and no toleration.
  bool unrestricted() const { return unrestricted_; }

  // What a new pod must fit beside: the assigned pods and the reservations.
  const NodeLoad& load() const { return load_; }
  // A pod's containers are adjacent and in order. Finished init containers are not residents.
  absl::Span<const Resident> residents(int device) const { return residents_[device]; }
  // For each of `node().pools`, the claims of the whole cluster that have its devices.
  const PoolUse& pool_use(size_t position) const { return *pool_uses_[position]; }
  // Whether a pod here has a sharing rule.
  bool has_sharing_rules() const { return sharing_rules_ > 0; }
  // Whether its load is all that most pods' fit depends on.
  bool told_by_load() const { return sharing_rules_ == 0 && pool_uses_.empty(); }
  // Whether some device is cut at fixed places, has links, is a die, or is given to a whole pod.
  bool has_geometry() const { return has_geometry_; }
  bool has_instances() const { return has_instances_; }
  // Those that keep others off their cards.
  absl::Span<const Occupant> closing_pods() const { return closing_; }
  // Those with host ports, by name.
  absl::Span<const Occupant> pods_with_ports() const { return with_ports_; }
  // The claims that its pods mount, each as often as it is mounted.
  int32_t mounts() const { return mounts_; }
  // The first by name of those that keep the vendor's cards unaccounted for. There must be one.
  const Pod& FirstUnaccounted(VendorId vendor) const;
  void ForEachOccupant(absl::FunctionRef<void(const Allocation&)> visit) const;

  absl::Span<const Allocation> reservations() const { return reservations_; }

  // The calls from here on are about the assigned pods alone.
  const absl::flat_hash_map<const Pod*, Allocation>& allocations() const { return allocations_; }
  DeviceLoad DeviceInUse(int device) const;
  // For the card that is `count` devices from `first` on. It is in service while any of them is.
  DeviceState StateOfCard(int first, int count) const;
  Resources ResourcesInUse() const;
  // These three are by pod name.
  std::vector<const Pod*> PodsOn(int device) const;
  std::vector<Unaccounted> UnaccountedPods() const;
  // Those that may use more than they are charged.
  absl::Span<const Pod* const> unsized_pods() const { return unsized_; }

  // Starts loading what the cluster rules will read.
  void PrefetchId() const {
    absl::PrefetchToLocalCache(&id_);
    absl::PrefetchToLocalCache(&node_);
  }

  // Starts loading what a fit will read.
  void Prefetch() const {
    absl::PrefetchToLocalCache(&load_.allocatable);
    absl::PrefetchToLocalCache(&load_.used);
    for (size_t i = 0; i < load_.devices.size(); i += 2)
      absl::PrefetchToLocalCache(&load_.devices[i]);
  }

  void SetNode(std::optional<Node> node);
  void Add(Allocation allocation);
  Allocation Remove(Occupant occupant);
  // `occupant` must be on the node.
  const Allocation& AllocationOf(Occupant occupant) const;
  void SetPays(Occupant occupant, std::string_view claim, bool pays);
  // Counts the claims of a pod on another node, for the pools that both reach.
  void CountClaims(const Allocation& allocation, int sign);
  // It does nothing unless the node has that version of the pool.
  void SetPoolUse(std::shared_ptr<const PoolUse> use);

 private:
  std::optional<int> FindDevice(const DeviceShare& device_share) const;
  bool HasPlainCards(const CardDemand& demand) const;
  bool HasSharesFor(const Allocation& allocation, const CardDemand& demand) const;
  bool HasLostPlainCard(const Allocation& allocation) const;
  void AssignPlainCards(Allocation& allocation, const CardDemand& first);
  void Reassign();
  void AddResidents(Allocation& allocation);
  void BlockOtherNames(Occupant occupant, const CardDemand& demand);
  void MarkUnaccounted(Occupant occupant, VendorId vendor);
  DeviceLoad LoadOf(int device, bool with_reservations) const;
  Share ReservedOn(int device) const;
  void AddClaimResidents(const Allocation& allocation);
  void RefreshDraCards(size_t pool);
  DeviceState StateOf(int device, bool with_reservations) const;
  void RefreshStates();

  // First, as every decision reads them.
  NodeLoad load_;
  NodeId id_;
  int32_t sharing_rules_ = 0;
  int32_t mounts_ = 0;
  bool known_ = false;
  bool present_ = false;
  bool unrestricted_ = false;
  bool has_geometry_ = false;
  bool has_instances_ = false;
  // A pod found too few idle plain cards in service, so it takes the next that come free.
  bool short_of_plain_cards_ = false;
  std::shared_ptr<const Node> node_;
  std::vector<const Pod*> unsized_;
  std::vector<Occupant> closing_;
  std::vector<Occupant> with_ports_;
  std::vector<std::vector<Resident>> residents_;
  std::vector<std::shared_ptr<const PoolUse>> pool_uses_;
  std::vector<Unaccounted> unaccounted_;
  absl::flat_hash_map<const Pod*, Allocation> allocations_;
  std::vector<Allocation> reservations_;
};

inline bool NodeAdmits(const Request& request, const NodeInfo& info, Obstacles* obstacles) {
  return info.present() && NodeAdmits(request, info.node(), obstacles);
}

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_NODE_INFO_H_
