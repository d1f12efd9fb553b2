#include "core/kube/priority_classes.h"

namespace berth {

void PriorityClasses::Set(const v1::PriorityClass& object) {
  classes_[object.metadata().name()] = {object.value(), object.global_default(),
                                        object.preemption_policy() != "Never"};
}

std::optional<int32_t> PriorityClasses::ValueOf(std::string_view name) const {
  if (const auto found = classes_.find(name); found != classes_.end()) return found->second.value;
  if (name == "system-cluster-critical") return 2'000'000'000;
  if (name == "system-node-critical") return 2'000'001'000;
  return std::nullopt;
}

bool PriorityClasses::MayEvict(std::string_view name) const {
  const auto found = classes_.find(name);
  return found == classes_.end() || found->second.may_evict;
}

void PriorityClasses::Resolve(const v1::PodSpec& spec, Faults& faults, PodMeta& meta) const {
  const std::string& name = spec.priority_class_name();
  meta.priority_class = name;
  if (spec.has_priority()) {
    meta.priority = spec.priority();
  } else if (name.empty()) {
    // Of several defaults, Kubernetes takes the lowest.
    for (const auto& [candidate, known] : classes_) {
      if (!known.is_default) continue;
      if (!meta.priority_class.empty() && meta.priority <= known.value) continue;
      meta.priority_class = candidate;
      meta.priority = known.value;
    }
  } else if (const std::optional<int32_t> value = ValueOf(name)) {
    meta.priority = *value;
  } else {
    faults.Add("spec.priorityClassName",
               Quoted(name) + " is unknown; add that PriorityClass, or set spec.priority");
  }
}

}  // namespace berth
