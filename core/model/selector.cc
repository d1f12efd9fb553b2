#include "core/model/selector.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"

namespace berth {

Labels::Labels(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::ranges::sort(entries_);
}

std::optional<std::string_view> Labels::Find(std::string_view key) const {
  const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::first);
  if (found == entries_.end() || found->first != key) return std::nullopt;
  return found->second;
}

bool Requirement::Accepts(std::optional<std::string_view> value) const {
  int64_t number = 0;
  switch (op) {
    case Operator::kIn:
      return value && absl::c_linear_search(values, *value);
    case Operator::kNotIn:
      return !value || !absl::c_linear_search(values, *value);
    case Operator::kExists:
      return value.has_value();
    case Operator::kDoesNotExist:
      return !value.has_value();
    case Operator::kGreaterThan:
      return value && absl::SimpleAtoi(*value, &number) && number > bound;
    case Operator::kLessThan:
      return value && absl::SimpleAtoi(*value, &number) && number < bound;
  }
  return false;
}

}  // namespace berth
