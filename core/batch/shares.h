#ifndef BERTH_CORE_BATCH_SHARES_H_
#define BERTH_CORE_BATCH_SHARES_H_

#include <optional>
#include <vector>

#include "core/batch/queues.h"
#include "core/ledger/queue_usage.h"
#include "core/model/share.h"

namespace berth {

// What each queue deserves in one cycle, and how much of that it uses.
//
// A `deserved` that is set wins. Weights divide the rest among the queues that want it, each up to
// its demand and its capability, and at least its guarantee.
class Shares {
 public:
  // `pending` is by queue. `queues` and `usage` must outlive this.
  Shares(const Queues& queues, const QueueUsage& usage, const std::vector<Amounts>& pending);

  const Amounts& Deserved(QueueId queue) const { return deserved_[queue]; }
  // Whether the queue reclaims and gives back the resource.
  bool Counts(QueueId queue, size_t resource) const;

  // The queue's dominant share: the highest ratio of used to deserved. If the queue sets
  // `deserved`, only those resources count. Its turn does not depend on models that no pod waits
  // for.
  double Share(QueueId queue, bool for_order = false) const;
  // Its dominant share if `change` were added with this sign.
  double ShareWith(QueueId queue, const Amounts& change, int sign) const;

  bool has_borrowers() const { return !borrowers_.empty(); }
  // Whether the queue stays within its share if it gets `wanted` and loses `freed`.
  bool IsOwed(QueueId queue, const Amounts& wanted, const Amounts& freed = {}) const;

  struct Scope {
    QueueId queue = kRoot;
    // The leaf, or a queue between them, stays within its share only if pods under it go too.
    bool must_settle = false;
  };
  // The queues within which `leaf` may reclaim `wanted`, the nearest first. It looks beyond a
  // queue above it only if that one deserves so much more too. `preemptable` is of its own pods.
  std::vector<Scope> ReclaimScopes(QueueId leaf, const Amounts& wanted,
                                   const Amounts& preemptable) const;
  // The first queue from `leaf` to below `scope` that borrows something in `wanted`, or with
  // `is_added` would if it got that too.
  std::optional<Queues::Excess> FindUnsettled(QueueId leaf, QueueId scope, const Amounts& wanted,
                                              bool is_added = false) const;
  // Whether the queue, after giving back `taken`, still borrows something in `resources`, so that
  // it may lose a pod that costs `more`. It zeroes the resources that the queue does not borrow.
  bool HasBorrowed(QueueId queue, const Amounts& taken, const Amounts& more,
                   Amounts& resources) const;
  // A queue within its share of cards loses none, whatever else it has borrowed.
  bool MayLoseCards(QueueId queue, const Amounts& taken, const Amounts& more) const;
  // Whether it would still have its guarantee after giving back both.
  bool KeepsGuarantee(QueueId queue, const Amounts& taken, const Amounts& more) const;

 private:
  void Divide(QueueId parent, size_t resource, const std::vector<Amounts>& demand);
  double ShareOf(QueueId queue, const Amounts& used, bool for_order) const;
  bool Borrows(QueueId queue, size_t resource, const Amounts& taken) const;
  Amounts FreeableWithin(QueueId ancestor, QueueId leaf, Amounts preemptable) const;

  const Queues& queues_;
  const QueueUsage& usage_;
  // By queue.
  std::vector<Amounts> deserved_;
  // Likewise, with the queues under it. Empty unless there are models to count.
  std::vector<Amounts> pending_;
  // Leaves that used more than they deserved when the cycle began. Some that no longer do
  // are dropped on the way.
  mutable std::vector<QueueId> borrowers_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_SHARES_H_
