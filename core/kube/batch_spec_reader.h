#ifndef BERTH_CORE_KUBE_BATCH_SPEC_READER_H_
#define BERTH_CORE_KUBE_BATCH_SPEC_READER_H_

#include <optional>
#include <string>
#include <string_view>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/kube/names.h"
#include "core/kube/priority_classes.h"
#include "core/model/batch.h"
#include "core/model/pod.h"

namespace berth {

// Kueue's annotations for the pods that share a domain.
inline constexpr std::string_view kRequiredTopology = "kueue.x-k8s.io/podset-required-topology";
inline constexpr std::string_view kPreferredTopology = "kueue.x-k8s.io/podset-preferred-topology";
inline constexpr std::string_view kSliceTopology = "kueue.x-k8s.io/podset-slice-required-topology";

// Reads what a pod says of its gang, its queue and its eviction. The key, `meta` and request of
// `pod` must be set.
BatchSpec ReadBatchSpec(const v1::Pod& object, const Pod& pod, const PriorityClasses& classes,
                        Names& names, Faults& faults);

// Whether the pod names a gang itself, which then wins over that of its workload.
bool NamesGang(const v1::Pod& object);

// Of a pod or a Namespace.
std::optional<std::string_view> NamedQueue(const Labels& annotations);

// Whether the pod names a queue or a gang. `pod.batch` must be set.
bool NamesQueueOrGang(const Pod& pod);

// Applies the settings of the pod's PodGroup, which must have no fault.
void ApplyGroup(const PodGroup& group, Pod& pod);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_BATCH_SPEC_READER_H_
