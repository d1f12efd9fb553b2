#include "core/model/selector.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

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

std::string DescribeSelector(const Selector& selector) {
  if (selector.empty()) return "any labels";
  return absl::StrJoin(selector, ",", [](std::string* text, const Requirement& test) {
    using Operator = Requirement::Operator;
    absl::StrAppend(text, test.op == Operator::kDoesNotExist ? "!" : "", test.key);
    if (test.op == Operator::kGreaterThan || test.op == Operator::kLessThan) {
      absl::StrAppend(text, test.op == Operator::kLessThan ? "<" : ">", test.bound);
    } else if (test.values.size() == 1) {
      absl::StrAppend(text, test.op == Operator::kIn ? "=" : "!=", test.values.front());
    } else if (!test.values.empty()) {
      absl::StrAppend(text, test.op == Operator::kIn ? " in (" : " notin (",
                      absl::StrJoin(test.values, ","), ")");
    }
  });
}

}  // namespace berth
