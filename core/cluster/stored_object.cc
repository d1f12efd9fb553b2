#include "core/cluster/stored_object.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/log/absl_check.h"
#include "core/kube/annotations.h"
#include "google/protobuf/io/coded_stream.h"

namespace berth {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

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

// As the one entry of a field of `v1::Changes`. A reader merges `edits` into the object.
template <typename Object>
StoredObject StoreAs(const Object& object, int field_number, std::string_view edits = "") {
  if constexpr (requires { object.metadata(); }) {
    if (object.metadata().annotations().contains(kLastAppliedAnnotation)) {
      Object copy = object;
      copy.mutable_metadata()->mutable_annotations()->erase(kLastAppliedAnnotation);
      return StoreAs(copy, field_number, edits);
    }
  }
  if (HasUnknownFields(object)) {
    Object copy = object;
    copy.DiscardUnknownFields();
    return StoreAs(copy, field_number, edits);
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

StoredObject Store(const v1::PriorityClass& object) {
  return StoreAs(object, v1::Changes::kPriorityClassesFieldNumber);
}
StoredObject Store(const v1::Node& object) {
  return StoreAs(object, v1::Changes::kNodesFieldNumber);
}
StoredObject Store(const v1::ResourceQuota& object) {
  return StoreAs(object, v1::Changes::kResourceQuotasFieldNumber);
}
StoredObject Store(const v1::Queue& object) {
  return StoreAs(object, v1::Changes::kQueuesFieldNumber);
}
StoredObject Store(const v1::PodGroup& object) {
  return StoreAs(object, v1::Changes::kPodGroupsFieldNumber);
}
StoredObject Store(const v1::HyperNode& object) {
  return StoreAs(object, v1::Changes::kHyperNodesFieldNumber);
}
StoredObject Store(const v1::PodDisruptionBudget& object) {
  return StoreAs(object, v1::Changes::kDisruptionBudgetsFieldNumber);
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
  return StoreAs(object, v1::Changes::kPodsFieldNumber, edits.SerializeAsString());
}

StoredObject StoreSchedulerNames(absl::Span<const std::string> names) {
  v1::Changes changes;
  changes.mutable_scheduler_names()->Assign(names.begin(), names.end());
  return std::make_shared<const std::string>(changes.SerializeAsString());
}

StoredObject Store(const v1::Grant& grant) {
  return StoreAs(grant, v1::Changes::kGrantsFieldNumber);
}

}  // namespace berth
