#ifndef BERTH_CORE_CLUSTER_STORED_OBJECT_H_
#define BERTH_CORE_CLUSTER_STORED_OBJECT_H_

#include <string>

#include "absl/types/span.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "core/model/pod.h"
#include "core/model/snapshot.h"

namespace berth {

// These drop unknown fields and kubectl's copy of the manifest, where environment values hide.
StoredObject Store(const v1::PriorityClass& object);
StoredObject Store(const v1::Node& object);
StoredObject Store(const v1::ResourceQuota& object);
StoredObject Store(const v1::Queue& object);
StoredObject Store(const v1::PodGroup& object);
StoredObject Store(const v1::HyperNode& object);
StoredObject Store(const v1::PodDisruptionBudget& object);
StoredObject Store(const v1::Grant& grant);
StoredObject StoreSchedulerNames(absl::Span<const std::string> names);

// Also writes in the priority that `pod` was given, as the API server does, since the classes may
// have changed by the time that a snapshot is read. Likewise the queue that admitted a bound pod.
StoredObject Store(const v1::Pod& object, const Pod& pod);

// These need what `Store` made of such an object.
v1::Pod StoredPod(const StoredObject& stored);
v1::Node StoredNode(const StoredObject& stored);

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_STORED_OBJECT_H_
