#ifndef BERTH_CORE_MODEL_SELECTOR_H_
#define BERTH_CORE_MODEL_SELECTOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth {

// Labels or annotations, as a compact map in key order.
class Labels {
 public:
  using Entry = std::pair<std::string, std::string>;

  Labels() = default;
  // The keys must be distinct.
  explicit Labels(std::vector<Entry> entries);

  std::optional<std::string_view> Find(std::string_view key) const;

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  bool operator==(const Labels&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Labels& labels) {
    return H::combine(std::move(state), labels.entries_);
  }

 private:
  std::vector<Entry> entries_;
};

// A test on the value of one key, with Kubernetes' meaning.
struct Requirement {
  enum class Operator : uint8_t { kIn, kNotIn, kExists, kDoesNotExist, kGreaterThan, kLessThan };

  std::string key;
  Operator op = Operator::kExists;
  // For kIn and kNotIn.
  std::vector<std::string> values;
  // For kGreaterThan and kLessThan.
  int64_t bound = 0;

  bool Accepts(std::optional<std::string_view> value) const;

  bool operator==(const Requirement&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Requirement& r) {
    return H::combine(std::move(state), r.key, r.op, r.values, r.bound);
  }
};

// Matches what meets every requirement, so an empty selector matches everything.
using Selector = std::vector<Requirement>;

// `subject.Find(key)` gives the value of a key, if there is one.
bool Matches(const Selector& selector, const auto& subject) {
  for (const Requirement& requirement : selector) {  // NOLINT(readability-use-anyofallof)
    if (!requirement.Accepts(subject.Find(requirement.key))) return false;
  }
  return true;
}

// As kubectl writes it, as in "app=web,tier in (a,b)".
std::string DescribeSelector(const Selector& selector);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_SELECTOR_H_
