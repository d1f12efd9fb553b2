#ifndef BERTH_CORE_KUBE_SOFT_SPLIT_H_
#define BERTH_CORE_KUBE_SOFT_SPLIT_H_

#include <string_view>

#include "berth/v1/config.pb.h"
#include "core/kube/annotations.h"

namespace berth {

// The mode of a card that may be split in any amounts, and the value by which a pod asks for that.
inline constexpr std::string_view kSoftMode = "hami-core";

// Whether the pod asks for any amount of memory from a vendor that has fixed sizes.
inline bool WantsSoftSplit(const Labels& annotations, const v1::Vendor& vendor) {
  return FindNonBlank(annotations, vendor.memory_sizes().soft_pod_annotation()) == kSoftMode;
}

}  // namespace berth

#endif  // BERTH_CORE_KUBE_SOFT_SPLIT_H_
