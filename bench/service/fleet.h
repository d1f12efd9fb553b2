#ifndef BERTH_BENCH_SERVICE_FLEET_H_
#define BERTH_BENCH_SERVICE_FLEET_H_

#include <memory>

#include "core/engine.h"

namespace berth::test {

inline constexpr int kShareMib = 4000;

// 5,000 nodes of 8 cards, with so many bound pods, and one of `kShareMib` that is called "pending".
std::unique_ptr<Engine> PartlyFilledEngine(int residents);

}  // namespace berth::test

#endif  // BERTH_BENCH_SERVICE_FLEET_H_
