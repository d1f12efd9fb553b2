#include <csignal>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/client.h"
#include "tests/support/objects.h"
#include "tests/support/process.h"
#include "tests/support/service_fixture.h"

namespace berth::test {
namespace {

using ::testing::HasSubstr;

// A fenced block of Markdown.
struct Block {
  std::string language;
  std::string text;
};

std::string ReadFile(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

std::vector<Block> FencedBlocks(const std::string& markdown) {
  const std::vector<std::string> pieces = absl::StrSplit(markdown, "\n```");
  std::vector<Block> blocks;
  for (size_t i = 1; i < pieces.size(); i += 2) {
    const std::pair<std::string, std::string> split =
        absl::StrSplit(pieces[i], absl::MaxSplits('\n', 1));
    blocks.push_back({.language = split.first, .text = split.second});
  }
  return blocks;
}

std::string WithoutSpaces(std::string_view text) {
  std::string result(text);
  std::erase_if(result, absl::ascii_isspace);
  return result;
}

// Spaces aside, `output` must be `excerpt`, in which "..." stands for any text.
::testing::AssertionResult MatchesExcerpt(const std::string& output, const std::string& excerpt) {
  const std::string text = WithoutSpaces(output);
  const std::vector<std::string> pieces = absl::StrSplit(WithoutSpaces(excerpt), "...");
  size_t position = 0;
  for (const std::string& piece : pieces) {
    position = text.find(piece, position);
    if (position == std::string::npos) break;
    position += piece.size();
  }
  if (position != std::string::npos && text.starts_with(pieces.front()) &&
      text.ends_with(pieces.back()) && (pieces.size() > 1 || position == text.size())) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "the docs show\n"
                                       << excerpt << "\nbut the answer is\n"
                                       << output;
}

class ProgramsTest : public ::testing::Test {
 protected:
  void Serve(const std::vector<std::string>& flags) {
    std::vector<std::string> arguments = {std::getenv("BERTH"), "serve", "--listen", "127.0.0.1:0"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    server = std::make_unique<Process>(arguments);
    address = server->ReadPast("listening on ").value_or("");
    ASSERT_NE(address, "") << server->output();
  }

  std::unique_ptr<Process> Health(const std::string& method, const std::string& service) const {
    return std::make_unique<Process>(std::vector<std::string>{
        std::getenv("GRPCURL"), "-plaintext", "-d", absl::StrCat(R"({"service":")", service, "\"}"),
        address, "grpc.health.v1.Health/" + method});
  }

  std::string HealthOf(const std::string& service) const {
    return Health("Check", service)->ReadPast(R"("status": )").value_or("no answer");
  }

  // Runs each block of grpcurl calls in turn, and compares the output with the next block.
  void CheckDocumentedCalls(const std::string& path) {
    ASSERT_NO_FATAL_FAILURE(Serve({"-f", "examples/"}));
    const std::string documented_address = Server::Options().listen_address;
    const std::vector<Block> blocks = FencedBlocks(ReadFile(path));
    int calls = 0;
    for (size_t i = 0; i < blocks.size(); ++i) {
      const std::string& script = blocks[i].text;
      if (blocks[i].language != "sh" || !absl::StrContains(script, "grpcurl ")) continue;
      SCOPED_TRACE(script);
      ASSERT_THAT(script, HasSubstr(documented_address));
      ASSERT_TRUE(i + 1 < blocks.size() && blocks[i + 1].language != "sh") << "show the answer";
      Process shell({"sh", "-c",
                     absl::StrReplaceAll(
                         script, {{documented_address, address}, {"grpcurl ", "\"$GRPCURL\" "}})});
      shell.Wait();
      EXPECT_TRUE(MatchesExcerpt(shell.output(), blocks[i + 1].text));
      ++calls;
    }
    EXPECT_GT(calls, 0) << path << " has no grpcurl call";
  }

  std::unique_ptr<Process> server;
  std::string address;
};

TEST_F(ProgramsTest, TheReadmeShowsTrueAnswers) { CheckDocumentedCalls("README.md"); }

TEST_F(ProgramsTest, TheManualShowsTrueAnswers) { CheckDocumentedCalls("docs/api.md"); }

TEST_F(ProgramsTest, AServerThatWasFrozenGivesOwnersTimeToRenew) {
  const std::string config = testing::TempDir() + "/short-leases.yaml";
  std::ofstream(config) << "{grantLease: 1s, bindGrace: 1s}";
  ASSERT_NO_FATAL_FAILURE(Serve({"-f", "examples/", "--config", config}));
  const Client client(address);
  const auto request = For<v1::AllocateRequest>(GpuPod("thawed", 1000));
  const uint64_t grant = client.Allocate(request).value().grant().id();
  ASSERT_NE(grant, 0);

  server->Signal(SIGSTOP);
  absl::SleepFor(absl::Seconds(5));
  server->Signal(SIGCONT);
  absl::SleepFor(absl::Milliseconds(300));
  EXPECT_EQ(client.Allocate(request).value().grant().id(), grant);
}

TEST_F(ProgramsTest, TheExampleProgramPlacesAndBindsItsPod) {
  ASSERT_NO_FATAL_FAILURE(Serve({}));
  Process example({std::getenv("EXAMPLE"), address});
  EXPECT_EQ(example.Wait(), 0);
  EXPECT_EQ(example.output(), "notebook gets 4000 MiB of GPU-0 on gpu-1\nnotebook is bound\n");
}

TEST_F(ProgramsTest, TheSchedulerIsHealthyOnlyWithAWholeSnapshot) {
  ASSERT_NO_FATAL_FAILURE(Serve({}));
  EXPECT_EQ(HealthOf(""), R"("SERVING")");
  EXPECT_EQ(HealthOf("berth.v1.Scheduler"), R"("NOT_SERVING")");

  std::unique_ptr<SyncStream> stream = Client(address).Sync();
  ASSERT_THAT(stream->Send(SyncPart({}, true), kPatience), Succeeds());
  EXPECT_EQ(HealthOf("berth.v1.Scheduler"), R"("SERVING")");

  stream.reset();
  EXPECT_TRUE(Eventually([&] { return HealthOf("berth.v1.Scheduler") == R"("NOT_SERVING")"; }));
  EXPECT_EQ(HealthOf(""), R"("SERVING")");
}

TEST_F(ProgramsTest, ASignalStopsTheServerCleanlyDespiteOpenStreams) {
  for (const int signal : {SIGTERM, SIGINT}) {
    ASSERT_NO_FATAL_FAILURE(Serve({}));
    const std::unique_ptr<SyncStream> stream = Client(address).Sync();
    ASSERT_THAT(stream->Send(SyncPart({}, true), kPatience), Succeeds());
    const std::unique_ptr<Process> watch = Health("Watch", "");
    ASSERT_TRUE(watch->ReadPast("SERVING"));

    server->Signal(signal);
    EXPECT_EQ(server->Wait(), 0) << server->output();
    EXPECT_TRUE(watch->ReadPast("NOT_SERVING")) << watch->output();
    EXPECT_THAT(stream->Send({}, kPatience), FailsWith(absl::StatusCode::kUnavailable, address));
  }
}

TEST_F(ProgramsTest, AProblemIsLoggedOnOneLine) {
  ASSERT_NO_FATAL_FAILURE(Serve({}));
  const v1::Changes state = Objects({}, {GpuPod("two\nlines", -1)});
  ASSERT_THAT(Client(address).Sync()->Send(SyncPart(state, true), kPatience), Succeeds());
  EXPECT_THAT(server->ReadPast("two\\"), ::testing::Optional(HasSubstr("lines")));
}

}  // namespace
}  // namespace berth::test
