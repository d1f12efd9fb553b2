#ifndef BERTH_CORE_LEDGER_LEDGER_H_
#define BERTH_CORE_LEDGER_LEDGER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/node_info.h"
#include "core/ledger/queue_usage.h"
#include "core/ledger/quota_usage.h"
#include "core/ledger/sharing_terms.h"
#include "core/model/node.h"

namespace berth {

inline constexpr int kNodeIdBits = 20;
inline constexpr int kMaxNodes = 1 << kNodeIdBits;

// Counts the changes to a ledger.
using Revision = uint64_t;

// Upper bounds on what a node could still give. They are packed close, so that a pass over many
// nodes can skip the full ones without touching their books.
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
  // Those that have an open card. Several share a bit.
  uint16_t vendors = 0;
  // The node is present, with no fault, cordon or taint.
  bool unrestricted = false;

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

// Who holds what, on every node. Bookings change only through a `Transaction`.
class Ledger {
 public:
  // One more than the highest id in use. Some ids below it may be of nodes that are not present.
  NodeId id_limit() const { return static_cast<NodeId>(headroom_.size()); }
  // The reference lasts as long as the ledger.
  const NodeInfo& info(NodeId id) const { return *info_[id]; }
  const Headroom& headroom(NodeId id) const { return headroom_[id]; }
  // Present nodes, and absent ones that have bookings.
  const absl::btree_map<std::string, NodeId>& ids_by_name() const { return ids_by_name_; }
  std::optional<NodeId> FindPresent(std::string_view name) const;

  const SharingTerms& sharing_terms() const { return sharing_terms_; }

  const QueueUsage& queues() const { return queues_; }
  const QuotaUsage& quotas() const { return quotas_; }
  // The kinds of card that nodes have had, each size once. It may keep some that have gone.
  const std::vector<Interned<DeviceKind>>& kinds() const { return kinds_; }

  Revision revision() const { return forgotten_ + log_.size(); }
  // The revision that the last change to a node itself made.
  Revision node_revision() const { return node_revision_; }
  // The revision that the node's last change made. No two changes make the same one.
  Revision revision(NodeId id) const { return revisions_[id]; }
  // Each change after `revision`, oldest first. Nothing if that is too long ago, in
  // which case visiting every node is about as cheap.
  std::optional<absl::Span<const Change>> ChangesSince(Revision revision) const;

  // Whether the name is known, or there is room for one more.
  bool CanHold(std::string_view name) const;
  // A node's bookings outlast both of these.
  void SetNode(Node node);
  void RemoveNode(std::string_view name);

  // Starts keeping what each queue holds. A repeat does nothing.
  void CountQueues();

  void SetQuotas(std::string_view namespace_name, std::vector<ScopedQuota> quotas) {
    quotas_.SetLimits(namespace_name, std::move(quotas));
  }

 private:
  friend class Transaction;

  NodeId IdFor(std::string_view name);
  void Add(NodeId id, Allocation allocation);
  Allocation Remove(NodeId id, const Pod& pod);
  void Replace(NodeId id, std::optional<Node> node);
  void CountClosedCards(NodeId id, int sign);
  void NoteKinds(const Node& node);
  void FreeIfUnused(NodeId id);
  void RecordChange(NodeId id);

  std::vector<std::unique_ptr<NodeInfo>> info_;
  std::vector<Headroom> headroom_;
  std::vector<Revision> revisions_;
  absl::btree_map<std::string, NodeId> ids_by_name_;
  absl::btree_set<NodeId> free_ids_;
  SharingTerms sharing_terms_;
  QueueUsage queues_;
  Revision node_revision_ = 0;
  QuotaUsage quotas_;
  std::vector<Interned<DeviceKind>> kinds_;
  size_t forget_kinds_at_ = 64;
  std::vector<Change> log_;
  Revision forgotten_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_LEDGER_H_
