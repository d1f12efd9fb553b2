#include "core/ledger/queue_tree_usage.h"

#include <algorithm>
#include <utility>

namespace berth {

void AddTo(Amounts& sum, const Amounts& amounts, double times) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += times * amounts[i];
}

QueueTreeUsage::QueueTreeUsage(std::shared_ptr<const Tree> tree) : tree_(std::move(tree)) {
  const Amounts none(tree_->resources.size());
  std::vector<Branch>& branches = branches_.Edit();
  branches.assign(tree_->parents.size(), {.used = none, .unused_under = none});
  for (size_t id = kRoot + 1; id < branches.size(); ++id)
    AddTo(branches[tree_->parents[id]].unused_under, UnusedGuarantee(id));
}

Amounts QueueTreeUsage::UnusedGuarantee(QueueId queue) const {
  Amounts unused = tree_->guarantees[queue];
  for (size_t r = 0; r < unused.size(); ++r) unused[r] = std::max(unused[r] - Used(queue)[r], 0.0);
  if (tree_->parts.empty()) return unused;
  Amounts with_parts = unused;
  for (const auto& [wide, parts] : tree_->parts) {
    double sum = 0;
    for (const size_t r : parts) sum += unused[r];
    with_parts[wide] = std::max(unused[wide], sum);
  }
  return with_parts;
}

void QueueTreeUsage::Count(std::string_view queue, const Footprint& cost, int sign) {
  std::vector<Branch>& branches = branches_.Edit();
  const auto found = tree_->ids.find(queue);
  absl::InlinedVector<size_t, 16> changed;
  for (size_t r = 0; r < tree_->resources.size(); ++r) {
    if (cost.Get(*tree_->resources[r]) != 0) changed.push_back(r);
  }
  for (QueueId id = found == tree_->ids.end() ? kRoot : found->second;; id = tree_->parents[id]) {
    Branch& branch = branches[id];
    Amounts& unused = branches[tree_->parents[id]].unused_under;
    if (id != kRoot) AddTo(unused, UnusedGuarantee(id), -1);
    branch.footprint.Add(cost, sign);
    for (const size_t r : changed) branch.used[r] = branch.footprint.Get(*tree_->resources[r]);
    if (id == kRoot) return;
    AddTo(unused, UnusedGuarantee(id));
  }
}

}  // namespace berth
