// On small clusters, the placing of a gang is checked against every possible placement.

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/fleets/fleets.h"
#include "tests/properties/generator.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

constexpr int kUnitMib = test::kCardMemoryMib / 8;

// An A100's instances: the MiB to ask for, and the memory slices of each place where it may lie.
struct Profile {
  int memory_mib;
  std::vector<unsigned> places;
};
const std::array<Profile, 3>& Profiles() {
  static const std::array<Profile, 3> kProfiles = {
      {{4000, {1, 2, 4, 8, 16, 32, 64}}, {9000, {0x03, 0x0c, 0x30}}, {19000, {0x0f, 0xf0}}}};
  return kProfiles;
}

struct Machine {
  int cards;
  int cpus;
  int rack;
  bool is_special;
};

struct Worker {
  int cards;
  // In eighths of a card, or with MIG a profile.
  int size;
  int cpus;
  bool needs_special;
  // Those that say so share one rack.
  bool in_rack;
  // Two members have each number, and start together in one rack. Negative for none.
  int pair;
};

struct Case {
  bool is_mig = false;
  std::vector<Machine> machines;
  std::vector<Worker> workers;
  int minimum = 1;
};

Case Draw(Generator& generator, bool is_mig) {
  Case drawn{is_mig};
  for (int i = 1 + generator.Below(3); i > 0; --i) {
    drawn.machines.push_back({1 + generator.Below(is_mig ? 1 : 3), 3 + generator.Below(6),
                              generator.Below(2), generator.OneIn(2)});
  }
  const bool has_pairs = generator.OneIn(3);
  const int count = 2 + generator.Below(5);
  for (int i = 0; i < count; ++i) {
    Worker worker{is_mig ? 1 : generator.OneOf({1, 1, 2}),
                  is_mig ? generator.Below(3) : generator.OneOf({2, 3, 4, 5, 8}),
                  1 + generator.Below(3), generator.OneIn(6), !has_pairs && generator.OneIn(3)};
    if (i > 0 && generator.OneIn(2)) worker = drawn.workers.back();
    worker.pair = has_pairs && i < count / 2 * 2 ? i / 2 : -1;
    drawn.workers.push_back(worker);
  }
  drawn.minimum = generator.OneIn(3) ? 1 + generator.Below(count) : count;
  return drawn;
}

std::string Describe(const Case& drawn) {
  std::string text = absl::StrCat("minimum ", drawn.minimum);
  for (const auto& [cards, cpus, rack, is_special] : drawn.machines)
    absl::StrAppendFormat(&text, "\nnode: %d cards, %d CPUs, rack %d, special %v", cards, cpus,
                          rack, is_special);
  for (const auto& [cards, size, cpus, special, in_rack, pair] : drawn.workers) {
    absl::StrAppendFormat(&text,
                          "\npod: %d cards of size %d, %d CPUs, special %v, in rack %v, pair %d",
                          cards, size, cpus, special, in_rack, pair);
  }
  return text;
}

v1::Changes ObjectsOf(const Case& drawn) {
  v1::Changes changes;
  for (const Machine& machine : drawn.machines) {
    v1::Node node = test::GpuNode(absl::StrCat(changes.nodes_size()), machine.cards);
    v1::ObjectMeta& metadata = *node.mutable_metadata();
    if (drawn.is_mig)
      (*metadata.mutable_annotations())["hami.io/node-nvidia-register"] =
          test::MigCards(machine.cards);
    (*metadata.mutable_labels())["rack"] = absl::StrCat(machine.rack);
    if (machine.is_special) (*metadata.mutable_labels())["special"] = "yes";
    (*node.mutable_status()->mutable_allocatable())["cpu"].set_value(absl::StrCat(machine.cpus));
    *changes.add_nodes() = node;
  }
  for (int rack = 0; rack < 2; ++rack) {
    v1::HyperNode& hyper_node = *changes.add_hyper_nodes();
    hyper_node.mutable_metadata()->set_name(absl::StrCat("rack", rack));
    hyper_node.mutable_spec()->set_tier(1);
    v1::HyperNodeMember& member = *hyper_node.mutable_spec()->add_members();
    member.set_type("Node");
    (*member.mutable_selector()->mutable_label_match()->mutable_match_labels())["rack"] =
        absl::StrCat(rack);
  }
  v1::PodGroup& group = *changes.add_pod_groups();
  group.mutable_metadata()->set_name("g");
  group.mutable_spec()->set_min_member(drawn.minimum);
  if (drawn.workers[0].pair >= 0) {
    v1::SubGroupPolicy& policy = *group.mutable_spec()->add_sub_group_policy();
    policy.set_sub_group_size(2);
    policy.add_match_label_keys("pair");
    policy.mutable_network_topology()->set_highest_tier_allowed(1);
  }
  for (const Worker& worker : drawn.workers) {
    v1::Pod pod =
        test::GpuPod(absl::StrCat(changes.pods_size()),
                     drawn.is_mig ? Profiles()[worker.size].memory_mib : worker.size * kUnitMib);
    auto& limits =
        *pod.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_limits();
    limits["nvidia.com/gpu"].set_value(absl::StrCat(worker.cards));
    limits["cpu"].set_value(absl::StrCat(worker.cpus));
    if (worker.needs_special) (*pod.mutable_spec()->mutable_node_selector())["special"] = "yes";
    auto& annotations = *pod.mutable_metadata()->mutable_annotations();
    annotations["scheduling.k8s.io/group-name"] = "g";
    if (worker.in_rack) annotations["kueue.x-k8s.io/podset-required-topology"] = "rack";
    if (worker.pair >= 0)
      (*pod.mutable_metadata()->mutable_labels())["pair"] = absl::StrCat(worker.pair);
    *changes.add_pods() = pod;
  }
  return changes;
}

// Tries every node, and every choice of cards or of a place on a card, for each member in turn.
class BruteForce {
 public:
  // With `only`, each member goes on that node, or nowhere for a negative one.
  explicit BruteForce(const Case& drawn, std::vector<int> only = {})
      : drawn_(drawn),
        only_(std::move(only)),
        cpus_(drawn.machines.size()),
        used_(drawn.machines.size()) {}

  bool Fits() {
    const size_t next = nodes_.size();
    if (next == drawn_.workers.size()) return KeepsTogether();
    if (std::ranges::count(nodes_, -1) > std::ssize(drawn_.workers) - drawn_.minimum) return false;
    for (int node = -1; node < std::ssize(drawn_.machines); ++node) {
      if (!only_.empty() && only_[next] != node) continue;
      nodes_.push_back(node);
      if (node < 0 ? Fits() : FitsOn(drawn_.workers[next], node)) return true;
      nodes_.pop_back();
    }
    return false;
  }

 private:
  bool FitsOn(const Worker& worker, int node) {
    const Machine& machine = drawn_.machines[node];
    if ((worker.needs_special && !machine.is_special) || cpus_[node] + worker.cpus > machine.cpus)
      return false;
    cpus_[node] += worker.cpus;
    const std::array<unsigned, 3> before = used_[node];
    const auto goes_on = [&](bool has_room) {
      if (has_room && Fits()) return true;
      used_[node] = before;
      return false;
    };
    if (drawn_.is_mig) {
      for (const unsigned place : Profiles()[worker.size].places) {
        used_[node][0] |= place;
        if (goes_on((before[0] & place) == 0)) return true;
      }
    }
    for (unsigned cards = 1; !drawn_.is_mig && cards < 1U << machine.cards; ++cards) {
      for (int card = 0; card < machine.cards; ++card)
        used_[node][card] += (cards >> card & 1) * worker.size;
      if (goes_on(std::popcount(cards) == worker.cards && std::ranges::max(used_[node]) <= 8))
        return true;
    }
    cpus_[node] -= worker.cpus;
    return false;
  }

  bool KeepsTogether() const {
    // By pair, and under -1 for those that asked for a rack. A rack of -1 is for one left out.
    std::map<int, std::set<int>> racks;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const Worker& worker = drawn_.workers[i];
      const int rack = nodes_[i] < 0 ? -1 : drawn_.machines[nodes_[i]].rack;
      if (worker.pair >= 0 || (worker.in_rack && rack >= 0)) racks[worker.pair].insert(rack);
    }
    return std::ssize(nodes_) - std::ranges::count(nodes_, -1) >= drawn_.minimum &&
           std::ranges::all_of(racks, [](const auto& entry) { return entry.second.size() == 1; });
  }

  const Case& drawn_;
  const std::vector<int> only_;
  std::vector<int> nodes_;
  std::vector<int> cpus_;
  // By node and card, the eighths in use, or with MIG the slices.
  std::vector<std::array<unsigned, 3>> used_;
};

// Returns whether it fits.
bool Check(const Case& drawn) {
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  EXPECT_TRUE(engine->Load(ObjectsOf(drawn), absl::UnixEpoch()).empty());
  const v1::Plan plan = *engine->Plan(absl::UnixEpoch());
  std::vector<int> nodes;
  for (const v1::PlannedPod& pod : plan.pods())
    nodes.push_back(pod.has_node() ? std::stoi(pod.node()) : -1);
  const bool fits = BruteForce(drawn).Fits();
  EXPECT_EQ(std::ranges::max(nodes) >= 0, fits) << plan.pods(0).reason();
  EXPECT_TRUE(!fits || BruteForce(drawn, nodes).Fits()) << "nodes " << absl::StrJoin(nodes, " ");
  return fits;
}

class GangsTest : public testing::TestWithParam<bool> {};

TEST_P(GangsTest, StartsJustWhenSomePlacementFits) {
  constexpr int kCases = 4000;
  Generator generator(1);
  int fitting = 0;
  for (int i = 0; i < kCases; ++i) {
    const Case drawn = Draw(generator, GetParam());
    if (Check(drawn)) ++fitting;
    ASSERT_FALSE(HasFailure()) << "case " << i << ": " << Describe(drawn);
  }
  EXPECT_GT(fitting, kCases / 5);
  EXPECT_LT(fitting, kCases * 4 / 5);
}

INSTANTIATE_TEST_SUITE_P(, GangsTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "Mig" : "Shares"; });

}  // namespace
}  // namespace berth
