#include "core/ledger/queue_usage.h"

#include "core/ledger/closed_cards.h"
#include "core/model/batch.h"

namespace berth {

const Footprint* QueueUsage::Used(std::string_view queue) const {
  const auto found = used_->find(queue);
  return found == used_->end() ? nullptr : &found->second.footprint;
}

bool QueueUsage::HasSharingSelectors(std::string_view queue) const {
  const auto found = used_->find(queue);
  return found != used_->end() && found->second.pods_with_selectors > 0;
}

std::optional<int32_t> QueueUsage::lowest_priority() const {
  if (evictable_by_priority_->empty()) return std::nullopt;
  return evictable_by_priority_->begin()->first;
}

void QueueUsage::StartCounting() {
  *this = QueueUsage();
  counting_ = true;
}

void QueueUsage::Count(const Allocation& allocation, const NodeInfo& info, int sign) {
  const BatchSpec& batch = allocation.pod->batch;
  if (allocation.pod->bound && batch.evictable) {
    const auto count = evictable_by_priority_.Edit().try_emplace(batch.priority).first;
    count->second += sign;
    if (count->second == 0) evictable_by_priority_.Edit().erase(count);
  }
  const std::string_view queue = allocation.occupant().queue();
  if (!counting_ || queue.empty()) return;
  const auto use = used_.Edit().try_emplace(queue).first;
  const Footprint cost = Footprint::Of(allocation, info);
  use->second.footprint.Add(cost, sign);
  total_.Edit().Add(cost, sign);
  if (allocation.pod->request->HasSharingSelector()) use->second.pods_with_selectors += sign;
  use->second.pods += sign;
  if (use->second.pods == 0) used_.Edit().erase(use);
}

void QueueUsage::CountClosedCards(const NodeInfo& info, int sign) {
  if (!counting_) return;
  ForEachOwnerOfClosedCards(
      info, [](const Occupant& a, const Occupant& b) { return a.queue() == b.queue(); },
      [&](const Occupant& occupant, IsOwn is_own) {
        if (occupant.queue().empty()) return;
        const Footprint cost = Footprint::OfClosedCards(info, is_own);
        used_.Edit().at(occupant.queue()).footprint.Add(cost, sign);
        total_.Edit().Add(cost, sign);
      });
}

void QueueUsage::CountNode(const NodeInfo& info, int sign) {
  capacity_.Edit().Add(Footprint::OfNode(info), sign);
  // A queue's entry lasts only while its pods are counted.
  if (sign < 0) CountClosedCards(info, sign);
  info.ForEachOccupant([&](const Allocation& allocation) { Count(allocation, info, sign); });
  if (sign > 0) CountClosedCards(info, sign);
}

}  // namespace berth
