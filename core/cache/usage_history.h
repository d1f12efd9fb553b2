#ifndef BERTH_CORE_CACHE_USAGE_HISTORY_H_
#define BERTH_CORE_CACHE_USAGE_HISTORY_H_

namespace berth {

// Who has used which cards.
class UsageHistory {};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_USAGE_HISTORY_H_
