#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class UsageCommand : public testing::Test {
 protected:
  UsageCommand() {
    WriteTestFile("history.yaml", R"(apiVersion: berth.dev/v1
kind: Snapshot
header: {formatVersion: 3, time: "2027-01-11T12:00:00Z"}
items:
  - nodes: [{metadata: {name: n}}]
  - usageRecords:
      - formatVersion: 1
        startTime: "2027-01-03T00:00:00Z"
        endTime: "2027-01-04T00:00:00Z"
        countedSeconds: 86400
        rows:
          - {queue: "=1+1", namespace: "007", model: 'a,"b"', heldCardHours: 1000}
      - formatVersion: 1
        startTime: "2027-01-04T00:00:00Z"
        endTime: "2027-01-05T00:00:00Z"
        countedSeconds: 86400
        rows:
          - {queue: research, namespace: ml, model: A10, heldCardHours: 96, deservedCardHours: 48,
             borrowedCardHours: 48, startedPods: 2, waitSeconds: 180, longestWaitSeconds: 150,
             evictedPods: 1, lostCardHours: 2.5}
      - formatVersion: 1
        startTime: "2027-01-11T00:00:00Z"
        endTime: "2027-01-11T12:00:00Z"
        countedSeconds: 43200
        rows:
          - {queue: research, namespace: ml, model: A10, heldCardHours: 4, deservedCardHours: 4}
          - {queue: research, model: A10, deservedCardHours: 20}
)");
  }

  static ShellResult Usage(const std::string& flags) {
    return Shell("berth usage -f history.yaml " + flags);
  }
};

TEST_F(UsageCommand, SumsUpTheLastWeekByQueue) {
  EXPECT_THAT(Usage("-o table"),
              Prints(HasSubstr("GPU-hours from 2027-01-04 00:00 to 2027-01-11 12:00 UTC. The "
                               "history covers 36 of these 180 hours.\n"),
                     ContainsRegex("\nresearch +100 +72 +48 +2 +1m30s +2m30s +1 +2.5\n")));
  EXPECT_THAT(Usage("--by namespace"), Prints(ContainsRegex("\n\\(none\\) +0 +20 +0 +0 +- "),
                                              ContainsRegex("\n\\(total\\) +100 +72 ")));
  EXPECT_THAT(Usage("--since 0d -o json"), Prints(HasSubstr(R"("heldCardHours": 4,)")));
}

TEST_F(UsageCommand, WritesWholeDaysAsCsv) {
  EXPECT_THAT(Usage("--since 7d --until 0d --by queue,day -o csv"),
              Prints("day,queue,held_gpu_hours,deserved_gpu_hours,borrowed_gpu_hours,started_pods,"
                     "mean_wait_seconds,longest_wait_seconds,evicted_pods,lost_gpu_hours\n"
                     "2027-01-04,research,96.0000,48.0000,48.0000,2,90.0,150.0,1,2.5000\n"));
}

TEST_F(UsageCommand, NamesStayTextInASpreadsheet) {
  EXPECT_THAT(Usage("--since 2027-01-03 --until 2027-01-04 --by queue,namespace,model -o csv"),
              Prints(HasSubstr("\n'=1+1,'007,\"a,\"\"b\"\"\",1000.0000,")));
}

TEST_F(UsageCommand, ASnapshotOfASnapshotKeepsTheHistory) {
  EXPECT_THAT(Shell("berth snapshot -f history.yaml | berth usage --since 90d -f -"),
              Prints(Usage("--since 90d").out));
}

TEST_F(UsageCommand, ASnapshotOfFormat2HasNone) {
  EXPECT_THAT(Shell(R"(berth snapshot -f $EXAMPLES 2>/dev/null |
                       sed 's/"formatVersion": 3/"formatVersion": 2/' | berth usage -f -)")
                  .out,
              HasSubstr("The history covers 0 of"));
}

TEST_F(UsageCommand, RefusesAPeriodThatItCannotGive) {
  EXPECT_THAT(Usage("--since 91d"), Fails(1, "write a day from 2026-10-13 to 2027-01-11"));
  EXPECT_THAT(Usage("--since 24h"), Fails(1, R"(since: "24h" is no day)"));
  EXPECT_THAT(Usage("--since 2027-02-30"), Fails(1, "is no day"));
  EXPECT_THAT(Usage("--since 2d --until 2d"), Fails(1, "leaves no day"));
  EXPECT_THAT(Usage("--by node"), Fails(2, "node"));
  EXPECT_THAT(Shell("berth top -f history.yaml -o csv"), Fails(2, "csv"));
}

}  // namespace
}  // namespace berth
