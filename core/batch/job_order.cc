#include "core/batch/job_order.h"

#include <tuple>

namespace berth {

JobOrder::JobOrder(const Queues& queues, const Shares& shares)
    : queues_(queues), shares_(shares), branches_(queues.all().size()) {}

void JobOrder::CountWaiting(QueueId queue, int change) {
  branches_[queue].waiting += change;
  if (queue != kRoot) CountWaiting(queues_[queue].parent, change);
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
  for (; queue != kRoot; queue = queues_[queue].parent) branches_[queue].share.reset();
}

QueueId JobOrder::NextChild(QueueId parent) {
  std::optional<std::tuple<int64_t, double, QueueId>> best;
  for (const QueueId child : queues_[parent].children) {
    Branch& branch = branches_[child];
    if (branch.waiting == 0) continue;
    if (!branch.share) branch.share = shares_.Share(child);
    const std::tuple rank(-int64_t{queues_[child].spec.priority}, *branch.share, child);
    if (!best || rank < *best) best = rank;
  }
  return std::get<2>(*best);
}

std::optional<size_t> JobOrder::Next() {
  Line* line = &backfill_;
  if (branches_[kRoot].waiting > 0) {
    QueueId queue = kRoot;
    while (branches_[queue].line.empty()) queue = NextChild(queue);
    CountWaiting(queue, -1);
    line = &branches_[queue].line;
  }
  if (line->empty()) return std::nullopt;
  const size_t job = line->top().job;
  line->pop();
  return job;
}

}  // namespace berth
