#include "core/batch/job_order.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/batch/card_shares.h"

namespace berth {

JobOrder::JobOrder(const Queues& queues, const Shares& shares, PodLister& lister)
    : queues_(queues), shares_(shares), lister_(lister), branches_(queues.all().size()) {}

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
  const double share = shares_.Share(queue, /*for_order=*/true);
  // A queue that deserves none still ranks by how much it has used.
  const double recent =
      share < 1 ? 0 : RecentCards(queue) / std::max(DeservedCards(queue, queues_, shares_), 1e-3);
  rank = {-int64_t{queues_[queue].spec.priority}, std::min(share, 1.0), recent, share, queue};
  siblings.insert(*rank);
}

double JobOrder::RecentCards(QueueId queue) {
  std::optional<double>& cards = branches_[queue].recent_cards;
  if (cards) return *cards;
  cards = queues_[queue].children.empty() ? lister_.RecentCards(queues_[queue].spec.name) : 0;
  for (const QueueId child : queues_[queue].children) *cards += RecentCards(child);
  return *cards;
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
