#ifndef BERTH_CORE_KUBE_BATCH_SPEC_READER_H_
#define BERTH_CORE_KUBE_BATCH_SPEC_READER_H_

#include <optional>
#include <string>
#include <string_view>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/kube/priority_classes.h"
#include "core/model/batch.h"
#include "core/model/pod.h"

namespace berth {

// Reads what a pod says of its gang, its queue and its eviction. The key, `meta` and request of
// `pod` must be set.
BatchSpec ReadBatchSpec(const v1::Pod& object, const Pod& pod, const PriorityClasses& classes,
                        Faults& faults);

// Of a pod or a Namespace.
std::optional<std::string_view> NamedQueue(const Labels& annotations);

// Whether the pod names a queue or a gang. `pod.batch` must be set.
bool NamesQueueOrGang(const Pod& pod);

// Applies the settings of the pod's PodGroup, which must have no fault.
void ApplyGroup(const PodGroup& group, Pod& pod);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_BATCH_SPEC_READER_H_
