#include "core/cache/budgets.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/object_key.h"

namespace berth {
namespace {

std::string TermOf(std::string_view namespace_name, std::string_view key = "",
                   std::string_view value = "") {
  return absl::StrCat(namespace_name, "/", key, "=", value);
}

std::vector<std::string> TermsOf(const std::string& key, const DisruptionBudget& budget) {
  if (!budget.selector) return {};
  const auto listed =
      std::ranges::find(*budget.selector, Requirement::Operator::kIn, &Requirement::op);
  if (listed == budget.selector->end()) return {TermOf(NamespaceOfKey(key))};
  std::vector<std::string> terms;
  terms.reserve(listed->values.size());
  for (const std::string& value : listed->values)
    terms.push_back(TermOf(NamespaceOfKey(key), listed->key, value));
  return terms;
}

}  // namespace

void Budgets::Set(const std::string& key, std::optional<DisruptionBudget> budget) {
  const auto old = by_key_.extract(key);
  if (!old || !budget || old.mapped().selector != budget->selector ||
      old.mapped().never_allows != budget->never_allows)
    ++version_;
  for (const std::string& term : old ? TermsOf(key, old.mapped()) : std::vector<std::string>()) {
    index_[term].erase(key);
    if (index_[term].empty()) index_.erase(term);
  }
  if (!budget) return;
  for (const std::string& term : TermsOf(key, *budget)) index_[term].insert(key);
  by_key_.emplace(key, *std::move(budget));
}

std::vector<const DisruptionBudget*> Budgets::Covering(const Pod& pod) const {
  std::vector<const DisruptionBudget*> covering;
  if (empty()) return covering;
  const auto add = [&](const std::string& term) {
    const auto found = index_.find(term);
    if (found == index_.end()) return;
    for (const std::string& key : found->second) {
      const DisruptionBudget& budget = by_key_.at(key);
      if (Matches(*budget.selector, pod.meta.labels) && std::ranges::count(covering, &budget) == 0)
        covering.push_back(&budget);
    }
  };
  add(TermOf(pod.namespace_name()));
  for (const auto& [key, value] : pod.meta.labels) add(TermOf(pod.namespace_name(), key, value));
  std::ranges::sort(covering, {}, &DisruptionBudget::key);
  return covering;
}

}  // namespace berth
