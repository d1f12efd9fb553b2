#ifndef BERTH_CORE_LEDGER_LEDGER_H_
#define BERTH_CORE_LEDGER_LEDGER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/claim_index.h"
#include "core/ledger/node_columns.h"
#include "core/ledger/node_info.h"
#include "core/ledger/pod_index.h"
#include "core/ledger/pool_use.h"
#include "core/ledger/queue_usage.h"
#include "core/ledger/quota_usage.h"
#include "core/ledger/sharing_terms.h"
#include "core/ledger/volume_ledger.h"
#include "core/model/constraints.h"
#include "core/model/copy_on_write.h"
#include "core/model/device.h"
#include "core/model/interned.h"
#include "core/model/node.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/request.h"
#include "core/model/resources.h"
#include "core/model/selector.h"
#include "core/model/shared_map.h"
#include "core/model/verdicts.h"

namespace berth {

inline constexpr int kNodeIdBits = 20;
inline constexpr int kMaxNodes = 1 << kNodeIdBits;

// Counts the changes to a ledger.
using Revision = uint64_t;

// Upper bounds on a node's free resources. They are stored together, so that a pass over many nodes
// can skip the full ones without reading their `NodeInfo`.
struct Headroom {
  // Negative for a node that is not present.
  int64_t cpu_millis = -1;
  int64_t memory_bytes = 0;
  // The most on any one open card.
  int32_t card_memory_mib = 0;
  int16_t card_memory_percent = 0;
  int16_t idle_cards = 0;
  // Thousandths of a card that are free, over all open cards.
  int32_t free_card_millis = 0;
  // A bit for each vendor that has an open card. Several vendors may share a bit.
  uint16_t vendors = 0;
  // As for `NodeInfo`.
  bool unrestricted = false;
  bool has_reservations = false;

  static uint16_t BitOf(VendorId vendor) { return 1U << vendor % 16; }
};

// One change to one node.
struct Change {
  // After the change.
  Headroom headroom;
  NodeId node = 0;
  // No later change has touched the node.
  bool is_latest = true;
};

// Whether one of `kinds` has the same model and size.
bool HasItsLike(absl::Span<const Interned<DeviceKind>> kinds, const DeviceKind& kind);

// Every node's allocations and reservations, which change only through a `Transaction`.
//
// It is a value, and a copy shares the nodes that neither side has changed since. So a reference
// that it returns for a node lasts only until the next change to the ledger.
class Ledger {
 public:
  // One more than the highest id in use. Some ids below it may be of nodes that are not present.
  NodeId id_limit() const { return static_cast<NodeId>(nodes_->infos.size()); }
  const NodeInfo& info(NodeId id) const { return *nodes_->infos[id]; }
  const Headroom& headroom(NodeId id) const { return nodes_->headroom[id]; }
  // Known nodes, and others that have allocations or reservations.
  const absl::btree_map<std::string, NodeId>& ids_by_name() const { return *ids_by_name_; }
  std::optional<NodeId> FindPresent(std::string_view name) const;

  const SharingTerms& sharing_terms() const { return sharing_terms_; }
  const QueueUsage& queues() const { return queues_; }
  const QuotaUsage& quotas() const { return quotas_; }
  const PodIndex& pods() const { return pods_; }
  const VolumeLedger& volumes() const { return volumes_; }
  const ClaimIndex& claims() const { return claims_; }
  // For each node, the claims on its devices whose pods have all gone. They are about to be
  // cleared.
  absl::btree_map<NodeId, std::vector<ClaimUse>> ListAbandonedClaims() const;
  // Null until the expression has been evaluated.
  std::shared_ptr<const Verdicts> VerdictsOf(std::string_view expression) const;
  Selection SelectionOf(absl::Span<const std::string> expressions) const;
  // Whether any node has a PreferNoSchedule taint.
  bool has_soft_taints() const { return soft_taints_ > 0; }

  bool Selects(const PodSelector& selector, const Pod& pod) const;

  // For each node, a number for its value of the label, from 0 up. `kNone` if it has no such label.
  std::shared_ptr<const NodeColumn> DomainsOf(const std::string& key) const;
  // Each node's `NodeTraits`, packed.
  std::shared_ptr<const NodeColumn> TraitsFor(const Shape& shape) const;
  // The sum of the weights of the preferred node affinities that each node meets.
  std::shared_ptr<const NodeColumn> PreferredNodeWeights(
      const Interned<PodConstraints>& constraints) const;

  // The kinds of card that nodes have had, each model and size once. It may keep some that have
  // gone.
  const std::vector<Interned<DeviceKind>>& kinds() const { return *kinds_; }
  // Those on the nodes that could ever admit the request. `allows` applies its card filters.
  std::shared_ptr<const NodeColumns::Kinds> KindsFor(
      const Request& request, absl::FunctionRef<bool(const DeviceKind&)> allows) const;

  // For caches: it rises with every change, and again when a change is undone.
  Revision revision() const { return nodes_->forgotten + nodes_->log.size(); }
  // The revision that the last change to a Node object made.
  Revision node_revision() const { return node_revision_; }
  // Counts the changes to namespaces and storage objects, which are not part of `revision`.
  uint64_t object_changes() const { return object_changes_; }
  // The revision that the node's last change made. No two changes make the same one.
  Revision revision(NodeId id) const { return nodes_->revisions[id]; }
  // Each change after `revision`, oldest first. Nothing if that is too long ago, in
  // which case visiting every node is about as cheap.
  std::optional<absl::Span<const Change>> ChangesSince(Revision revision) const;
  // Visits each node that may have changed after `seen`, which is all if that is unset, and brings
  // `seen` up to date.
  void ForEachChanged(std::optional<Revision>& seen, absl::FunctionRef<void(NodeId)> visit) const;

  // For decisions: the number of changes, not counting those that were undone.
  uint64_t changes() const { return committed_ + uncommitted_; }
  bool has_uncommitted_changes() const { return uncommitted_ > 0; }

  // Whether the name is known, or there is room for one more.
  bool HasRoomForNode(std::string_view name) const;

  // A node's allocations and reservations outlast both of these.
  void SetNode(Node node);
  void RemoveNode(std::string_view name);

  // Nothing means that the namespace has been deleted.
  void SetNamespace(const std::string& name, std::optional<Labels> labels);
  // For setting storage objects.
  VolumeLedger& EditVolumes() {
    ++object_changes_;
    return volumes_;
  }
  // Null means that no slice names it. Set the nodes that reach it afterwards.
  void SetPool(const std::string& key, std::shared_ptr<const Pool> pool);
  // Adds or removes a claim that keeps its devices whatever becomes of the ledger's pods.
  void CountStandingClaim(const std::shared_ptr<const ClaimAllocation>& claim, int sign);
  // Says that a standing claim has been abandoned. Null says that it is not, or no longer.
  void SetAbandoned(const std::string& key, std::shared_ptr<const ClaimAllocation> claim);
  bool IsAbandoned(const std::string& key) const { return abandoned_->contains(key); }
  // Null forgets the expression. `pools` are those on whose devices its value has changed.
  void SetVerdicts(const std::string& expression, std::shared_ptr<const Verdicts> verdicts,
                   absl::Span<const std::string> pools);
  // As in `QueueUsage`.
  void SetClassCapacity(const Resources& capacity) { queues_.SetClassCapacity(capacity); }

  // Starts counting each queue's usage. A second call does nothing.
  void CountQueues();
  // As in `QueueUsage`.
  void SetQueueTree(std::shared_ptr<const QueueTreeUsage::Tree> tree) {
    queues_.SetTree(std::move(tree));
  }
  void SetMinResources(const std::string& gang, std::string queue, QueueAmounts min_resources) {
    if (!min_resources.empty()) CountQueues();
    queues_.SetMinResources(gang, std::move(queue), std::move(min_resources));
  }
  void SetQuotas(std::string_view namespace_name, std::vector<ScopedQuota> quotas) {
    quotas_.SetLimits(namespace_name, std::move(quotas));
  }

 private:
  friend class Transaction;

  struct Nodes {
    // These three are by id.
    std::vector<CopyOnWrite<NodeInfo>> infos;
    std::vector<Headroom> headroom;
    std::vector<Revision> revisions;
    absl::btree_set<NodeId> free_ids;
    std::vector<Change> log;
    // How many changes came before those in the log.
    Revision forgotten = 0;
  };

  struct PoolEntry {
    std::shared_ptr<const PoolUse> use;
    // Those that reach it.
    CopyOnWrite<absl::btree_set<NodeId>> nodes;
  };

  NodeInfo& Edit(NodeId id) { return nodes_.Edit().infos[id].Edit(); }
  std::shared_ptr<const NodeColumn> Column(const NodeColumns::Key& key,
                                           absl::FunctionRef<int32_t(const Node&)> value_of) const;
  NodeId IdFor(std::string_view name);
  void Add(NodeId id, Allocation allocation);
  Allocation Remove(NodeId id, Occupant occupant);
  void Replace(NodeId id, std::optional<Node> node);
  void CountClosedCards(NodeId id, int sign);
  void CountClaim(const std::shared_ptr<const ClaimAllocation>& claim,
                  std::optional<ClaimIndex::User> user, int sign);
  void SetPays(const ClaimIndex::User& user, const std::string& claim, bool pays);
  void CountPools(NodeId id, int sign);
  PoolEntry& EditPool(std::string_view key);
  void ForgetIfUnused(std::string_view pool);
  void NoteKinds(const Node& node);
  void FreeIfUnused(NodeId id);
  void RecordChange(NodeId id);

  CopyOnWrite<Nodes> nodes_;
  CopyOnWrite<absl::btree_map<std::string, NodeId>> ids_by_name_;
  SharingTerms sharing_terms_;
  QueueUsage queues_;
  QuotaUsage quotas_;
  PodIndex pods_;
  VolumeLedger volumes_;
  ClaimIndex claims_;
  CopyOnWrite<absl::btree_map<std::string, std::shared_ptr<const ClaimAllocation>>> abandoned_;
  SharedMap<std::string, PoolEntry> pools_;
  SharedMap<std::string, std::shared_ptr<const Verdicts>> verdicts_;
  SharedMap<std::string, Labels> namespaces_;
  std::shared_ptr<NodeColumns> columns_ = std::make_shared<NodeColumns>();
  int64_t soft_taints_ = 0;
  uint64_t object_changes_ = 0;
  CopyOnWrite<std::vector<Interned<DeviceKind>>> kinds_;
  size_t forget_kinds_at_ = 64;
  Revision node_revision_ = 0;
  uint64_t committed_ = 0;
  uint64_t uncommitted_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_LEDGER_H_
