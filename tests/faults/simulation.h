#ifndef BERTH_TESTS_FAULTS_SIMULATION_H_
#define BERTH_TESTS_FAULTS_SIMULATION_H_

#include <cstdint>
#include <string>

#include "tests/faults/owner.h"

namespace berth::faults {

// Drives a new engine through `steps` steps with faults, and then without until it comes to rest.
// Returns what went wrong, or nothing. A seed always takes the same course, which is written as a
// scenario to `scenario` unless that is null.
std::string Simulate(uint64_t seed, int steps, Tally& tally, std::string* scenario = nullptr);

}  // namespace berth::faults

#endif  // BERTH_TESTS_FAULTS_SIMULATION_H_
