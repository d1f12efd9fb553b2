#include "sim/arrivals.h"

#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using testing::HasSubstr;

std::vector<std::string> Draw(const std::vector<std::string>& names, int64_t demand, int seed) {
  std::vector<TracePod> pods;
  pods.reserve(names.size());
  for (const std::string& name : names) {
    pods.push_back({.name = name, .cards = 1, .milli_per_card = 500});
  }
  const std::vector<TracePod> arrivals = DrawArrivals(pods, demand, seed).value();
  std::vector<std::string> drawn;
  drawn.reserve(arrivals.size());
  for (const TracePod& pod : arrivals) drawn.push_back(pod.name);
  return drawn;
}

TEST(Arrivals, ASeedFixesTheOrderOnEveryPlatform) {
  const std::vector<std::string> names = {"a", "b", "c", "d", "e"};
  EXPECT_THAT(Draw(names, 3000, 1), testing::ElementsAre("b", "e", "a", "c", "d", "e-copy-1"));
  EXPECT_NE(Draw(names, 3000, 1), Draw(names, 3000, 2));
}

TEST(Arrivals, DropsPodsDownToTheDemand) { EXPECT_EQ(Draw({"a", "b", "c"}, 1000, 1).size(), 2); }

TEST(Arrivals, CopiesGetNamesThatNoOtherPodHas) {
  const std::vector<std::string> drawn = Draw({"a", "a-copy-1"}, 20'000, 1);
  EXPECT_EQ(drawn.size(), 40);
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 40);
}

TEST(Arrivals, RefusesALoadThatCannotBeReached) {
  EXPECT_THAT(DrawArrivals({{.name = "cpu"}}, 1000, 1).status().message(),
              HasSubstr("no pod asks for a GPU"));
  EXPECT_THAT(DrawArrivals({{.name = "tiny", .cards = 1, .milli_per_card = 1}}, 1'000'000'000, 1)
                  .status()
                  .message(),
              HasSubstr("limit of 2000000 copies"));
}

}  // namespace
}  // namespace berth
