#ifndef BERTH_MANIFEST_TEST_FILES_H_
#define BERTH_MANIFEST_TEST_FILES_H_

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "gtest/gtest.h"

namespace berth {

// Writes a file, and any folders above it, in the test's scratch folder. Returns its path.
inline std::string WriteTestFile(std::string_view name, std::string_view content) {
  const std::filesystem::path path = std::filesystem::path(testing::TempDir()) / name;
  std::filesystem::create_directories(path.parent_path());
  EXPECT_TRUE(std::ofstream(path, std::ios::binary) << content << std::flush) << path;
  return path;
}

}  // namespace berth

#endif  // BERTH_MANIFEST_TEST_FILES_H_
