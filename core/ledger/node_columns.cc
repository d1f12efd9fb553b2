#include "core/ledger/node_columns.h"

namespace berth {
namespace {

// 32 MB in all.
constexpr size_t kMaxValues = size_t{8} << 20;
constexpr size_t kMaxColumns = 4096;

}  // namespace

std::shared_ptr<const NodeColumn> NodeColumns::Get(const Key& key,
                                                   absl::FunctionRef<NodeColumn()> make) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = columns_.find(key); found != columns_.end()) return found->second;
  }
  // Without the lock, so that a question never makes a decision wait.
  auto column = std::make_shared<const NodeColumn>(make());
  const std::scoped_lock lock(mutex_);
  if (columns_.size() >= kMaxColumns || columns_.size() * column->values.size() > kMaxValues)
    columns_.clear();
  columns_.emplace(key, column);
  return column;
}

std::shared_ptr<const NodeColumns::Kinds> NodeColumns::GetKinds(const Request& request,
                                                                absl::FunctionRef<Kinds()> make) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = kinds_.find(request); found != kinds_.end()) return found->second;
  }
  auto kinds = std::make_shared<const Kinds>(make());
  const std::scoped_lock lock(mutex_);
  if (kinds_.size() >= kMaxColumns) kinds_.clear();
  kinds_.emplace(request, kinds);
  return kinds;
}

}  // namespace berth
