#include <string>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;

TEST(Serve, TheDemoGetsThePlannedPlacementsFromALiveServer) {
  EXPECT_THAT(
      Shell("$EXAMPLES/grpc-demo.sh berth"),
      FieldsAre(
          0, AllOf(HasSubstr("PLACED a10-1 GPU-a10-1\n"), HasSubstr("made the same 12 decisions")),
          ""));
}

TEST(Serve, ItsSnapshotPlansLikeItsFilesAndItLogsJson) {
  const ShellResult served = Shell(R"sh(
    : >log
    berth serve --listen unix:berth.sock -f $EXAMPLES -o json 2>log &
    until grep -q 'listening on' log; do kill -0 $! || exit; sleep 0.05; done
    berth plan --server unix:berth.sock
    kill $! && wait $! && cat log >&2)sh");
  EXPECT_THAT(served, FieldsAre(0, Shell("berth plan -f $EXAMPLES").out,
                                AllOf(HasSubstr("data/typo"), HasSubstr("loaded 5 nodes"))));
  for (const auto line : absl::StrSplit(served.err, '\n', absl::SkipEmpty())) {
    EXPECT_TRUE(ParseJson(line).fields().contains("severity")) << line;
  }
}

TEST(Serve, FailsBeforeListeningOnAnUnreadableFile) {
  EXPECT_THAT(Shell("berth serve --listen unix:berth.sock -f absent.yaml"),
              Fails(1, "absent.yaml"));
}

TEST(Serve, RefusesBadFurtherAddresses) {
  EXPECT_THAT(Shell("berth serve --listen unix:berth.sock --inspector-listen 0.0.0.0:0"),
              Fails(1, "not loopback"));
  EXPECT_THAT(Shell("berth serve --listen unix:berth.sock --metrics-listen 127.0.0.1:65536"),
              Fails(1, "write IP:PORT"));
}

TEST(Serve, RefusesAPemFileThatIsHugeOrAFolder) {
  const std::string serve =
      "berth serve --listen 127.0.0.1:0 --tls-cert $pem --tls-key $pem --tls-ca $pem";
  EXPECT_THAT(Shell("pem=huge.pem; truncate -s 2M $pem; " + serve),
              Fails(1, "huge.pem is over the limit of 1 MiB"));
  EXPECT_THAT(Shell("pem=.; " + serve), Fails(1, "cannot read .: Is a directory"));
}

TEST(Serve, PlanNamesAServerThatIsNotThere) {
  EXPECT_THAT(Shell("berth plan --server unix:absent.sock"), Fails(1, "absent.sock"));
}

}  // namespace
}  // namespace berth
