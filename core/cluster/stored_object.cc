#include "core/cluster/stored_object.h"

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "absl/log/absl_check.h"
#include "core/kube/annotations.h"
#include "google/protobuf/arena.h"

namespace berth {
namespace {

template <typename Object>
StoredObject StoreAs(const Object& object, Object* (v1::Changes::*add)(),
                     const Traits* traits = nullptr) {
  alignas(std::max_align_t) std::array<char, 8192> buffer;  // NOLINT(*-member-init): scratch.
  google::protobuf::Arena arena(buffer.data(), buffer.size());
  auto* changes = google::protobuf::Arena::Create<v1::Changes>(&arena);
  Object* copy = (changes->*add)();
  *copy = object;
  if constexpr (requires { object.metadata(); }) {
    if (object.metadata().annotations().contains(kLastAppliedAnnotation)) {
      copy->mutable_metadata()->mutable_annotations()->erase(kLastAppliedAnnotation);
    }
  }
  if constexpr (std::is_same_v<Object, v1::Pod>) {
    if (traits != nullptr) {
      copy->mutable_spec()->set_priority(traits->priority);
      copy->mutable_spec()->set_priority_class_name(traits->priority_class);
    }
  }
  copy->DiscardUnknownFields();
  return std::make_shared<const std::string>(changes->SerializeAsString());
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
  return StoreAs(object, &v1::Changes::add_priority_classes);
}
StoredObject Store(const v1::Node& object) { return StoreAs(object, &v1::Changes::add_nodes); }
StoredObject Store(const v1::ResourceQuota& object) {
  return StoreAs(object, &v1::Changes::add_resource_quotas);
}
StoredObject Store(const v1::Queue& object) { return StoreAs(object, &v1::Changes::add_queues); }
StoredObject Store(const v1::PodGroup& object) {
  return StoreAs(object, &v1::Changes::add_pod_groups);
}
StoredObject Store(const v1::HyperNode& object) {
  return StoreAs(object, &v1::Changes::add_hyper_nodes);
}
StoredObject Store(const v1::PodDisruptionBudget& object) {
  return StoreAs(object, &v1::Changes::add_disruption_budgets);
}
StoredObject Store(const v1::Pod& object, const Pod& pod) {
  // A priority would hide the fault of naming an unknown class.
  return StoreAs(object, &v1::Changes::add_pods, pod.fault.empty() ? &pod.traits : nullptr);
}
StoredObject Store(const v1::Grant& grant) { return StoreAs(grant, &v1::Changes::add_grants); }

}  // namespace berth
