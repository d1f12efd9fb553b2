#ifndef BERTH_CORE_MODEL_REASON_H_
#define BERTH_CORE_MODEL_REASON_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "berth/v1/refusal.pb.h"

namespace berth {

// The `subject` of CODE_TOO_FEW_SUITABLE_CARDS on a node where one card can give several instances.
inline constexpr std::string_view kInstances = "MIG instances";

// One sentence, with numbers, that tells a person why a pod waits.
std::string DescribeObstacles(absl::Span<const v1::Obstacle> obstacles);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_REASON_H_
