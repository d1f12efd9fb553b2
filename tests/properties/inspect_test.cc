// The Inspector's answers against what the engine then really does, on random clusters.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "core/inspector.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

constexpr absl::Time kNow = absl::UnixEpoch();

v1::PodRef RefOf(const v1::Pod& pod) {
  v1::PodRef ref = test::Ref(pod.metadata().name());
  ref.set_namespace_(pod.metadata().namespace_());
  return ref;
}

// The decision, without the ids of plain cards, which only the kubelet really knows.
std::string Place(const v1::Pod& pod, Engine& engine) {
  const absl::StatusOr<v1::FilterResponse> filtered =
      engine.Filter(test::For<v1::FilterRequest>(pod));
  if (!filtered.ok()) return "invalid";
  std::string decision;
  for (const v1::NodeScore& scored : filtered->nodes())
    absl::StrAppend(&decision, scored.node(), "=", scored.score(), " ");
  const v1::Grant grant = engine.Allocate(test::For<v1::AllocateRequest>(pod), kNow)->grant();
  for (const v1::DeviceShare& share : grant.devices()) {
    if (!grant.annotations().empty()) absl::StrAppend(&decision, share.id(), ",");
  }
  return decision;
}

// An engine that has seen pods come and go, and nodes too.
class World {
 public:
  explicit World(uint64_t seed) : random(seed), engine(*Engine::Create(random.Config())) {
    v1::Changes objects;
    for (int i = 0; i < kNodes; ++i) *objects.add_nodes() = random.Node(absl::StrCat("n", i));
    *objects.add_resource_quotas() = random.Quota();
    engine->Load(objects, kNow);
    for (int steps = 20 + random.Below(120); steps > 0; --steps) Step();
  }

  v1::Pod NextPod() {
    v1::Pod pod = random.Pod(absl::StrCat("p", ++pods_made_));
    // Only a sharing selector reads this.
    if (random.OneIn(5)) (*pod.mutable_metadata()->mutable_annotations())["zone"] = "private";
    return pod;
  }

  // Returns what the engine decided.
  std::string Step() {
    v1::Changes changes;
    std::string decision;
    if (random.OneIn(40)) {
      changes.add_deleted_nodes(absl::StrCat("n", random.Below(kNodes)));
    } else if (random.OneIn(4) && !pods.empty()) {
      const auto leaver = pods.begin() + random.Below(pods.size());
      *changes.add_deleted_pods() = RefOf(*leaver);
      pods.erase(leaver);
    } else {
      const v1::Pod& pod = pods.emplace_back(NextPod());
      decision = Place(pod, *engine);
      const auto again = engine->Allocate(test::For<v1::AllocateRequest>(pod), kNow);
      *changes.add_pods() = again.ok() && again->has_grant() && !random.OneIn(10)
                                ? test::Bound(pod, again->grant())
                                : pod;
    }
    engine->Apply(changes, kNow);
    return decision;
  }

  static constexpr int kNodes = 20;

  Generator random;
  std::unique_ptr<Engine> engine;
  std::vector<v1::Pod> pods;

 private:
  int pods_made_ = 0;
};

std::unique_ptr<Engine> Replay(Engine& original, bool with_learnt) {
  v1::SnapshotHeader header;
  v1::Changes objects;
  EXPECT_TRUE(Inspector(original)
                  .Snapshot(kNow,
                            [&](const v1::SnapshotResponse& part) {
                              header.MergeFrom(part.header());
                              objects.MergeFrom(part.changes());
                              return true;
                            })
                  .ok());
  if (!with_learnt) header.clear_learnt();
  std::unique_ptr<Engine> engine = *Engine::Create(header.config());
  engine->Load(objects, kNow);
  EXPECT_EQ(engine->Resume(header), absl::OkStatus());
  return engine;
}

TEST(Inspector, CapacityIsWhatPlacingThePodsGives) {
  int total = 0;
  for (uint64_t seed = 1; seed <= 150; ++seed) {
    World world(seed);
    v1::Pod pod = world.NextPod();
    const auto capacity =
        Inspector(*world.engine).Capacity(test::For<v1::CapacityRequest>(pod), kNow);
    if (!capacity.ok()) continue;
    absl::flat_hash_map<std::string, int> by_node;
    for (int placed = 0;; ++placed) {
      pod.mutable_metadata()->set_name(absl::StrCat("copy", placed));
      const v1::AllocateResponse response =
          *world.engine->Allocate(test::For<v1::AllocateRequest>(pod), kNow);
      if (response.has_refusal()) {
        ASSERT_EQ(capacity->fits(), placed) << "seed " << seed;
        break;
      }
      ++by_node[response.grant().node()];
    }
    for (const auto& [node, pods] : capacity->fits_by_node())
      ASSERT_EQ(by_node[node], pods) << "seed " << seed;
    total += capacity->fits();
  }
  EXPECT_GT(total, 1000);
}

TEST(Inspector, ASnapshotReplaysToTheSameScoresAndDecisions) {
  int needed_learnt = 0;
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    World world(seed);
    // Taken twice, as a snapshot of a replay must serve too.
    const std::unique_ptr<Engine> replay = Replay(*Replay(*world.engine, true), true);
    const std::unique_ptr<Engine> forgetful = Replay(*world.engine, false);
    bool differs = false;
    for (int i = 0; i < 40; ++i) {
      const v1::Pod pod = world.NextPod();
      const std::string decision = Place(pod, *world.engine);
      ASSERT_EQ(Place(pod, *replay), decision) << "seed " << seed << ", pod " << i;
      differs |= Place(pod, *forgetful) != decision;
    }
    needed_learnt += differs ? 1 : 0;
  }
  EXPECT_GT(needed_learnt, 50);
}

void AskEverything(World& world, int turn) {
  Inspector inspector(*world.engine);
  v1::OverviewRequest overview;
  overview.set_with_teams(true);
  overview.set_run_round(true);
  EXPECT_TRUE(inspector.Overview(overview, kNow).ok());
  EXPECT_TRUE(inspector.Plan({}, kNow).ok());
  // This one works in place, and undoes its changes.
  EXPECT_TRUE(world.engine->Plan(kNow).ok());
  v1::DrainRequest drain;
  drain.add_nodes(absl::StrCat("n", turn % World::kNodes));
  inspector.Drain(drain, kNow).IgnoreError();
  if (world.pods.empty()) return;
  const v1::PodRef ref = RefOf(world.pods[turn % world.pods.size()]);
  EXPECT_TRUE(inspector.Explain(test::For<v1::ExplainRequest>(ref), kNow).ok());
  inspector.Capacity(test::For<v1::CapacityRequest>(ref), kNow).IgnoreError();
}

TEST(Inspector, ChangesNoLaterDecision) {
  for (uint64_t seed = 1; seed <= 16; ++seed) {
    World asked(seed);
    World left_alone(seed);
    asked.engine->SetWatched(seed % 2 == 0);
    left_alone.engine->SetWatched(seed % 2 == 0);
    for (int turn = 0; turn < 30; ++turn) {
      AskEverything(asked, 7 * turn);
      ASSERT_EQ(asked.Step(), left_alone.Step()) << "seed " << seed << ", turn " << turn;
    }
  }
}

// Unlike the puzzles of defrag_test.cc, these pods share cards and use every rule.
TEST(Inspector, APodStartsWhereDefragHasMadeRoom) {
  int moves = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    World world(seed);
    const v1::Pod pod = test::GpuPod("large", 40'000);
    v1::Changes changes = test::Objects({}, {pod});
    world.engine->Apply(changes, kNow);
    auto request = test::For<v1::DefragRequest>(RefOf(pod));
    const v1::DefragResponse plan = *Inspector(*world.engine).Defrag(request, kNow);
    if (!plan.found()) continue;
    EXPECT_EQ(world.engine->Filter(test::For<v1::FilterRequest>(pod))->has_refusal(),
              !plan.moves().empty());
    for (const v1::Move& move : plan.moves()) *changes.add_deleted_pods() = move.pod();
    world.engine->Apply(changes, kNow);
    auto start = test::For<v1::AllocateRequest>(pod);
    start.set_node(plan.placements(0).node());
    ASSERT_TRUE(world.engine->Allocate(start, kNow)->has_grant()) << "seed " << seed;
    moves += plan.moves_size();
  }
  EXPECT_GT(moves, 3);
}

bool FitsWithout(const v1::PodRef& pod, const v1::NearMiss& failure, int spared, Engine& original) {
  const std::unique_ptr<Engine> engine = Replay(original, true);
  v1::Changes departures;
  for (int i = 0; i < failure.in_the_way_size(); ++i) {
    if (i != spared) *departures.add_deleted_pods() = failure.in_the_way(i).pod();
  }
  engine->Apply(departures, kNow);
  auto request = test::For<v1::FilterRequest>(pod);
  request.add_nodes(failure.node());
  return !engine->Filter(request)->nodes().empty();
}

TEST(Inspector, ThePodsInTheWayAreEnoughAndEachIsNeeded) {
  int misses = 0;
  for (uint64_t seed = 1; seed <= 25; ++seed) {
    World world(seed);
    for (int i = 0; i < 150; ++i) world.Step();
    world.engine->SetWatched(true);
    for (const v1::Pod& pod : world.pods) {
      // Departures would also give back some of a quota.
      if (pod.metadata().namespace_() == "limited") continue;
      const v1::ExplainResponse answer =
          *Inspector(*world.engine).Explain(test::For<v1::ExplainRequest>(RefOf(pod)), kNow);
      if (answer.near_misses().empty()) continue;
      ++misses;
      EXPECT_EQ(answer.reason(),
                world.engine->Filter(test::For<v1::FilterRequest>(RefOf(pod)))->refusal().reason());
      const v1::NearMiss& failure = answer.near_misses(0);
      ASSERT_TRUE(FitsWithout(RefOf(pod), failure, -1, *world.engine)) << "seed " << seed;
      ASSERT_FALSE(
          FitsWithout(RefOf(pod), failure, misses % failure.in_the_way_size(), *world.engine))
          << "seed " << seed;
    }
  }
  EXPECT_GT(misses, 100);
}

}  // namespace
}  // namespace berth
