#ifndef BERTH_CORE_CACHE_USAGE_TABLE_H_
#define BERTH_CORE_CACHE_USAGE_TABLE_H_

#include <cstddef>
#include <map>
#include <string>

#include "berth/v1/usage.pb.h"

namespace berth {

struct UsageKey {
  std::string queue;
  std::string namespace_name;
  std::string model;

  auto operator<=>(const UsageKey&) const = default;
};

// Adds all but the names.
void AddAmounts(const v1::UsageRow& amounts, v1::UsageRow& sum);

// Amounts by queue, namespace and model, in a bounded number of bytes. Once it is full, new keys
// share one row for each queue, and when those are too many as well, one row in all. No amount is
// lost, and a key stays in the row that it first went to.
class UsageTable {
 public:
  // Some 2,500 rows with usual names.
  static constexpr size_t kOwnRowBytes = size_t{320} << 10;
  // 1,000 queues with the longest names.
  static constexpr size_t kQueueRowBytes = size_t{352} << 10;

  void Add(const UsageKey& key, const v1::UsageRow& amounts);

  // Their names are only in the keys.
  const std::map<UsageKey, v1::UsageRow>& rows() const { return rows_; }
  // With their names.
  google::protobuf::RepeatedPtrField<v1::UsageRow> ToField() const;

 private:
  v1::UsageRow& RowFor(const UsageKey& key);

  std::map<UsageKey, v1::UsageRow> rows_;
  size_t own_row_bytes_ = 0;
  size_t queue_row_bytes_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_USAGE_TABLE_H_
