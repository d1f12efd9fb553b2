// How soon a job starts in a full cluster, through gRPC, with a short and a long backlog. There are
// 2,000 nodes of 8 cards, 50 queues and three priorities, and each gang needs a whole node's cards.

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "bench/placement/stopwatch.h"
#include "benchmark/benchmark.h"
#include "berth/v1/scheduler.grpc.pb.h"
#include "client/client.h"
#include "grpcpp/grpcpp.h"
#include "server/server.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

constexpr int kNodes = 2000;
constexpr int kCards = 8;
constexpr int kQueues = 50;
// Running pods outrank those that wait, so that only an urgent pod evicts.
constexpr int kRunningPriority = 3;

// Plays the scheduler plugin and the cluster's controllers.
class Cluster {
 public:
  explicit Cluster(int waiting) {
    v1::Changes objects;
    for (int i = 0; i < kQueues; ++i) {
      v1::Queue& queue = *objects.add_queues();
      queue.mutable_metadata()->set_name(absl::StrCat("q", i));
      (*queue.mutable_spec()->mutable_deserved())["nvidia.com/gpu"].set_value(
          absl::StrCat(kNodes * kCards / kQueues));
    }
    for (int i = 0; i < kNodes; ++i) {
      v1::Node& node = *objects.add_nodes();
      node.mutable_metadata()->set_name(absl::StrCat("n", i));
      auto& allocatable = *node.mutable_status()->mutable_allocatable();
      allocatable["cpu"].set_value("96");
      allocatable["nvidia.com/gpu"].set_value(absl::StrCat(kCards));
      for (v1::Pod& pod : NewGang(i % kQueues, kRunningPriority, 2 << i % 3, objects)) {
        pod.mutable_spec()->set_node_name(node.metadata().name());
        running_[GangOf(pod)].push_back(pod.metadata().name());
        *objects.add_pods() = pod;
      }
    }
    std::unique_ptr<Engine> engine = *Engine::Create({});
    ABSL_CHECK(engine->Load(objects, absl::Now()).empty());
    server_ = Server::Start(std::move(engine), {.listen_address = "127.0.0.1:0"}).value();
    stub_ = v1::Scheduler::NewStub(
        grpc::CreateChannel(server_->address(), grpc::InsecureChannelCredentials()));
    watch_ = stub_->Watch(&watch_context_, {});
    watch_->WaitForInitialMetadata();
    for (int i = 0; std::ssize(pending_) < waiting; ++i)
      Submit(i % kQueues, i / kQueues % 3, 2 << i / 150 % 3);
  }
  ~Cluster() { watch_context_.TryCancel(); }

  // The oldest gang ends. One like the gang that takes its place joins the backlog afterwards.
  double TimeDeparture() {
    v1::Changes changes;
    End(running_.begin()->first, changes);
    std::vector<v1::Pod> started;
    const double seconds = SecondsFor([&] {
      Apply(changes);
      started = AwaitStart();
    });
    Submit(std::stoi(started[0].metadata().labels().at("queue")), started[0].spec().priority(),
           started.size());
    return seconds;
  }

  double TimeUrgentPod() {
    return SecondsFor([&] {
      Submit(gangs_ % kQueues, 100, 1);
      AwaitStart();
    });
  }

 private:
  static int GangOf(const v1::Pod& pod) { return std::stoi(pod.metadata().name()); }

  template <typename Request, typename Response>
  Response Call(grpc::Status (v1::Scheduler::Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                const Request& request) {
    grpc::ClientContext context;
    Response response;
    const grpc::Status status = (stub_.get()->*method)(&context, request, &response);
    ABSL_CHECK(status.ok()) << status.error_message();
    return response;
  }

  void Apply(const v1::Changes& changes) {
    v1::ApplyRequest request;
    *request.mutable_changes() = changes;
    Call(&v1::Scheduler::Stub::Apply, request);
  }

  std::vector<v1::Pod> NewGang(int queue, int priority, int size, v1::Changes& changes) {
    v1::PodGroup& group = *changes.add_pod_groups();
    group.mutable_metadata()->set_name(absl::StrCat(++gangs_));
    group.mutable_spec()->set_min_member(size);
    group.mutable_spec()->set_queue(absl::StrCat("q", queue));
    std::vector<v1::Pod> pods(size);
    for (int i = 0; i < size; ++i) {
      v1::ObjectMeta& metadata = *pods[i].mutable_metadata();
      metadata.set_name(absl::StrCat(gangs_, "-", i));
      (*metadata.mutable_labels())["queue"] = absl::StrCat(queue);
      (*metadata.mutable_annotations())["scheduling.k8s.io/group-name"] = group.metadata().name();
      pods[i].mutable_spec()->set_priority(priority);
      auto& limits =
          *pods[i].mutable_spec()->add_containers()->mutable_resources()->mutable_limits();
      limits["cpu"].set_value("4");
      limits["nvidia.com/gpu"].set_value(absl::StrCat(kCards / size));
    }
    return pods;
  }

  void Submit(int queue, int priority, int size) {
    v1::Changes changes;
    for (const v1::Pod& pod : NewGang(queue, priority, size, changes))
      pending_[pod.metadata().name()] = *changes.add_pods() = pod;
    Apply(changes);
    for (const v1::Pod& pod : changes.pods())
      Call(&v1::Scheduler::Stub::Wait,
           test::For<v1::WaitRequest>(test::Ref(pod.metadata().name())));
  }

  void End(int gang, v1::Changes& changes) {
    const auto ended = running_.extract(gang);
    if (!ended) return;
    changes.add_deleted_pod_groups(absl::StrCat("default/", gang));
    for (const std::string& name : ended.mapped()) *changes.add_deleted_pods() = test::Ref(name);
  }

  // Follows the watch until every pod of one proposal is bound, and returns those. A retry of any
  // other pod only brings a new reason.
  std::vector<v1::Pod> AwaitStart() {
    std::map<std::string, v1::Pod> proposed;
    std::vector<v1::Pod> started;
    v1::Changes bound;
    for (v1::WatchResponse news; started.empty() || !proposed.empty();) {
      ABSL_CHECK(watch_->Read(&news));
      for (const v1::Proposal& proposal : news.proposals()) {
        v1::ReviewRequest review;
        review.set_proposal_id(proposal.id());
        ABSL_CHECK(Call(&v1::Scheduler::Stub::Review, review).accepted());
        v1::Changes victims;
        for (const v1::Eviction& eviction : proposal.evictions())
          End(std::stoi(eviction.name()), victims);
        if (!proposal.evictions().empty()) Apply(victims);
        for (const v1::Placement& place : proposal.placements())
          proposed.insert(pending_.extract(place.pod().name()));
      }
      for (const v1::PodRef& ref : news.retry()) {
        if (!proposed.contains(ref.name())) continue;
        const v1::AllocateResponse response =
            Call(&v1::Scheduler::Stub::Allocate, test::For<v1::AllocateRequest>(ref));
        if (!response.has_grant()) continue;
        started.push_back(proposed.extract(ref.name()).mapped());
        running_[GangOf(started.back())].push_back(ref.name());
        (*bound.add_pods() = test::Bound(started.back(), response.grant()))
            .mutable_spec()
            ->set_priority(kRunningPriority);
      }
    }
    Apply(bound);
    return started;
  }

  std::unique_ptr<Server> server_;
  std::unique_ptr<v1::Scheduler::Stub> stub_;
  grpc::ClientContext watch_context_;
  std::unique_ptr<grpc::ClientReader<v1::WatchResponse>> watch_;
  int gangs_ = 0;
  std::map<int, std::vector<std::string>> running_;
  std::map<std::string, v1::Pod> pending_;
};

void BM_NextStart(benchmark::State& state) {
  Cluster cluster(state.range(0));
  // The first also waits for the whole backlog to be given its reasons.
  cluster.TimeDeparture();
  std::map<std::string, std::vector<double>> seconds;
  while (state.KeepRunning()) {
    seconds["departure"].push_back(cluster.TimeDeparture());
    seconds["urgent"].push_back(cluster.TimeUrgentPod());
  }
  for (const auto& [name, times] : seconds) {
    for (const size_t percent : {50, 99})
      state.counters[absl::StrCat(name, "_p", percent, "_ms")] = 1e3 * Percentile(times, percent);
  }
}
BENCHMARK(BM_NextStart)
    ->ArgName("waiting")
    ->Arg(200)
    ->Arg(20'000)
    ->Iterations(500)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace berth
