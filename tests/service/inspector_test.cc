#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "berth/v1/scheduler.grpc.pb.h"
#include "gmock/gmock.h"
#include "grpcpp/create_channel.h"
#include "gtest/gtest.h"
#include "tests/support/objects.h"
#include "tests/support/service_fixture.h"

namespace berth {
namespace {

using absl::StatusCode;
using test::FailsWith;
using test::For;
using test::GpuNode;
using test::GpuPod;
using test::Ref;
using testing::HasSubstr;

v1::Pod InQueue(v1::Pod pod, const std::string& queue) {
  (*pod.mutable_metadata()->mutable_annotations())["berth.dev/queue"] = queue;
  return pod;
}

class Inspect : public test::ServiceFixture {
 protected:
  ~Inspect() override { watch_context_.TryCancel(); }

  void Apply(const v1::Changes& changes) {
    v1::ApplyRequest request;
    *request.mutable_changes() = changes;
    ASSERT_THAT(client.Apply(request), test::Succeeds());
  }

  void Run(const v1::Pod& pod) { Apply(test::Objects({}, {test::Bound(pod, Grant(pod))})); }

  // Sends the pod, puts it in line, and accepts the proposal that follows.
  void Propose(const v1::Pod& pod) {
    const auto stub =
        v1::Scheduler::NewStub(grpc::CreateChannel(kAddress, grpc::InsecureChannelCredentials()));
    watch_context_.set_deadline(absl::ToChronoTime(absl::Now() + test::kPatience));
    watch_ = stub->Watch(&watch_context_, {});
    v1::WatchResponse news;
    ASSERT_TRUE(watch_->Read(&news));
    Apply(test::Objects({}, {pod}));
    grpc::ClientContext wait_context;
    v1::WaitResponse waited;
    ASSERT_TRUE(stub->Wait(&wait_context, For<v1::WaitRequest>(pod), &waited).ok());
    while (news.proposals().empty()) ASSERT_TRUE(watch_->Read(&news));
    v1::ReviewRequest review;
    review.set_proposal_id(news.proposals(0).id());
    for (int repeat = 0; repeat < 2; ++repeat) {
      grpc::ClientContext context;
      v1::ReviewResponse reviewed;
      ASSERT_TRUE(stub->Review(&context, review, &reviewed).ok() && reviewed.accepted());
    }
  }

  v1::ExplainResponse Explain(const std::string& pod) const {
    return client.Explain(For<v1::ExplainRequest>(Ref(pod))).value();
  }

  v1::OverviewResponse Overview() const {
    v1::OverviewRequest request;
    request.set_max_pending_pods(2);
    request.set_with_teams(true);
    return client.Overview(request).value();
  }

 private:
  grpc::ClientContext watch_context_;
  std::unique_ptr<grpc::ClientReader<v1::WatchResponse>> watch_;
};

TEST_F(Inspect, OnlyTheOverviewAnswersWithoutASnapshot) {
  Serve();
  EXPECT_FALSE(Overview().ready());
  EXPECT_NE(Overview().epoch(), 0);
  const auto needs_snapshot = FailsWith(StatusCode::kFailedPrecondition, "snapshot");
  EXPECT_THAT(client.Explain(For<v1::ExplainRequest>(Ref("a"))), needs_snapshot);
  EXPECT_THAT(client.Capacity(), needs_snapshot);
  EXPECT_THAT(client.Plan(), needs_snapshot);
}

TEST_F(Inspect, NamesWhatIsWrongWithARequest) {
  Serve(test::Objects({GpuNode("node-1")}));
  EXPECT_THAT(client.Explain({}), FailsWith(StatusCode::kInvalidArgument, "pod_ref.name"));
  EXPECT_THAT(client.Drain({}), FailsWith(StatusCode::kInvalidArgument, "nodes or devices"));
  EXPECT_THAT(client.Defrag({}), FailsWith(StatusCode::kInvalidArgument, "free_nodes"));
  EXPECT_THAT(client.Capacity(For<v1::CapacityRequest>(GpuPod("a", -1))),
              FailsWith(StatusCode::kInvalidArgument, "gpumem"));
  v1::PlanRequest plan;
  plan.mutable_alternative()->mutable_config()->set_node_policy("tetris");
  EXPECT_THAT(client.Plan(plan), FailsWith(StatusCode::kInvalidArgument, "alternative.config"));
}

TEST_F(Inspect, SumsUpCardsQueuesAndPendingPods) {
  (*config.mutable_queues())["red"].set_weight(1);
  (*config.mutable_queues())["blue"].set_weight(3);
  Serve(test::Objects({GpuNode("n1", 4)}));
  for (const std::string name : {"a", "b", "c", "d"}) Run(InQueue(GpuPod(name, 12000), "red"));
  Apply(test::Objects({}, {InQueue(GpuPod("e"), "blue"), InQueue(GpuPod("f"), "blue"),
                           InQueue(GpuPod("g"), "blue"), InQueue(GpuPod("h"), "green")}));

  const v1::OverviewResponse overview = Overview();
  EXPECT_EQ(overview.models(0).used_cards(), 3);
  ASSERT_EQ(overview.stranded_size(), 1);
  EXPECT_EQ(overview.stranded(0).cause(), v1::Stranded::CAUSE_SLIVER);
  EXPECT_EQ(overview.stranded(0).cards(), 1);
  ASSERT_EQ(overview.pending_counts_size(), 2);
  EXPECT_EQ(overview.pending_counts(0).code(), v1::Obstacle::CODE_CARD_MEMORY_SHORT);
  EXPECT_EQ(overview.pending_counts(0).pods(), 3);
  EXPECT_EQ(overview.pending_counts(1).code(), v1::Obstacle::CODE_QUEUE_CLOSED);
  EXPECT_EQ(overview.pending_pods_size(), 2);
  const v1::QueueUse& red = *std::ranges::find(overview.queues(), "red", &v1::QueueUse::name);
  const v1::QueueResource& cards =
      *std::ranges::find(red.resources(), true, &v1::QueueResource::counts_cards);
  EXPECT_EQ(cards.used(), 3);
  EXPECT_EQ(cards.deserved(), 1);
  EXPECT_NEAR(red.share(), 3, 1e-6);
  EXPECT_EQ(overview.use_by_namespace(0).memory_mib(), 48000);
  EXPECT_EQ(overview.use_by_namespace(0).pending_cards(), 4);

  v1::Changes departure;
  *departure.add_deleted_pods() = Ref("a");
  Apply(departure);
  EXPECT_THAT(Overview().pending_pods(0).reason(), HasSubstr("has room"));
}

TEST_F(Inspect, FollowsAnEvictionFromTheNominationToTheSnapshot) {
  Serve(test::Objects({GpuNode("n1")}));
  Run(GpuPod("low", 10000));
  v1::Pod high = GpuPod("high", 14000);
  high.mutable_spec()->set_priority(10);
  Propose(high);

  EXPECT_THAT(Explain("high").reason(),
              HasSubstr("has room on node n1 once 1 pod has left (default/low)"));
  // Its own room, which lies on top of the victim, is not in its way.
  EXPECT_EQ(Explain("high").near_misses(0).in_the_way_size(), 1);
  EXPECT_EQ(Explain("low").state(), v1::ExplainResponse::STATE_BOUND);
  const v1::OverviewResponse overview = Overview();
  EXPECT_EQ(overview.eviction_counts(0).rule(), v1::Eviction::RULE_PRIORITY);
  EXPECT_EQ(overview.eviction_counts(0).pods(), 1);
  EXPECT_EQ(overview.models(0).overbooked(), 0);
  EXPECT_EQ(overview.models(0).reserved_cards(), 0.375);
  // The 6000 MiB beside the victim are kept for the pod that evicts it.
  const v1::CapacityResponse capacity =
      client.Capacity(For<v1::CapacityRequest>(GpuPod("more", 3000))).value();
  EXPECT_EQ(capacity.fits(), 0);
  EXPECT_THAT(capacity.findings(), testing::IsEmpty());

  v1::Changes departure;
  *departure.add_deleted_pods() = Ref("low");
  Apply(departure);
  const v1::ExplainResponse gone = Explain("low");
  EXPECT_EQ(gone.state(), v1::ExplainResponse::STATE_EVICTED);
  EXPECT_THAT(gone.reason(), HasSubstr("preempted by pod default/high"));
  EXPECT_EQ(gone.eviction().node(), "n1");
  EXPECT_EQ(client.SnapshotFile()->header().evictions_size(), 1);
}

TEST_F(Inspect, ListsAPageInSeveralSteps) {
  std::vector<v1::Node> nodes;
  while (nodes.size() < 300) nodes.push_back(GpuNode(absl::StrCat("n", nodes.size())));
  Serve(test::Objects(nodes));
  v1::InventoryRequest request;
  request.set_page_size(70);
  EXPECT_EQ(client.Inventory(request)->nodes_size(), 300);
  EXPECT_EQ(Overview().nodes().total(), 300);
}

TEST_F(Inspect, AnswersWhileTheClusterChanges) {
  Serve(test::Objects({GpuNode("n1", 2)}, {GpuPod("huge", 20000)}));
  std::atomic<bool> is_over = false;
  std::jthread churn([&] {
    for (int i = 0; !is_over; ++i) {
      Apply(test::Objects({GpuNode("n2", 1 + i % 3)}));
      Run(GpuPod("brief"));
      v1::Changes gone;
      *gone.add_deleted_pods() = Ref("brief");
      gone.add_deleted_nodes("n2");
      Apply(gone);
    }
  });
  for (int i = 0; i < 50; ++i) {
    EXPECT_GE(Overview().pending_pods_size(), 1);
    EXPECT_THAT(Explain("huge").reason(), HasSubstr("20000 MiB"));
    EXPECT_GE(client.Capacity(For<v1::CapacityRequest>(GpuPod("more"))).value().fits(), 1);
    EXPECT_THAT(client.SnapshotFile(), test::Succeeds());
  }
  is_over = true;
}

}  // namespace
}  // namespace berth
