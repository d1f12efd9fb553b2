#ifndef BERTH_CORE_BATCH_JOB_ORDER_H_
#define BERTH_CORE_BATCH_JOB_ORDER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/time/time.h"
#include "core/batch/cycle_context.h"
#include "core/batch/queues.h"
#include "core/batch/shares.h"

namespace berth {

// A job's place in its queue. The lowest goes first.
struct OrderKey {
  enum class Stage : uint8_t { kPartlyStarted, kNotStarted, kElastic };

  bool backfill = false;
  int64_t negated_priority = 0;
  Stage stage = Stage::kNotStarted;
  // The job's largest part of any resource of the cluster.
  double dominant_share = 0;
  absl::Time created;
  uint64_t sequence = 0;
  // The job's index in the cycle.
  size_t job = 0;

  auto operator<=>(const OrderKey&) const = default;
};

// Chooses the next job. At each level of the tree it takes the queue with the highest priority,
// then the lowest share, and from that queue the first job. Queues that have their whole share go
// by what they have used of late. Backfill comes last.
class JobOrder {
 public:
  // The arguments must outlive this.
  JobOrder(const Queues& queues, const Shares& shares, PodLister& lister);

  // Pods that are in no queue go under `kRoot`, before all others.
  void Add(QueueId queue, const OrderKey& key);
  // Call when the queue's usage has changed.
  void Refresh(QueueId queue);
  std::optional<size_t> Next();

 private:
  using Line = std::priority_queue<OrderKey, std::vector<OrderKey>, std::greater<>>;

  // The negated priority, the share up to 1, a borrower's recent share, the share and the queue.
  using Rank = std::tuple<int64_t, double, double, double, QueueId>;

  struct Branch {
    Line line;
    // Counts this queue and those under it.
    size_t waiting = 0;
    // Its entry among its parent's `children`, which it has while jobs wait under it.
    std::optional<Rank> rank;
    absl::btree_set<Rank> children;
    std::optional<double> recent_cards;
  };

  void CountWaiting(QueueId queue, int change);
  void Rerank(QueueId queue);
  double RecentCards(QueueId queue);

  const Queues& queues_;
  const Shares& shares_;
  PodLister& lister_;
  // By queue.
  std::vector<Branch> branches_;
  Line backfill_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_JOB_ORDER_H_
