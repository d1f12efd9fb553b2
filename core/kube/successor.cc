#include "core/kube/successor.h"

#include <algorithm>

namespace berth {

Succession SuccessionOf(const v1::Pod& object) {
  const auto& owners = object.metadata().owner_references();
  if (owners.empty() && !object.metadata().uid().empty()) return Succession::kNone;
  const bool is_tied = std::ranges::any_of(owners, [](const v1::OwnerReference& owner) {
    return owner.kind() == "DaemonSet" || owner.kind() == "Node";
  });
  return is_tied ? Succession::kTiedToNode : Succession::kMadeAgain;
}

v1::Pod SuccessorOf(v1::Pod object) {
  object.clear_status();
  object.mutable_spec()->clear_node_name();
  object.mutable_spec()->clear_scheduling_gates();
  v1::ObjectMeta& metadata = *object.mutable_metadata();
  metadata.clear_uid();
  metadata.clear_creation_timestamp();
  metadata.clear_deletion_timestamp();
  return object;
}

}  // namespace berth
