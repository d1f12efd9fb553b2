#ifndef BERTH_CORE_CACHE_STORED_OBJECT_H_
#define BERTH_CORE_CACHE_STORED_OBJECT_H_

#include <string>

#include "absl/types/span.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/model/pod.h"
#include "core/model/snapshot.h"

namespace berth {

// Every kind of object has this field.
const v1::ObjectMeta& MetadataOf(const google::protobuf::Message& object);
v1::ObjectMeta& MutableMetadataOf(google::protobuf::Message& object);

// Adds the fault of an object that its sender could read only in part.
void NoteUnreadable(const v1::ObjectMeta& metadata, Faults& faults);

// Serialises the object as the one entry of this field of `v1::Changes`. It drops unknown fields,
// and kubectl's copy of the manifest, where environment values hide.
StoredObject Store(const google::protobuf::Message& object, int field_number);

// Also writes in the priority that `pod` was given, as the API server does, since the classes may
// have changed by the time that a snapshot is read. Likewise the queue that admitted a bound pod.
StoredObject Store(const v1::Pod& object, const Pod& pod);

StoredObject StoreSchedulerNames(absl::Span<const std::string> names);

// These need what `Store` made of such an object.
v1::Pod StoredPod(const StoredObject& stored);
v1::Node StoredNode(const StoredObject& stored);

}  // namespace berth

#endif  // BERTH_CORE_CACHE_STORED_OBJECT_H_
