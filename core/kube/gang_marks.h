#ifndef BERTH_CORE_KUBE_GANG_MARKS_H_
#define BERTH_CORE_KUBE_GANG_MARKS_H_

#include <string_view>

#include "core/kube/berth_annotations.h"

namespace berth {

// A way for a pod to name its gang, and perhaps to give its size.
struct GangMark {
  bool is_label = false;
  std::string_view name;
  std::string_view size;
};

// The first that a pod has wins. Kubernetes' own field comes after them.
inline constexpr GangMark kGangMarks[] = {
    {false, kGang},
    {false, "scheduling.k8s.io/group-name"},
    {true, "scheduling.x-k8s.io/pod-group"},
    {false, "gang.scheduling.koordinator.sh/name", "gang.scheduling.koordinator.sh/min-available"},
    {true, "pod-group.scheduling.sigs.k8s.io"},
    {true, "pod-group.scheduling.sigs.k8s.io/name",
     "pod-group.scheduling.sigs.k8s.io/min-available"}};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_GANG_MARKS_H_
