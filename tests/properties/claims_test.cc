// With DRA claims too, the index must agree with a plain scan, and no device is given twice.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "core/cache/describe.h"
#include "core/cache/objects.h"
#include "core/cache/pod_updates.h"
#include "core/cache/selectors.h"
#include "core/engine.h"
#include "core/inspector.h"
#include "core/queue/cluster.h"
#include "gmock/gmock.h"
#include "google/protobuf/util/json_util.h"
#include "gtest/gtest.h"
#include "tests/oracle/plain_scan.h"
#include "tests/properties/generator.h"
#include "tests/support/plain_selectors.h"

namespace berth {
namespace {

constexpr absl::Time kNow = absl::UnixEpoch();
constexpr int kTemplates = 24;
constexpr int kSharedClaims = 12;
constexpr int kShareGib = 16;

void Parse(const std::string& json, google::protobuf::Message& message) {
  ASSERT_EQ(google::protobuf::util::JsonStringToMessage(json, &message), absl::OkStatus()) << json;
}

void AddClasses(v1::Changes& changes) {
  for (const char* driver : {"gpu.nvidia.com", "dra.net", "fabric.example.com"}) {
    Parse(absl::Substitute(R"({"metadata": {"name": "$0"},
      "spec": {"selectors": [{"cel": {"expression": "driver=$0"}}]}})",
                           driver),
          *changes.add_device_classes());
  }
  changes.mutable_device_classes(0)->mutable_spec()->set_extended_resource_name("nvidia.com/gpu");
}

v1::ResourceSliceSpec& AddSlice(std::string_view driver, std::string_view node,
                                v1::Changes& changes) {
  Parse(absl::Substitute(R"({"metadata": {"name": "$1-$0"}, "spec": {"driver": "$0",
    "nodeName": "$1", "pool": {"name": "$1", "resourceSliceCount": 1}}})",
                         driver, node),
        *changes.add_resource_slices());
  return *changes.mutable_resource_slices()->rbegin()->mutable_spec();
}

// Nodes differ in ways that their loads do not show. A name tells whether its device is shared.
void AddNode(Generator& generator, const std::string& name, v1::Changes& changes) {
  Parse(absl::Substitute(R"({"metadata": {"name": "$0", "labels": {"zone": "$1"}},
    "status": {"allocatable": {"cpu": "64", "memory": "256Gi"}}})",
                         name, generator.OneOf({"a", "b"})),
        *changes.add_nodes());
  const bool is_shared = generator.OneIn(3);
  for (const std::string_view driver : {"gpu.nvidia.com", "dra.net"}) {
    v1::ResourceSliceSpec& slice = AddSlice(driver, name, changes);
    const bool shares = is_shared && driver != "dra.net";
    for (int i = 0; i < 3; ++i) {
      Parse(absl::Substitute(
                R"({"name": "$0-$1", "allowMultipleAllocations": $2,
        "attributes": {"tier": {"string": "$3"}, "pci.example.com/root": {"string": "$4"}},
        "capacity": {"memory": {"value": "$5Gi"}}, "taints": [{"key": "k", "effect": "$6"}]})",
                shares ? "shared" : "whole", i, shares, generator.OneOf({"x", "x", "x", "y"}),
                generator.Below(2), kShareGib, generator.OneIn(15) ? "NoSchedule" : "None"),
            *slice.add_devices());
    }
  }
}

void AddFabric(v1::Changes& changes) {
  v1::ResourceSliceSpec& slice = AddSlice("fabric.example.com", "wide", changes);
  slice.clear_node_name();
  Parse(R"({"nodeSelectorTerms": [{"matchExpressions":
    [{"key": "zone", "operator": "In", "values": ["a"]}]}]})",
        *slice.mutable_node_selector());
  for (int i = 0; i < 4; ++i) slice.add_devices()->set_name(absl::StrCat("whole-", i));
}

void DrawRequest(Generator& generator, auto& request) {
  request.set_device_class_name(generator.OneOf(
      {"gpu.nvidia.com", "gpu.nvidia.com", "gpu.nvidia.com", "dra.net", "fabric.example.com"}));
  request.set_count(generator.OneOf({1, 1, 2}));
  if (generator.OneIn(4)) request.add_selectors()->mutable_cel()->set_expression("tier?=y");
  if (generator.OneIn(6)) request.add_tolerations()->set_operator_("Exists");
  if (generator.OneIn(2) && request.device_class_name() == "gpu.nvidia.com") {
    (*request.mutable_capacity()->mutable_requests())["memory"].set_value(
        generator.OneOf({"3Gi", "8Gi"}));
  }
}

v1::ResourceClaimSpec DrawSpec(Generator& generator) {
  v1::ResourceClaimSpec spec;
  v1::DeviceClaim& claim = *spec.mutable_devices();
  for (int i = generator.OneOf({1, 1, 2}); i > 0; --i) {
    v1::DeviceRequest& request = *claim.add_requests();
    request.set_name(absl::StrCat("r", i));
    if (!generator.OneIn(5)) {
      DrawRequest(generator, *request.mutable_exactly());
      continue;
    }
    for (const char* name : {"first", "second"}) {
      v1::DeviceSubRequest& alternative = *request.add_first_available();
      alternative.set_name(name);
      DrawRequest(generator, alternative);
    }
  }
  if (generator.OneIn(5)) claim.add_constraints()->set_match_attribute("pci.example.com/root");
  return spec;
}

v1::Changes DrawFleet(Generator& generator, int nodes) {
  v1::Changes fleet;
  AddClasses(fleet);
  AddFabric(fleet);
  for (int i = 0; i < nodes; ++i) AddNode(generator, absl::StrCat("n", i), fleet);
  for (int i = 0; i < 3; ++i) *fleet.add_nodes() = generator.Node(absl::StrCat("plugin", i));
  for (int i = 0; i < kTemplates; ++i) {
    v1::ResourceClaimTemplate& object = *fleet.add_resource_claim_templates();
    object.mutable_metadata()->set_name(absl::StrCat("t", i));
    *object.mutable_spec()->mutable_spec() = DrawSpec(generator);
  }
  for (int i = 0; i < kSharedClaims; ++i) {
    v1::ResourceClaim& object = *fleet.add_resource_claims();
    object.mutable_metadata()->set_name(absl::StrCat("c", i));
    *object.mutable_spec() = DrawSpec(generator);
  }
  return fleet;
}

v1::Pod DrawPod(Generator& generator, const std::string& name) {
  v1::Pod pod;
  Parse(absl::Substitute(R"({"metadata": {"name": "$0"}, "spec": {"containers":
    [{"name": "main", "resources": {"limits": {"cpu": "$1", "nvidia.com/gpu": "$2"}}}]}})",
                         name, generator.OneOf({1, 8}), generator.OneOf({0, 0, 0, 0, 1, 2})),
        pod);
  for (int i = generator.OneOf({0, 1, 1, 1, 1, 2}); i > 0; --i) {
    v1::PodResourceClaim& entry = *pod.mutable_spec()->add_resource_claims();
    entry.set_name(absl::StrCat("e", i));
    if (generator.OneIn(4)) {
      entry.set_resource_claim_name(absl::StrCat("c", generator.Below(kSharedClaims)));
    } else {
      entry.set_resource_claim_template_name(absl::StrCat("t", generator.Below(kTemplates)));
    }
  }
  return pod;
}

// By what the grants would write. A claim that several pods name counts once.
testing::AssertionResult GivesNothingTwice(const Cluster& cluster) {
  std::map<std::string, v1::AllocationResult> claims;
  for (const CachedPod* cached : cluster.pods.granted()) {
    const v1::Grant grant = DescribeGrant(*cached->assigned, cluster);
    for (const v1::ClaimGrant& claim : grant.claims()) {
      const std::string key = claim.name().empty() ? absl::StrCat(claims.size()) : claim.name();
      const auto first = claims.try_emplace(key, claim.allocation()).first;
      if (absl::StrCat(first->second) != absl::StrCat(claim.allocation()))
        return testing::AssertionFailure() << key << " has two allocations";
    }
  }
  std::map<std::string, int> gib;
  for (const auto& [key, allocation] : claims) {
    for (const auto& result : allocation.devices().results()) {
      const std::string device = absl::StrCat(result.driver(), result.pool(), result.device());
      gib[device] += result.has_share_id()
                         ? std::stoi(result.consumed_capacity().at("memory").value())
                         : kShareGib;
      if (gib[device] > kShareGib) return testing::AssertionFailure() << device << " is overbooked";
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult HasOnePayerEach(const Cluster& cluster) {
  std::map<std::string, int> payers;
  for (const CachedPod* cached : cluster.pods.granted()) {
    for (const ClaimUse& use : cluster.AllocationOf(*cached->assigned).claims) {
      if (!use.claim->key.empty()) payers[use.claim->key] += use.pays ? 1 : 0;
    }
  }
  for (const auto& [key, count] : payers) {
    if (count != 1) return testing::AssertionFailure() << key << " has " << count << " payers";
  }
  return testing::AssertionSuccess();
}

void Disturb(Generator& generator, int nodes, Cluster& cluster) {
  v1::Changes changes;
  const std::string node = absl::StrCat("n", generator.Below(nodes + 2));
  if (generator.OneIn(12)) AddNode(generator, node, changes);
  if (generator.OneIn(60)) changes.add_deleted_nodes(node);
  if (generator.OneIn(60)) changes.add_deleted_resource_slices(node + "-gpu.nvidia.com");
  const auto& pods = cluster.pods.List();
  if (generator.Below(3 * nodes) < std::ssize(pods))
    *changes.add_deleted_pods() = RefTo(*pods[generator.Below(pods.size())]->pod);
  ApplyChanges(changes, kNow, cluster);
  if (!generator.OneIn(4)) EvaluateSelectors(test::EvaluatePlainSelector, cluster).IgnoreError();
}

class ClaimsTest : public testing::TestWithParam<uint64_t> {};

TEST_P(ClaimsTest, TheIndexAgreesWithThePlainScanAndGivesNothingTwice) {
  Generator generator(GetParam());
  Cluster cluster(*ClusterState::Create({}));
  const int nodes = generator.OneOf({4, 20});
  ASSERT_THAT(ApplyChanges(DrawFleet(generator, nodes), kNow, cluster), testing::IsEmpty());

  int placed = 0;
  for (int step = 0; step < 500; ++step) {
    SCOPED_TRACE(absl::StrCat("step ", step));
    Disturb(generator, nodes, cluster);
    const v1::Pod object = DrawPod(generator, absl::StrCat("p", step));
    const auto pod = std::make_shared<const Pod>(ParsePod(object, cluster));
    ASSERT_EQ(pod->fault, "");

    const Evaluator evaluator = cluster.placer.EvaluatorFor(*pod);
    const size_t limit = generator.OneOf({1, 1000});
    const std::vector<ScoredNode> scanned =
        evaluator.Choose(PlainScan(cluster.ledger, evaluator, kMaxNodes), limit);
    ASSERT_TRUE(cluster.placer.Best(evaluator, {}, limit) == scanned);
    for (NodeId node = 0; node < cluster.ledger.id_limit(); ++node) {
      ASSERT_EQ(evaluator.Evaluate(node) && evaluator.PassesRules(node),
                evaluator.filter().Check(cluster.ledger.info(node)) != nullptr);
    }
    if (!pod->why_claims_not_ready.empty()) continue;
    ASSERT_EQ(cluster.placer.Explain(*pod, {}).ShortDebugString(),
              evaluator.filter().Scan(cluster.ledger).refusal.ShortDebugString());
    if (scanned.empty()) continue;

    const NodeId best = scanned.front().node;
    AddGrant({best, cluster.placer.AllocationOn(pod, evaluator, best)}, &object, kNow, cluster);
    ASSERT_TRUE(GivesNothingTwice(cluster));
    ASSERT_TRUE(HasOnePayerEach(cluster));
    ++placed;
  }
  EXPECT_GT(placed, 50);
}

INSTANTIATE_TEST_SUITE_P(Seeds, ClaimsTest, testing::Range<uint64_t>(1, 25));

TEST(ClaimsOrderTest, APodCountsThoughItCameBeforeItsDevicesAndTheirVerdicts) {
  v1::Changes pods;
  Parse(R"({"nodes": [{"metadata": {"name": "n"}}],
    "pods": [{"metadata": {"name": "p"}, "spec": {"nodeName": "n", "containers": [{"name": "main"}],
      "resourceClaims": [{"name": "e", "resourceClaimName": "c"}]}}],
    "resourceClaims": [{"metadata": {"name": "c"},
      "spec": {"devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": "gpu.nvidia.com"}}]}},
      "status": {"allocation": {"devices": {"results":
        [{"request": "r", "driver": "gpu.nvidia.com", "pool": "n", "device": "g"}]}}}}]})",
        pods);
  v1::Changes classes;
  AddClasses(classes);
  v1::Changes slices;
  AddSlice("gpu.nvidia.com", "n", slices).add_devices()->set_name("g");

  std::vector<const v1::Changes*> order = {&pods, &classes, &slices};
  std::ranges::sort(order);
  do {
    for (const bool evaluates_each : {false, true}) {
      const std::unique_ptr<Engine> engine = Engine::Create({}).value();
      engine->Load({}, kNow);
      for (const v1::Changes* changes : order) {
        engine->Apply(*changes, kNow);
        if (!evaluates_each && changes != order.back()) continue;
        ASSERT_EQ(engine->EvaluateSelectors(test::EvaluatePlainSelector), absl::OkStatus());
      }
      v1::OverviewRequest request;
      request.set_with_teams(true);
      const v1::OverviewResponse overview = Inspector(*engine).Overview(request, kNow).value();
      ASSERT_EQ(overview.use_by_queue_size(), 1);
      EXPECT_EQ(overview.use_by_queue(0).cards(), 1);
    }
  } while (std::ranges::next_permutation(order).found);
}

}  // namespace
}  // namespace berth
