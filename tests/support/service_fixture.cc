#include "tests/support/service_fixture.h"

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/time/clock.h"
#include "core/engine.h"
#include "google/protobuf/util/time_util.h"
#include "tests/support/objects.h"

namespace berth::test {

bool Eventually(absl::FunctionRef<bool()> condition) {
  const absl::Time deadline = absl::Now() + kPatience;
  while (!condition()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return true;
}

ServiceFixture::ServiceFixture() {
  std::string folder = ::testing::TempDir() + "XXXXXX";
  ABSL_PCHECK(mkdtemp(folder.data()) != nullptr);
  std::filesystem::current_path(folder);
}

void ServiceFixture::Serve(const std::optional<v1::Changes>& state) {
  server.reset();
  std::unique_ptr<Engine> engine = Engine::Create(config).value();
  if (state.has_value()) {
    EXPECT_THAT(engine->Load(*state, absl::Now()), ::testing::IsEmpty());
  }
  server = Server::Start(std::move(engine), options).value();
}

absl::StatusOr<std::unique_ptr<Server>> ServiceFixture::ServeAlso(
    const std::string& address) const {
  return Server::Start(Engine::Create(config).value(), {.listen_address = address});
}

void ServiceFixture::SetLease(absl::Duration lease, absl::Duration bind_grace) {
  using google::protobuf::util::TimeUtil;
  *config.mutable_grant_lease() =
      TimeUtil::MillisecondsToDuration(absl::ToInt64Milliseconds(lease));
  *config.mutable_bind_grace() =
      TimeUtil::MillisecondsToDuration(absl::ToInt64Milliseconds(bind_grace));
  options.expiry_interval = absl::Milliseconds(10);
}

std::vector<std::string> ServiceFixture::Residents() const {
  std::vector<std::string> names;
  const v1::InventoryResponse inventory = client.Inventory().value();
  for (const v1::NodeInventory& node : inventory.nodes()) {
    for (const v1::DeviceInventory& device : node.devices()) {
      for (const v1::Resident& resident : device.residents()) {
        names.push_back(resident.pod().name());
      }
    }
  }
  return names;
}

bool ServiceFixture::IsReady() const { return client.Inventory().value().ready(); }

v1::Grant ServiceFixture::Grant(const v1::Pod& pod) const {
  const v1::AllocateResponse response = client.Allocate(For<v1::AllocateRequest>(pod)).value();
  EXPECT_TRUE(response.has_grant()) << response.refusal().reason();
  return response.grant();
}

}  // namespace berth::test
