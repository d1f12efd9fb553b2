#ifndef BERTH_CORE_KUBE_PRIORITY_CLASSES_H_
#define BERTH_CORE_KUBE_PRIORITY_CLASSES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/model/pod.h"

namespace berth {

// Gives pods their priority, as the API server's admission does.
class PriorityClasses {
 public:
  void Set(const v1::PriorityClass& object);
  void Remove(std::string_view name) { classes_.erase(name); }

  std::optional<int32_t> ValueOf(std::string_view name) const;
  // False if the class says that its pods never preempt.
  bool MayEvict(std::string_view name) const;

  // Sets the class and the priority of `meta`.
  void Resolve(const v1::PodSpec& spec, Faults& faults, PodMeta& meta) const;

 private:
  struct Class {
    int32_t value = 0;
    bool is_default = false;
    bool may_evict = true;
  };

  absl::btree_map<std::string, Class> classes_;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_PRIORITY_CLASSES_H_
