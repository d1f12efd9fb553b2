#include "core/ledger/queue_usage.h"

#include <algorithm>
#include <utility>

#include "core/ledger/closed_cards.h"
#include "core/model/batch.h"

namespace berth {

namespace {

// Other taints only set a node aside for some pods.
bool TakesPods(const Node& node) {
  return !node.cordoned && std::ranges::none_of(node.taints, [](const Taint& taint) {
    return taint.key == "node.kubernetes.io/not-ready" ||
           taint.key == "node.kubernetes.io/unreachable" ||
           taint.key == "ToBeDeletedByClusterAutoscaler" || taint.key == "karpenter.sh/disrupted";
  });
}

}  // namespace

void QueueUsage::SetTree(std::shared_ptr<const QueueTreeUsage::Tree> tree) {
  by_tree_ = QueueTreeUsage(std::move(tree));
  for (const auto& [queue, use] : *used_) by_tree_.Count(queue, use.footprint, 1);
}

bool QueueUsage::HasSharingSelectors(std::string_view queue) const {
  const auto found = used_->find(queue);
  return found != used_->end() && found->second.pods_with_selectors > 0;
}

std::optional<int32_t> QueueUsage::lowest_priority() const {
  if (evictable_by_priority_->empty()) return std::nullopt;
  return evictable_by_priority_->begin()->first;
}

int64_t QueueUsage::CountPods(std::string_view queue) const {
  const auto found = used_->find(queue);
  return found == used_->end() ? 0 : found->second.pods;
}

Footprint QueueUsage::EvictableBelow(std::string_view queue, int32_t priority) const {
  Footprint sum;
  const auto found = used_->find(queue);
  if (found == used_->end()) return sum;
  for (const auto& [other, footprint] : found->second.evictable_by_priority) {
    if (other < priority) sum.Add(footprint);
  }
  return sum;
}

void QueueUsage::SetMinResources(const std::string& gang, std::string queue,
                                 QueueAmounts min_resources) {
  EditGang(gang, [&](GangUse& use) {
    use.queue = std::move(queue);
    use.min_resources = std::move(min_resources);
  });
}

const QueueAmounts* QueueUsage::MinResourcesOf(std::string_view gang) const {
  const GangUse* use = gangs_.Find(gang);
  return use == nullptr || use->min_resources.empty() ? nullptr : &use->min_resources;
}

const Footprint* QueueUsage::UsedByGang(std::string_view gang) const {
  const GangUse* use = gangs_.Find(gang);
  return use == nullptr || use->pods == 0 ? nullptr : &use->footprint;
}

void QueueUsage::EditGang(const std::string& gang, absl::FunctionRef<void(GangUse&)> edit) {
  GangUse& use = gangs_.Edit(gang);
  CountPromise(use, -1);
  edit(use);
  CountPromise(use, 1);
  if (use.pods == 0 && use.min_resources.empty()) gangs_.Erase(gang);
}

void QueueUsage::CountPromise(const GangUse& use, int sign) {
  if (use.pods == 0) return;
  for (const auto& [resource, least] : use.min_resources) {
    const int64_t unused = least - use.footprint.Get(*resource);
    if (unused <= 0) continue;
    auto& sums = promises_.Edit()[use.queue];
    sums[resource] += sign * unused;
    if (sums[resource] == 0) sums.erase(resource);
    if (sums.empty()) promises_.Edit().erase(use.queue);
  }
}

void QueueUsage::SetClassCapacity(const Resources& capacity) {
  capacity_.Edit().Add(Footprint(std::exchange(class_capacity_.Edit(), capacity)), -1);
  capacity_.Edit().Add(Footprint(capacity));
}

void QueueUsage::StartCounting() {
  QueueTreeUsage by_tree = std::move(by_tree_);
  const Resources class_capacity = *class_capacity_;
  *this = QueueUsage();
  SetClassCapacity(class_capacity);
  by_tree_ = std::move(by_tree);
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
  if (!counting_) return;
  if (queue.empty()) {
    if (allocation.kind != AllocationKind::kStarving && info.present() && TakesPods(info.node()))
      unqueued_.Edit().Add(Footprint::Of(allocation, info), sign);
    return;
  }
  const auto use = used_.Edit().try_emplace(queue).first;
  const Footprint cost = Footprint::Of(allocation, info);
  use->second.footprint.Add(cost, sign);
  by_tree_.Count(queue, cost, sign);
  if (!TakesPods(info.node())) capacity_.Edit().Add(cost, sign);
  if (allocation.pod->bound && batch.evictable) {
    auto& by_priority = use->second.evictable_by_priority;
    by_priority[batch.priority].Add(cost, sign);
    if (!evictable_by_priority_->contains(batch.priority)) by_priority.erase(batch.priority);
  }
  if (!batch.gang.empty()) {
    EditGang(batch.gang, [&](GangUse& gang) {
      gang.footprint.Add(
          allocation.pod->init_finished ? Footprint::AtLaunch(allocation, info) : cost, sign);
      gang.pods += sign;
    });
  }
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
        by_tree_.Count(occupant.queue(), cost, sign);
      });
}

void QueueUsage::CountNode(const NodeInfo& info, int sign) {
  if (TakesPods(info.node())) capacity_.Edit().Add(Footprint::OfNode(info), sign);
  // A queue's entry lasts only while its pods are counted.
  if (sign < 0) CountClosedCards(info, sign);
  info.ForEachOccupant([&](const Allocation& allocation) { Count(allocation, info, sign); });
  if (sign > 0) CountClosedCards(info, sign);
}

}  // namespace berth
