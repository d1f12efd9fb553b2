#include "core/model/suggestion.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

// Kubernetes allows no longer "namespace/name".
constexpr size_t kLongestName = 317;
constexpr size_t kShortestPart = 3;

// How many characters must be added, dropped, changed or swapped, or more than `limit`.
size_t EditDistance(std::string_view a, std::string_view b, size_t limit) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > limit) return limit + 1;
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool is_same = absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (is_same ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
    if (*std::ranges::min_element(row) > limit + 1) return limit + 1;
  }
  return row.back();
}

// A forgotten namespace is a likelier slip than a wrong name.
std::pair<std::string_view, std::string_view> SplitNamespace(std::string_view name) {
  const size_t start = name.find('/') + 1;
  return {name.substr(0, start), name.substr(start)};
}

// Lower is nearer. Nothing if the two are not alike.
std::optional<size_t> Remoteness(std::string_view typed, std::string_view known) {
  const auto [typed_space, typed_name] = SplitNamespace(typed);
  const auto [known_space, known_name] = SplitNamespace(known);
  const size_t limit = std::clamp<size_t>(typed_name.size() / 3, 1, 3);
  const size_t distance = EditDistance(typed_name, known_name, limit);
  // Such as a pod's name without its random end, or the start of a UUID.
  const bool is_part =
      typed_name.size() >= kShortestPart && absl::StrContainsIgnoreCase(known_name, typed_name);
  if (distance > limit && !is_part) return std::nullopt;
  return 2 * std::min(distance, limit + 1) + (typed_space == known_space ? 0 : 1);
}

}  // namespace

std::string DidYouMean(std::string_view typed, absl::Span<const std::string_view> known) {
  if (typed.size() > kLongestName) return "";
  std::optional<std::pair<size_t, std::string_view>> best;
  for (const std::string_view name : known) {
    const std::optional<size_t> remoteness = Remoteness(typed, name);
    if (remoteness && (!best || std::pair(*remoteness, name) < *best)) best = {*remoteness, name};
  }
  return best ? absl::StrCat("; did you mean ", best->second, "?") : "";
}

}  // namespace berth
