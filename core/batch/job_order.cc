#include "core/batch/job_order.h"

#include <tuple>
#include <utility>

namespace berth {

JobOrder::JobOrder(const Queues& queues, const Shares& shares)
    : queues_(queues), shares_(shares), branches_(queues.all().size()) {}

void JobOrder::CountWaiting(QueueId queue, int change) {
  branches_[queue].waiting += change;
  if (queue == kRoot) return;
  if (branches_[queue].rank.has_value() != (branches_[queue].waiting > 0)) Rerank(queue);
  CountWaiting(queues_[queue].parent, change);
}

void JobOrder::Add(QueueId queue, const OrderKey& key) {
  if (key.backfill) {
    backfill_.push(key);
    return;
  }
  // Without queues, priority alone must decide between system pods and the rest.
  if (!queues_.in_use()) queue = kRoot;
  branches_[queue].line.push(key);
  CountWaiting(queue, 1);
}

void JobOrder::Refresh(QueueId queue) {
  for (; queue != kRoot; queue = queues_[queue].parent) Rerank(queue);
}

void JobOrder::Rerank(QueueId queue) {
  std::optional<Rank>& rank = branches_[queue].rank;
  absl::btree_set<Rank>& siblings = branches_[queues_[queue].parent].children;
  if (rank) siblings.erase(*std::exchange(rank, std::nullopt));
  if (branches_[queue].waiting == 0) return;
  rank = {-int64_t{queues_[queue].spec.priority}, shares_.Share(queue, /*for_order=*/true), queue};
  siblings.insert(*rank);
}

std::optional<size_t> JobOrder::Next() {
  Line* line = &backfill_;
  if (branches_[kRoot].waiting > 0) {
    QueueId queue = kRoot;
    while (branches_[queue].line.empty())
      queue = std::get<QueueId>(*branches_[queue].children.begin());
    CountWaiting(queue, -1);
    line = &branches_[queue].line;
  }
  if (line->empty()) return std::nullopt;
  const size_t job = line->top().job;
  line->pop();
  return job;
}

}  // namespace berth
