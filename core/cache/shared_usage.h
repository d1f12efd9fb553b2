#ifndef BERTH_CORE_CACHE_SHARED_USAGE_H_
#define BERTH_CORE_CACHE_SHARED_USAGE_H_

#include "core/model/copy_on_write.h"

namespace berth {

class UsageHistory;

// A `CopyOnWrite<UsageHistory>` that keeps usage_history.h out of the many files that include
// cluster_state.h.
class SharedUsage {
 public:
  SharedUsage();
  SharedUsage(const SharedUsage& other) noexcept;
  SharedUsage(SharedUsage&& other) noexcept;
  SharedUsage& operator=(SharedUsage other) noexcept;
  ~SharedUsage();

  const UsageHistory* operator->() const;
  UsageHistory& Edit();

 private:
  CopyOnWrite<UsageHistory> history_;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_SHARED_USAGE_H_
