// Lookahead must beat best-fit beyond the trace's world of one card size, one dimension and pods
// that never leave.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"

namespace berth {
namespace {

struct Size {
  int cards;
  // Zero takes whole cards.
  int memory_mib;
  int cores;
};

struct Workload {
  std::string name;
  std::vector<int> card_sizes_mib;
  std::vector<Size> sizes;
  int arrivals;
  // How many later arrivals a pod stays for, at most. Zero means for ever.
  int lifetime;
};

void PrintTo(const Workload& workload, std::ostream* out) { *out << workload.name; }

v1::Changes MakeFleet(const Workload& workload) {
  v1::Changes fleet;
  for (size_t i = 0; i < 240; ++i) {
    v1::ObjectMeta& node = *fleet.add_nodes()->mutable_metadata();
    node.set_name(absl::StrCat("n", i));
    const int memory_mib = workload.card_sizes_mib[i % workload.card_sizes_mib.size()];
    for (int card = 0; card < 4; ++card) {
      absl::StrAppend(&(*node.mutable_annotations())["hami.io/node-nvidia-register"], card, ",10,",
                      memory_mib, ",100,M", memory_mib, ",0,true:");
    }
  }
  return fleet;
}

v1::Pod MakePod(int number, const Size& size) {
  v1::Pod pod;
  pod.mutable_metadata()->set_name(absl::StrCat("p", number));
  auto& limits = *pod.mutable_spec()->add_containers()->mutable_resources()->mutable_limits();
  limits["nvidia.com/gpu"].set_value(absl::StrCat(size.cards));
  if (size.memory_mib == 0) return pod;
  limits["nvidia.com/gpumem"].set_value(absl::StrCat(size.memory_mib));
  limits["nvidia.com/gpucores"].set_value(absl::StrCat(size.cores));
  return pod;
}

// Counts the cards that refused pods asked for.
int Refused(const Workload& workload, const std::string& policy, uint64_t seed) {
  v1::Config config;
  config.set_node_policy(policy);
  config.set_card_policy(policy);
  const std::unique_ptr<Engine> engine = *Engine::Create(config);
  engine->Load(MakeFleet(workload), absl::UnixEpoch());
  Generator generator(seed);
  std::vector<v1::Changes> changes_at(workload.arrivals + workload.lifetime + 1);
  int refused = 0;
  for (int now = 0; now < workload.arrivals; ++now) {
    const Size& size = workload.sizes[generator.Below(workload.sizes.size())];
    v1::AllocateRequest request;
    request.set_skip_reason(true);
    *changes_at[now].add_pods() = *request.mutable_pod() = MakePod(now, size);
    engine->Apply(changes_at[now], absl::UnixEpoch());
    if (!engine->Allocate(request, absl::UnixEpoch())->has_grant()) refused += size.cards;
    if (workload.lifetime == 0) continue;
    changes_at[now + 1 + generator.Below(workload.lifetime)].add_deleted_pods()->set_name(
        request.pod().metadata().name());
  }
  return refused;
}

class PackingTest : public testing::TestWithParam<Workload> {};

TEST_P(PackingTest, LookaheadRefusesLessThanBestFit) {
  int by_lookahead = 0;
  int by_best_fit = 0;
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    by_lookahead += Refused(GetParam(), "lookahead", seed);
    by_best_fit += Refused(GetParam(), "best-fit", seed);
  }
  EXPECT_LT(by_lookahead, by_best_fit);
}

INSTANTIATE_TEST_SUITE_P(
    Workloads, PackingTest,
    testing::Values(
        Workload{"MemoryAndCores",
                 {16'000},
                 {{1, 10'000, 20}, {1, 2000, 60}, {1, 6000, 40}, {1, 4000, 10}, {1, 3000, 45}},
                 2550,
                 0},
        Workload{"MixedCardSizes",
                 {16'000, 24'576, 81'920},
                 {{1, 5000, 0}, {1, 11'000, 0}, {1, 20'000, 0}, {1, 35'000, 0}, {1, 0, 0}},
                 1730,
                 0},
        Workload{"PodsThatLeave",
                 {16'000},
                 {{1, 7500, 0},
                  {1, 5000, 0},
                  {1, 10'000, 0},
                  {1, 3500, 0},
                  {1, 2500, 0},
                  {1, 0, 0},
                  {1, 0, 0},
                  {4, 0, 0}},
                 12'000,
                 1940},
        Workload{
            "AllTogether",
            {16'000, 40'960},
            {{1, 10'000, 20}, {1, 2000, 60}, {1, 6000, 40}, {1, 24'000, 30}, {1, 0, 0}, {2, 0, 0}},
            12'000,
            2380}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace berth
