// Calls over a Unix socket and the engine's longest pauses, each against an empty call to the same
// server. It has 5,000 nodes and 100,000 pods, which come and go.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/log/absl_check.h"
#include "bench/placement/full_cluster.h"
#include "bench/placement/stopwatch.h"
#include "benchmark/benchmark.h"
#include "client/client.h"
#include "core/inspector.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/impl/client_unary_call.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/impl/rpc_method.h"
#include "server/server.h"

namespace berth {
namespace {

// A relative path fits in a socket address, however deep the folder is.
constexpr char kAddress[] = "unix:berth.sock";

class Service {
 public:
  static Service& Shared() {
    static Service& service = *new Service();
    return service;
  }

  // gRPC ships no C++ stub for the health service. Any empty message has a request's wire form.
  double TimeEmptyCall() const {
    return SecondsFor([&] {
      grpc::ClientContext context;
      context.set_deadline(absl::ToChronoTime(absl::Now() + Client::Options().timeout));
      v1::SnapshotRequest response;
      ABSL_CHECK(grpc::internal::BlockingUnaryCall(channel_.get(), check_, &context,
                                                   v1::SnapshotRequest(), &response)
                     .ok());
    });
  }

  double TimeFilter(const v1::Pod& pod, uint32_t limit) const {
    v1::FilterRequest request;
    *request.mutable_pod() = pod;
    request.set_limit(limit);
    return SecondsFor([&] { ABSL_CHECK_OK(client_.Filter(request)); });
  }

  double TimeAllocate(const v1::Pod& pod) {
    v1::AllocateRequest request;
    *request.mutable_pod() = pod;
    v1::AllocateResponse response;
    const double seconds = SecondsFor([&] { response = client_.Allocate(request).value(); });
    if (!response.has_grant()) return seconds;
    v1::ApplyRequest settled;
    *settled.mutable_changes() = cluster_.traffic().Settle(pod, response.grant());
    ABSL_CHECK_OK(client_.Apply(settled));
    return seconds;
  }

  v1::Pod NextPod() { return cluster_.traffic().NextPod(); }

 private:
  FullCluster cluster_;
  const std::unique_ptr<Server> server_ =
      Server::Start(cluster_.TakeEngine(), {.listen_address = kAddress}).value();
  const Client client_{kAddress};
  const std::shared_ptr<grpc::Channel> channel_ =
      grpc::CreateChannel(kAddress, grpc::InsecureChannelCredentials());
  const grpc::internal::RpcMethod check_{"/grpc.health.v1.Health/Check",
                                         grpc::internal::RpcMethod::NORMAL_RPC, channel_};
};

// Each call is for another pod, so that none finds the index up to date.
void BM_Calls(benchmark::State& state) {
  Service& service = Service::Shared();
  std::map<std::string, std::vector<double>> seconds;
  while (state.KeepRunning()) {
    seconds["empty"].push_back(service.TimeEmptyCall());
    seconds["filter"].push_back(service.TimeFilter(service.NextPod(), 0));
    seconds["allocate"].push_back(service.TimeAllocate(service.NextPod()));
  }
  for (int i = 0; i < 300; ++i) {
    seconds["wide"].push_back(
        service.TimeFilter(service.NextPod(), std::numeric_limits<uint32_t>::max()));
  }
  for (const size_t percent : {50, 99}) {
    const double empty = Percentile(seconds["empty"], percent);
    for (const auto& [call, times] : seconds) {
      const std::string name = call + "_p" + std::to_string(percent);
      state.counters[name + (call == "empty" ? "_us" : "_ratio")] =
          Percentile(times, percent) / (call == "empty" ? 1e-6 : empty);
    }
  }
}
BENCHMARK(BM_Calls)->Iterations(5000)->Unit(benchmark::kMicrosecond);

// The longest decision while the mix changes, which includes working out new costs.
double LongestRelearning(FullCluster& cluster) {
  static int mixes = 0;
  v1::AllocateRequest request;
  request.set_skip_reason(true);
  ++mixes;
  double longest = 0;
  for (int i = 0; i < 10'000; ++i) {
    v1::Pod& pod = *request.mutable_pod() = cluster.traffic().NextPod();
    auto& requests =
        *pod.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_requests();
    requests["cpu"].set_value(std::to_string(1000 + mixes) + "m");
    v1::AllocateResponse response;
    longest = std::max(longest,
                       SecondsFor([&] { response = *cluster.engine().Allocate(request, kNow); }));
    if (response.has_grant())
      cluster.engine().Apply(cluster.traffic().Settle(pod, response.grant()), kNow);
  }
  return longest;
}

// Taking the copy, and the next grant and bind, which must copy what they change.
double PauseForSnapshot(FullCluster& cluster) {
  double copying = 0;
  double next_turn = 0;
  Inspector inspector(cluster.engine(), NoEvaluator, [&](absl::FunctionRef<void()> step) {
    copying = SecondsFor(step);
    next_turn = SecondsFor([&] { cluster.Turn(); });
  });
  ABSL_CHECK_OK(inspector.Snapshot(kNow, [](v1::SnapshotResponse&) { return true; }));
  return copying + next_turn;
}

// In parts of the size that the shim sends.
double LongestStepOfResync(FullCluster& cluster) {
  constexpr size_t kPartBytes = 64 << 10;
  Engine& engine = cluster.engine();
  const v1::Changes objects = cluster.Objects();
  double longest = SecondsFor([&] { engine.BeginSnapshot(); });
  v1::Changes part;
  size_t bytes = 0;
  const auto send = [&] {
    longest = std::max(longest, SecondsFor([&] { engine.Apply(part, kNow); }));
    part.Clear();
    bytes = 0;
  };
  const auto add = [&](const auto& object, auto* slot) {
    bytes += (*slot = object).ByteSizeLong();
    if (bytes >= kPartBytes) send();
  };
  for (const v1::Node& node : objects.nodes()) add(node, part.add_nodes());
  for (const v1::Pod& pod : objects.pods()) add(pod, part.add_pods());
  send();
  return std::max(longest, SecondsFor([&] { engine.EndSnapshot(); }));
}

// In empty calls.
void BM_Pauses(benchmark::State& state) {
  static FullCluster& cluster = *new FullCluster();
  std::vector<double> empty_calls(1000);
  std::ranges::generate(empty_calls, [] { return Service::Shared().TimeEmptyCall(); });
  const double empty = Percentile(empty_calls, 50);
  while (state.KeepRunning()) {
    state.counters["empty_us"] = 1e6 * empty;
    state.counters["relearning"] = LongestRelearning(cluster) / empty;
    state.counters["snapshot"] = PauseForSnapshot(cluster) / empty;
    state.counters["resync"] = LongestStepOfResync(cluster) / empty;
  }
}
BENCHMARK(BM_Pauses)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace berth

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::string folder = std::filesystem::temp_directory_path() / "berth-XXXXXX";
  ABSL_PCHECK(mkdtemp(folder.data()) != nullptr);
  std::filesystem::current_path(folder);
  benchmark::RunSpecifiedBenchmarks();
  std::filesystem::remove_all(folder);
  benchmark::Shutdown();
  return 0;
}
