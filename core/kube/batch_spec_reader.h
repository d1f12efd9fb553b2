#ifndef BERTH_CORE_KUBE_BATCH_SPEC_READER_H_
#define BERTH_CORE_KUBE_BATCH_SPEC_READER_H_

#include <string>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/kube/priority_classes.h"
#include "core/model/batch.h"
#include "core/model/pod.h"

namespace berth {

// What a pod, whose key, traits and request are set, says of its own gang, queue and eviction.
BatchSpec ReadBatchSpec(const v1::Pod& object, const Pod& pod, const PriorityClasses& classes,
                        Faults& faults);

// Whether the pod, whose batch traits are set, names a queue or a gang.
bool NamesQueueOrGang(const Pod& pod);

// Lets the pod's PodGroup, which is sound, have its say.
void ApplyGroup(const PodGroup& group, BatchSpec& batch);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_BATCH_SPEC_READER_H_
