// Copies of a `SharedMap` must behave as unrelated maps do.

#include "core/model/shared_map.h"

#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace berth {
namespace {

using Plain = std::map<std::string, int>;

void ExpectSame(const SharedMap<std::string, int>& shared, const Plain& plain) {
  Plain listed;
  shared.ForEach([&](const std::string& key, int value) { listed[key] = value; });
  EXPECT_EQ(listed, plain);
  EXPECT_EQ(shared.size(), plain.size());
}

TEST(SharedMap, CopiesAreIndependent) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same steps each run.
  std::vector<std::pair<SharedMap<std::string, int>, Plain>> copies(6);
  for (int step = 0; step < 20'000; ++step) {
    auto& [shared, plain] = copies[random() % copies.size()];
    const std::string key = std::to_string(random() % 1000);
    const int* found = shared.Find(key);
    ASSERT_EQ(found == nullptr ? -1 : *found, plain.contains(key) ? plain[key] : -1);
    if (random() % 3 == 0) {
      ASSERT_EQ(shared.Erase(key), plain.erase(key) > 0);
    } else {
      shared.Edit(key) = plain[key] = step;
    }
    if (random() % 100 == 0) copies[random() % copies.size()] = {shared, plain};
  }
  for (const auto& [shared, plain] : copies) ExpectSame(shared, plain);
}

}  // namespace
}  // namespace berth
