#ifndef BERTH_TESTS_FUZZ_MUTATOR_H_
#define BERTH_TESTS_FUZZ_MUTATOR_H_

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"

namespace berth::test {

// Damages text in the ways that tend to break parsers. $FUZZ_ROUNDS sets the length of a run, and
// $FUZZ_SEED its course.
class Mutator {
 public:
  static int Rounds() { return Setting("FUZZ_ROUNDS", 1000); }

  size_t Below(size_t limit) { return random_() % limit; }

  // With `any_bytes` the result need not be UTF-8, as that of a message must.
  void Mutate(std::string& text, bool any_bytes) {
    for (size_t edits = 1 + Below(3); edits > 0; --edits) {
      const size_t start = Below(text.size() + 1);
      const size_t length = std::min(Below(1 << Below(7)), text.size() - start);
      switch (Below(6)) {
        case 0:
          text.erase(start, length);
          break;
        case 1:
          text.insert(Below(text.size() + 1), text.substr(start, length));
          break;
        case 2:
          text.replace(start, 1, 1, static_cast<char>(Below(any_bytes ? 256 : 128)));
          break;
        case 3:
          text.insert(start, kMarks[Below(kMarks.size())]);
          break;
        default:
          ReplaceNumber(text, start);
      }
    }
  }

 private:
  static constexpr auto kMarks = std::to_array<std::string_view>(
      {",",    ":",  ";", "\"", "'",   "[",  "]",    "{",       "}",    "(",  ")", "=", "!", "\n",
       "\r\n", "\t", " ", "- ", "&a ", "*a", "<<: ", "\n---\n", "null", "\\", "#", "|", "/"});
  static constexpr auto kNumbers = std::to_array<std::string_view>({"0",
                                                                    "1",
                                                                    "-1",
                                                                    "2",
                                                                    "7",
                                                                    "13",
                                                                    "64",
                                                                    "65",
                                                                    "100",
                                                                    "101",
                                                                    "1024",
                                                                    "65536",
                                                                    "16777216",
                                                                    "2147483647",
                                                                    "2147483648",
                                                                    "9223372036854775807",
                                                                    "-9223372036854775808",
                                                                    "1e18",
                                                                    "1e999",
                                                                    "0.5",
                                                                    "1Pi",
                                                                    "8Ei",
                                                                    "nan",
                                                                    ""});

  static int Setting(const char* name, int by_default) {
    const char* text = std::getenv(name);
    return text == nullptr ? by_default : std::stoi(text);
  }

  void ReplaceNumber(std::string& text, size_t from) {
    const auto first = std::find_if(text.begin() + from, text.end(), absl::ascii_isdigit);
    text.replace(first, std::find_if_not(first, text.end(), absl::ascii_isdigit),
                 kNumbers[Below(kNumbers.size())]);
  }

  std::mt19937_64 random_{static_cast<uint64_t>(Setting("FUZZ_SEED", 1))};
};

}  // namespace berth::test

#endif  // BERTH_TESTS_FUZZ_MUTATOR_H_
