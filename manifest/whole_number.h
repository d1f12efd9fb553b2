#ifndef BERTH_MANIFEST_WHOLE_NUMBER_H_
#define BERTH_MANIFEST_WHOLE_NUMBER_H_

#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"

namespace berth {

// Also takes 8.0 and 1e6, which is how data frames and templates write whole numbers.
template <typename Integer>
std::optional<Integer> ParseWholeNumber(std::string_view text) {
  Integer value = 0;
  if (absl::SimpleAtoi(text, &value)) return value;
  // Past this a double may have lost digits.
  constexpr double kLargestExact = 0x1p53;
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || std::trunc(number) != number ||
      std::abs(number) >= kLargestExact || !std::in_range<Integer>(std::llround(number))) {
    return std::nullopt;
  }
  return static_cast<Integer>(number);
}

}  // namespace berth

#endif  // BERTH_MANIFEST_WHOLE_NUMBER_H_
