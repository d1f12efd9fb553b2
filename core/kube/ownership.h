#ifndef BERTH_CORE_KUBE_OWNERSHIP_H_
#define BERTH_CORE_KUBE_OWNERSHIP_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/model/pod.h"
#include "core/model/settings.h"

namespace berth {

inline constexpr std::string_view kDefaultScheduler = "default-scheduler";

// Whether `pod`, which was read from `object`, belongs to another scheduler. `own_names` are those
// that Berth answers to, and are empty where nobody has said, as for files.
bool IsForeign(const v1::Pod& object, const Pod& pod, absl::Span<const std::string> own_names);

// Marks the pod as another scheduler's.
void MakeForeign(const v1::Pod& object, const Settings& settings, Pod& pod);

// For a pod that runs outside the node pool. It still counts towards its gang's minimum.
void LeaveAlone(BatchSpec& batch);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_OWNERSHIP_H_
