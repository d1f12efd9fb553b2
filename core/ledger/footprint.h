#ifndef BERTH_CORE_LEDGER_FOOTPRINT_H_
#define BERTH_CORE_LEDGER_FOOTPRINT_H_

#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/closed_cards.h"
#include "core/ledger/node_info.h"
#include "core/model/batch.h"
#include "core/model/card_demand.h"
#include "core/model/device.h"
#include "core/model/interned.h"
#include "core/model/pod.h"
#include "core/model/resources.h"
#include "core/model/share.h"

namespace berth {

// What pods cost their queue, or the capacity that nodes give all queues. A vendor's resources are
// measured on the cards, with the count in thousandths.
class Footprint {
 public:
  Footprint() = default;
  explicit Footprint(Resources amounts) : host_(std::move(amounts)) {}

  // An allocated pod, at its size once its init containers have finished.
  static Footprint Of(const Allocation& allocation, const NodeInfo& info) {
    return Of(allocation, info, allocation.pod->init_finished);
  }
  static Footprint AtLaunch(const Allocation& allocation, const NodeInfo& info) {
    return Of(allocation, info, false);
  }
  // What pods pay for the cards that they have closed on the node, beyond their shares.
  static Footprint OfClosedCards(const NodeInfo& info, IsOwn is_own);
  // What an allocation that is not yet in `info` would cost its queue, closed cards included.
  static Footprint OfAdding(const Allocation& allocation, const NodeInfo& info);
  // A pod that has no place yet, on the largest of `kinds` that could take it. With `least`, it is
  // the least on cards that its queue does not use yet. If it could take several models, it counts
  // under each of them, or with `least` under none. It counts once under each of `wide_keys`, the
  // model keys that name several models, that names any of them, or with `least` all.
  static Footprint Estimate(const Pod& pod, absl::Span<const Interned<DeviceKind>> kinds,
                            bool least = false,
                            absl::Span<const Interned<Resource>> wide_keys = {});
  static Footprint OfNode(const NodeInfo& info);

  int64_t Get(const Resource& resource) const;
  // All but the vendors' resources.
  const Resources& host() const { return host_; }
  // Of all vendors, and in parts of cards even where the count is of slots.
  double CountCards() const;
  void ForgetModels();

  // `sign` is 1 or -1.
  void Add(const Footprint& other, int sign = 1);

 private:
  struct Cards {
    // The vendor's count, which may be of slots.
    int64_t millis = 0;
    int64_t memory_mib = 0;
    int64_t cores = 0;
    int64_t card_millis = 0;

    Cards& operator+=(const Cards& other);
    void RaiseTo(const Cards& other);
  };

  static Cards CardsOf(const DeviceKind& kind, const Share& share);
  static Cards CardsOf(const DeviceKind& kind, const CardDemand& demand);
  static Cards WholeCardsFor(const CardDemand& demand,
                             absl::Span<const Interned<DeviceKind>> kinds);
  static Footprint Of(const Allocation& allocation, const NodeInfo& info, bool is_steady);
  static Footprint Sum(const Pod& pod, bool is_steady, auto cards_of);
  Cards& CardsOf(VendorId vendor);
  void AddCards(const DeviceKind& kind, const Cards& cards);
  void AddToModel(const DeviceKind& kind, int64_t card_millis);
  // The kind of each card that a pod is on, and the thousandths of it that the pod takes.
  using Used = absl::InlinedVector<std::pair<const DeviceKind*, int64_t>, 8>;
  void DivideAmongModels(const Used& used);
  void CountUnderModels(absl::Span<const DeviceKind* const> possible, bool least,
                        absl::Span<const Interned<Resource>> wide_keys);

  // The models are among these.
  Resources host_;
  // By vendor.
  absl::InlinedVector<Cards, 2> cards_;
};

// The least that pods cost their queue if their requests add up to `requests`, as in a PodGroup's
// minResources. It has only the resources that pods can be charged for.
QueueAmounts LeastCostOf(const QueueAmounts& requests,
                         absl::Span<const Interned<DeviceKind>> kinds);

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_FOOTPRINT_H_
