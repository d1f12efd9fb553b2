#include "core/policy/lookahead/rack_prices.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/model/batch.h"
#include "core/policy/lookahead/scarce_nodes.h"

namespace berth {
namespace {

// It rises from nothing in a half-free rack to what a card of a free node is worth to large pods.
double PriceOf(double free_part) {
  constexpr double kInFreeRack = 0.3;
  return kInFreeRack * std::clamp(2 * free_part - 1, 0.0, 1.0);
}

// A gang's cards count as free. They come back all at once, unless a small pod has moved in beside.
int64_t FreeMillisOf(const NodeInfo& info, const Ledger& ledger) {
  int64_t free = ledger.headroom(info.id()).free_card_millis;
  for (const auto& [pod, allocation] : info.allocations()) {
    if (pod->batch.needs_domain) free += std::llround(kMillisPerCard * CardsTaken(*pod->request));
  }
  return free;
}

}  // namespace

void RackPrices::Update(std::shared_ptr<const NodeColumn> racks, const Ledger& ledger) {
  if (racks != racks_) {
    *this = {};
    racks_ = std::move(racks);
    by_rack_.resize(racks_->limit);
  }
  by_node_.resize(ledger.id_limit());
  ledger.ForEachChanged(revision_, [&](NodeId node) {
    if ((*racks_)[node] == NodeColumn::kNone) return;
    const NodeInfo& info = ledger.info(node);
    Cards now;
    if (info.present() && !info.node().cordoned) {
      now.free_millis = FreeMillisOf(info, ledger);
      for (const DeviceLoad& card : info.load().devices) {
        if (card.state == DeviceState::kInService)
          now.all_millis += static_cast<int64_t>(kMillisPerCard * card.kind->cards());
      }
    }
    const Cards before = std::exchange(by_node_[node], now);
    Cards& rack = by_rack_[(*racks_)[node]];
    rack.free_millis += now.free_millis - before.free_millis;
    rack.all_millis += now.all_millis - before.all_millis;
    rack.price = rack.all_millis > 0 ? PriceOf(1.0 * rack.free_millis / rack.all_millis) : 0;
  });
}

}  // namespace berth
