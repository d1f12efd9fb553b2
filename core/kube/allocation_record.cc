#include "core/kube/allocation_record.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/kube/annotations.h"
#include "core/kube/pod_sizes.h"
#include "core/kube/vendors/codecs.h"

namespace berth {
namespace {

constexpr int32_t kMaxRecordedCores = 10'000;

absl::Status ParseEntry(std::string_view entry, int32_t container, VendorId vendor,
                        std::vector<DeviceShare>& device_shares) {
  for (const std::string_view device : absl::StrSplit(entry, ':', absl::SkipWhitespace())) {
    const std::vector<std::string_view> fields = absl::StrSplit(device, ',');
    Share share{.slots = 1};
    if (fields.size() < 4 || fields[0].empty()) {
      return Malformed(Quoted(device), " is not of the form id,vendor,memory,cores");
    }
    if (!absl::SimpleAtoi(fields[2], &share.memory_mib) || share.memory_mib < 0 ||
        share.memory_mib > kMaxDeviceMemoryMib) {
      return Malformed("the memory ", Quoted(fields[2]), " is not an amount of MiB");
    }
    if (!absl::SimpleAtoi(fields[3], &share.cores) || share.cores < 0 ||
        share.cores > kMaxRecordedCores) {
      return Malformed("the cores ", Quoted(fields[3]), " are not a percentage");
    }
    if (device_shares.size() == kMaxDeviceShares)
      return Malformed("it lists over ", kMaxDeviceShares, " cards");
    device_shares.push_back(
        {container, vendor, std::string(absl::StripAsciiWhitespace(fields[0])), share});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<DeviceShare>> ParseRecord(std::string_view text, const Pod& pod,
                                                     VendorId vendor) {
  if (!text.ends_with(';') && !text.ends_with(':')) return Malformed(Quoted(text), " is cut short");
  std::vector<std::string_view> entries = absl::StrSplit(text, ';');
  if (entries.back().empty()) entries.pop_back();

  // HAMi leaves out the entries of containers without cards on most real nodes.
  std::vector<int32_t> containers;
  if (entries.size() < pod.containers.size()) {
    std::erase(entries, "");
    for (const CardDemand& demand : pod.request->limits()) {
      if (demand.vendor == vendor) containers.push_back(demand.container);
    }
  } else {
    containers.resize(pod.containers.size());
    std::iota(containers.begin(), containers.end(), 0);
  }

  std::vector<DeviceShare> device_shares;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].empty()) continue;
    if (i >= containers.size())
      return Malformed("it has cards for more containers than ask for them");
    if (absl::Status read = ParseEntry(entries[i], containers[i], vendor, device_shares);
        !read.ok()) {
      return read;
    }
  }
  for (const CardDemand& demand : pod.request->limits()) {
    const int64_t listed =
        std::ranges::count(device_shares, demand.container, &DeviceShare::container);
    if (demand.vendor != vendor || listed >= demand.count) continue;
    return Malformed("it lists ", listed, " cards for container ",
                     pod.containers[demand.container].name, ", which asks for ", demand.count);
  }
  return device_shares;
}

// The kubelet gives no card to a pod that asks for none, so a record on such a pod is ignored. It
// could otherwise block a node's cards.
bool MayHoldCards(const Pod& pod, VendorId vendor) {
  return pod.cards_unknown ||
         std::ranges::count(pod.request->limits(), vendor, &CardDemand::vendor) > 0;
}

absl::StatusOr<std::vector<DeviceShare>> ReadDeviceShares(std::string_view text, const Pod& pod,
                                                          const Labels& annotations,
                                                          std::string_view node, VendorId id,
                                                          const v1::Vendor& vendor) {
  const std::string_view assigned =
      FindNonBlank(annotations, absl::StrCat(vendor.bind_prefix(), kAssignedNode)).value_or(node);
  if (assigned != node) return Malformed("it was made for node ", Quoted(assigned));
  absl::StatusOr<std::vector<DeviceShare>> device_shares = ParseRecord(text, pod, id);
  if (!device_shares.ok()) return device_shares;
  if (vendor.sliced_by() == v1::Vendor::SLICED_BY_CORES) {
    ReadNeuronRecord(absl::MakeSpan(*device_shares));
  }
  if (const auto instances = FindNonBlank(annotations, vendor.instances_annotation())) {
    const absl::Status read = ReadMigRecord(*instances, absl::MakeSpan(*device_shares));
    if (!read.ok()) return Within(vendor.instances_annotation(), read);
  }
  return device_shares;
}

std::string_view WordFor(const DeviceShare& device_share, const Node& node,
                         const v1::Vendor& vendor) {
  if (vendor.record_word() != "{model}") return vendor.record_word();
  const Device* device = FindDevice(node, device_share);
  if (device == nullptr || device->kind->model.find_first_of(",:;") != std::string::npos) {
    return vendor.name();
  }
  return device->kind->model;
}

std::string RecordOf(const Allocation& allocation, const Node& node, VendorId id,
                     const v1::Vendor& vendor) {
  const bool is_padded = !vendor.app_containers_only();
  const bool has_masks = vendor.sliced_by() == v1::Vendor::SLICED_BY_CORES;
  std::string record;
  size_t containers_ended = 0;
  for (const DeviceShare& device_share : allocation.device_shares) {
    if (device_share.vendor != id || device_share.plain) continue;
    const size_t passed =
        device_share.container - std::exchange(containers_ended, device_share.container);
    if (is_padded) {
      record.append(passed, ';');
    } else if (passed > 0 && !record.empty()) {
      record += ';';
    }
    absl::StrAppend(&record, device_share.device_id, ",", WordFor(device_share, node, vendor), ",",
                    device_share.share.memory_mib, ",",
                    has_masks ? device_share.share.slices : device_share.share.cores, ":");
  }
  if (is_padded) record.append(allocation.pod->containers.size() - containers_ended, ';');
  return record;
}

}  // namespace

Allocation ReadRecords(std::shared_ptr<const Pod> pod, const Labels& annotations,
                       std::string_view node, const Settings& settings, Faults& faults) {
  Allocation allocation{std::move(pod)};
  if (annotations.begin() == annotations.end()) return allocation;
  for (size_t vendor = 0; vendor < settings.vendors.size(); ++vendor) {
    if (!MayHoldCards(*allocation.pod, vendor)) continue;
    const std::string& key = settings.vendors[vendor].allocated_annotation();
    const std::optional<std::string_view> text = FindNonBlank(annotations, key);
    if (!text) continue;
    absl::StatusOr<std::vector<DeviceShare>> device_shares = ReadDeviceShares(
        *text, *allocation.pod, annotations, node, vendor, settings.vendors[vendor]);
    if (device_shares.ok()) {
      std::ranges::move(*device_shares, std::back_inserter(allocation.device_shares));
    } else {
      allocation.broken_records.push_back(vendor);
      faults.Add(AnnotationField(key), absl::StrCat(device_shares.status().message(),
                                                    "; recreate the pod to free the node's cards"));
    }
  }
  return allocation;
}

bool HasRecord(const Labels& annotations, const Settings& settings) {
  return std::ranges::any_of(settings.vendors, [&](const v1::Vendor& vendor) {
    return FindNonBlank(annotations, vendor.allocated_annotation()).has_value();
  });
}

absl::InlinedVector<VendorId, 2> RecordedVendors(const Allocation& allocation) {
  absl::InlinedVector<VendorId, 2> vendors;
  for (const DeviceShare& device_share : allocation.device_shares) {
    if (!device_share.plain && !absl::c_linear_search(vendors, device_share.vendor))
      vendors.push_back(device_share.vendor);
  }
  return vendors;
}

StringMap RecordsOf(const Allocation& allocation, const Node& node, const Settings& settings) {
  StringMap records;
  for (const VendorId id : RecordedVendors(allocation)) {
    const v1::Vendor& vendor = settings.vendors[id];
    records[vendor.allocated_annotation()] = RecordOf(allocation, node, id, vendor);
    if (std::string instances = WriteMigRecord(allocation, id); !instances.empty()) {
      records[vendor.instances_annotation()] = std::move(instances);
    }
  }
  return records;
}

}  // namespace berth
