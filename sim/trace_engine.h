#ifndef BERTH_SIM_TRACE_ENGINE_H_
#define BERTH_SIM_TRACE_ENGINE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/engine.h"
#include "manifest/trace.h"

namespace berth {

// An engine that has `nodes` as its snapshot, at the Unix epoch.
absl::StatusOr<std::unique_ptr<Engine>> StartEngine(const v1::Config& config,
                                                    const std::vector<TraceNode>& nodes);

// Fails if the engine finds the pod invalid.
absl::Status ApplyPod(v1::Pod pod, absl::Time now, Engine& engine);

// The name of the node policy that `config` selects. It asks an engine, which owns that rule.
absl::StatusOr<std::string> NodePolicy(const v1::Config& config);

}  // namespace berth

#endif  // BERTH_SIM_TRACE_ENGINE_H_
