#include "core/ledger/queue_books.h"

#include "core/ledger/closed_cards.h"

namespace berth {

const Footprint* QueueBooks::Used(std::string_view queue) const {
  const auto found = used_.find(queue);
  return found == used_.end() ? nullptr : &found->second.footprint;
}

bool QueueBooks::HasSharingSelectors(std::string_view queue) const {
  const auto found = used_.find(queue);
  return found != used_.end() && found->second.pods_with_selectors > 0;
}

std::optional<int32_t> QueueBooks::lowest_priority() const {
  if (evictable_by_priority_.empty()) return std::nullopt;
  return evictable_by_priority_.begin()->first;
}

void QueueBooks::StartCounting() {
  *this = QueueBooks();
  counting_ = true;
}

void QueueBooks::Count(const Booking& booking, const NodeBooks& books, int sign) {
  const BatchTraits& batch = booking.pod->batch;
  if (booking.pod->bound && batch.evictable) {
    const auto count = evictable_by_priority_.try_emplace(batch.priority).first;
    count->second += sign;
    if (count->second == 0) evictable_by_priority_.erase(count);
  }
  if (!counting_ || batch.queue.empty()) return;
  const auto use = used_.try_emplace(batch.queue).first;
  const Footprint cost = Footprint::Of(booking, books);
  use->second.footprint.Add(cost, sign);
  total_.Add(cost, sign);
  if (booking.pod->request->HasSharingSelector()) use->second.pods_with_selectors += sign;
  use->second.pods += sign;
  if (use->second.pods == 0) used_.erase(use);
}

void QueueBooks::CountClosedCards(const NodeBooks& books, int sign) {
  if (!counting_) return;
  ForEachOwnerOfClosedCards(
      books, [](const Pod& a, const Pod& b) { return a.batch.queue == b.batch.queue; },
      [&](const Pod& pod, IsOwn is_own) {
        if (pod.batch.queue.empty()) return;
        const Footprint cost = Footprint::OfClosedCards(books, is_own);
        used_.at(pod.batch.queue).footprint.Add(cost, sign);
        total_.Add(cost, sign);
      });
}

void QueueBooks::CountNode(const NodeBooks& books, int sign) {
  capacity_.Add(Footprint::OfNode(books), sign);
  // A queue's entry lasts only while its pods are counted.
  if (sign < 0) CountClosedCards(books, sign);
  for (const auto& [pod, booking] : books.bookings()) Count(booking, books, sign);
  if (sign > 0) CountClosedCards(books, sign);
}

}  // namespace berth
