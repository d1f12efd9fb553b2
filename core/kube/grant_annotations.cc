#include "core/kube/grant_annotations.h"

#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/kube/allocation_record.h"
#include "core/kube/annotations.h"
#include "core/kube/placeholders.h"
#include "core/kube/vendors.h"

namespace berth {
namespace {

constexpr std::string_view kAssignedTime = "vgpu-time";
constexpr size_t kMaxLabelValue = 63;

}  // namespace

void WriteBindAnnotations(const Allocation& allocation, const Node& node, absl::Time granted,
                          const Settings& settings, v1::Grant& grant) {
  StringMap& annotations = *grant.mutable_annotations() = RecordsOf(allocation, node, settings);
  // Only through a PodGroup can a pod's queue change.
  const BatchSpec& batch = allocation.pod->batch;
  if (!batch.gang.empty()) annotations[kAdmittedQueueAnnotation] = batch.queue;
  for (const VendorId id : RecordedVendors(allocation)) {
    const v1::Vendor& vendor = settings.vendors[id];
    if (vendor.needs_node_lock()) grant.set_needs_node_lock(true);
    if (!vendor.timed_lock_annotation().empty()) {
      grant.set_timed_lock_annotation(vendor.timed_lock_annotation());
    }
    if (!vendor.to_allocate_annotation().empty()) {
      std::string record = annotations.at(vendor.allocated_annotation());
      annotations[vendor.to_allocate_annotation()] = std::move(record);
    }
    for (const auto& [key, pattern] : vendor.grant_annotations()) {
      std::string value = FillPlaceholders(pattern, {allocation, node, id, vendor, granted});
      if (!value.empty()) annotations[key] = std::move(value);
    }
    const std::string& prefix = vendor.bind_prefix();
    const std::string seconds = absl::StrCat(absl::ToUnixSeconds(granted));
    const std::string node_key = absl::StrCat(prefix, kAssignedNode);
    annotations[node_key] = node.name;
    annotations[absl::StrCat(prefix, kAssignedTime)] = seconds;
    annotations[prefix + "bind-phase"] = "allocating";
    annotations[prefix + "bind-time"] = seconds;
    if (prefix == kHamiPrefix && node.name.size() <= kMaxLabelValue) {
      (*grant.mutable_labels())[node_key] = node.name;
    }
  }
}

std::optional<absl::Time> GrantTimeOf(const Labels& annotations, const Settings& settings) {
  std::optional<absl::Time> granted;
  int64_t number = 0;
  for (const v1::Vendor& vendor : settings.vendors) {
    if (!annotations.Find(vendor.allocated_annotation())) continue;
    const auto has_number = [&](std::string_view key) {
      return absl::SimpleAtoi(annotations.Find(key).value_or(""), &number);
    };
    for (const auto& [key, pattern] : vendor.grant_annotations()) {
      if (pattern == "{nanoseconds}" && has_number(key)) return absl::FromUnixNanos(number);
    }
    if (has_number(absl::StrCat(vendor.bind_prefix(), kAssignedTime))) {
      granted = absl::FromUnixSeconds(number);
    }
  }
  return granted;
}

}  // namespace berth
