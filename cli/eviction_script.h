#ifndef BERTH_CLI_EVICTION_SCRIPT_H_
#define BERTH_CLI_EVICTION_SCRIPT_H_

#include <string>

#include "absl/status/statusor.h"
#include "berth/v1/inspector.pb.h"

namespace berth {

// A shell script that carries out the plan with the user's own kubectl and rights, so that `berth`
// itself never needs more than to read. Fails unless the plan has moves, and is of a real cluster.
absl::StatusOr<std::string> EvictionScript(const v1::DefragResponse& plan);

}  // namespace berth

#endif  // BERTH_CLI_EVICTION_SCRIPT_H_
