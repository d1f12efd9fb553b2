#ifndef BERTH_CORE_KUBE_WORKLOADS_GANG_H_
#define BERTH_CORE_KUBE_WORKLOADS_GANG_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/kube/annotations.h"
#include "core/kube/catalog.h"
#include "core/kube/workloads/reader.h"
#include "core/model/batch.h"
#include "core/model/resources.h"

namespace berth {

// Decides whether a workload is a gang, and what each of its pods is told of that.
//
// The pods carry the result as annotations, so the engine stores no workload. A pod's minimum
// counts only pods that are created without waiting for it, so no operator can deadlock. The cards
// of those that come later are promised instead.
class WorkloadGang {
 public:
  // Whether Berth places the pods of a set, in a gang that has cards or has none.
  using IsOwn = absl::FunctionRef<bool(size_t set, bool set_has_cards, bool any_has_cards)>;

  // `workload` must outlive it.
  WorkloadGang(const WorkloadSpec& workload, Catalog& catalog, IsOwn is_own);

  bool Includes(size_t set) const { return parts_[set].is_member; }
  // `number` is the pod's value of the kind's gang label.
  std::string NameOf(size_t set, std::string_view number) const;
  // For a set that it includes. `outsiders` gives the pods of a set that exist and are not in the
  // gang, as they are older than it. The gang does not wait for them.
  // Once the gang `has_started`, a pod waits only for its own set, as others may have come and
  // gone. With `only`, it waits for no more members than those, as no others will come.
  StringMap AnnotationsOf(size_t set, std::string_view number, bool has_started,
                          absl::FunctionRef<int32_t(size_t set)> outsiders,
                          const std::optional<RoleCounts>& only = {}) const;

 private:
  struct Part {
    bool is_member = false;
    bool has_cards = false;
    int32_t whole_cards = 0;
    int32_t minimum = 0;
    // The set that starts its gang, if that waits for the end of the workload's first gang.
    const PodSetSpec* phase = nullptr;
    std::vector<Resources::Entry> devices;
    // Its node selectors, and the names of its models. Any one will do, and none means all.
    std::vector<std::string> nodes;
    std::vector<std::string> models;
    std::vector<std::string> tolerations;
  };

  void ChooseMembers(IsOwn is_own);
  void DivideMinimum();
  void ChooseQueue();

  const WorkloadSpec& workload_;
  // By pod set.
  std::vector<Part> parts_;
  std::string queue_;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_WORKLOADS_GANG_H_
