// However a tenant asks, it gets no more than its limits and sets no node aside.

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"

namespace berth {
namespace {

constexpr absl::Time kNow = absl::UnixEpoch();
constexpr int kCardMib = 16000;
constexpr int kLimitMib = 2 * kCardMib + 4000;

void AddContainer(v1::Pod& pod, const std::map<std::string, std::string>& limits) {
  v1::Container& container = *pod.mutable_spec()->add_containers();
  container.set_name(absl::StrCat("c", pod.spec().containers_size()));
  for (const auto& [name, amount] : limits)
    (*container.mutable_resources()->mutable_limits())[name].set_value(amount);
}

v1::Node NodeOfThreeCards(const std::string& name) {
  v1::Node node;
  node.mutable_metadata()->set_name(name);
  (*node.mutable_status()->mutable_allocatable())["cpu"].set_value("4");
  std::string& cards =
      (*node.mutable_metadata()->mutable_annotations())["hami.io/node-nvidia-register"];
  for (int i = 0; i < 3; ++i)
    absl::StrAppend(&cards, name, "-", i, ",10,", kCardMib, ",100,T4,0,true:");
  return node;
}

// Team "queue" is limited by its queue, team "quota" by its namespace, and team "free" not at all.
std::unique_ptr<Engine> EngineWithLimits() {
  v1::Changes changes;
  for (const char* name : {"n0", "n1", "n2"}) *changes.add_nodes() = NodeOfThreeCards(name);
  for (const std::string team : {"queue", "quota", "free"}) {
    v1::Queue& queue = *changes.add_queues();
    queue.mutable_metadata()->set_name(team);
    if (team != "queue") continue;
    (*queue.mutable_spec()->mutable_capability())["nvidia.com/gpu"].set_value(
        absl::StrCat(1.0 * kLimitMib / kCardMib));
  }
  v1::ResourceQuota& quota = *changes.add_resource_quotas();
  quota.mutable_metadata()->set_name("q");
  quota.mutable_metadata()->set_namespace_("quota");
  (*quota.mutable_spec()->mutable_hard())["limits.nvidia.com/gpumem"].set_value(
      absl::StrCat(kLimitMib));
  std::unique_ptr<Engine> engine = *Engine::Create({});
  EXPECT_TRUE(engine->Load(changes, kNow).empty());
  return engine;
}

v1::Pod DrawPod(Generator& generator, int number) {
  const std::string team = generator.OneOf({"queue", "quota", "free"});
  v1::Pod pod;
  v1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_name(absl::StrCat("p", number));
  metadata.set_namespace_(team);
  (*metadata.mutable_labels())["team"] = team;
  auto& annotations = *metadata.mutable_annotations();
  annotations["berth.dev/queue"] = team;
  annotations["hami.io/gpu-scheduler-policy"] =
      generator.OneOf({"binpack", "spread", "spread", "mutex"});
  if (generator.OneIn(3)) annotations["berth.dev/share-only-with"] = "team=" + team;
  if (generator.OneIn(6)) annotations["berth.dev/avoid-sharing-with"] = "team=free";
  AddContainer(pod, {{"nvidia.com/gpu", generator.OneOf({"1", "1", "2"})},
                     {"nvidia.com/gpumem", generator.OneOf({"1600", "4000"})}});
  return pod;
}

bool KeepsOthersOff(const v1::Resident& resident) {
  const auto& annotations = resident.annotations();
  return annotations.at("hami.io/gpu-scheduler-policy") == "mutex" ||
         annotations.contains("berth.dev/share-only-with") ||
         annotations.contains("berth.dev/avoid-sharing-with");
}

// By team, what it uses or denies to others.
std::map<std::string, int> ChargedMib(const v1::InventoryResponse& inventory) {
  std::map<std::string, int> charged;
  for (const v1::NodeInventory& node : inventory.nodes()) {
    for (const v1::DeviceInventory& device : node.devices()) {
      std::map<std::string, int> used;
      std::set<std::string> closers;
      for (const v1::Resident& resident : device.residents()) {
        used[resident.pod().namespace_()] += resident.memory_mib();
        if (KeepsOthersOff(resident)) closers.insert(resident.pod().namespace_());
      }
      for (const auto& [team, mib] : used) charged[team] += closers.contains(team) ? kCardMib : mib;
    }
  }
  return charged;
}

TEST(TenantsTest, GetNoMoreThanTheirLimitsByKeepingOthersOff) {
  Generator generator(1);
  const std::unique_ptr<Engine> engine = EngineWithLimits();
  std::vector<v1::PodRef> granted;
  std::map<std::string, int> most;
  for (int step = 0; step < 5000; ++step) {
    v1::AllocateRequest request;
    *request.mutable_pod() = DrawPod(generator, step);
    const v1::AllocateResponse response = *engine->Allocate(request, kNow);
    if (response.has_grant()) granted.push_back(response.grant().pod());
    if (!granted.empty() && generator.OneIn(response.has_grant() ? 4 : 2)) {
      std::swap(granted[generator.Below(granted.size())], granted.back());
      v1::Changes changes;
      *changes.add_deleted_pods() = granted.back();
      granted.pop_back();
      engine->Apply(changes, kNow);
    }

    const v1::InventoryResponse inventory = engine->Inventory({});
    std::map<std::string, int> charged = ChargedMib(inventory);
    ASSERT_EQ(inventory.quotas(0).used(), charged["quota"]) << "step " << step;
    for (const auto& [team, mib] : charged) most[team] = std::max(most[team], mib);
  }
  EXPECT_EQ(most["queue"], kLimitMib);
  EXPECT_EQ(most["quota"], kLimitMib);
  EXPECT_GT(most["free"], kLimitMib);
}

// Runs `odd` on the one node, and returns whether a pod that asks for `cpu` and a card still fits.
bool FitsBeside(v1::Pod odd, const std::string& cpu) {
  odd.mutable_metadata()->set_name("odd");
  odd.mutable_spec()->set_node_name("n");
  v1::Changes changes;
  *changes.add_nodes() = NodeOfThreeCards("n");
  *changes.add_pods() = std::move(odd);
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  EXPECT_EQ(engine->Load(changes, kNow).size(), 1);
  v1::FilterRequest request;
  request.mutable_pod()->mutable_metadata()->set_name("p");
  AddContainer(*request.mutable_pod(), {{"cpu", cpu}, {"nvidia.com/gpu", "1"}});
  return !engine->Filter(request)->nodes().empty();
}

TEST(TenantsTest, APodOfVeryManyContainersIsChargedForAll) {
  v1::Pod pod;
  for (int i = 0; i < 3000; ++i) AddContainer(pod, {{"cpu", "1m"}, {absl::StrCat("x/", i), "1Pi"}});
  EXPECT_TRUE(FitsBeside(pod, "1"));
  EXPECT_FALSE(FitsBeside(pod, "1001m"));
}

TEST(TenantsTest, APodOfVeryManyResourcesIsChargedForItsCpu) {
  std::map<std::string, std::string> limits = {{"cpu", "3"}};
  for (int i = 0; i < 3000; ++i) limits[absl::StrCat("x/", i)] = "1";
  v1::Pod pod;
  AddContainer(pod, limits);
  EXPECT_TRUE(FitsBeside(pod, "1"));
  EXPECT_FALSE(FitsBeside(pod, "1001m"));
}

}  // namespace
}  // namespace berth
