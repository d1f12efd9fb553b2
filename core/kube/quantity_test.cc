#include "core/kube/quantity.h"

#include <cstdint>
#include <format>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/resources.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

int64_t AmountOf(std::string_view text, int decimals = 0) {
  return ParseQuantity(text, decimals).value_or(Quantity{-1}).amount;
}

TEST(QuantityTest, ReadsWhatKubernetesReads) {
  const std::pair<std::string_view, int64_t> cases[] = {{"0", 0},
                                                        {"-0", 0},
                                                        {"+7", 7},
                                                        {"007", 7},
                                                        {"1.", 1},
                                                        {".5", 1},
                                                        {" 3k ", 3000},
                                                        {"1n", 1},
                                                        {"1000001u", 2},
                                                        {"1500m", 2},
                                                        {"1.5Gi", 1'610'612'736},
                                                        {"0.1Ki", 103},
                                                        {"1E", 1'000'000'000'000'000'000},
                                                        {"1E3", 1000},
                                                        {"1e+3", 1000},
                                                        {"15e-1", 2},
                                                        {"1e-100", 1},
                                                        {"0e100", 0},
                                                        {"7Ei", int64_t{7} << 60},
                                                        {"4294967346", 4'294'967'346},
                                                        {"9223372036854775807", kLargest},
                                                        {"8Ei", kLargest},
                                                        {"1.00000000000000000000000001", 2},
                                                        {"0.99999999999999999999999999Ki", 1024}};
  for (const auto& [text, amount] : cases) EXPECT_EQ(AmountOf(text), amount) << text;
}

TEST(QuantityTest, RefusesWhatKubernetesRefuses) {
  for (const std::string_view text :
       {"", "abc", "1K", "1ki", "1mi", "1GB", "1 Gi", "1Gii", "1i", "1e", "1e1.5", "1e3k", "1e 3",
        "1.2.3", "--1", "+-1", "0x10", "1,000", "1_000"}) {
    EXPECT_FALSE(ParseQuantity(text)) << text;
  }
}

// Kubernetes' parser reads those with no digits as 0, and its validation refuses the negative ones.
TEST(QuantityTest, RefusesNegativeAmountsAndThoseWithNoDigits) {
  for (const std::string_view text : {"-1", "-1n", "Mi", ".", "+"}) {
    EXPECT_FALSE(ParseQuantity(text)) << text;
  }
}

TEST(QuantityTest, NeverWraps) {
  for (const std::string_view text :
       {"9223372036854775808", "18446744073709551616", "16Ei", "1e2147483647",
        "99999999999999999999999999999999999999999Ei"}) {
    EXPECT_EQ(AmountOf(text), kLargest) << text;
  }
  EXPECT_EQ(AmountOf("9223372036854776", 3), kLargest);
}

TEST(QuantityTest, EverySpellingOfAnAmountAgreesAndRoundsUp) {
  std::mt19937_64 random(1);  // NOLINT(*-random-generator-seed): a failure must repeat.
  for (int i = 0; i < 10'000; ++i) {
    const int64_t millis = random() >> (1 + random() % 63);
    for (const std::string& text :
         {absl::StrCat(millis, "m"), absl::StrCat(millis, "000u"), absl::StrCat(millis, "e-3"),
          std::format("{}.{:03}", millis / 1000, millis % 1000),
          std::format("{}.{:06}k", millis / 1'000'000, millis % 1'000'000)}) {
      const bool whole = millis % 1000 == 0;
      ASSERT_EQ(AmountOf(text, 3), millis) << text;
      ASSERT_EQ(AmountOf(text), millis / 1000 + (whole ? 0 : 1)) << text;
      ASSERT_EQ(ParseQuantity(text)->exact, whole) << text;
    }
  }
}

TEST(QuantityTest, ReadsBackWhatReasonsPrint) {
  std::mt19937_64 random(2);  // NOLINT(*-random-generator-seed): a failure must repeat.
  for (int i = 0; i < 10'000; ++i) {
    int64_t amount = random() % 5000;
    for (int steps = random() % 5; steps > 0; --steps) amount *= random() % 2 == 0 ? 1000 : 1024;
    ASSERT_EQ(AmountOf(FormatAmount(kMemory, amount)), amount);
    ASSERT_EQ(AmountOf(FormatAmount(kCpu, amount), 3), amount);
  }
}

}  // namespace
}  // namespace berth
