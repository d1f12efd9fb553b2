#ifndef BERTH_TESTS_CLI_SHELL_H_
#define BERTH_TESTS_CLI_SHELL_H_

#include <ostream>
#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "google/protobuf/struct.pb.h"

namespace berth {

struct ShellResult {
  int exit_code = 0;
  std::string out;
  std::string err;
};

void PrintTo(const ShellResult& result, std::ostream* stream);

// Runs bash in the folder of `WriteTestFile`, with berth and grpcurl on the PATH and $EXAMPLES set.
ShellResult Shell(std::string_view script);

// Runs a berth command on these manifests, which it writes to cluster.yaml.
ShellResult Berth(std::string_view command, std::string_view manifests);

// Matches a command that succeeded with such a result, and printed nothing on standard error.
template <typename... Matchers>
auto Prints(const Matchers&... matchers) {
  return testing::FieldsAre(0, testing::AllOf(matchers...), "");
}

// Matches a command that printed no result, and explained why on standard error.
testing::Matcher<ShellResult> Fails(int exit_code, std::string_view explanation);

google::protobuf::Struct ParseJson(std::string_view text);

}  // namespace berth

#endif  // BERTH_TESTS_CLI_SHELL_H_
