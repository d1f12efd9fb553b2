#include <format>
#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/plain_manifests.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string Tainted(std::string_view name, int cards, std::string_view key) {
  return Node(name, cards) +
         std::format("\n  spec: {{taints: [{{key: {}, value: a, effect: NoSchedule}}]}}", key);
}

// The last two nodes have no card to give, so their taints are not the cause.
ShellResult Capacity(const std::string& flags) {
  return Berth("capacity " + flags, Tainted("a0", 8, "gpu") + Tainted("a1", 8, "gpu") +
                                        Tainted("b0", 4, "beta") + Tainted("c0", 0, "master") +
                                        Tainted("d0", 1, "full") + Pod("web", 1, "nodeName: d0"));
}

TEST(Capacity, OffersToTolerateTheTaintsThatAreTheCause) {
  const std::string shape = "--resources nvidia.com/gpu=1";
  EXPECT_THAT(Capacity(shape),
              Prints(ContainsRegex("More that fit: +0\n"),
                     HasSubstr("add --tolerate gpu=a:NoSchedule,beta=a:NoSchedule\n")));
  EXPECT_THAT(Capacity(shape + " --tolerate gpu=a:NoSchedule,beta=a:NoSchedule"),
              Prints(ContainsRegex("More that fit: +20,"), Not(HasSubstr("--tolerate"))));
  EXPECT_THAT(Capacity("web"),
              Prints(HasSubstr("give the pod tolerations for gpu=a:NoSchedule, ")));
  EXPECT_THAT(Capacity("--resources nvidia.com/gpu=9"), Prints(Not(HasSubstr("--tolerate"))));
}

TEST(Capacity, ATolerationMayLeaveOutItsValueOrItsEffect) {
  const std::string flags = "--resources nvidia.com/gpu=1 --tolerate ";
  for (const std::string right : {"gpu", "gpu=a", "gpu:NoSchedule", "other --tolerate gpu"})
    EXPECT_THAT(Capacity(flags + right), Prints(ContainsRegex("More that fit: +16,"))) << right;
  for (const std::string wrong : {"gpu=b", "gpu:NoExecute"})
    EXPECT_THAT(Capacity(flags + wrong), Prints(ContainsRegex("More that fit: +0\n"))) << wrong;
  for (const std::string malformed : {"gpu:Never", "=a", "gpu=a=b"})
    EXPECT_THAT(Capacity(flags + malformed), Fails(1, "is not KEY[=VALUE][:EFFECT]")) << malformed;
  EXPECT_THAT(Capacity("--tolerate gpu"), Fails(2, "--resources"));
}

}  // namespace
}  // namespace berth
