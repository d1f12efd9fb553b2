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

std::string InstanceRecordOf(const Booking& booking, VendorId vendor) {
  std::vector<std::string> items;
  int32_t container = -1;
  int position = 0;
  for (const Seat& seat : booking.seats) {
    if (seat.vendor != vendor) continue;
    position = std::exchange(container, seat.container) == seat.container ? position + 1 : 0;
    if (seat.instance.empty()) continue;
    items.push_back(absl::StrCat(R"({"containerIndex":)", container, R"(,"deviceIndex":)", position,
                                 R"(,"gpuUUID":)", JsonString(seat.device_id), R"(,"profile":)",
                                 JsonString(seat.instance), R"(,"placement":{"start":)",
                                 std::countr_zero(seat.share.slices), R"(,"size":)",
                                 std::popcount(seat.share.slices), "}}"));
  }
  return items.empty() ? "" : absl::StrCat("[", absl::StrJoin(items, ","), "]");
}

absl::Status ReadInstanceRecord(std::string_view text, absl::Span<Seat> seats) {
  absl::StatusOr<std::vector<RecordedInstance>> instances = ParseInstanceArray(text);
  if (!instances.ok()) return instances.status();
  // HAMi's container indexes shift where its record is unpadded, but their order holds.
  std::ranges::stable_sort(*instances, {}, [](const RecordedInstance& instance) {
    return std::tuple(instance.container_index, instance.device_index);
  });
  Seat* next = seats.begin();
  for (const RecordedInstance& instance : *instances) {
    const auto [start, size] = instance.placement;
    if (instance.profile.empty() || start < 0 || start >= kMaxSlices || size < 1 ||
        size > kMaxSlices - start) {
      return absl::InvalidArgumentError(absl::StrCat("the instance on ", Quoted(instance.gpu_uuid),
                                                     " has no profile or placement"));
    }
    next = std::ranges::find(next, seats.end(), instance.gpu_uuid, &Seat::device_id);
    if (next == seats.end()) {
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
