// Runs the simulation over many seeds. The first that fails is printed as a scenario file.

#include <cstdint>
#include <iostream>
#include <string>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "tests/faults/simulation.h"

ABSL_FLAG(uint64_t, first_seed, 1, "The seed to begin with");
ABSL_FLAG(uint64_t, seeds, 1000, "How many seeds to run");
ABSL_FLAG(int, steps, 5000, "Steps with faults, for each seed");

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  const uint64_t first = absl::GetFlag(FLAGS_first_seed);
  const int steps = absl::GetFlag(FLAGS_steps);
  berth::faults::Tally tally;
  for (uint64_t seed = first; seed < first + absl::GetFlag(FLAGS_seeds); ++seed) {
    if (berth::faults::Simulate(seed, steps, tally).empty()) continue;
    std::string scenario;
    const std::string wrong = berth::faults::Simulate(seed, steps, tally, &scenario);
    std::cerr << "seed " << seed << ": " << wrong << "\n";
    std::cout << "# " << wrong << "\n" << scenario;
    return 1;
  }
  for (const auto& [what, count] : tally) std::cerr << count << " " << what << "\n";
  return 0;
}
