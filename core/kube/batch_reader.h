#ifndef BERTH_CORE_KUBE_BATCH_READER_H_
#define BERTH_CORE_KUBE_BATCH_READER_H_

#include <optional>
#include <string>

#include "berth/v1/batch.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/kube/names.h"
#include "core/kube/priority_classes.h"
#include "core/model/batch.h"

namespace berth {

// A malformed queue comes back with its `fault` set.
QueueSpec ReadQueue(const std::string& name, const v1::QueueSpec& spec, const std::string& state,
                    Names& names, Faults& faults);
QueueSpec ReadQueue(const v1::Queue& object, Names& names, Faults& faults);

PodGroup ReadGroup(const v1::PodGroup& object, const PriorityClasses& classes, Names& names,
                   Faults& faults);

// A malformed member is left out.
HyperNode ReadHyperNode(const v1::HyperNode& object, Faults& faults);

// A malformed budget covers every pod of its namespace, and allows no eviction.
DisruptionBudget ReadBudget(const v1::PodDisruptionBudget& object, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_BATCH_READER_H_
