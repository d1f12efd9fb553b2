#include "manifest/message_reader.h"

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/plan.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/test_files.h"

namespace berth {
namespace {

using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAre;

template <typename Message>
Message Read(std::string_view text) {
  Message message;
  EXPECT_EQ(ReadMessageFile(WriteTestFile("in.yaml", text), UnknownKeys::kRefuse, message),
            absl::OkStatus());
  return message;
}

template <typename Message = v1::Pod>
std::string ErrorOf(std::string_view text) {
  Message message;
  return std::string(
      ReadMessageFile(WriteTestFile("in.yaml", text), UnknownKeys::kRefuse, message).message());
}

TEST(MessageReader, ReadsVolcanosArgumentsAndDurations) {
  const auto config = Read<v1::Config>(R"(
grantLease: 1m30s
bind_grace: 500ms
resourceStrategyFit:
  resourceStrategyFitWeight: 0
  resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}, cpu: }
  proportional: {enable: on, resourceProportion: {nvidia.com/gpu.cpu: 4.5}}
)");
  EXPECT_EQ(config.grant_lease().seconds(), 90);
  EXPECT_EQ(config.bind_grace().nanos(), 500'000'000);
  const v1::ResourceStrategyFit& fit = config.resource_strategy_fit();
  EXPECT_TRUE(fit.has_resource_strategy_fit_weight());
  EXPECT_EQ(fit.resources().at("nvidia.com/gpu").weight(), 2);
  EXPECT_TRUE(fit.resources().contains("cpu"));
  EXPECT_TRUE(fit.proportional().enable());
  EXPECT_EQ(fit.proportional().resource_proportion().at("nvidia.com/gpu.cpu"), 4.5);
}

TEST(MessageReader, KeepsUnquotedScalarsAsWritten) {
  const auto pod = Read<v1::Pod>(R"(
metadata:
  labels: {a: 1.10, b: true, c: null, d: "null", 7: 007}
  creationTimestamp: 1970-01-01T01:01:00+01:00
  deletionTimestamp: null
spec: {priority: 1e6, overhead: {cpu: 0.5, memory: ~}}
)");
  EXPECT_THAT(pod.metadata().labels(),
              UnorderedElementsAre(Pair("a", "1.10"), Pair("b", "true"), Pair("c", ""),
                                   Pair("d", "null"), Pair("7", "007")));
  EXPECT_EQ(pod.metadata().creation_timestamp().seconds(), 60);
  EXPECT_FALSE(pod.metadata().has_deletion_timestamp());
  EXPECT_EQ(pod.spec().priority(), 1'000'000);
  EXPECT_EQ(pod.spec().overhead().at("cpu").value(), "0.5");
  EXPECT_FALSE(pod.spec().overhead().contains("memory"));
}

TEST(MessageReader, ReadsJsonWithTabsCrlfAndAByteOrderMark) {
  const auto pod = Read<v1::PlannedPod>(
      "\xEF\xBB\xBF{\r\n\t\"name\":\"a\\/\\u00e9\",\r\n\t\"outcome\": \"PENDING\"\r\n}\r\n");
  EXPECT_EQ(pod.name(), "a/é");
  EXPECT_EQ(pod.outcome(), v1::PlannedPod::PENDING);
}

std::string NameInJson(std::string_view spelling) {
  return Read<v1::PlannedPod>(absl::StrCat("# A comment.\n{\"name\": \"", spelling, "\"}")).name();
}

TEST(MessageReader, ReadsEveryCharacterOfAJsonString) {
  EXPECT_EQ(NameInJson(R"(\ud83d\ude80 \uD800\uDC00\udbff\udfff)"),
            "\U0001F680 \U00010000\U0010FFFF");
  EXPECT_EQ(NameInJson(R"(\ude80\ud83d\ud83d\ude80\ud83d\u0041)"), "\uFFFD\uFFFD\U0001F680\uFFFDA");
  EXPECT_EQ(NameInJson(R"(\\ud83d \" \/ \b\f\n\r\t # ---)"), "\\ud83d \" / \b\f\n\r\t # ---");
  EXPECT_EQ(NameInJson(R"(a\u0000)"), std::string("a\0", 2));
  constexpr std::string_view kRaw =
      "\x7F \xC2\x80 \xC2\x85 \xC2\x9F \u00A0 \u2028 \u2029 \uFEFF \uFFFE \uFFFF \U0001F680";
  EXPECT_EQ(NameInJson(kRaw), kRaw);
}

TEST(MessageReader, ReadsJsonEscapesWhereverAReadEnds) {
  std::string spelling;
  std::string meaning;
  // A prime number of bytes, so that some read ends at each of them.
  for (int i = 0; i < 20'000; ++i) {
    spelling += "\\ud83d\\ude80\u2028\\\\";
    meaning += "\U0001F680\u2028\\";
  }
  EXPECT_TRUE(NameInJson(spelling) == meaning);
}

TEST(MessageReader, ReadsJsonInAnyLayout) {
  const std::string key(2000, 'k');
  const auto pod = Read<v1::Pod>(absl::StrCat("\t\n\t{\"metadata\"\n:\n{\"labels\":{\"", key,
                                              R"(":"long","":"empty","<<":"text"}},)",
                                              "\"spec\":{\"priority\"\t:-1E+2\t}}\t\n\t"));
  EXPECT_THAT(pod.metadata().labels(),
              UnorderedElementsAre(Pair(key, "long"), Pair("", "empty"), Pair("<<", "text")));
  EXPECT_EQ(pod.spec().priority(), -100);
}

TEST(MessageReader, LeavesYamlThatLooksLikeJsonAlone) {
  EXPECT_EQ(Read<v1::PlannedPod>("name: |\n  {\"a\":\t\"\\ud83d\"}\n  {}\n").name(),
            "{\"a\":\t\"\\ud83d\"}\n{}\n");
  EXPECT_EQ(Read<v1::PlannedPod>(R"({"name": ', "\ud83d"',})").name(), R"(, "\ud83d")");
}

// The right values are those that `kubectl label --local -o json` prints.
TEST(MessageReader, ReadsUnquotedNumbersAsKubectlDoes) {
  for (const auto& [spelling, value] :
       std::vector<std::pair<std::string, int>>{{"010", 8},
                                                {"-010", -8},
                                                {"+0o17", 15},
                                                {"0X1f", 31},
                                                {"-0b11", -3},
                                                {"8_000", 8000},
                                                {"019", 19},
                                                {"0_8", 8},
                                                {"1e3", 1000},
                                                {"010e1", 100},
                                                {"1_0.0", 10},
                                                {"0", 0},
                                                {"!!int '010'", 8}}) {
    EXPECT_EQ(Read<v1::PodSpec>("priority: " + spelling).priority(), value) << spelling;
  }
  for (const auto& [spelling, quantity] :
       std::vector<std::pair<std::string, std::string>>{{"010", "8"},
                                                        {"0x10", "16"},
                                                        {"8_000", "8000"},
                                                        {"1_0.5", "10.5"},
                                                        {"'010'", "010"},
                                                        {"!!str 010", "010"},
                                                        {"010Mi", "010Mi"},
                                                        {"1_000Mi", "1_000Mi"},
                                                        {"_1", "_1"},
                                                        {"1E", "1E"}}) {
    EXPECT_EQ(Read<v1::PodSpec>("overhead:\n  cpu: " + spelling).overhead().at("cpu").value(),
              quantity);
  }
}

TEST(MessageReader, OwnKeysBeatMergedOnesAndEarlierSourcesBeatLaterOnes) {
  const auto pod = Read<v1::Pod>(R"(
metadata:
  labels: &first {a: first, b: first}
  annotations: &second {b: second, c: second}
spec:
  nodeSelector: {<<: [*first, *second], a: own}
)");
  EXPECT_THAT(pod.spec().node_selector(),
              UnorderedElementsAre(Pair("a", "own"), Pair("b", "first"), Pair("c", "second")));
}

TEST(MessageReader, AFileOfCommentsSetsNothing) {
  EXPECT_EQ(Read<v1::Config>("# nothing\n---\n").ByteSizeLong(), 0);
}

TEST(MessageReader, AnUnknownKeyNamesItsLineAndTheValidKeys) {
  EXPECT_THAT(ErrorOf<v1::Config>("resourceStrategyFit:\n  sra:\n    enabled: true\n"),
              HasSubstr("in.yaml:3: resourceStrategyFit.sra has the unknown key \"enabled\"; the "
                        "valid keys are enable, resources, weight, resourceWeight"));
}

TEST(MessageReader, AWrongValueNamesItsLineAndField) {
  EXPECT_THAT(ErrorOf("spec:\n  containers:\n  - resources:\n      limits: {cpu: [1]}\n"),
              HasSubstr(":4: spec.containers[0].resources.limits[\"cpu\"] is a list; it must be a "
                        "quantity"));
  EXPECT_THAT(ErrorOf("spec: {priority: 2147483648}"), HasSubstr("to 2147483647"));
  EXPECT_THAT(ErrorOf("spec: {priority: 1.5}"), HasSubstr("a whole number"));
  EXPECT_THAT(ErrorOf("metadata: {creationTimestamp: today}"), HasSubstr("a time such as"));
  EXPECT_THAT(ErrorOf<v1::Config>("grantLease: 300"), HasSubstr("a duration such as"));
  EXPECT_THAT(ErrorOf<v1::Config>("grantLease: inf"), HasSubstr("a duration such as"));
  EXPECT_THAT(ErrorOf<v1::PlannedPod>("outcome: 1"), HasSubstr("PLACED, PENDING"));
  EXPECT_THAT(ErrorOf<v1::FilterRequest>("{pod: {}, podRef: {}}"), HasSubstr("given with pod"));
}

TEST(MessageReader, ARepeatedKeyIsAFaultUnlessItAgrees) {
  EXPECT_EQ(ErrorOf("metadata: {labels: {a: x, a: x}}"), "");
  EXPECT_THAT(ErrorOf("spec:\n  nodeName: a\n  nodeName: b\n"),
              HasSubstr(":3: spec.nodeName is also given on line 2"));
}

TEST(MessageReader, UnreadableTextNamesItsLine) {
  EXPECT_THAT(ErrorOf("a: 1\nb: 2\n  c: 3\n"), HasSubstr("in.yaml:3: not valid YAML"));
  EXPECT_THAT(ErrorOf(std::string(40'000, '\n') + "a: caf\xE9 x\n\n"), HasSubstr(":40001: "));
  EXPECT_THAT(ErrorOf("\na: &loop [*loop]"), HasSubstr(":2: the alias \"loop\""));
  EXPECT_THAT(ErrorOf("a: {{ .Values.a }}"), HasSubstr("render it first"));
  EXPECT_THAT(ErrorOf("a:\n\tb: 1"), HasSubstr("indent with spaces"));
  EXPECT_THAT(ErrorOf("{spec: {}}\n{}"), HasSubstr("--- between objects"));
  EXPECT_THAT(ErrorOf(R"(a: "\ud83d\ude00")"), HasSubstr("write the character itself"));
  EXPECT_THAT(ErrorOf("a: {<<: 3}"), HasSubstr("<< takes a mapping"));
  EXPECT_THAT(ErrorOf("{}\n---\n{}"), HasSubstr(":3: a second document"));
}

TEST(MessageReader, RefusesDeepNestingAlsoThroughAliases) {
  EXPECT_THAT(ErrorOf(std::string(100'000, '[')), HasSubstr("limit of 100 levels"));
  std::string chain = "k0: &a0 x\n";
  for (int i = 1; i < 200; ++i) absl::StrAppendFormat(&chain, "k%d: &a%d [*a%d]\n", i, i, i - 1);
  EXPECT_THAT(ErrorOf(chain), HasSubstr("limit of 100 levels"));
}

TEST(MessageReader, RefusesAnAliasBomb) {
  std::string bomb = "k0: &a0 x\n";
  for (int i = 1; i < 60; ++i) {
    absl::StrAppendFormat(&bomb, "k%1$d: &a%1$d [*a%2$d, *a%2$d]\n", i, i - 1);
  }
  EXPECT_THAT(ErrorOf(bomb), HasSubstr("limit of 64 MiB"));
}

TEST(MessageReader, RefusesAHugeFileAndAMissingOne) {
  const std::string path = WriteTestFile("huge.yaml", "");
  std::filesystem::resize_file(path, (1 << 30) + 1);
  v1::Config config;
  EXPECT_THAT(ReadMessageFile(path, UnknownKeys::kRefuse, config).message(), HasSubstr("1 GiB"));
  std::filesystem::remove(path);
  EXPECT_THAT(ReadMessageFile(path, UnknownKeys::kRefuse, config).message(),
              HasSubstr(absl::StrCat("cannot open ", path)));
}

}  // namespace
}  // namespace berth
