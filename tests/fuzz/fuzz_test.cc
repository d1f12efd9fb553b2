// Feeds damaged files and objects to every parser.

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "core/engine.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "manifest/manifests.h"
#include "manifest/message_reader.h"
#include "manifest/test_files.h"
#include "manifest/trace.h"
#include "tests/fleets/churn.h"
#include "tests/fuzz/mutator.h"
#include "utf8_validity.h"

namespace berth::test {
namespace {

using ::testing::HasSubstr;

constexpr absl::Time kNow = absl::UnixEpoch();

std::string Contents(const std::string& path) {
  std::ifstream file(path);
  EXPECT_TRUE(file) << path;
  return {std::istreambuf_iterator<char>(file), {}};
}

// Every pod gets an answer that can be sent, and one that is not placed gets a reason.
void ExpectAPlan(const v1::Changes& objects, const v1::Config& config = {}) {
  const absl::StatusOr<std::unique_ptr<Engine>> engine = Engine::Create(config);
  if (!engine.ok()) {
    EXPECT_THAT(engine.status().message(), HasSubstr("configuration: "));
    return;
  }
  for (const v1::Problem& problem : (*engine)->Load(objects, kNow)) {
    EXPECT_TRUE(utf8_range::IsStructurallyValid(problem.message())) << problem.message();
  }
  const v1::Plan plan = (*engine)->Plan(kNow).value();
  EXPECT_TRUE(v1::Plan().ParseFromString(plan.SerializeAsString()));
  for (const v1::PlannedPod& pod : plan.pods()) EXPECT_NE(pod.has_node(), !pod.reason().empty());
  EXPECT_TRUE((*engine)->Inventory({}).ready());
}

// `read` takes a path. An error must name the file.
void FuzzFile(const std::vector<std::string>& samples, auto read) {
  Mutator mutator;
  int accepted = 0;
  for (int round = 0; round < Mutator::Rounds() && !::testing::Test::HasFailure(); ++round) {
    std::string text = samples[round % samples.size()];
    mutator.Mutate(text, /*any_bytes=*/true);
    SCOPED_TRACE(text);
    const absl::Status status = read(WriteTestFile("fuzzed", text));
    accepted += status.ok() ? 1 : 0;
    EXPECT_TRUE(status.ok() || absl::StrContains(status.message(), "fuzzed")) << status;
  }
  EXPECT_GT(accepted, Mutator::Rounds() / 50);
  EXPECT_LT(accepted, Mutator::Rounds());
}

TEST(Fuzz, Manifests) {
  const std::string cluster = Contents("examples/1-cluster.yaml") + "\n---\n";
  FuzzFile({cluster + Contents("examples/2-running.yaml"),
            cluster + Contents("examples/3-to-place.yaml"),
            cluster + Contents("examples/workloads/jobs.yaml"),
            Contents("examples/batch/reclaim.yaml"), Contents("examples/volumes/cluster.yaml")},
           [](const std::string& path) {
             const absl::StatusOr<Manifests> manifests = ReadManifests({path});
             if (manifests.ok() && manifests->objects.pods_size() < 1000)
               ExpectAPlan(manifests->objects);
             return manifests.status();
           });
}

TEST(Fuzz, Configuration) {
  const v1::Changes objects = ReadManifests({"examples"})->objects;
  FuzzFile({Contents("examples/config/resource-strategy.yaml"),
            "queues: {default: {weight: 2, capability: {nvidia.com/gpu: 4}}, b: {guarantee: "
            "{resource: {cpu: 8}}}}",
            "vendors: [{name: NVIDIA, memoryFactor: 2, defaultMemoryMib: 1000, defaultCores: 10, "
            "defaultCount: 1}]"},
           [&](const std::string& path) {
             v1::Config config;
             absl::Status status = ReadMessageFile(path, UnknownKeys::kRefuse, config);
             if (status.ok()) ExpectAPlan(objects, config);
             return status;
           });
}

TEST(Fuzz, Traces) {
  FuzzFile({"name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time\n"
            "a,4000,16384,1,500,T4|A10,0,60\n\"b,c\",8000,32768,2,1000,,10,3600\n"},
           [](const std::string& path) { return ReadTimedPods(path).status(); });
}

// The annotations and the quantities.
std::vector<std::string*> TextsOf(v1::Changes& objects) {
  std::vector<std::string*> texts;
  const auto add = [&](v1::ObjectMeta& metadata, auto& amounts) {
    for (auto& [key, value] : *metadata.mutable_annotations()) texts.push_back(&value);
    for (auto& [name, amount] : amounts) texts.push_back(amount.mutable_value());
  };
  for (v1::Node& node : *objects.mutable_nodes())
    add(*node.mutable_metadata(), *node.mutable_status()->mutable_allocatable());
  for (v1::Pod& pod : *objects.mutable_pods()) {
    add(*pod.mutable_metadata(),
        *pod.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_limits());
  }
  // A map's order differs from run to run.
  std::ranges::stable_sort(texts, {},
                           [](const std::string* text) { return std::string_view(*text); });
  return texts;
}

TEST(Fuzz, EveryVendorsAnnotations) {
  std::vector<v1::Changes> samples;
  for (const Fleet& fleet : Fleets()) {
    Churn churn({&fleet}, 1);
    churn.Arrive(churn.NextRequest());
    v1::Changes& objects = samples.emplace_back(churn.Objects());
    for (int i = 0; i < 2; ++i) *objects.add_pods() = churn.NextRequest().pod();
    objects.mutable_pods()->rbegin()->mutable_metadata()->mutable_annotations()->insert(
        {{"berth.dev/avoid-sharing-with", "team in (a, b),!spot,tier>2"},
         {"hami.io/device-scoring-weights", "slot=1,core=1,memory=3"},
         {"volcano.sh/resource-strategy-scoring-type", "MostAllocated"},
         {"volcano.sh/resource-strategy-weight", R"({"cpu": 2})"}});
  }
  Mutator mutator;
  for (int round = 0; round < 4 * Mutator::Rounds() && !HasFailure(); ++round) {
    v1::Changes objects = samples[round % samples.size()];
    const std::vector<std::string*> texts = TextsOf(objects);
    // The longer of two, as inventories have the most to go wrong.
    std::string& text =
        *std::max(texts[mutator.Below(texts.size())], texts[mutator.Below(texts.size())],
                  [](auto* a, auto* b) { return a->size() < b->size(); });
    mutator.Mutate(text, /*any_bytes=*/false);
    SCOPED_TRACE(text);
    ExpectAPlan(objects);
  }
}

}  // namespace
}  // namespace berth::test
