// Plans for random queues on a fleet of three models, checked against counts of cards that are
// written out here.

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

constexpr int kModels = 3;
constexpr int kTeams = 3;
constexpr int kNodesPerModel = 2;
constexpr int kCardsPerNode = 3;
constexpr int kCards = kNodesPerModel * kCardsPerNode;
// A key for A10 must not count the A100.
constexpr std::array kKeys = {"a10", "A100", "H100-80GB"};
constexpr std::array kProducts = {"NVIDIA-A10", "NVIDIA-A100-SXM4-80GB", "NVIDIA-H100-80GB-HBM3"};
constexpr int kAny = -1;

using ByTeamAndModel = std::array<std::array<int, kModels>, kTeams>;

struct Task {
  int team = 0;
  int wants = kAny;
  // `kAny` while it waits.
  int has = kAny;
};

class Fleet {
 public:
  explicit Fleet(uint64_t seed) : generator_(seed) {
    for (int model = 0; model < kModels; ++model) {
      int left = kCards;
      for (int team = 0; team < kTeams; ++team) {
        left -= deserved_[team][model] = generator_.Below(left + 1);
        limit_[team][model] = deserved_[team][model] + generator_.OneOf({0, 1, kCards, kCards});
      }
    }
    for (int team = 0; team < kTeams; ++team) AddQueue(team);
    for (int node = 0; node < kModels * kNodesPerModel; ++node) AddNode(node);
    for (int i = 1 + generator_.Below(6); i > 0; --i)
      AddPod({generator_.Below(kTeams), generator_.OneIn(2) ? kAny : generator_.Below(kModels)},
             "");
  }

  // Returns the number of evictions.
  int PlanAndCheck() {
    const v1::Plan plan = MakePlan();
    const ByTeamAndModel before = used_;
    for (const v1::Eviction& eviction : plan.evictions()) {
      const Task& victim = tasks_.at(eviction.name());
      EXPECT_GT(used_[victim.team][victim.has]--, deserved_[victim.team][victim.has])
          << eviction.reason();
    }
    for (const v1::PlannedPod& pod : plan.pods()) {
      if (!pod.has_node()) continue;
      Task& task = tasks_.at(pod.name());
      task.has = std::stoi(pod.node()) / kNodesPerModel;
      EXPECT_LE(++used_[task.team][task.has], limit_[task.team][task.has]) << pod.name();
    }
    for (const v1::Eviction& eviction : plan.evictions())
      EXPECT_EQ(Free(tasks_.at(eviction.name()).has), 0) << eviction.name() << " could stay";
    for (const v1::PlannedPod& pod : plan.pods()) {
      if (!pod.has_node()) CheckMustWait(pod.name(), before);
    }
    return plan.evictions_size();
  }

  // Adds gangs, and gives some queues only a weight or a count of all cards.
  void Vary() {
    for (v1::Queue& queue : *objects_.mutable_queues()) {
      v1::QueueSpec& spec = *queue.mutable_spec();
      if (generator_.OneIn(2)) spec.clear_deserved();
      if (generator_.OneIn(2)) spec.clear_capability();
      if (generator_.OneIn(4))
        (*spec.mutable_deserved())["nvidia.com/gpu"].set_value(absl::StrCat(generator_.Below(8)));
      spec.set_reclaimable(!generator_.OneIn(4));
    }
    for (int gang = 0; gang < 4; ++gang) {
      const Task task{generator_.Below(kTeams)};
      const int size = 2 + generator_.Below(4);
      for (int i = 0; i < size; ++i) {
        AddPod(task, "");
        objects_.mutable_pods()->rbegin()->mutable_metadata()->mutable_annotations()->insert(
            {{"berth.dev/gang", absl::StrCat("g", gang)},
             {"berth.dev/gang-size", absl::StrCat(size)}});
      }
    }
  }

  // Carries out a plan, whose victims then wait again. Returns the number of evictions.
  int PlanAndApply() {
    const v1::Plan plan = MakePlan();
    const auto move = [&](const std::string& name, const std::string& node) {
      objects_.mutable_pods(std::stoi(name.substr(1)))->mutable_spec()->set_node_name(node);
    };
    for (const v1::Eviction& eviction : plan.evictions()) move(eviction.name(), "");
    for (const v1::PlannedPod& pod : plan.pods()) move(pod.name(), pod.node());
    return plan.evictions_size();
  }

 private:
  v1::Plan MakePlan() const {
    const std::unique_ptr<Engine> engine = *Engine::Create({});
    EXPECT_TRUE(engine->Load(objects_, absl::UnixEpoch()).empty());
    return *engine->Plan(absl::UnixEpoch());
  }

  int Free(int model) const {
    int free = kCards;
    for (const auto& team : used_) free -= team[model];
    return free;
  }

  void CheckMustWait(const std::string& name, const ByTeamAndModel& before) const {
    const Task& task = tasks_.at(name);
    for (int model = 0; model < kModels; ++model) {
      if (task.wants != kAny && task.wants != model) continue;
      const int own = used_[task.team][model];
      EXPECT_FALSE(Free(model) > 0 && own < limit_[task.team][model]) << name << " has room";
      // Only a pod that runs already can be reclaimed.
      for (int other = 0; other < kTeams && own < deserved_[task.team][model]; ++other) {
        EXPECT_LE(std::min(before[other][model], used_[other][model]), deserved_[other][model])
            << name << " could reclaim model " << model;
      }
    }
  }

  void AddQueue(int team) {
    v1::Queue& queue = *objects_.add_queues();
    queue.mutable_metadata()->set_name(absl::StrCat("q", team));
    v1::QueueSpec& spec = *queue.mutable_spec();
    for (int model = 0; model < kModels; ++model) {
      const std::string key = absl::StrCat("model.berth.dev/", kKeys[model]);
      (*spec.mutable_deserved())[key].set_value(absl::StrCat(deserved_[team][model]));
      (*spec.mutable_capability())[key].set_value(absl::StrCat(limit_[team][model]));
    }
  }

  void AddNode(int number) {
    const int model = number / kNodesPerModel;
    v1::Node& node = *objects_.add_nodes();
    node.mutable_metadata()->set_name(absl::StrCat(number));
    (*node.mutable_metadata()->mutable_labels())["nvidia.com/gpu.product"] = kProducts[model];
    (*node.mutable_status()->mutable_allocatable())["nvidia.com/gpu"].set_value(
        absl::StrCat(kCardsPerNode));
    for (int card = 0; card < kCardsPerNode; ++card) {
      const int team = generator_.Below(kTeams);
      if (generator_.OneIn(12) || used_[team][model] == limit_[team][model]) continue;
      ++used_[team][model];
      AddPod({team, kAny, model}, node.metadata().name());
    }
  }

  void AddPod(const Task& task, const std::string& node) {
    const std::string name = absl::StrCat("p", tasks_.size());
    v1::Pod& pod = *objects_.add_pods();
    pod.mutable_metadata()->set_name(name);
    (*pod.mutable_metadata()->mutable_annotations())["berth.dev/queue"] =
        absl::StrCat("q", task.team);
    v1::PodSpec& spec = *pod.mutable_spec();
    spec.set_node_name(node);
    v1::Container& container = *spec.add_containers();
    container.set_name("main");
    (*container.mutable_resources()->mutable_limits())["nvidia.com/gpu"].set_value("1");
    if (task.wants != kAny)
      (*spec.mutable_node_selector())["nvidia.com/gpu.product"] = kProducts[task.wants];
    tasks_[name] = task;
  }

  Generator generator_;
  v1::Changes objects_;
  ByTeamAndModel deserved_ = {};
  ByTeamAndModel limit_ = {};
  ByTeamAndModel used_ = {};
  std::map<std::string, Task> tasks_;
};

TEST(ModelsTest, APlanKeepsEachModelsLimitsAndLeavesNoPodWaitingThatIsOwed) {
  int evictions = 0;
  for (int seed = 1; seed <= 2000; ++seed) {
    evictions += Fleet(seed).PlanAndCheck();
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
  EXPECT_GT(evictions, 200);
}

TEST(ModelsTest, GangsStopEvictingEachOther) {
  int evictions = 0;
  for (int seed = 1; seed <= 1000; ++seed) {
    Fleet fleet(seed);
    fleet.Vary();
    for (int round = 0; round < 6; ++round) evictions += fleet.PlanAndApply();
    ASSERT_EQ(fleet.PlanAndApply() + fleet.PlanAndApply(), 0) << "seed " << seed;
  }
  EXPECT_GT(evictions, 500);
}

}  // namespace
}  // namespace berth
