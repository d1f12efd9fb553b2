#include "manifest/trace.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kPodHeader = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";

absl::StatusOr<std::vector<TracePod>> ReadPods(std::string_view text) {
  return ReadTracePods(WriteTestFile("pods.csv", text));
}

std::string ErrorOfRows(std::string_view rows) {
  return std::string(ReadPods(absl::StrCat(kPodHeader, rows)).status().message());
}

TEST(Trace, ReadsNodesHoweverTheyWereSaved) {
  constexpr const char* kFromASpreadsheet =
      "\xEF\xBB\xBFsn;cpu_milli;memory_mib;gpu;model\r\n;;;;\r\nn1;6.4E+04;1024;2.0;V100\r\n\r\n";
  for (const std::string_view text : {
           "sn,cpu_milli,memory_mib,gpu,model\nn1,64000,1024,2,V100",
           "sn,cpuMilli,memory-mib,gpu,model\nn1,64000,1024,2,V100",
           kFromASpreadsheet,
           "Our fleet, in May\n\nModel\tGPU\tSN\tMemory MiB\tCPU_milli\nV100\t2\tn1\t1024\t64000\n",
           ",sn,cpu_milli,memory_mib,gpu,model,note\r0,\"n1\", 64000 ,1024,2,V100,\"a,\nb\"\r",
       }) {
    EXPECT_THAT(ReadTraceNodes(WriteTestFile("nodes.csv", text)).value(),
                ElementsAre(FieldsAre("n1", 64000, 1024, 2, "V100")))
        << text;
  }
}

TEST(Trace, ReadsPodsWithQuotesAndModels) {
  EXPECT_THAT(
      ReadPods(absl::StrCat(kPodHeader, R"("a ""b"",c\n",1,2,1,500,T4| V100)", "\ncpu,1,2,0,0\n"))
          .value(),
      ElementsAre(FieldsAre(R"(a "b",c\n)", 1, 2, 1, 500, ElementsAre("T4", "V100"), false),
                  FieldsAre("cpu", 1, 2, 0, 0, IsEmpty(), false)));
}

TEST(Trace, CountsLinesInsideQuotesAndKeepsAccents) {
  const std::string text =
      "name,cpu_milli,memory_mib,num_gpu,gpu_milli,note\r\ncafé,1,2,0,0,\"é\r\n\"\r\n";
  EXPECT_THAT(ReadPods(text).value(), ElementsAre(FieldsAre("café", 1, 2, 0, 0, IsEmpty(), false)));
  EXPECT_THAT(ReadPods(text + "b,lots,1,0,0").status().message(),
              HasSubstr(":4: column cpu_milli"));
}

TEST(Trace, ABadValueNamesFileLineAndColumn) {
  EXPECT_THAT(ErrorOfRows("a,1,1,1,1\n\nb,lots,1,1,1\n"),
              HasSubstr("pods.csv:4: column cpu_milli is \"lots\"; it must be a whole number"));
  EXPECT_THAT(ErrorOfRows("a,1.000,1,1,1\n"), HasSubstr("column cpu_milli"));
  EXPECT_THAT(ErrorOfRows("a,1,-1,1,1\n"), HasSubstr("column memory_mib"));
  EXPECT_THAT(ErrorOfRows("a,1,1,1,0\n"), HasSubstr("from 1 to 1000"));
  EXPECT_THAT(ErrorOfRows("a,1,1\n"), HasSubstr("column num_gpu is \"\""));
  EXPECT_THAT(ErrorOfRows(",1,1,1,1\n"), HasSubstr("needs a name"));
  EXPECT_THAT(ErrorOfRows("a,1,1,1,1\nTotal,1,1,1,1\n"), HasSubstr("remove the row of totals"));
  EXPECT_THAT(ErrorOfRows("a,1,1,1,1\na,1,1,1,1\n"), HasSubstr(":3: column name is \"a\""));
}

TEST(Trace, ABrokenTableIsRefused) {
  EXPECT_THAT(ErrorOfRows(""), HasSubstr("no rows"));
  EXPECT_THAT(ErrorOfRows("a,1,1,1,1,T4,V100\n"), HasSubstr(":2: the row has 7 cells"));
  EXPECT_THAT(ErrorOfRows("\"a,1,1,1,1\nb,1,1,1,1\n"), HasSubstr(":2: a quote is not closed"));
  EXPECT_THAT(ErrorOfRows("a\",1,1,1,1\nb\",1,1,1,1\n"), HasSubstr("check the quotes"));
  EXPECT_THAT(ErrorOfRows("caf\xE9,1,1,1,1\n"), HasSubstr(":2: this is not UTF-8"));
  EXPECT_THAT(ReadPods("title\nname,cpu_milli,memory_mib\n").status().message(),
              HasSubstr(":2: the header lacks num_gpu, gpu_milli"));
  EXPECT_THAT(ReadPods(absl::StrCat("Name,", kPodHeader)).status().message(),
              HasSubstr("two columns are \"name\""));
}

}  // namespace
}  // namespace berth
