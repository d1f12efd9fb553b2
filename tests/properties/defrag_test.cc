// `Defrag` against a search of every set of pods and every way to place them, which knows nothing
// of the engine. Pods have 1, 2 or 4 whole cards, for which placing the largest first is never
// worse than any other way, so the two must agree exactly.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "core/inspector.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

constexpr absl::Time kNow = absl::UnixEpoch();
constexpr int kLargeCards = 4;
constexpr int kBudget = 1;

enum class Role { kPlain, kProtected, kImportant, kUnowned, kBudgeted, kInGang };

struct Runner {
  int node = 0;
  int cards = 0;
  Role role = Role::kPlain;
};

v1::Pod WholeCards(const std::string& name, int cards) {
  v1::Pod pod = test::GpuPod(name);
  auto& limits = *pod.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_limits();
  limits.erase("nvidia.com/gpumem");
  limits["nvidia.com/gpu"].set_value(absl::StrCat(cards));
  return pod;
}

void JoinGang(const std::string& gang, int size, v1::Pod& pod) {
  auto& annotations = *pod.mutable_metadata()->mutable_annotations();
  annotations["berth.dev/gang"] = gang;
  annotations["berth.dev/gang-size"] = absl::StrCat(size);
}

bool CanPack(std::vector<int> pods, std::vector<int>& free) {
  if (pods.empty()) return true;
  const int cards = pods.back();
  pods.pop_back();
  return std::ranges::any_of(free, [&](int& room) {
    if (room < cards) return false;
    room -= cards;
    const bool fits = CanPack(pods, free);
    room += cards;
    return fits;
  });
}

class Puzzle {
 public:
  explicit Puzzle(uint64_t seed)
      : random_(seed),
        large_pods_(random_.Below(3)),
        free_nodes_(large_pods_ > 0 ? 0 : 1 + random_.Below(2)) {
    for (int node = 0, nodes = 3 + random_.Below(3); node < nodes; ++node) {
      cards_.push_back(random_.OneOf({3, 4, 4, 5}));
      for (int room = cards_.back() - random_.OneOf({0, 1, 1, 1, 2, 3});
           room > 0 && runners_.size() < 11;) {
        const int cards = std::min(room, random_.OneOf({1, 2, 2}));
        Role role = random_.OneIn(2)
                        ? Role::kPlain
                        : random_.OneOf({Role::kProtected, Role::kImportant, Role::kUnowned,
                                         Role::kBudgeted, Role::kBudgeted, Role::kInGang,
                                         Role::kInGang, Role::kInGang});
        if (role == Role::kInGang && cards > 1) role = Role::kPlain;
        runners_.push_back({node, cards, role});
        room -= cards;
      }
    }
  }

  v1::DefragResponse AskEngine() {
    v1::Config config;
    config.set_node_policy(random_.OneOf({"lookahead", "best-fit", "spread"}));
    const std::unique_ptr<Engine> engine = *Engine::Create(config);
    EXPECT_TRUE(engine->Load(Objects(), kNow).empty());
    v1::DefragRequest request;
    request.set_free_nodes(free_nodes_);
    if (large_pods_ > 0) *request.mutable_pod_ref() = test::Ref("large0");
    return *Inspector(*engine).Defrag(request, kNow);
  }

  // `moved` has a bit for each runner.
  bool Solves(uint32_t moved) const {
    if (!MayMove(moved)) return false;
    std::vector<int> free = cards_;
    std::vector<int> to_place(large_pods_, kLargeCards);
    for (size_t i = 0; i < runners_.size(); ++i) {
      if ((moved >> i & 1) != 0) {
        to_place.push_back(runners_[i].cards);
      } else {
        free[runners_[i].node] -= runners_[i].cards;
      }
    }
    std::ranges::sort(to_place);
    for (uint32_t kept_free = 0; kept_free < 1U << cards_.size(); ++kept_free) {
      std::vector<int> room = free;
      int empty = 0;
      for (size_t node = 0; node < room.size(); ++node) {
        if ((kept_free >> node & 1) != 0 && std::exchange(room[node], 0) == cards_[node]) ++empty;
      }
      if (std::popcount(kept_free) == free_nodes_ && empty == free_nodes_ &&
          CanPack(to_place, room))
        return true;
    }
    return false;
  }

  std::optional<int> FewestMoves() const {
    std::optional<int> fewest;
    for (uint32_t moved = 0; moved < 1U << runners_.size(); ++moved) {
      if ((!fewest || std::popcount(moved) < *fewest) && Solves(moved))
        fewest = std::popcount(moved);
    }
    return fewest;
  }

  // Whether every node has room for what the plan leaves and puts on it.
  bool Overbooks(const v1::DefragResponse& plan) const {
    std::vector<int> free = cards_;
    for (const Runner& runner : runners_) free[runner.node] -= runner.cards;
    for (const v1::Move& move : plan.moves()) {
      free[NumberIn(move.from_node())] += move.from_devices_size();
      free[NumberIn(move.to_node())] -= move.to_devices_size();
    }
    for (const v1::Placement& start : plan.placements())
      free[NumberIn(start.node())] -= kLargeCards;
    return std::ranges::min(free) < 0;
  }

  static int NumberIn(const std::string& name) { return std::stoi(name.substr(1)); }

 private:
  int CountRole(Role role, uint32_t among) const {
    int count = 0;
    for (size_t i = 0; i < runners_.size(); ++i)
      count += (among >> i & 1) != 0 && runners_[i].role == role ? 1 : 0;
    return count;
  }

  bool MayMove(uint32_t moved) const {
    const int of_gang = CountRole(Role::kInGang, moved);
    return CountRole(Role::kProtected, moved) + CountRole(Role::kUnowned, moved) == 0 &&
           (large_pods_ == 0 || CountRole(Role::kImportant, moved) == 0) &&
           CountRole(Role::kBudgeted, moved) <= kBudget &&
           (of_gang == 0 || of_gang == CountRole(Role::kInGang, ~0U));
  }

  v1::Pod RunnerPod(size_t number, int first_card) const {
    const Runner& runner = runners_[number];
    v1::Pod pod = WholeCards(absl::StrCat("p", number), runner.cards);
    pod.mutable_spec()->set_node_name(absl::StrCat("n", runner.node));
    v1::ObjectMeta& metadata = *pod.mutable_metadata();
    std::string& record = (*metadata.mutable_annotations())["hami.io/vgpu-devices-allocated"];
    for (int i = 0; i < runner.cards; ++i) {
      absl::StrAppend(&record, "n", runner.node, "-gpu", first_card + i, ",NVIDIA,",
                      test::kCardMemoryMib, ",100:");
    }
    record += ";";
    metadata.set_uid(metadata.name());
    if (runner.role != Role::kUnowned) metadata.add_owner_references()->set_kind("ReplicaSet");
    if (runner.role == Role::kProtected)
      (*metadata.mutable_labels())["volcano.sh/preemptable"] = "false";
    if (runner.role == Role::kBudgeted) (*metadata.mutable_labels())["app"] = "web";
    // When nodes are to be freed it may move, and would then choose its place before larger pods.
    if (runner.role == Role::kImportant && large_pods_ > 0) pod.mutable_spec()->set_priority(1);
    if (runner.role == Role::kInGang) JoinGang("running", CountRole(Role::kInGang, ~0U), pod);
    return pod;
  }

  v1::Changes Objects() const {
    v1::Changes objects;
    for (size_t node = 0; node < cards_.size(); ++node)
      *objects.add_nodes() = test::GpuNode(absl::StrCat("n", node), cards_[node]);
    std::vector<int> taken(cards_.size());
    for (size_t i = 0; i < runners_.size(); ++i) {
      *objects.add_pods() = RunnerPod(i, taken[runners_[i].node]);
      taken[runners_[i].node] += runners_[i].cards;
    }
    for (int i = 0; i < large_pods_; ++i) {
      v1::Pod& pod = *objects.add_pods() = WholeCards(absl::StrCat("large", i), kLargeCards);
      if (large_pods_ > 1) JoinGang("waiting", large_pods_, pod);
    }
    v1::PodDisruptionBudget& budget = *objects.add_disruption_budgets();
    budget.mutable_metadata()->set_name("web");
    (*budget.mutable_spec()->mutable_selector()->mutable_match_labels())["app"] = "web";
    budget.mutable_status()->set_disruptions_allowed(kBudget);
    return objects;
  }

  Generator random_;
  // The goal is one or the other.
  const int large_pods_;
  const int free_nodes_;
  // By node.
  std::vector<int> cards_;
  std::vector<Runner> runners_;
};

TEST(Defrag, MovesTheFewestPodsThatAnySearchCould) {
  std::vector<int> by_moves(12);
  int impossible = 0;
  for (uint64_t seed = 1; seed <= 1500; ++seed) {
    Puzzle puzzle(seed);
    const v1::DefragResponse plan = puzzle.AskEngine();
    const std::optional<int> fewest = puzzle.FewestMoves();
    ASSERT_TRUE(plan.proven()) << "seed " << seed;
    ASSERT_EQ(plan.found() ? std::optional(plan.moves_size()) : std::nullopt, fewest)
        << "seed " << seed << ": " << plan.reason();
    ++(fewest ? by_moves[*fewest] : impossible);
    if (!fewest) continue;
    uint32_t moved = 0;
    for (const v1::Move& move : plan.moves()) moved |= 1U << Puzzle::NumberIn(move.pod().name());
    ASSERT_TRUE(puzzle.Solves(moved)) << "seed " << seed;
    ASSERT_FALSE(puzzle.Overbooks(plan)) << "seed " << seed;
  }
  EXPECT_GT(impossible, 100);
  for (int moves = 0; moves <= 3; ++moves) EXPECT_GT(by_moves[moves], 20) << moves;
}

}  // namespace
}  // namespace berth
