// The index must agree exactly with a plain scan, whatever has happened to the cluster.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/cache/objects.h"
#include "core/cache/pod_updates.h"
#include "core/policy/best_fit.h"
#include "core/queue/cluster.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/oracle/plain_scan.h"
#include "tests/properties/generator.h"

namespace berth {

// NOLINTNEXTLINE(misc-use-internal-linkage): gtest finds it beside `ScoredNode`.
void PrintTo(const ScoredNode& scored, std::ostream* out) {
  *out << scored.node << ":" << scored.score;
}

namespace {

constexpr absl::Time kNow = absl::UnixEpoch();

void Disturb(Generator& generator, int nodes, Cluster& cluster) {
  v1::Changes changes;
  const std::string node = absl::StrCat("n", generator.Below(nodes + 3));
  if (generator.OneIn(15)) *changes.add_nodes() = generator.Node(node);
  if (generator.OneIn(60)) changes.add_deleted_nodes(node);
  if (generator.OneIn(60)) *changes.add_resource_quotas() = generator.Quota();
  if (generator.OneIn(80)) {
    *changes.add_pods() = generator.Pod(absl::StrCat("foreign-on-", node));
    changes.mutable_pods(0)->mutable_spec()->set_node_name(node);
  }
  const auto& pods = cluster.pods.List();
  if (generator.Below(5 * nodes) < std::ssize(pods)) {
    *changes.add_deleted_pods() = RefTo(*pods[generator.Below(pods.size())]->pod);
  }
  ApplyChanges(changes, kNow, cluster);
}

class IndexTest : public testing::TestWithParam<uint64_t> {};

TEST_P(IndexTest, AgreesWithThePlainScan) {
  Generator generator(GetParam());
  Cluster cluster(*ClusterState::Create(generator.Config()));
  const int nodes = generator.OneOf({6, 30, 100});
  v1::Changes fleet = Generator::Storage();
  for (int i = 0; i < nodes; ++i) *fleet.add_nodes() = generator.Node(absl::StrCat("n", i));
  ASSERT_THAT(ApplyChanges(fleet, kNow, cluster), testing::IsEmpty());
  std::vector<v1::Pod> templates(40);
  std::ranges::generate(templates, [&] { return generator.Pod(""); });

  int placed = 0;
  for (int step = 0; step < 1500; ++step) {
    Disturb(generator, nodes, cluster);
    v1::Pod object = templates[generator.Below(templates.size())];
    object.mutable_metadata()->set_name(absl::StrCat("p", step));
    (*object.mutable_metadata()->mutable_labels())["team"] = generator.OneOf({"red", "blue"});
    if (generator.OneIn(6)) generator.AddClusterRule(object);
    if (generator.OneIn(3)) {
      // Nearly a new shape each time, which the ranking of a rounded one must serve.
      auto& requests =
          *object.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_requests();
      requests["cpu"].set_value(absl::StrCat(900 + generator.Below(100), "m"));
      requests["memory"].set_value(absl::StrCat(9000 + generator.Below(9000), "Mi"));
    }
    const auto pod = std::make_shared<const Pod>(ParsePod(object, cluster));
    ASSERT_EQ(pod->fault, "");

    const Evaluator evaluator = cluster.placer.EvaluatorFor(*pod);
    const size_t limit = generator.OneOf({1, 3, 1000});
    const std::vector<ScoredNode> scanned =
        evaluator.Choose(PlainScan(cluster.ledger, evaluator, kMaxNodes), limit);
    ASSERT_EQ(cluster.placer.Best(evaluator, {}, limit), scanned) << "at step " << step;
    // The scan shares the quick test for full nodes, so that needs a check of its own.
    for (NodeId node = 0; node < cluster.ledger.id_limit(); ++node) {
      ASSERT_EQ(evaluator.Evaluate(node) && evaluator.PassesRules(node),
                evaluator.filter().Check(cluster.ledger.info(node)) != nullptr)
          << "at step " << step << " on node " << node;
    }
    const v1::Refusal refusal = cluster.placer.Explain(*pod, {});
    ASSERT_EQ(refusal.ShortDebugString(),
              evaluator.filter().Scan(cluster.ledger).refusal.ShortDebugString())
        << "at step " << step;
    if (scanned.empty()) {
      ASSERT_FALSE(refusal.obstacles().empty()) << "at step " << step;
      continue;
    }

    const NodeId best = scanned.front().node;
    AddGrant({best, cluster.placer.AllocationOn(pod, evaluator, best)}, &object, kNow, cluster);
    ++placed;
  }
  EXPECT_GT(placed, 50);
}

INSTANTIATE_TEST_SUITE_P(Seeds, IndexTest, testing::Range<uint64_t>(1, 25));

// Prefers the nodes that run a pod of the red team.
class NearRedTeam final : public NodePolicy {
 public:
  int64_t Score(const NodeInfo& info, const Assignment& assignment) const override {
    return std::ranges::count_if(
        info.residents(assignment.picks.front().device),
        [](const Resident& resident) { return resident.pod->meta.Find("team") == "red"; });
  }
  bool ReadsBeyondLoad() const override { return true; }
};

TEST(IndexPolicyTest, APolicyThatReadsResidentsTellsNodesInOneStateApart) {
  Cluster cluster(*ClusterState::Create({}));
  v1::Pod object;
  (*object.mutable_spec()
        ->add_containers()
        ->mutable_resources()
        ->mutable_limits())["nvidia.com/gpumem"]
      .set_value("1000");
  v1::Changes changes;
  for (const std::string team : {"blue", "red", "green"}) {
    v1::ObjectMeta& node = *changes.add_nodes()->mutable_metadata();
    node.set_name(team);
    (*node.mutable_annotations())["hami.io/node-nvidia-register"] = "card,10,16000,100,T4,0,true:";
    v1::Pod& resident = *changes.add_pods() = object;
    resident.mutable_spec()->set_node_name(team);
    resident.mutable_metadata()->set_name(team);
    (*resident.mutable_metadata()->mutable_labels())["team"] = team;
    (*resident.mutable_metadata()->mutable_annotations())["hami.io/vgpu-devices-allocated"] =
        "card,NVIDIA,1000,0:;";
  }
  ASSERT_THAT(ApplyChanges(changes, kNow, cluster), testing::IsEmpty());

  const Pod pod = ParsePod(object, cluster);
  const Evaluator evaluator(cluster.settings(), cluster.ledger, pod,
                            {std::make_unique<NearRedTeam>(), std::make_unique<BestFitCard>()});
  EXPECT_THAT(Index(cluster.ledger).Best(evaluator, 0, 3),
              testing::ElementsAre(ScoredNode{1, 1}, ScoredNode{0, 0}, ScoredNode{2, 0}));
}

}  // namespace
}  // namespace berth
