#include "core/cache/stored_object.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/log/absl_check.h"
#include "berth/v1/state.pb.h"
#include "core/kube/annotations.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/message.h"

namespace berth {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

const FieldDescriptor* MetadataField(const Message& object) {
  return object.GetDescriptor()->FindFieldByName("metadata");
}

// The values of maps are only texts, quantities and times.
bool HasUnknownFields(const Message& message) {
  const google::protobuf::Descriptor* type = message.GetDescriptor();
  const google::protobuf::Reflection* reflection = message.GetReflection();
  if (!reflection->GetUnknownFields(message).empty()) return true;
  for (int i = 0; i < type->field_count(); ++i) {
    const FieldDescriptor* field = type->field(i);
    if (field->type() != FieldDescriptor::TYPE_MESSAGE || field->is_map()) continue;
    if (!field->is_repeated()) {
      if (reflection->HasField(message, field) &&
          HasUnknownFields(reflection->GetMessage(message, field)))
        return true;
      continue;
    }
    for (int item = reflection->FieldSize(message, field) - 1; item >= 0; --item) {
      if (HasUnknownFields(reflection->GetRepeatedMessage(message, field, item))) return true;
    }
  }
  return false;
}

// A reader merges `edits` into the object. `metadata` may be null.
StoredObject StoreAs(const Message& object, const v1::ObjectMeta* metadata, int field_number,
                     std::string_view edits = "") {
  const bool has_manifest =
      metadata != nullptr && metadata->annotations().contains(kLastAppliedAnnotation);
  if (has_manifest || HasUnknownFields(object)) {
    const std::unique_ptr<Message> copy(object.New());
    copy->CopyFrom(object);
    copy->DiscardUnknownFields();
    if (has_manifest) MutableMetadataOf(*copy).mutable_annotations()->erase(kLastAppliedAnnotation);
    return StoreAs(*copy, nullptr, field_number, edits);
  }
  using google::protobuf::io::CodedOutputStream;
  const uint32_t length_delimited_tag = field_number << 3 | 2;
  const size_t length = object.ByteSizeLong() + edits.size();
  std::string bytes(CodedOutputStream::VarintSize32(length_delimited_tag) +
                        CodedOutputStream::VarintSize64(length) + length,
                    '\0');
  uint8_t* next = CodedOutputStream::WriteTagToArray(length_delimited_tag,
                                                     reinterpret_cast<uint8_t*>(bytes.data()));
  next = CodedOutputStream::WriteVarint64ToArray(length, next);
  std::ranges::copy(edits, object.SerializeWithCachedSizesToArray(next));
  return std::make_shared<const std::string>(std::move(bytes));
}

v1::Changes Parse(const StoredObject& stored) {
  v1::Changes changes;
  ABSL_CHECK(changes.ParseFromString(*stored));
  return changes;
}

}  // namespace

v1::Pod StoredPod(const StoredObject& stored) { return std::move(*Parse(stored).mutable_pods(0)); }
v1::Node StoredNode(const StoredObject& stored) {
  return std::move(*Parse(stored).mutable_nodes(0));
}

const v1::ObjectMeta& MetadataOf(const Message& object) {
  return google::protobuf::DownCastMessage<v1::ObjectMeta>(
      object.GetReflection()->GetMessage(object, MetadataField(object)));
}

v1::ObjectMeta& MutableMetadataOf(Message& object) {
  return *google::protobuf::DownCastMessage<v1::ObjectMeta>(
      object.GetReflection()->MutableMessage(&object, MetadataField(object)));
}

void NoteUnreadable(const v1::ObjectMeta& metadata, Faults& faults) {
  const auto why = metadata.annotations().find(kUnreadableAnnotation);
  if (why != metadata.annotations().end()) faults.Add("", why->second);
}

StoredObject Store(const Message& object, int field_number) {
  return StoreAs(object, MetadataField(object) == nullptr ? nullptr : &MetadataOf(object),
                 field_number);
}

StoredObject Store(const v1::Pod& object, const Pod& pod) {
  v1::Pod edits;
  // A priority would hide the fault of naming an unknown class.
  const v1::PodSpec& spec = object.spec();
  if (pod.fault.empty() && (!spec.has_priority() || spec.priority() != pod.meta.priority ||
                            spec.priority_class_name() != pod.meta.priority_class)) {
    edits.mutable_spec()->set_priority(pod.meta.priority);
    edits.mutable_spec()->set_priority_class_name(pod.meta.priority_class);
  }
  if (pod.bound && pod.batch.admitted_queue &&
      !object.metadata().annotations().contains(kAdmittedQueueAnnotation)) {
    (*edits.mutable_metadata()->mutable_annotations())[kAdmittedQueueAnnotation] =
        *pod.batch.admitted_queue;
  }
  return StoreAs(object, &object.metadata(), v1::Changes::kPodsFieldNumber,
                 edits.SerializeAsString());
}

StoredObject StoreSchedulerNames(absl::Span<const std::string> names) {
  v1::Changes changes;
  changes.mutable_scheduler_names()->Assign(names.begin(), names.end());
  return std::make_shared<const std::string>(changes.SerializeAsString());
}

}  // namespace berth
