#include "core/kube/instance_record.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/faults.h"
#include "core/kube/json_annotations.h"

namespace berth {

std::string InstanceRecordOf(const Allocation& allocation, VendorId vendor) {
  std::vector<std::string> items;
  int32_t container = -1;
  int position = 0;
  for (const DeviceShare& device_share : allocation.device_shares) {
    if (device_share.vendor != vendor) continue;
    position = std::exchange(container, device_share.container) == device_share.container
                   ? position + 1
                   : 0;
    if (device_share.instance.empty()) continue;
    items.push_back(absl::StrCat(
        R"({"containerIndex":)", container, R"(,"deviceIndex":)", position, R"(,"gpuUUID":)",
        JsonString(device_share.device_id), R"(,"profile":)", JsonString(device_share.instance),
        R"(,"placement":{"start":)", std::countr_zero(device_share.share.slices), R"(,"size":)",
        std::popcount(device_share.share.slices), "}}"));
  }
  return items.empty() ? "" : absl::StrCat("[", absl::StrJoin(items, ","), "]");
}

absl::Status ReadInstanceRecord(std::string_view text, absl::Span<DeviceShare> device_shares) {
  absl::StatusOr<std::vector<RecordedInstance>> instances = ParseInstanceArray(text);
  if (!instances.ok()) return instances.status();
  // HAMi's container indexes shift where its record is unpadded, but their order holds.
  std::ranges::stable_sort(*instances, {}, [](const RecordedInstance& instance) {
    return std::tuple(instance.container_index, instance.device_index);
  });
  DeviceShare* next = device_shares.begin();
  for (const RecordedInstance& instance : *instances) {
    const auto [start, size] = instance.placement;
    if (instance.profile.empty() || start < 0 || start >= kMaxSlices || size < 1 ||
        size > kMaxSlices - start) {
      return absl::InvalidArgumentError(absl::StrCat("the instance on ", Quoted(instance.gpu_uuid),
                                                     " has no profile or placement"));
    }
    next = std::ranges::find(next, device_shares.end(), instance.gpu_uuid, &DeviceShare::device_id);
    if (next == device_shares.end()) {
      return absl::InvalidArgumentError(absl::StrCat("the instance on ", Quoted(instance.gpu_uuid),
                                                     " is not in the allocation record"));
    }
    next->instance = instance.profile;
    next->share.slices = SliceRange(start, size);
    ++next;
  }
  return absl::OkStatus();
}

}  // namespace berth
