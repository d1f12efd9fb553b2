// In any order of events, grants overcommit nothing and the ledger can be rebuilt or emptied.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"

namespace berth {
namespace {

constexpr absl::Time kNow = absl::UnixEpoch();

v1::InventoryResponse InventoryOf(const Engine& engine) {
  v1::InventoryRequest request;
  request.set_brief(true);
  v1::InventoryResponse inventory = engine.Inventory(request);
  // Which plain card a pod is on is only a guess, which may differ after a restart.
  for (v1::NodeInventory& node : *inventory.mutable_nodes()) {
    auto& devices = *node.mutable_devices();
    if (devices.empty() || !devices[0].plain()) continue;
    for (int i = 1; i < devices.size(); ++i) {
      devices[0].mutable_used()->set_slots(devices[0].used().slots() + devices[i].used().slots());
    }
    devices.DeleteSubrange(1, devices.size() - 1);
    devices[0].mutable_used()->clear_cores();
    devices[0].clear_residents();
  }
  return inventory;
}

void ExpectNothingOverbooked(const v1::InventoryResponse& inventory) {
  for (const v1::QuotaUse& quota : inventory.quotas()) EXPECT_LE(quota.used(), quota.limit());
  for (const v1::NodeInventory& node : inventory.nodes()) {
    for (const v1::ResourceUse& use : node.resources()) {
      EXPECT_LE(use.used(), use.allocatable()) << node.name() << " " << use.name();
    }
    for (const v1::DeviceInventory& device : node.devices()) {
      // Adds up the residents afresh, leaving out those that have not started beside the others.
      v1::DeviceAmounts running;
      unsigned used_slices = 0;
      for (const v1::Resident& resident : device.residents()) {
        if (resident.container().starts_with("init")) continue;
        running.set_memory_mib(running.memory_mib() + resident.memory_mib());
        // An instance has its own cores.
        if (!resident.has_placement()) running.set_cores(running.cores() + resident.cores());
        const unsigned slices = ((1U << resident.placement().size()) - 1)
                                << resident.placement().start();
        EXPECT_EQ(used_slices & slices, 0) << device.id();
        used_slices |= slices;
      }
      EXPECT_LE(running.memory_mib(), device.used().memory_mib()) << device.id();
      EXPECT_LE(running.cores(), device.used().cores()) << device.id();
      EXPECT_LE(device.used().memory_mib(), device.capacity().memory_mib()) << device.id();
      EXPECT_LE(device.used().cores(), device.capacity().cores()) << device.id();
      EXPECT_LE(device.used().slots(), device.capacity().slots()) << device.id();
      if (device.state() != v1::DeviceInventory::STATE_IN_SERVICE) {
        EXPECT_TRUE(device.residents().empty()) << device.id();
      }
    }
  }
}

class LedgerTest : public testing::TestWithParam<uint64_t> {
 protected:
  LedgerTest()
      : generator_(GetParam()), config_(generator_.Config()), engine_(*Engine::Create(config_)) {
    v1::Changes fleet;
    for (int i = 0; i < 12; ++i) *fleet.add_nodes() = generator_.Node(absl::StrCat("n", i));
    *fleet.add_resource_quotas() = generator_.Quota();
    EXPECT_TRUE(engine_->Load(fleet, kNow).empty());
  }

  void Arrive(const std::string& name) {
    v1::AllocateRequest request;
    *request.mutable_pod() = generator_.Pod(name);
    const v1::AllocateResponse response = *engine_->Allocate(request, kNow);
    if (response.has_grant()) granted_[name] = {request.pod(), response.grant()};
  }

  // Moves one pod a step further through its life, or ends it.
  void Advance(bool to_the_end) {
    const auto entry = std::next(granted_.begin(), generator_.Below(granted_.size()));
    auto& [pod, grant] = entry->second;
    v1::Changes changes;
    if (to_the_end) {
      *changes.add_deleted_pods() = grant.pod();
      granted_.erase(entry);
    } else if (pod.spec().node_name().empty()) {
      pod.mutable_spec()->set_node_name(grant.node());
      pod.mutable_metadata()->mutable_annotations()->insert(grant.annotations().begin(),
                                                            grant.annotations().end());
      *changes.add_pods() = pod;
    } else {
      for (const v1::Container& container : pod.spec().init_containers()) {
        v1::ContainerStatus& status = *pod.mutable_status()->add_init_container_statuses();
        status.set_name(container.name());
        status.mutable_state()->mutable_terminated();
      }
      *changes.add_pods() = pod;
    }
    EXPECT_TRUE(engine_->Apply(changes, kNow).empty());
  }

  void Restart() {
    Snapshot snapshot = *engine_->TakeSnapshot();
    engine_ = *Engine::Create(config_);
    engine_->BeginSnapshot();
    while (const auto part = snapshot.NextPart()) EXPECT_TRUE(engine_->Apply(*part, kNow).empty());
    engine_->EndSnapshot();
  }

  void PlanSomePods() {
    v1::Changes pending;
    for (int i = 0; i < 20; ++i) *pending.add_pods() = generator_.Pod(absl::StrCat("pending", i));
    engine_->Apply(pending, kNow);
    EXPECT_GE(engine_->Plan(kNow)->pods_size(), 20);
  }

  std::string InventoryText() const { return InventoryOf(*engine_).DebugString(); }

  void RunSteps() {
    const std::string empty = InventoryText();
    for (int step = 0; step < 600 && !HasFailure(); ++step) {
      Arrive(absl::StrCat("p", step));
      if (!granted_.empty()) Advance(generator_.OneIn(4));
      ExpectNothingOverbooked(engine_->Inventory({}));
      if (step % 50 != 0) continue;
      const std::string before = InventoryText();
      PlanSomePods();
      EXPECT_EQ(InventoryText(), before) << "after a plan at step " << step;
      Restart();
      EXPECT_EQ(InventoryText(), before) << "after a restart at step " << step;
    }
    EXPECT_GT(granted_.size(), 10);
    while (!granted_.empty()) Advance(true);
    EXPECT_EQ(InventoryText(), empty);
  }

 private:
  Generator generator_;
  v1::Config config_;
  std::unique_ptr<Engine> engine_;
  std::map<std::string, std::pair<v1::Pod, v1::Grant>> granted_;
};

TEST_P(LedgerTest, StaysSoundThroughArrivalsPlansRestartsAndDepartures) { RunSteps(); }

INSTANTIATE_TEST_SUITE_P(Seeds, LedgerTest, testing::Range<uint64_t>(1, 13));

}  // namespace
}  // namespace berth
