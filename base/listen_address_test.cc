#include "base/listen_address.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string Outcome(const std::string& text) {
  const absl::StatusOr<ListenAddress> address = ListenAddress::Parse(text);
  return address.ok() ? address->ToString() : address.status().ToString();
}

TEST(ListenAddressTest, AcceptsLoopbackAndSockets) {
  for (const char* text : {"127.0.0.1:0", "127.8.9.1:65535", "[::1]:50051", "unix:berth.sock"}) {
    EXPECT_EQ(Outcome(text), text);
  }
  EXPECT_EQ(Outcome("localhost:80"), "127.0.0.1:80");
  EXPECT_EQ(Outcome("unix:///run/berth.sock"), "unix:/run/berth.sock");
}

TEST(ListenAddressTest, RefusesHostsThatOthersCouldReach) {
  for (const char* text : {"0.0.0.0:1", "[::]:1", ":1", "192.0.2.1:1", "127.0.0.1.example:1",
                           "[::ffff:192.0.2.1]:1", "[::1:1", "dns:///localhost:1", "vsock:3:1"}) {
    EXPECT_THAT(Outcome(text),
                AllOf(HasSubstr("INVALID_ARGUMENT"), HasSubstr(text), HasSubstr("not loopback")));
  }
}

TEST(ListenAddressTest, TakesAnyNumericHostWhereTheNetworkMayReachIt) {
  constexpr auto kNetwork = ListenAddress::Reach::kNetwork;
  EXPECT_EQ(ListenAddress::Parse("0.0.0.0:1", kNetwork)->ToString(), "0.0.0.0:1");
  EXPECT_EQ(ListenAddress::Parse("[::]:1", kNetwork)->ToString(), "[::]:1");
  EXPECT_THAT(ListenAddress::Parse("berth.example:1", kNetwork).status().message(),
              HasSubstr("not an IP address"));
}

TEST(ListenAddressTest, RefusesBadPorts) {
  for (const char* text : {"", "127.0.0.1", "127.0.0.1:", "127.0.0.1:-1", "127.0.0.1: 1",
                           "127.0.0.1:65536", "127.0.0.1:http", "unix-abstract:berth"}) {
    EXPECT_THAT(Outcome(text), HasSubstr("port is not a number")) << text;
  }
}

TEST(ListenAddressTest, RefusesBadSocketPaths) {
  EXPECT_THAT(Outcome("unix:"), HasSubstr("no path"));
  EXPECT_THAT(Outcome("unix://host/berth.sock"), HasSubstr("no path"));
  EXPECT_THAT(Outcome("unix:a%2Fb"), HasSubstr("'%'"));
  EXPECT_TRUE(ListenAddress::Parse("unix:" + std::string(107, 'x')).ok());
  EXPECT_THAT(Outcome("unix:" + std::string(108, 'x')), HasSubstr("at most 107"));
}

}  // namespace
}  // namespace berth
