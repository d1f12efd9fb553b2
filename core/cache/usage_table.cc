#include "core/cache/usage_table.h"

#include <algorithm>

namespace berth {
namespace {

// Kubernetes allows no such name.
constexpr char kOther[] = "(other)";
// What a serialised row takes besides its names, at most.
constexpr size_t kAmountBytes = 80;

}  // namespace

void AddAmounts(const v1::UsageRow& amounts, v1::UsageRow& sum) {
  sum.set_held_card_hours(sum.held_card_hours() + amounts.held_card_hours());
  sum.set_deserved_card_hours(sum.deserved_card_hours() + amounts.deserved_card_hours());
  sum.set_borrowed_card_hours(sum.borrowed_card_hours() + amounts.borrowed_card_hours());
  sum.set_started_pods(sum.started_pods() + amounts.started_pods());
  sum.set_wait_seconds(sum.wait_seconds() + amounts.wait_seconds());
  sum.set_longest_wait_seconds(
      std::max(sum.longest_wait_seconds(), amounts.longest_wait_seconds()));
  sum.set_evicted_pods(sum.evicted_pods() + amounts.evicted_pods());
  sum.set_lost_card_hours(sum.lost_card_hours() + amounts.lost_card_hours());
}

void UsageTable::Add(const UsageKey& key, const v1::UsageRow& amounts) {
  AddAmounts(amounts, RowFor(key));
}

v1::UsageRow& UsageTable::RowFor(const UsageKey& key) {
  if (const auto found = rows_.find(key); found != rows_.end()) return found->second;
  const bool is_shared = key.namespace_name == kOther && key.model == kOther;
  if (is_shared && key.queue == kOther) return rows_[key];
  size_t& used = is_shared ? queue_row_bytes_ : own_row_bytes_;
  const size_t bytes =
      kAmountBytes + key.queue.size() + key.namespace_name.size() + key.model.size();
  if (used + bytes > (is_shared ? kQueueRowBytes : kOwnRowBytes))
    return RowFor({is_shared ? kOther : key.queue, kOther, kOther});
  used += bytes;
  return rows_[key];
}

google::protobuf::RepeatedPtrField<v1::UsageRow> UsageTable::ToField() const {
  google::protobuf::RepeatedPtrField<v1::UsageRow> field;
  for (const auto& [key, amounts] : rows_) {
    v1::UsageRow& row = *field.Add() = amounts;
    row.set_queue(key.queue);
    row.set_namespace_(key.namespace_name);
    row.set_model(key.model);
  }
  return field;
}

}  // namespace berth
