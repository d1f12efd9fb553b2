#include <string_view>

#include "cli/plan_table.h"
#include "cli/simulation_table.h"
#include "cli/text.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

template <typename Message>
Message Parse(std::string_view text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

TEST(Text, EscapesControlCharactersOnly) {
  EXPECT_EQ(Printable("é \"名\"\n\x1b[m\u009B!\u2028"), R"(é "名"\n\x1b[m\xc2\x9b!\xe2\x80\xa8)");
}

TEST(Text, AlignsByCharacters) {
  EXPECT_EQ(FormatTable({{"éé", "a"}, {"x", "b"}}), "éé  a\nx   b\n");
}

TEST(PlanTable, ShowsEveryCardReasonAndProblem) {
  EXPECT_EQ(FormatPlan(Parse<v1::Plan>(R"(
      pods { namespace: "ml" name: "a" outcome: PLACED node: "n1"
             devices { container: "main" id: "GPU-0" memory_mib: 4000 cores: 30 }
             devices { container: "side" id: "GPU-1" memory_mib: 500 } }
      pods { namespace: "ml" name: "b" outcome: PLACED node: "n1" backfill: true }
      pods { namespace: "ml" name: "c" outcome: PENDING reason: "full" }
      pods { namespace: "ml" name: "d\n" outcome: INVALID reason: "bad\tname" }
      problems { message: "node n2 is set aside" })")),
            R"(POD     OUTCOME  NODE  CONTAINER  CARD   MEMORY    CORES
ml/a    PLACED   n1    main       GPU-0  4000 MiB  30%
                       side       GPU-1  500 MiB   -
ml/b    PLACED   n1    (backfill)
ml/c    PENDING
ml/d\n  INVALID

Pending:
  ml/c
    full

Invalid:
  ml/d\n
    bad\tname

Problems:
  node n2 is set aside

4 pods: 2 placed, 1 pending, 1 invalid. 1 problem in the cluster.
)");
}

TEST(PlanTable, SaysWhenThereIsNothingToPlace) {
  EXPECT_EQ(FormatPlan({}), "No pod is waiting for a node.\n");
}

TEST(SimulationTable, SaysWhereAFigureDoesNotExist) {
  const std::string table = FormatSimulation(Parse<v1::Simulation>(R"(
      runs {} runs {} runs {}
      allocation_at_first_refusal { runs: 1 mean: 80 min: 80 max: 80 })"));
  EXPECT_THAT(table, testing::HasSubstr("none: demand never reached 100%"));
  EXPECT_THAT(table, testing::ContainsRegex("80.00% +- +80.00% +80.00% +.in 2 of 3 runs, no GPU"));
}

}  // namespace
}  // namespace berth
