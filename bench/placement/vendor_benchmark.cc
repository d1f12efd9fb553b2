// A decision for each vendor, from message to grant, on 1,000 of its nodes that hold nine tenths of
// the pods that they could. One pod leaves for each that comes.

#include <map>
#include <string>

#include "bench/placement/stopwatch.h"
#include "benchmark/benchmark.h"
#include "tests/fleets/churn.h"

namespace berth::test {
namespace {

constexpr int kNodes = 1000;
constexpr int kPerIteration = 500;

class SteadyCluster {
 public:
  explicit SteadyCluster(const Fleet& fleet) : churn_({&fleet}, kNodes) {
    churn_.Fill();
    most_running_ = churn_.running() * 9 / 10;
    while (churn_.running() > most_running_) churn_.Depart();
    for (int i = 0; i < 20; ++i) Run();
  }

  // Returns the seconds spent on arrivals.
  double Run() {
    double spent = 0;
    for (int i = 0; i < kPerIteration; ++i) {
      if (churn_.running() >= most_running_) churn_.Depart();
      const v1::AllocateRequest request = churn_.NextRequest();
      spent += SecondsFor([&] { refused_ += churn_.Arrive(request) ? 0 : 1; });
    }
    return spent;
  }

  int TakeRefused() { return std::exchange(refused_, 0); }

 private:
  Churn churn_;
  int most_running_ = 0;
  int refused_ = 0;
};

// The two take turns, so that a busy moment slows both.
void BM_VendorAgainstNvidia(benchmark::State& state) {
  const Fleet& fleet = Fleets()[state.range(0)];
  SteadyCluster nvidia(Fleets().front());
  SteadyCluster vendor(fleet);
  vendor.TakeRefused();
  double nvidia_seconds = 0;
  double vendor_seconds = 0;
  for ([[maybe_unused]] auto iteration : state) {
    nvidia_seconds += nvidia.Run();
    vendor_seconds += vendor.Run();
  }
  state.SetLabel(fleet.name);
  state.counters["microseconds"] = 1e6 * vendor_seconds / kPerIteration / state.iterations();
  state.counters["ratio"] = vendor_seconds / nvidia_seconds;
  state.counters["refused"] = vendor.TakeRefused();
}
BENCHMARK(BM_VendorAgainstNvidia)->DenseRange(0, Fleets().size() - 1)->Iterations(20);

}  // namespace
}  // namespace berth::test
