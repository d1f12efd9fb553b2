// The time of one call over a Unix socket, with 5,000 nodes of 8 cards behind it.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/log/absl_check.h"
#include "bench/service/fleet.h"
#include "benchmark/benchmark.h"
#include "client/client.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/impl/client_unary_call.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/impl/rpc_method.h"
#include "grpcpp/security/credentials.h"
#include "server/server.h"
#include "tests/support/objects.h"

namespace berth::test {
namespace {

constexpr int kResidents = 20'000;

template <typename Call>
void Measure(benchmark::State& state, Call call) {
  call();
  std::vector<double> microseconds;
  microseconds.reserve(state.max_iterations);
  while (state.KeepRunning()) {
    const auto start = std::chrono::steady_clock::now();
    call();
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    microseconds.push_back(took.count());
  }
  std::ranges::sort(microseconds);
  state.counters["p50_us"] = microseconds[microseconds.size() / 2];
  state.counters["p99_us"] = microseconds[microseconds.size() * 99 / 100];
}

// gRPC ships no C++ stub for the health service. Any empty message has a request's wire form.
void BM_HealthCheck(benchmark::State& state, const std::string& address) {
  const auto channel = grpc::CreateChannel(address, grpc::InsecureChannelCredentials());
  const grpc::internal::RpcMethod check("/grpc.health.v1.Health/Check",
                                        grpc::internal::RpcMethod::NORMAL_RPC, channel);
  Measure(state, [&] {
    grpc::ClientContext context;
    v1::SnapshotRequest response;
    ABSL_CHECK(grpc::internal::BlockingUnaryCall(channel.get(), check, &context,
                                                 v1::SnapshotRequest(), &response)
                   .ok());
  });
}

template <typename Subject>
void BM_Filter(benchmark::State& state, const std::string& address, const Subject& subject) {
  const Client client(address);
  const auto request = For<v1::FilterRequest>(subject);
  Measure(state, [&] { ABSL_CHECK(!client.Filter(request).value().nodes().empty()); });
}

void BM_AllocateAndRelease(benchmark::State& state, const std::string& address) {
  const Client client(address);
  const auto allocate = For<v1::AllocateRequest>(Ref("pending"));
  const auto release = For<v1::ReleaseRequest>(Ref("pending"));
  Measure(state, [&] {
    ABSL_CHECK(client.Allocate(allocate).value().has_grant());
    ABSL_CHECK(client.Release(release).value().released());
  });
}

void RunAgainst(const std::string& address) {
  const auto server =
      Server::Start(PartlyFilledEngine(kResidents), {.listen_address = address}).value();
  for (auto* registered :
       {benchmark::RegisterBenchmark("HealthCheck", BM_HealthCheck, address),
        benchmark::RegisterBenchmark("FilterByRef", BM_Filter<v1::PodRef>, address, Ref("pending")),
        benchmark::RegisterBenchmark("FilterWholePod", BM_Filter<v1::Pod>, address,
                                     GpuPod("whole", kShareMib)),
        benchmark::RegisterBenchmark("AllocateAndRelease", BM_AllocateAndRelease, address)}) {
    registered->UseRealTime()->Unit(benchmark::kMicrosecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace berth::test

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  std::string folder = std::filesystem::temp_directory_path() / "berth-XXXXXX";
  ABSL_PCHECK(mkdtemp(folder.data()) != nullptr);
  // A relative path fits in a socket address, however deep the folder is.
  std::filesystem::current_path(folder);
  berth::test::RunAgainst("unix:berth.sock");
  std::filesystem::remove_all(folder);
  benchmark::Shutdown();
  return 0;
}
