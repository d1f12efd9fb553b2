#ifndef BERTH_CORE_LEDGER_USAGE_H_
#define BERTH_CORE_LEDGER_USAGE_H_

#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/resources.h"
#include "core/model/share.h"

namespace berth {

// How much of a named resource a node has.
//
// A node advertises each shared card many times over, and its memory and cores not at all. So a
// vendor's resources are measured on the cards themselves, where a tenth of a card is a tenth.
struct Usage {
  double total = 0;
  double used = 0;
  // For a count of cards, those that are in service and idle.
  double idle = 0;
};

Usage UsageOf(const NodeLoad& load, const Resource& resource);

// Whether `UsageOf` measures the resource on the cards.
bool IsMeasuredOnCards(const Resource& resource);

// How much of such a resource is in `share` of a card.
double MeasureShare(const Resource& resource, const DeviceKind& kind, const Share& share);

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_USAGE_H_
