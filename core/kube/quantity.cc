#include "core/kube/quantity.h"

#include <algorithm>
#include <limits>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

// A number as digits * 10^tens * 2^twos.
struct Decimal {
  absl::uint128 digits = 0;
  int64_t tens = 0;
  int twos = 0;
  // Digits that are not zero were left off the end.
  bool truncated = false;
};

bool ConsumeDigits(std::string_view& text, Decimal& number) {
  bool any = false;
  bool in_fraction = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.front() == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (!absl::ascii_isdigit(text.front())) break;
    any = true;
    if (number.digits <= kLargest) {
      number.digits = number.digits * 10 + (text.front() - '0');
    } else {
      number.truncated |= text.front() != '0';
      ++number.tens;
    }
    if (in_fraction) --number.tens;
  }
  return any;
}

bool ApplySuffix(std::string_view suffix, Decimal& number) {
  constexpr std::string_view kDecimalSuffixes = "num kMGTPE";
  constexpr std::string_view kBinarySuffixes = "KMGTPE";
  if (suffix.empty()) return true;
  if (suffix.size() == 1) {
    const size_t position = kDecimalSuffixes.find(suffix.front());
    if (position == std::string_view::npos || suffix == " ") return false;
    number.tens += 3 * static_cast<int>(position) - 9;
    return true;
  }
  if (suffix.substr(1) == "i") {
    const size_t position = kBinarySuffixes.find(suffix.front());
    number.twos = 10 * static_cast<int>(position + 1);
    return position != std::string_view::npos;
  }
  int32_t exponent = 0;
  if (absl::ascii_tolower(suffix.front()) != 'e' || absl::ascii_isspace(suffix[1]) ||
      !absl::SimpleAtoi(suffix.substr(1), &exponent)) {
    return false;
  }
  number.tens += exponent;
  return true;
}

}  // namespace

std::optional<Quantity> ParseQuantity(std::string_view text, int decimals) {
  text = absl::StripAsciiWhitespace(text);
  const bool negative = absl::ConsumePrefix(&text, "-");
  if (!negative) absl::ConsumePrefix(&text, "+");
  Decimal number{.tens = decimals};
  if (!ConsumeDigits(text, number) || !ApplySuffix(text, number)) return std::nullopt;
  if (number.digits == 0) return Quantity{};
  if (negative) return std::nullopt;

  // Under 2^67 digits and at most 2^60 fit in 128 bits.
  absl::uint128 value = number.digits << number.twos;
  bool exact = !number.truncated;
  for (; number.tens > 0 && value <= kLargest; --number.tens) value *= 10;
  for (; number.tens < 0 && value > 0; ++number.tens) {
    exact &= value % 10 == 0;
    value /= 10;
  }
  if (!exact) ++value;
  return Quantity{static_cast<int64_t>(std::min<absl::uint128>(value, kLargest)), exact};
}

}  // namespace berth
