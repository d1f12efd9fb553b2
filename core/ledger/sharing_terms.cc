#include "core/ledger/sharing_terms.h"

#include <string_view>

namespace berth {

SharingTerms::View SharingTerms::ViewOf(const PodMeta& meta) const {
  View view;
  if (by_key_->empty()) return view;
  const auto add = [&](std::string_view key) {
    const auto uses = by_key_->find(key);
    if (uses == by_key_->end()) return;
    const std::optional<std::string_view> value = meta.Find(key);
    if (!value) return;
    const bool told_apart = uses->second.numeric > 0 || uses->second.by_value.contains(*value);
    view.emplace_back(key, told_apart ? value : std::nullopt);
  };
  for (const auto& [key, value] : meta.labels) add(key);
  for (const auto& [key, value] : meta.annotations) add(key);
  add(kPriorityClassKey);
  return view;
}

void SharingTerms::Count(const SharingRule& rule, int sign) {
  for (const std::optional<Selector>* selector : {&rule.avoid, &rule.only, &rule.peers}) {
    if (!selector->has_value()) continue;
    for (const Requirement& requirement : **selector) Count(requirement, sign);
  }
}

void SharingTerms::Count(const Requirement& requirement, int sign) {
  using Operator = Requirement::Operator;
  Uses& uses = by_key_.Edit()[requirement.key];
  if (requirement.op == Operator::kGreaterThan || requirement.op == Operator::kLessThan) {
    uses.numeric += sign;
  }
  for (const std::string& value : requirement.values) {
    int& count = uses.by_value[value];
    count += sign;
    if (count == 0) uses.by_value.erase(value);
  }
  uses.all += sign;
  if (uses.all == 0) by_key_.Edit().erase(requirement.key);
}

}  // namespace berth
