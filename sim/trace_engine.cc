#include "sim/trace_engine.h"

#include <utility>

#include "sim/trace_objects.h"

namespace berth {
namespace {

absl::Status FirstProblem(const std::vector<v1::Problem>& problems) {
  return problems.empty() ? absl::OkStatus() : absl::InvalidArgumentError(problems[0].message());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> StartEngine(const v1::Config& config,
                                                    const std::vector<TraceNode>& nodes) {
  absl::StatusOr<std::unique_ptr<Engine>> engine = Engine::Create(config);
  if (!engine.ok()) return engine;
  v1::Changes snapshot;
  for (const TraceNode& node : nodes) *snapshot.add_nodes() = MakeNode(node);
  absl::Status status = FirstProblem((*engine)->Load(snapshot, absl::UnixEpoch()));
  if (!status.ok()) return status;
  return engine;
}

absl::Status ApplyPod(v1::Pod pod, absl::Time now, Engine& engine) {
  v1::Changes changes;
  *changes.add_pods() = std::move(pod);
  return FirstProblem(engine.Apply(changes, now));
}

absl::StatusOr<std::string> NodePolicy(const v1::Config& config) {
  const absl::StatusOr<std::unique_ptr<Engine>> engine = StartEngine(config, {});
  if (!engine.ok()) return engine.status();
  v1::ScoreRequest request;
  *request.mutable_pod() = MakePod({.name = "any", .cards = 1, .milli_per_card = kMilliPerCard});
  const absl::StatusOr<v1::ScoreResponse> response = (*engine)->Score(request);
  if (!response.ok()) return response.status();
  return response->policy();
}

}  // namespace berth
