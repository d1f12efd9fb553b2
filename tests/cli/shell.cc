#include "tests/cli/shell.h"

#include <sys/wait.h>

#include <cstdlib>
#include <format>
#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "google/protobuf/json/json.h"
#include "manifest/test_files.h"

namespace berth {
namespace {

// The BUILD file sets these variables, relative to the folder in which the test starts.
constexpr std::string_view kPreamble = R"sh(
PATH=$PWD/$(dirname "$BERTH"):$PWD/$(dirname "$GRPCURL"):$PATH
EXAMPLES=$PWD/examples
cd "$(dirname "$0")" || exit
exec </dev/null >shell.out 2>shell.err
)sh";

std::string ReadTestFile(std::string_view name) {
  std::ostringstream text;
  text << std::ifstream(absl::StrCat(testing::TempDir(), name)).rdbuf();
  return text.str();
}

}  // namespace

void PrintTo(const ShellResult& result, std::ostream* stream) {
  *stream << "exit code " << result.exit_code << "\n" << result.out << result.err;
}

ShellResult Shell(std::string_view script) {
  const std::string path = WriteTestFile("shell.sh", absl::StrCat(kPreamble, script));
  // NOLINTNEXTLINE(bugprone-command-processor): the tests use the command as a shell user would.
  const int status = std::system(std::format("bash '{}'", path).c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadTestFile("shell.out"),
          ReadTestFile("shell.err")};
}

ShellResult Berth(std::string_view command, std::string_view manifests) {
  WriteTestFile("cluster.yaml", manifests);
  return Shell(absl::StrCat("berth ", command, " -f cluster.yaml"));
}

testing::Matcher<ShellResult> Fails(int exit_code, std::string_view explanation) {
  return testing::FieldsAre(exit_code, "", testing::HasSubstr(std::string(explanation)));
}

google::protobuf::Struct ParseJson(std::string_view text) {
  google::protobuf::Struct json;
  EXPECT_EQ(google::protobuf::json::JsonStringToMessage(text, &json), absl::OkStatus()) << text;
  return json;
}

}  // namespace berth
