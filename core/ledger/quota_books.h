#ifndef BERTH_CORE_LEDGER_QUOTA_BOOKS_H_
#define BERTH_CORE_LEDGER_QUOTA_BOOKS_H_

#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "core/ledger/booking.h"
#include "core/model/quota.h"

namespace berth {

// What each namespace holds of shared cards, and may hold.
class QuotaBooks {
 public:
  const absl::btree_map<std::string, Quota>& limits() const { return limits_; }
  CardTotal Used(std::string_view namespace_name, VendorId vendor) const;
  // What the namespace may still take.
  Quota Left(std::string_view namespace_name) const;

  void SetLimit(std::string_view namespace_name, Quota limit);
  // `sign` is 1 for a booking that is added, and -1 for one that is removed.
  void Count(const Booking& booking, int sign);

 private:
  absl::btree_map<std::string, Quota> limits_;
  absl::flat_hash_map<std::string, Quota> used_;
};

}  // namespace berth

#endif  // BERTH_CORE_LEDGER_QUOTA_BOOKS_H_
