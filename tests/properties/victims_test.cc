// On small clusters, evictions are checked against every possible set of victims.

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"

namespace berth {
namespace {

constexpr int kNodes = 2;
constexpr int kCardsPerNode = 2;
constexpr int kCardMib = 10;
constexpr int kPreemptorPriority = 3;

struct Running {
  int card;
  int memory_mib;
  int priority;
  bool in_gang;
  // Unset for a pod with no start time.
  std::optional<int> minutes_run;
  bool saves_hourly = false;
};

struct Case {
  std::vector<Running> pods;
  int gang_minimum = 1;
  int members = 1;
  int cards_each = 1;
  int memory_mib = 1;
};

Case Draw(Generator& generator) {
  Case drawn{.members = generator.OneOf({1, 1, 2}),
             .cards_each = generator.OneOf({1, 1, 2}),
             .memory_mib = 3 + generator.Below(8)};
  const int gang_priority = generator.Below(3);
  const bool has_times = generator.OneIn(2);
  int gang_size = 0;
  for (int card = 0; card < kNodes * kCardsPerNode; ++card) {
    for (int free = kCardMib, tries = 0; tries < 3; ++tries) {
      const int memory_mib = 2 + generator.Below(5);
      if (memory_mib > free) continue;
      free -= memory_mib;
      const bool in_gang = generator.OneIn(4);
      gang_size += in_gang ? 1 : 0;
      drawn.pods.push_back(
          {card, memory_mib, in_gang ? gang_priority : generator.Below(4), in_gang});
      if (!has_times) continue;
      drawn.pods.back().minutes_run = generator.Below(generator.OneOf({30, 300, 3000}));
      drawn.pods.back().saves_hourly = generator.OneIn(2);
    }
  }
  drawn.gang_minimum = 1 + generator.Below(std::max(gang_size, 1));
  return drawn;
}

v1::Pod& AddPod(const std::string& name, int cards, int memory_mib, int priority,
                v1::Changes& changes) {
  v1::Pod& pod = *changes.add_pods();
  pod.mutable_metadata()->set_name(name);
  pod.mutable_spec()->set_priority(priority);
  auto& limits = *pod.mutable_spec()->add_containers()->mutable_resources()->mutable_limits();
  limits["nvidia.com/gpu"].set_value(absl::StrCat(cards));
  limits["nvidia.com/gpumem"].set_value(absl::StrCat(memory_mib));
  return pod;
}

void JoinGang(const std::string& gang, int size, v1::Pod& pod) {
  (*pod.mutable_metadata()->mutable_annotations())["berth.dev/gang"] = gang;
  (*pod.mutable_metadata()->mutable_annotations())["berth.dev/gang-size"] = absl::StrCat(size);
}

v1::Changes ObjectsOf(const Case& drawn) {
  v1::Changes changes;
  for (int card = 0; card < kNodes * kCardsPerNode; ++card) {
    if (card % kCardsPerNode == 0)
      changes.add_nodes()->mutable_metadata()->set_name(absl::StrCat("n", card / kCardsPerNode));
    auto& annotations =
        *changes.mutable_nodes(card / kCardsPerNode)->mutable_metadata()->mutable_annotations();
    absl::StrAppend(&annotations["hami.io/node-nvidia-register"], card, ",10,", kCardMib,
                    ",100,T4,0,true:");
  }
  for (const auto& [card, memory_mib, priority, in_gang, minutes_run, saves_hourly] : drawn.pods) {
    v1::Pod& pod = AddPod(absl::StrCat(changes.pods_size()), 1, memory_mib, priority, changes);
    pod.mutable_spec()->set_node_name(absl::StrCat("n", card / kCardsPerNode));
    (*pod.mutable_metadata()->mutable_annotations())["hami.io/vgpu-devices-allocated"] =
        absl::StrCat(card, ",NVIDIA,", memory_mib, ",0:;");
    if (minutes_run) pod.mutable_status()->mutable_start_time()->set_seconds(-60L * *minutes_run);
    if (saves_hourly)
      (*pod.mutable_metadata()->mutable_annotations())["berth.dev/checkpoint-interval"] = "1h";
    if (in_gang) JoinGang("running", drawn.gang_minimum, pod);
  }
  for (int i = 0; i < drawn.members; ++i) {
    JoinGang("claimant", drawn.members,
             AddPod(absl::StrCat("member", i), drawn.cards_each, drawn.memory_mib,
                    kPreemptorPriority, changes));
  }
  return changes;
}

// Whether the rules allow these victims, given as bits, and the preemptor then fits.
bool Works(const Case& drawn, unsigned victims) {
  std::vector<int> free(size_t{kNodes} * kCardsPerNode, kCardMib);
  int gang_left = 0;
  for (size_t i = 0; i < drawn.pods.size(); ++i) {
    const Running& pod = drawn.pods[i];
    if ((victims >> i & 1) == 0) {
      free[pod.card] -= pod.memory_mib;
      gang_left += pod.in_gang ? 1 : 0;
    } else if (pod.priority >= kPreemptorPriority) {
      return false;
    }
  }
  int places = 0;
  for (size_t card = 0; card < free.size(); card += kCardsPerNode) {
    const int first = free[card] / drawn.memory_mib;
    const int second = free[card + 1] / drawn.memory_mib;
    places += drawn.cards_each == 1 ? first + second : std::min(first, second);
  }
  return places >= drawn.members && (gang_left == 0 || gang_left >= drawn.gang_minimum);
}

// In card-seconds, as docs/batch.md defines it.
double WorkOf(const Running& pod, int64_t members) {
  if (!pod.minutes_run) return 0;
  int unsaved = *pod.minutes_run;
  while (pod.saves_hourly && unsaved >= 62) unsaved -= 60;
  return (unsaved + 1) * 60.0 * pod.memory_mib / kCardMib +
         1000.0 * 60 / (60 + *pod.minutes_run) / members;
}

// The highest priority among the victims, whether they break a job, the work that they lose, the
// jobs that they break, and their number.
using Cost = std::tuple<int, bool, double, int, int>;

Cost CostOf(const Case& drawn, unsigned victims) {
  int highest = -1;
  int lone = 0;
  int members = 0;
  double work = 0;
  const int64_t gang_size = std::ranges::count(drawn.pods, true, &Running::in_gang);
  for (size_t i = 0; i < drawn.pods.size(); ++i) {
    if ((victims >> i & 1) == 0) continue;
    highest = std::max(highest, drawn.pods[i].priority);
    ++(drawn.pods[i].in_gang ? members : lone);
    work += WorkOf(drawn.pods[i], drawn.pods[i].in_gang ? gang_size : 1);
  }
  const int broken = lone + (members > 0 && members == gang_size ? 1 : 0);
  return {highest, broken > 0, work, broken, std::popcount(victims)};
}

// Returns how many were evicted.
int Check(const Case& drawn) {
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  EXPECT_TRUE(engine->Load(ObjectsOf(drawn), absl::UnixEpoch()).empty());
  const v1::Plan plan = *engine->Plan(absl::UnixEpoch());
  unsigned evicted = 0;
  for (const v1::Eviction& eviction : plan.evictions()) evicted |= 1U << std::stoi(eviction.name());

  std::optional<Cost> cheapest;
  for (unsigned victims = 0; victims < 1U << drawn.pods.size(); ++victims) {
    if (!Works(drawn, victims)) continue;
    cheapest = std::min(cheapest.value_or(CostOf(drawn, victims)), CostOf(drawn, victims));
    EXPECT_FALSE(victims != evicted && (victims & ~evicted) == 0)
        << "only " << victims << " of " << evicted << " had to go";
  }
  const bool placed = plan.pods(0).outcome() == v1::PlannedPod::PLACED;
  EXPECT_EQ(placed, cheapest.has_value());
  EXPECT_TRUE(placed ? Works(drawn, evicted) : evicted == 0);
  if (placed && cheapest && drawn.members == 1) {
    Cost cost = CostOf(drawn, evicted);
    EXPECT_NEAR(std::get<double>(cost), std::get<double>(*cheapest), 0.01);
    std::get<double>(cost) = std::get<double>(*cheapest);
    EXPECT_EQ(cost, *cheapest);
  }
  return plan.evictions_size();
}

TEST(VictimsTest, NoneIsNeedlessAndALonePodTakesTheCheapest) {
  Generator generator(1);
  int with_several_victims = 0;
  for (int i = 0; i < 3000; ++i) {
    const Case drawn = Draw(generator);
    if (Check(drawn) > 1) ++with_several_victims;
    ASSERT_FALSE(HasFailure()) << "case " << i << ": " << ObjectsOf(drawn).ShortDebugString();
  }
  EXPECT_GT(with_several_victims, 500);
}

}  // namespace
}  // namespace berth
