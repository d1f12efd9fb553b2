#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/support/relay.h"
#include "tests/support/service_fixture.h"

namespace berth::test {
namespace {

using absl::StatusCode;
using ListenTest = ServiceFixture;

TEST_F(ListenTest, AnAddressIsCheckedBeforeAnythingIsBound) {
  EXPECT_THAT(ServeAlso("127.0.0.1:http"), FailsWith(StatusCode::kInvalidArgument, "port"));
}

TEST_F(ListenTest, APortHasOneServerUntilItShutsDown) {
  const auto first = ServeAlso("127.0.0.1:0").value();
  const std::string& address = first->address();
  EXPECT_THAT(address, ::testing::MatchesRegex(R"(127\.0\.0\.1:[1-9][0-9]*)"));
  EXPECT_THAT(ServeAlso(address), FailsWith(StatusCode::kUnavailable, address));
  EXPECT_THAT(Client(address).Inventory(), Succeeds());

  first->Shutdown();
  first->Shutdown();
  EXPECT_THAT(ServeAlso(address), Succeeds());
}

TEST_F(ListenTest, ALiveSocketIsNotStolen) {
  Serve(v1::Changes());
  EXPECT_THAT(ServeAlso(kAddress), FailsWith(StatusCode::kAlreadyExists, "another server"));
  EXPECT_TRUE(IsReady());
}

TEST_F(ListenTest, AnotherProgramsSocketIsTakenOnlyOnceStale) {
  const int listener = ListenOn(kSocketPath);
  EXPECT_THAT(ServeAlso(kAddress), FailsWith(StatusCode::kAlreadyExists, "another server"));
  close(listener);
  ASSERT_TRUE(std::filesystem::is_socket(kSocketPath));
  Serve(v1::Changes());
  EXPECT_TRUE(IsReady());
}

TEST_F(ListenTest, APathStaysClaimedIfItsSocketIsRemoved) {
  Serve();
  std::filesystem::remove(kSocketPath);
  EXPECT_THAT(ServeAlso(kAddress), FailsWith(StatusCode::kAlreadyExists, "another server"));
}

TEST_F(ListenTest, ARegularFileIsLeftAlone) {
  std::ofstream(kSocketPath) << "notes";
  EXPECT_THAT(ServeAlso(kAddress), FailsWith(StatusCode::kAlreadyExists, "not a socket"));
  EXPECT_EQ(std::filesystem::file_size(kSocketPath), 5);
}

TEST_F(ListenTest, AMissingFolderIsNamed) {
  EXPECT_THAT(ServeAlso("unix:absent/berth.sock"),
              FailsWith(StatusCode::kNotFound, "absent/berth.sock"));
}

TEST_F(ListenTest, TheSocketIsPrivateAndGoesAtShutdown) {
  using std::filesystem::perms;
  Serve();
  EXPECT_EQ(std::filesystem::status(kSocketPath).permissions() & ~perms::owner_all, perms::none);
  server->Shutdown();
  EXPECT_FALSE(std::filesystem::exists(kSocketPath));
}

}  // namespace
}  // namespace berth::test
