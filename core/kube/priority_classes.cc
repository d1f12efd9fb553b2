#include "core/kube/priority_classes.h"

namespace berth {

void PriorityClasses::Set(const v1::PriorityClass& object) {
  classes_[object.metadata().name()] = {object.value(), object.global_default()};
}

void PriorityClasses::Resolve(const v1::PodSpec& spec, Faults& faults, Traits& traits) const {
  const std::string& name = spec.priority_class_name();
  traits.priority_class = name;
  if (spec.has_priority()) {
    traits.priority = spec.priority();
  } else if (name.empty()) {
    // Of several defaults, Kubernetes takes the lowest.
    for (const auto& [candidate, known] : classes_) {
      if (!known.is_default) continue;
      if (!traits.priority_class.empty() && traits.priority <= known.value) continue;
      traits.priority_class = candidate;
      traits.priority = known.value;
    }
  } else if (const auto found = classes_.find(name); found != classes_.end()) {
    traits.priority = found->second.value;
  } else if (name == "system-cluster-critical") {
    traits.priority = 2'000'000'000;
  } else if (name == "system-node-critical") {
    traits.priority = 2'000'001'000;
  } else {
    faults.Add("spec.priorityClassName",
               Quoted(name) + " is unknown; add that PriorityClass, or set spec.priority");
  }
}

}  // namespace berth
