#include "bench/service/fleet.h"

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/support/objects.h"

namespace berth::test {

std::unique_ptr<Engine> PartlyFilledEngine(int residents) {
  constexpr int kNodes = 5000;
  constexpr int kCardsPerNode = 8;
  v1::Changes state;
  for (int i = 0; i < kNodes; ++i) {
    *state.add_nodes() = GpuNode(absl::StrCat("node-", i), kCardsPerNode);
  }
  *state.add_pods() = GpuPod("pending", kShareMib);
  std::unique_ptr<Engine> engine = Engine::Create({}).value();
  ABSL_CHECK(engine->Load(state, absl::Now()).empty());
  for (int i = 0; i < residents; ++i) {
    const v1::Pod pod = GpuPod(absl::StrCat("resident-", i), 1000 * (1 + i % 16));
    const auto response = engine->Allocate(For<v1::AllocateRequest>(pod), absl::Now()).value();
    ABSL_CHECK(engine->Apply(Objects({}, {Bound(pod, response.grant())}), absl::Now()).empty());
  }
  return engine;
}

}  // namespace berth::test
