// Jobs of several queues come and go on a live engine, and evicted pods are made again. Whenever
// the cluster is at rest, it is checked against a model of shares that is written out here.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

constexpr int kNodes = 4;
constexpr int kCardsPerNode = 4;
constexpr int kNoLimit = 1000;

struct Team {
  int parent;
  int deserved;
  int capability;
};

struct Task {
  std::string job;
  int team = 0;
  int priority = 0;
  int cards = 1;
  int minimum = 1;
  bool needs_rack = false;
  bool is_protected = false;
  // Negative while it waits. Nodes 0 and 1 are one rack, and so on.
  int node = -1;
  v1::Pod pod;
};

class World {
 public:
  explicit World(uint64_t seed) : generator_(seed) {
    v1::Changes changes;
    for (int i = 0; i < kNodes; ++i) {
      v1::Node& node = *changes.add_nodes() = test::GpuNode(absl::StrCat(i), kCardsPerNode);
      (*node.mutable_metadata()->mutable_labels())["rack"] = absl::StrCat(i / 2);
    }
    // Two departments of two teams each.
    const int first = generator_.Below(kNodes * kCardsPerNode + 1);
    AddTeam(-1, first, changes);
    AddTeam(-1, kNodes * kCardsPerNode - first, changes);
    for (int parent = 0; parent < 2; ++parent) {
      const int deserved = generator_.Below(teams_[parent].deserved + 1);
      AddTeam(parent, deserved, changes);
      AddTeam(parent, teams_[parent].deserved - deserved, changes);
    }
    v1::PodDisruptionBudget& budget = *changes.add_disruption_budgets();
    budget.mutable_metadata()->set_name("used-up");
    (*budget.mutable_spec()->mutable_selector()->mutable_match_labels())["protected"] = "yes";
    EXPECT_TRUE(engine_->Load(changes, now_).empty());
    engine_->SetWatched(true);
  }

  void Step() {
    for (int i = generator_.Below(4); i > 0; --i) AddJob();
    if (generator_.OneIn(2) && !tasks_.empty())
      EndJob(std::next(tasks_.begin(), generator_.Below(tasks_.size()))->second.job);
    int rounds = 0;
    while (Round() && ++rounds < 100) {
    }
    ASSERT_LT(rounds, 100) << "the cluster does not come to rest";
    CheckLimits();
    CheckNobodyWaitsInVain();
  }

  int evictions() const { return evictions_; }

  std::string Describe() const {
    std::string text;
    for (int i = 0; i < std::ssize(teams_); ++i) {
      absl::StrAppendFormat(&text, "\nq%d under q%d uses %d, deserves %d, may use %d", i,
                            teams_[i].parent, Used(i), teams_[i].deserved, teams_[i].capability);
    }
    for (const auto& [name, task] : tasks_) {
      absl::StrAppendFormat(
          &text,
          "\n%s of %s in q%d on %d: priority %d, %d cards, minimum %d, rack %v, protected %v", name,
          task.job, task.team, task.node, task.priority, task.cards, task.minimum, task.needs_rack,
          task.is_protected);
    }
    return text;
  }

 private:
  void AddTeam(int parent, int deserved, v1::Changes& changes) {
    const int capability = generator_.OneIn(3) ? deserved + generator_.Below(4) : kNoLimit;
    v1::Queue& queue = *changes.add_queues();
    queue.mutable_metadata()->set_name(absl::StrCat("q", teams_.size()));
    v1::QueueSpec& spec = *queue.mutable_spec();
    if (parent >= 0) spec.set_parent(absl::StrCat("q", parent));
    (*spec.mutable_deserved())["nvidia.com/gpu"].set_value(absl::StrCat(deserved));
    if (capability != kNoLimit)
      (*spec.mutable_capability())["nvidia.com/gpu"].set_value(absl::StrCat(capability));
    teams_.push_back({parent, deserved, capability});
  }

  void AddJob() {
    const int size = generator_.OneOf({1, 1, 1, 2, 3});
    const Task task{absl::StrCat("j", ++names_), 2 + generator_.Below(4),
                    generator_.Below(3),         generator_.OneOf({1, 1, 2}),
                    1 + generator_.Below(size),  size > 1 && generator_.OneIn(3),
                    generator_.OneIn(10)};
    v1::Changes changes;
    v1::PodGroup& group = *changes.add_pod_groups();
    group.mutable_metadata()->set_name(task.job);
    group.mutable_spec()->set_min_member(task.minimum);
    group.mutable_spec()->set_queue(absl::StrCat("q", task.team));
    engine_->Apply(changes, now_);
    for (int i = 0; i < size; ++i) AddPod(task);
  }

  void AddPod(Task task) {
    const std::string name = absl::StrCat("p", ++names_);
    v1::Pod& pod = task.pod = test::GpuPod(name);
    (*pod.mutable_spec()
          ->mutable_containers(0)
          ->mutable_resources()
          ->mutable_limits())["nvidia.com/gpu"]
        .set_value(absl::StrCat(task.cards));
    pod.mutable_spec()->set_priority(task.priority);
    auto& annotations = *pod.mutable_metadata()->mutable_annotations();
    annotations["scheduling.k8s.io/group-name"] = task.job;
    if (task.needs_rack) annotations["kueue.x-k8s.io/podset-required-topology"] = "rack";
    if (task.is_protected) (*pod.mutable_metadata()->mutable_labels())["protected"] = "yes";
    task.node = -1;
    engine_->Apply(test::Objects({}, {pod}), now_);
    EXPECT_TRUE(engine_->Wait(test::For<v1::WaitRequest>(pod), now_).ok());
    tasks_[name] = std::move(task);
  }

  void Delete(const std::string& name) {
    v1::Changes changes;
    *changes.add_deleted_pods() = test::Ref(name);
    engine_->Apply(changes, now_);
    tasks_.erase(name);
  }

  void EndJob(
      const std::string job) {  // NOLINT(performance-unnecessary-value-param): its task goes.
    for (const auto& [name, task] : std::map(tasks_)) {
      if (task.job == job) Delete(name);
    }
  }

  // Returns whether anything happened.
  bool Round() {
    const v1::WatchResponse news = engine_->Announce(now_ += absl::Milliseconds(1));
    EXPECT_EQ(engine_->CheckInvariants(), absl::OkStatus());
    for (const v1::Proposal& proposal : news.proposals()) CheckVictims(proposal);
    std::vector<std::string> victims;
    for (const v1::Proposal& proposal : news.proposals()) {
      v1::ReviewRequest review;
      review.set_proposal_id(proposal.id());
      EXPECT_TRUE(engine_->Review(review, now_)->accepted()) << news.ShortDebugString();
      for (const v1::Eviction& eviction : proposal.evictions()) victims.push_back(eviction.name());
    }
    CheckNoVictimIsNeedless(news);
    for (const v1::PodRef& ref : news.retry()) Try(ref);
    for (const std::string& name : victims) {
      const Task again = tasks_.at(name);
      Delete(name);
      AddPod(again);
      ++evictions_;
    }
    return !news.proposals().empty() || !news.retry().empty();
  }

  void Try(const v1::PodRef& ref) {
    const v1::AllocateResponse response =
        *engine_->Allocate(test::For<v1::AllocateRequest>(ref), now_);
    if (!response.has_grant()) {
      EXPECT_TRUE(engine_->Wait(test::For<v1::WaitRequest>(ref), now_).ok());
      return;
    }
    Task& task = tasks_.at(ref.name());
    task.node = std::stoi(response.grant().node());
    engine_->Apply(test::Objects({}, {test::Bound(task.pod, response.grant())}), now_);
  }

  int CardsOf(auto counts) const {
    int cards = 0;
    for (const auto& [name, task] : tasks_)
      cards += task.node >= 0 && counts(task) ? task.cards : 0;
    return cards;
  }
  int Used(int team) const {
    return CardsOf(
        [&](const Task& task) { return task.team == team || teams_[task.team].parent == team; });
  }
  int Running(const Task& of) const {
    return CardsOf([&](const Task& task) { return task.job == of.job; }) / of.cards;
  }
  bool Holds(int team, int more, int Team::* limit) const {
    return Used(team) + more <= teams_[team].*limit;
  }
  bool HoldsUpTheTree(int team, int more, int Team::* limit) const {
    return Holds(team, more, limit) && Holds(teams_[team].parent, more, limit);
  }

  bool MayReclaim(int claimant, int cards, int victim) const {
    const int own = teams_[claimant].parent;
    const int other = teams_[victim].parent;
    return Holds(claimant, cards, &Team::deserved) && !Holds(victim, 0, &Team::deserved) &&
           (own == other ||
            (Holds(own, cards, &Team::deserved) && !Holds(other, 0, &Team::deserved)));
  }

  void CheckVictims(const v1::Proposal& proposal) const {
    for (const v1::Eviction& eviction : proposal.evictions()) {
      const Task& victim = tasks_.at(eviction.name());
      const Task& preemptor = tasks_.at(proposal.placements(0).pod().name());
      EXPECT_FALSE(victim.is_protected) << eviction.reason();
      EXPECT_TRUE(victim.team != preemptor.team || victim.priority < preemptor.priority)
          << eviction.reason();
    }
  }

  // Puts the waiting pods where the engine keeps room for them.
  void AssumeNominated() {
    const v1::InventoryResponse inventory = engine_->Inventory({});
    for (const v1::NodeInventory& node : inventory.nodes()) {
      for (const v1::DeviceInventory& device : node.devices()) {
        for (const v1::Resident& resident : device.residents()) {
          if (resident.reserved()) tasks_.at(resident.pod().name()).node = std::stoi(node.name());
        }
      }
    }
  }

  // Once all that is proposed has happened, no victim could be back on its node.
  void CheckNoVictimIsNeedless(const v1::WatchResponse& news) {
    if (news.proposals().empty()) return;
    const std::map<std::string, Task> before = tasks_;
    for (const v1::Proposal& proposal : news.proposals()) {
      for (const v1::Eviction& eviction : proposal.evictions())
        tasks_.at(eviction.name()).node = -1;
    }
    AssumeNominated();
    for (const auto& [name, was] : before) {
      const bool is_victim = was.node >= 0 && tasks_.at(name).node < 0;
      if (!is_victim || Running(was) + 1 < was.minimum) continue;
      const int node = was.node;
      const int used = CardsOf([node](const Task& other) { return other.node == node; });
      EXPECT_FALSE(used + was.cards <= kCardsPerNode &&
                   HoldsUpTheTree(was.team, was.cards, &Team::capability))
          << name << " could have stayed: " << news.ShortDebugString();
    }
    tasks_ = before;
  }

  void CheckLimits() const {
    for (int team = 0; team < std::ssize(teams_); ++team)
      EXPECT_LE(Used(team), teams_[team].capability);
    std::map<std::string, int> racks;
    for (const auto& [name, task] : tasks_) {
      if (task.node < 0) continue;
      EXPECT_GE(Running(task), task.minimum) << task.job;
      const int node = task.node;
      const int cards = CardsOf([node](const Task& other) { return other.node == node; });
      EXPECT_LE(cards, kCardsPerNode);
      const int rack = racks.try_emplace(task.job, task.node / 2).first->second;
      EXPECT_TRUE(!task.needs_rack || rack == task.node / 2) << task.job;
    }
  }

  // How many more members of the job have room, were `gone` to leave.
  int RoomFor(const Task& task, const Task* gone) const {
    int most = 0;
    for (int rack = 0; rack < kNodes / 2; ++rack) {
      const auto is_elsewhere = [&](const Task& other) {
        return other.job == task.job && other.node / 2 != rack;
      };
      if (task.needs_rack && CardsOf(is_elsewhere) > 0) continue;
      int room = 0;
      for (int node = 0; node < kNodes; ++node) {
        const int used =
            CardsOf([&](const Task& other) { return other.node == node && &other != gone; });
        if (!task.needs_rack || node / 2 == rack) room += (kCardsPerNode - used) / task.cards;
      }
      most = std::max(most, room);
    }
    return most;
  }

  void CheckNobodyWaitsInVain() const {
    for (const auto& [name, task] : tasks_) {
      if (task.node >= 0) continue;
      const int needed = std::max(task.minimum - Running(task), 1);
      if (!HoldsUpTheTree(task.team, needed * task.cards, &Team::capability)) continue;
      EXPECT_LT(RoomFor(task, nullptr), needed) << name << " has free room";
      for (const auto& [other_name, other] : tasks_) {
        const bool can_go_alone = other.node >= 0 && !other.is_protected &&
                                  (Running(other) == 1 || Running(other) > other.minimum);
        if (!can_go_alone || RoomFor(task, &other) < needed) continue;
        EXPECT_FALSE(other.team == task.team
                         ? Running(task) == 0 && other.priority < task.priority
                         : MayReclaim(task.team, needed * task.cards, other.team))
            << name << " could evict " << other_name;
      }
    }
  }

  Generator generator_;
  const std::unique_ptr<Engine> engine_ = *Engine::Create({});
  absl::Time now_ = absl::UnixEpoch();
  std::vector<Team> teams_;
  std::map<std::string, Task> tasks_;
  int names_ = 0;
  int evictions_ = 0;
};

TEST(QueuesTest, AClusterLeftAloneRestsWithNoJobWaitingThatMayStart) {
  int evictions = 0;
  for (int seed = 1; seed <= 300; ++seed) {
    World world(seed);
    for (int step = 0; step < 40; ++step) {
      world.Step();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step << world.Describe();
    }
    evictions += world.evictions();
  }
  EXPECT_GT(evictions, 1000);
}

}  // namespace
}  // namespace berth
