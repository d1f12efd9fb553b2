#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "client/files/test_files.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::FieldsAre;
using testing::HasSubstr;

ShellResult Simulate(std::string_view rest) {
  WriteTestFile("nodes.csv",
                "sn,cpu_milli,memory_mib,gpu,model\nn1,8000,8192,2,T4\nn2,8000,8192,1,A10");
  WriteTestFile("pods.csv", R"(name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec
pair,1000,1024,2,1000,
share,1000,1024,1,400,
=late,1000,1024,1,100,T4
)");
  return Shell(absl::StrCat("berth simulate --nodes nodes.csv --pods pods.csv ", rest));
}

TEST(Simulate, ReplaysInFileOrderAndWritesPlacements) {
  EXPECT_THAT(Simulate("--policy best-fit --placements out.csv"),
              FieldsAre(0,
                        AllOf(HasSubstr("Policy best-fit on 2 nodes with 3 GPUs"),
                              HasSubstr("demand never reached 100%"),
                              ContainsRegex("in the end +80.00%"), ContainsRegex("refused +1\n")),
                        HasSubstr("done (1 of 1)")));
  EXPECT_EQ(Shell("cat out.csv").out, "pod,node,cards\npair,n1,0|1\nshare,n2,0\n'=late,,\n");
}

TEST(Simulate, AveragesSeeds) {
  const ShellResult result = Simulate("--load 1.3 --seeds 3 -o json");
  EXPECT_THAT(result.err, AllOf(HasSubstr("seed 1 done"), HasSubstr("(3 of 3)")));
  const auto report = ParseJson(result.out).fields();
  EXPECT_EQ(report.at("policy").string_value(), "lookahead");
  EXPECT_EQ(report.at("runs").list_value().values_size(), 3);
  EXPECT_GT(report.at("allocationAt100").struct_value().fields().at("mean").number_value(), 0);
  EXPECT_EQ(Simulate("--load 1.3 --seeds 3 -o json").out, result.out);
}

TEST(Simulate, RefusesBadInput) {
  EXPECT_THAT(Simulate("--seeds 3"), Fails(2, "--load"));
  EXPECT_THAT(Simulate("--policy tetris"), Fails(2, "best-fit"));
  EXPECT_THAT(Simulate("--placements ./pods.csv"), Fails(1, "would overwrite the input"));
  EXPECT_THAT(Simulate("--placements absent/out.csv"), Fails(1, "cannot write to absent/out.csv"));
  EXPECT_THAT(Simulate("--placements /dev/full >/dev/null"), Fails(1, "cannot write to /dev/full"));
  EXPECT_THAT(Shell("berth simulate --nodes pods.csv --pods nodes.csv"),
              Fails(1, "pods.csv:1: the header lacks sn"));
}

}  // namespace
}  // namespace berth
