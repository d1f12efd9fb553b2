// Each feature through the library, gRPC and the command, on a small and a large cluster. The
// library plans in place, the server on a copy, and the command first reads a snapshot.

#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/placement/full_cluster.h"
#include "bench/width/command.h"
#include "benchmark/benchmark.h"
#include "berth/v1/scheduler.grpc.pb.h"
#include "client/client.h"
#include "core/inspector.h"
#include "google/protobuf/json/json.h"
#include "grpcpp/grpcpp.h"
#include "server/server.h"
#include "sim/trace_objects.h"
#include "tests/fleets/fleets.h"

namespace berth {
namespace {

// Makes the pending pod of this number. There is one for each node.
using Feature = v1::Pod (*)(int number, FullCluster& cluster);

auto& AnnotationsOf(v1::Pod& pod) { return *pod.mutable_metadata()->mutable_annotations(); }

v1::Pod OfCards(int number, int cards, int milli_per_card = kMilliPerCard) {
  return MakePod({absl::StrCat("new-", number), 4000, 16'384, cards, milli_per_card});
}

v1::Pod Plain(int /*number*/, FullCluster& cluster) { return cluster.traffic().NextPod(); }

v1::Pod WithStrategy(int number, FullCluster& cluster) {
  v1::Pod pod = Plain(number, cluster);
  AnnotationsOf(pod).insert(
      {{"volcano.sh/resource-strategy-scoring-type",
        number % 2 == 0 ? "MostAllocated" : "LeastAllocated"},
       {"volcano.sh/resource-strategy-weight",
        absl::StrCat(R"({"cpu": 1, "nvidia.com/gpu": )", 1 + number % 3, "}")}});
  return pod;
}

v1::Pod WithSelector(int number, FullCluster& /*cluster*/) {
  v1::Pod pod = OfCards(number, 1, 250);
  const std::string team = absl::StrCat("team-", number % 100);
  (*pod.mutable_metadata()->mutable_labels())["team"] = team;
  AnnotationsOf(pod)["berth.dev/avoid-sharing-with"] = "team=" + team;
  return pod;
}

v1::Pod OnMig(int number, FullCluster& cluster) {
  const test::Fleet& fleet = test::FleetNamed("MIG");
  v1::Changes node;
  if (number % 4 == 0) *node.add_nodes() = fleet.Node(absl::StrCat("mig-", number));
  cluster.engine().Apply(node, kNow);
  return test::Fleet::Pod(absl::StrCat("new-", number), fleet.asks[number % fleet.asks.size()]);
}

v1::Pod InRackGang(int number, FullCluster& /*cluster*/) {
  v1::Pod pod = OfCards(number, 1);
  AnnotationsOf(pod).insert({{"berth.dev/gang", absl::StrCat("gang-", number / 8)},
                             {"berth.dev/gang-size", "8"},
                             {"kueue.x-k8s.io/podset-required-topology", "rack"}});
  return pod;
}

v1::Pod Urgent(int number, FullCluster& /*cluster*/) {
  v1::Pod pod = OfCards(number, 1, number % 2 == 0 ? kMilliPerCard : 500);
  pod.mutable_spec()->set_priority(100);
  return pod;
}

// Each of 200 queues deserves cards of one of 10 models, whose nodes are added.
v1::Pod InQueueOfModel(int number, FullCluster& cluster) {
  const std::string model = absl::StrCat("M", number % 10);
  const std::string name = absl::StrCat("q", number % 200);
  v1::Changes changes;
  if (number < 200) {
    *changes.add_nodes() = MakeNode({"node-of-" + name, 96'000, 786'432, 8, model});
    v1::Queue& queue = *changes.add_queues();
    queue.mutable_metadata()->set_name(name);
    (*queue.mutable_spec()->mutable_deserved())["model.berth.dev/" + model].set_value("8");
  }
  cluster.engine().Apply(changes, kNow);
  v1::Pod pod = OfCards(number, 1);
  AnnotationsOf(pod)["berth.dev/queue"] = name;
  return pod;
}

v1::Pod OnStaticMig(int number, FullCluster& cluster) {
  constexpr char kSlice[] = "nvidia.com/mig-1g.10gb";
  v1::Changes changes;
  if (number % 24 == 0) {
    v1::Node& node = *changes.add_nodes() =
        MakeNode({absl::StrCat("mig-", number), 96'000, 786'432});
    (*node.mutable_status()->mutable_allocatable())[kSlice].set_value("56");
  }
  cluster.engine().Apply(changes, kNow);
  v1::Pod pod = MakePod({absl::StrCat("new-", number), 1000, 4096});
  (*pod.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_limits())[kSlice]
      .set_value("1");
  return pod;
}

// Puts 16 nodes in each rack.
void AddPending(Feature feature, int count, FullCluster& cluster) {
  v1::Changes changes = cluster.Objects();
  changes.clear_pods();
  for (int i = 0; i < changes.nodes_size(); ++i) {
    (*changes.mutable_nodes(i)->mutable_metadata()->mutable_labels())["rack"] =
        absl::StrCat(i / 16);
  }
  for (int i = 0; i < count; ++i) *changes.add_pods() = feature(i, cluster);
  ABSL_CHECK(cluster.engine().Apply(changes, kNow).empty());
}

// Takes the cluster's engine. `call` gets the server's address too.
void TimeServerAndCommand(benchmark::State& state, FullCluster& cluster,
                          absl::FunctionRef<absl::Status(const Client&, const std::string&)> call,
                          std::vector<std::string> command) {
  const auto server =
      Server::Start(cluster.TakeEngine(), {.listen_address = "127.0.0.1:0"}).value();
  const Client client(server->address(), {.timeout = absl::Minutes(5)});
  std::string json;
  ABSL_CHECK_OK(google::protobuf::json::MessageToJsonString(client.SnapshotFile().value(), &json));
  std::ofstream(ScratchFile()) << json;
  state.counters["grpc_ms"] =
      1e3 * SecondsFor([&] { ABSL_CHECK_OK(call(client, server->address())); });
  command.insert(command.end(), {"-f", ScratchFile()});
  state.counters["command_ms"] = 1e3 * SecondsForCommand(command);
  std::filesystem::remove(ScratchFile());
}

void BM_Plan(benchmark::State& state, Feature feature, int percent_asked) {
  while (state.KeepRunning()) {
    FullCluster cluster(percent_asked, state.range(0));
    AddPending(feature, state.range(0), cluster);
    v1::Plan plan;
    state.counters["library_ms"] = 1e3 * SecondsFor([&] { plan = *cluster.engine().Plan(kNow); });
    state.counters["placed"] = std::ranges::count_if(plan.pods(), &v1::PlannedPod::has_node);
    state.counters["evicted"] = plan.evictions_size();
    TimeServerAndCommand(
        state, cluster,
        [](const Client& client, const std::string&) { return client.Plan().status(); }, {"plan"});
  }
}

std::string PyTorchJob(int number) {
  return absl::StrCat(
      R"({"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "metadata": {"name": "job-)",
      number,
      R"("}, "spec": {"pytorchReplicaSpecs": {"Worker": {"replicas": 8, "template": {"spec":
      {"containers": [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]}}}}}})");
}

// The webhook's second call for one pod per node, in PyTorchJobs of 8. The command plans those
// jobs.
void BM_Admit(benchmark::State& state) {
  const std::string jobs = ScratchFile() + "-jobs";
  std::vector<v1::AdmitRequest> requests(state.range(0));
  std::ofstream file(jobs);
  for (int i = 0; i < std::ssize(requests); ++i) {
    requests[i].add_scheduler_names("berth");
    *requests[i].mutable_pod() = OfCards(i, 1);
    requests[i].mutable_pod()->mutable_metadata()->mutable_labels()->insert(
        {{"training.kubeflow.org/job-name", absl::StrCat("job-", i / 8)},
         {"training.kubeflow.org/operator-name", "pytorchjob-controller"},
         {"training.kubeflow.org/replica-type", "worker"}});
    ABSL_CHECK_OK(google::protobuf::json::JsonStringToMessage(PyTorchJob(i / 8),
                                                              requests[i].mutable_workload()));
    if (i % 8 == 0) file << "---\n" << PyTorchJob(i / 8) << "\n";
  }
  file.close();
  const auto admit_over_grpc = [&](const Client&, const std::string& address) {
    const auto stub =
        v1::Scheduler::NewStub(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()));
    for (const v1::AdmitRequest& request : requests) {
      grpc::ClientContext context;
      v1::AdmitResponse response;
      ABSL_CHECK(stub->Admit(&context, request, &response).ok());
    }
    return absl::OkStatus();
  };
  while (state.KeepRunning()) {
    FullCluster cluster(70, state.range(0));
    state.counters["library_ms"] = 1e3 * SecondsFor([&] {
                                     for (const v1::AdmitRequest& request : requests)
                                       ABSL_CHECK(cluster.engine()
                                                      .Admit(request, kNow)
                                                      ->annotations()
                                                      .contains("berth.dev/workload"));
                                   });
    TimeServerAndCommand(state, cluster, admit_over_grpc, {"plan", "-f", jobs});
  }
  std::filesystem::remove(jobs);
}

void BM_Capacity(benchmark::State& state) {
  v1::CapacityRequest request;
  *request.mutable_pod() = MakePod({"share", 0, 0, 1, 250});
  while (state.KeepRunning()) {
    FullCluster cluster(80, state.range(0));
    state.counters["library_ms"] =
        1e3 * SecondsFor([&] {
          state.counters["fits"] = Inspector(cluster.engine()).Capacity(request, kNow)->fits();
        });
    TimeServerAndCommand(
        state, cluster,
        [&](const Client& client, const std::string&) { return client.Capacity(request).status(); },
        {"capacity", "--resources", "nvidia.com/gpu=1,nvidia.com/gpumem=250"});
  }
}

void BM_Defrag(benchmark::State& state) {
  v1::DefragRequest request;
  request.set_free_nodes(state.range(0) / 24);
  while (state.KeepRunning()) {
    // A fifth of the pods have left a full cluster, which frees hardly any node.
    FullCluster cluster(100, state.range(0));
    const v1::Changes objects = cluster.Objects();
    v1::Changes departures;
    for (int i = 0; i < objects.pods_size(); i += 5)
      departures.add_deleted_pods()->set_name(objects.pods(i).metadata().name());
    cluster.engine().Apply(departures, kNow);
    state.counters["library_ms"] =
        1e3 * SecondsFor([&] {
          state.counters["moves"] = Inspector(cluster.engine()).Defrag(request, kNow)->moves_size();
        });
    TimeServerAndCommand(
        state, cluster,
        [&](const Client& client, const std::string&) { return client.Defrag(request).status(); },
        {"defrag", "--free-nodes", absl::StrCat(request.free_nodes())});
  }
}

void SmallAndLarge(benchmark::Benchmark* run) {
  run->ArgName("nodes")->Arg(48)->Arg(2000)->Iterations(1)->Unit(benchmark::kSecond);
}

BENCHMARK_CAPTURE(BM_Plan, plain, Plain, 70)->Apply(SmallAndLarge);
BENCHMARK_CAPTURE(BM_Plan, strategies, WithStrategy, 70)->Apply(SmallAndLarge);
BENCHMARK_CAPTURE(BM_Plan, selectors, WithSelector, 70)->Apply(SmallAndLarge);
BENCHMARK_CAPTURE(BM_Plan, mig, OnMig, 70)->Apply(SmallAndLarge);
BENCHMARK_CAPTURE(BM_Plan, static_mig, OnStaticMig, 70)->Apply(SmallAndLarge);
BENCHMARK_CAPTURE(BM_Plan, models, InQueueOfModel, 70)->Apply(SmallAndLarge);
BENCHMARK_CAPTURE(BM_Plan, rack_gangs, InRackGang, 70)->Apply(SmallAndLarge);
BENCHMARK_CAPTURE(BM_Plan, preemption, Urgent, 100)->Apply(SmallAndLarge);
BENCHMARK(BM_Admit)->Apply(SmallAndLarge);
BENCHMARK(BM_Capacity)->Apply(SmallAndLarge);
BENCHMARK(BM_Defrag)->Apply(SmallAndLarge);

}  // namespace
}  // namespace berth
