#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"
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

TEST(Simulate, SaysWhenNoNodeHasAPodsModel) {
  WriteTestFile("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\nn1,64000,8192,8,T4");
  WriteTestFile(
      "nan.csv",
      "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpuSpec\na,1,1,1,500,nan\nb,1,1,1,500,T4\n"
      "c,1,1,1,500,Tesla-t4\nd,1,1,1,500,NVIDIA T4");
  EXPECT_THAT(Shell("berth simulate --nodes nodes.csv --pods nan.csv").err,
              HasSubstr("no node has, such as nan, in 1 of the pods"));
}

ShellResult SimulateJobs(std::string_view more_jobs, std::string_view rest) {
  WriteTestFile("queues.csv", "queue,nodes\nowner,1\n<b>guest,0\n");
  WriteTestFile("jobs.csv", absl::StrCat("name,queue,submit_time,duration,pods,num_gpu\n"
                                         "=long,<b>guest,0,10800,2,4\nshort,owner,4200,1000,1,1\n",
                                         more_jobs));
  return Shell(absl::StrCat("berth simulate --jobs jobs.csv --queues queues.csv ", rest));
}

TEST(Simulate, ReplaysJobsOfSeveralQueues) {
  EXPECT_THAT(SimulateJobs("", "--runs runs.csv --report jobs.html").out,
              AllOf(HasSubstr("2 jobs of 2 queues on 1 node with 8 GPUs"),
                    ContainsRegex("guest +0 +1 +27.7 min +27.7 min +6.11% +1 +does not fit"),
                    HasSubstr("worse off than alone on their own nodes: 0")));
  EXPECT_EQ(Shell("cat runs.csv").out,
            "job,start,end,nodes\n'=long,0,4200,node-0|node-0\nshort,4200,5200,node-0\n"
            "'=long,5200,12460,node-0|node-0\n");
  EXPECT_THAT(Shell("cat jobs.html").out, AllOf(HasSubstr("&lt;b&gt;guest"), HasSubstr("27.7")));
}

TEST(Simulate, TriesOtherCheckpointsAndSettingsOnJobs) {
  EXPECT_THAT(SimulateJobs("", "--checkpoint 0 --restart 200s").out,
              ContainsRegex("guest +0 +1 +90.0 min"));
  WriteTestFile("config.yaml", "queues: {<b>guest: {minRuntime: 4h}}");
  EXPECT_THAT(SimulateJobs("", "--config config.yaml").out,
              ContainsRegex("owner +1 +1 +110.0 min.*worse off\n"));
}

TEST(Simulate, NamesWhatIsWrongWithJobs) {
  EXPECT_THAT(SimulateJobs("x,nobody,0,1,1,1", "").err,
              AllOf(HasSubstr("jobs.csv"), HasSubstr("nobody"), HasSubstr("file of queues")));
  EXPECT_THAT(SimulateJobs("x,owner,0,1,2,5", "").err, HasSubstr("the job needs 2 nodes"));
  EXPECT_THAT(SimulateJobs("", "--checkpoint hourly").err, HasSubstr("--checkpoint: \"hourly\""));
  EXPECT_THAT(SimulateJobs("", "--runs jobs.csv").err, HasSubstr("--jobs"));
  EXPECT_THAT(SimulateJobs("", "--load 1").err, HasSubstr("--nodes"));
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

TEST(Simulate, ComparesEachPolicyOnce) {
  const auto report = ParseJson(Simulate("--policy spread,binpack,spread -o json").out).fields();
  const auto& packings = report.at("packing").list_value().values();
  ASSERT_EQ(packings.size(), 2);
  EXPECT_EQ(packings[1].struct_value().fields().at("policy").string_value(), "binpack");
}

ShellResult SimulateDepartures(std::string_view rows, std::string_view rest) {
  WriteTestFile("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\nn1,64000,8192,8,T4");
  WriteTestFile("timed.csv", absl::StrCat("name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_"
                                          "time,scheduled_time,deletion_time\n",
                                          rows));
  return Shell(
      absl::StrCat("berth simulate --nodes nodes.csv --pods timed.csv --departures ", rest));
}

TEST(Simulate, RunsWithDepartures) {
  // Only the last runs for over an hour, since the first spent most of its life waiting.
  constexpr std::string_view kRows =
      "a,100,64,1,500,0,9000,9600\nb,100,64,2,1000,50,,950\nc,100,64,1,1000,0,0,90000\n";
  EXPECT_THAT(SimulateDepartures(kRows, "--load 0.5 --arrivals 600 --max-hours 1").out,
              AllOf(HasSubstr("offered load 0.5, 1 seed"), HasSubstr("duration of 1 pod "),
                    ContainsRegex("part of a GPU .*\n1 GPU .*\n2 GPUs ")));
  const auto report =
      ParseJson(SimulateDepartures(kRows, "--load 0.5 --arrivals 1500 --seeds 2 -o json").out)
          .fields();
  EXPECT_NEAR(report.at("meanAllocation").number_value(), 50, 6);
  EXPECT_EQ(report.at("allocationBySeed").list_value().values_size(), 2);
  EXPECT_EQ(report.at("waits").list_value().values_size(), 3);
}

TEST(Simulate, RefusesDeparturesThatCannotRun) {
  constexpr std::string_view kRow = "a,100,64,1,500,0,0,60";
  EXPECT_THAT(Simulate("--departures --load 1"), Fails(1, "lacks creation_time"));
  EXPECT_THAT(SimulateDepartures("a,100,64,1,500,70,,60", "--load 1"), Fails(1, "timed.csv:2"));
  EXPECT_THAT(SimulateDepartures(kRow, ""), Fails(2, "--load"));
  EXPECT_THAT(SimulateDepartures(kRow, "--load 1e-9"), Fails(1, "hardly any pod arrives"));
  EXPECT_THAT(SimulateDepartures(kRow, "--load 1 --arrivals 0"), Fails(1, "arrivals must be"));
  EXPECT_THAT(SimulateDepartures(kRow, "--load 1 --max-hours 0"), Fails(1, "above 0 hours"));
  EXPECT_THAT(SimulateDepartures(kRow, "--load 1 --placements out.csv"), Fails(2, "excludes"));
}

TEST(Simulate, ChecksItsOutputsBeforeTheRun) {
  const auto fails_at_once = [](const char* why) {
    return FieldsAre(1, "", AllOf(HasSubstr(why), testing::Not(HasSubstr("done"))));
  };
  EXPECT_THAT(Simulate("--report both --placements ./both"), fails_at_once("name two files"));
  EXPECT_NE(Shell("test -e both").exit_code, 0);
  EXPECT_THAT(Simulate("--report ."), fails_at_once("cannot write to .: Is a directory"));
  WriteTestFile("earlier", "kept");
  EXPECT_THAT(Simulate("--placements earlier --report absent/x"), fails_at_once("absent/x"));
  EXPECT_EQ(Shell("cat earlier").out, "kept");
}

TEST(Simulate, RefusesBadInput) {
  EXPECT_THAT(Simulate("--seeds 3"), Fails(2, "--load"));
  EXPECT_THAT(Simulate("--policy tetris"), Fails(2, "best-fit"));
  EXPECT_THAT(Simulate("--placements ./pods.csv"), Fails(1, "would overwrite the input"));
  WriteTestFile("config.yaml", "holdRoomAfter: 60s\n");
  EXPECT_THAT(Simulate("--config config.yaml --report config.yaml"), Fails(1, "would overwrite"));
  WriteTestFile("hami.yaml", "nvidia: {defaultMemory: 0}\n");
  EXPECT_THAT(Simulate("--hami-device-config hami.yaml --report hami.yaml"),
              Fails(1, "would overwrite"));
  EXPECT_THAT(Simulate("--policy spread,tetris"), Fails(2, "tetris"));
  EXPECT_THAT(Simulate("--arrivals 5"), Fails(1, "need --departures or --report"));
  EXPECT_THAT(Simulate("--report nodes.csv"), Fails(1, "would overwrite the input"));
  EXPECT_THAT(Simulate("--report absent/out.html"), Fails(1, "cannot write to absent/out.html"));
  EXPECT_THAT(Simulate("--placements absent/out.csv"), Fails(1, "cannot write to absent/out.csv"));
  EXPECT_THAT(Simulate("--placements /dev/full >/dev/null"), Fails(1, "cannot write to /dev/full"));
  EXPECT_THAT(Shell("berth simulate --nodes pods.csv --pods nodes.csv"),
              Fails(1, "pods.csv:1: the header lacks sn"));
}

}  // namespace
}  // namespace berth
