#include "sim/replay.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/engine.h"
#include "sim/trace_engine.h"
#include "sim/trace_objects.h"

namespace berth {
namespace {

// Time stands still, so no grant expires.
constexpr absl::Time kNow = absl::UnixEpoch();
constexpr size_t kArrivalsPerReport = 256;

absl::StatusOr<TracePlacement> Offer(const TracePod& pod, Engine& engine) {
  if (absl::Status status = ApplyPod(MakePod(pod), kNow, engine); !status.ok()) return status;

  v1::AllocateRequest request;
  request.mutable_pod_ref()->set_name(pod.name);
  request.set_skip_reason(true);
  const absl::StatusOr<v1::AllocateResponse> response = engine.Allocate(request, kNow);
  if (!response.ok()) return response.status();
  if (!response->has_grant()) {
    v1::Changes departure;
    *departure.add_deleted_pods() = request.pod_ref();
    engine.Apply(departure, kNow);
  }

  TracePlacement placement{.pod = pod.name, .node = response->grant().node()};
  for (const v1::DeviceShare& share : response->grant().devices()) {
    placement.cards.push_back(CardIndex(share.id()));
  }
  std::ranges::sort(placement.cards);
  return placement;
}

class Tally {
 public:
  explicit Tally(int64_t capacity_gpu_milli) : capacity_(capacity_gpu_milli) {}

  void Count(const TracePod& pod, bool placed) {
    asked_ += pod.total_gpu_milli();
    if (placed) {
      allocated_ += pod.total_gpu_milli();
      figures_.set_pods_placed(figures_.pods_placed() + 1);
    } else {
      figures_.set_pods_refused(figures_.pods_refused() + 1);
    }
    const double allocation = 100.0 * allocated_ / capacity_;
    figures_.set_final_allocation(allocation);
    if (asked_ >= capacity_ && !figures_.has_allocation_at_100()) {
      figures_.set_allocation_at_100(allocation);
    }
    // A pod tied to a scarce model is refused early under any policy.
    const bool takes_any_card = pod.cards > 0 && pod.models.empty();
    if (!placed && takes_any_card && !figures_.has_allocation_at_first_refusal()) {
      figures_.set_allocation_at_first_refusal(allocation);
    }
  }

  int64_t asked() const { return asked_; }
  const v1::SimulationRun& figures() const { return figures_; }

 private:
  int64_t capacity_;
  int64_t asked_ = 0;
  int64_t allocated_ = 0;
  v1::SimulationRun figures_;
};

}  // namespace

int64_t CapacityGpuMilli(const std::vector<TraceNode>& nodes) {
  int64_t cards = 0;
  for (const TraceNode& node : nodes) cards += node.cards;
  return cards * kMilliPerCard;
}

absl::StatusOr<ReplayResult> Replay(const v1::Config& config, const std::vector<TraceNode>& nodes,
                                    const std::vector<TracePod>& arrivals, int samples,
                                    absl::FunctionRef<void(double)> on_progress) {
  absl::StatusOr<std::string> policy = NodePolicy(config);
  if (!policy.ok()) return policy.status();
  const absl::StatusOr<std::unique_ptr<Engine>> engine = StartEngine(config, nodes);
  if (!engine.ok()) return engine.status();

  ReplayResult result{.policy = *std::move(policy)};
  const int64_t capacity = CapacityGpuMilli(nodes);
  Tally tally(capacity);
  int64_t demand = 0;
  for (const TracePod& pod : arrivals) demand += pod.total_gpu_milli();
  Sampler sampler(samples, 100.0 * demand / capacity);
  for (size_t i = 0; i < arrivals.size(); ++i) {
    if (i % kArrivalsPerReport == 0) on_progress(static_cast<double>(i) / arrivals.size());
    sampler.Reach(100.0 * (tally.asked() + arrivals[i].total_gpu_milli()) / capacity, **engine,
                  kNow);
    absl::StatusOr<TracePlacement> placement = Offer(arrivals[i], **engine);
    if (!placement.ok()) return placement.status();
    tally.Count(arrivals[i], !placement->node.empty());
    result.placements.push_back(*std::move(placement));
  }
  result.figures = tally.figures();
  result.samples = sampler.Finish(**engine, kNow);
  return result;
}

}  // namespace berth
