#ifndef BERTH_CORE_CLUSTER_STORED_OBJECT_H_
#define BERTH_CORE_CLUSTER_STORED_OBJECT_H_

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

// Also writes in the priority that `pod` was given, as the API server does, since the classes may
// have changed by the time that a snapshot is read.
StoredObject Store(const v1::Pod& object, const Pod& pod);

// These need what `Store` made of such an object.
v1::Pod StoredPod(const StoredObject& stored);
v1::Node StoredNode(const StoredObject& stored);

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_STORED_OBJECT_H_
