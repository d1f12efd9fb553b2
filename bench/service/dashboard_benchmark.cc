// How much a dashboard that is left open slows placement, with 40,000 GPUs behind one server.

#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "bench/placement/full_cluster.h"
#include "benchmark/benchmark.h"
#include "client/client.h"
#include "server/server.h"
#include "tests/support/objects.h"
#include "web/dashboard/dashboard.h"

namespace berth::test {
namespace {

// Open and closed take turns, so that a drift in the machine's speed falls on both.
constexpr absl::Duration kTurn = absl::Seconds(15);
constexpr int kTurnsOfEach = 3;
constexpr absl::Duration kPageAsksEvery = absl::Seconds(1);

int PlaceForOneTurn(const Client& client) {
  const auto allocate = For<v1::AllocateRequest>(Ref("pending"));
  const auto release = For<v1::ReleaseRequest>(Ref("pending"));
  int placements = 0;
  for (const absl::Time end = absl::Now() + kTurn; absl::Now() < end; ++placements) {
    ABSL_CHECK(client.Allocate(allocate).value().has_grant());
    ABSL_CHECK(client.Release(release).value().released());
  }
  return placements;
}

// Unlike the page, it asks for the whole view even when it has it already. A map that is grouped
// costs the most.
void KeepPageOpen(ClusterReader& reader, const absl::Notification& closed) {
  do {
    for (const char* path : {"/api/view", "/api/usage"}) {
      const HttpRequest request = {
          .host = "localhost", .path = path, .parameters = {{"group", "rack"}, {"days", "30"}}};
      ABSL_CHECK_EQ(AnswerDashboard(request, reader).status, HttpResponse::kOk);
    }
  } while (!closed.WaitForNotificationWithTimeout(kPageAsksEvery));
}

void BM_PlacementBesideADashboard(benchmark::State& state) {
  std::unique_ptr<Engine> engine = FullCluster().TakeEngine();
  engine->Apply(Objects({}, {GpuPod("pending", 250)}), kNow);
  // As a cluster's leader is.
  engine->SetWatched(true);
  const auto server = Server::Start(std::move(engine), {.listen_address = "127.0.0.1:0"}).value();
  const Client client(server->address());
  const auto inspector = std::make_shared<Client>(server->address());
  int reads = 0;
  const auto find_source = [&] {
    ++reads;
    return ClusterReader::Source{.client = inspector};
  };
  std::unique_ptr<ClusterReader> reader =
      ClusterReader::Start({.find_source = find_source}).value();
  double alone = 0;
  double beside = 0;
  while (state.KeepRunning()) {
    absl::Notification closed;
    {
      const std::jthread page([&] { KeepPageOpen(*reader, closed); });
      beside += PlaceForOneTurn(client);
      closed.Notify();
    }
    alone += PlaceForOneTurn(client);
  }
  reader.reset();
  state.counters["closed_per_s"] = alone / absl::ToDoubleSeconds(kTurnsOfEach * kTurn);
  state.counters["open_per_s"] = beside / absl::ToDoubleSeconds(kTurnsOfEach * kTurn);
  state.counters["reads"] = reads - 1;
  state.counters["slowdown_percent"] = 100 * (1 - beside / alone);
}
BENCHMARK(BM_PlacementBesideADashboard)
    ->Iterations(kTurnsOfEach)
    ->Repetitions(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace berth::test
