#include "core/kube/allocation_record.h"

#include <algorithm>
#include <bit>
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
#include "core/kube/instance_record.h"
#include "core/kube/pod_sizes.h"

namespace berth {
namespace {

constexpr int32_t kMaxRecordedCores = 10'000;

absl::Status Broken(const auto&... problem) {
  return absl::InvalidArgumentError(absl::StrCat(problem...));
}

absl::Status ParseEntry(std::string_view entry, int32_t container, VendorId vendor,
                        std::vector<Seat>& seats) {
  for (const std::string_view device : absl::StrSplit(entry, ':', absl::SkipWhitespace())) {
    const std::vector<std::string_view> fields = absl::StrSplit(device, ',');
    Share share{.slots = 1};
    if (fields.size() < 4 || fields[0].empty()) {
      return Broken(Quoted(device), " is not of the form id,vendor,memory,cores");
    }
    if (!absl::SimpleAtoi(fields[2], &share.memory_mib) || share.memory_mib < 0 ||
        share.memory_mib > kMaxDeviceMemoryMib) {
      return Broken("the memory ", Quoted(fields[2]), " is not an amount of MiB");
    }
    if (!absl::SimpleAtoi(fields[3], &share.cores) || share.cores < 0 ||
        share.cores > kMaxRecordedCores) {
      return Broken("the cores ", Quoted(fields[3]), " are not a percentage");
    }
    if (seats.size() == kMaxSeats) return Broken("it lists over ", kMaxSeats, " cards");
    seats.push_back({container, vendor, std::string(absl::StripAsciiWhitespace(fields[0])), share});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Seat>> ParseRecord(std::string_view text, const Pod& pod,
                                              VendorId vendor) {
  if (!text.ends_with(';') && !text.ends_with(':')) return Broken(Quoted(text), " is cut short");
  std::vector<std::string_view> entries = absl::StrSplit(text, ';');
  if (entries.back().empty()) entries.pop_back();

  // HAMi leaves out the entries of containers without cards on most real nodes.
  std::vector<int32_t> containers;
  if (entries.size() < pod.containers.size()) {
    std::erase(entries, "");
    for (const CardDemand& demand : pod.request->cards) {
      if (demand.vendor == vendor) containers.push_back(demand.container);
    }
  } else {
    containers.resize(pod.containers.size());
    std::iota(containers.begin(), containers.end(), 0);
  }

  std::vector<Seat> seats;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].empty()) continue;
    if (i >= containers.size()) return Broken("it has cards for more containers than ask for them");
    if (absl::Status read = ParseEntry(entries[i], containers[i], vendor, seats); !read.ok()) {
      return read;
    }
  }
  for (const CardDemand& demand : pod.request->cards) {
    const int64_t listed = std::ranges::count(seats, demand.container, &Seat::container);
    if (demand.vendor != vendor || listed >= demand.count) continue;
    return Broken("it lists ", listed, " cards for container ",
                  pod.containers[demand.container].name, ", which asks for ", demand.count);
  }
  return seats;
}

// The kubelet gives no card to a pod that asks for none, so its stray record must block no node.
bool MayHoldCards(const Pod& pod, VendorId vendor) {
  return pod.cards_unknown ||
         std::ranges::count(pod.request->cards, vendor, &CardDemand::vendor) > 0;
}

absl::StatusOr<std::vector<Seat>> ReadSeats(std::string_view text, const Pod& pod,
                                            const Labels& annotations, std::string_view node,
                                            VendorId id, const v1::Vendor& vendor) {
  const std::string_view assigned =
      FindNonBlank(annotations, absl::StrCat(vendor.bind_prefix(), kAssignedNode)).value_or(node);
  if (assigned != node) return Broken("it was made for node ", Quoted(assigned));
  absl::StatusOr<std::vector<Seat>> seats = ParseRecord(text, pod, id);
  if (!seats.ok()) return seats;
  if (vendor.sliced_by() == v1::Vendor::SLICED_BY_CORES) {
    for (Seat& seat : *seats) {
      seat.share.slices = seat.share.cores;
      seat.share.cores = std::popcount(seat.share.slices);
    }
  }
  if (const auto instances = FindNonBlank(annotations, vendor.instances_annotation())) {
    const absl::Status read = ReadInstanceRecord(*instances, absl::MakeSpan(*seats));
    if (!read.ok()) return Within(vendor.instances_annotation(), read);
  }
  return seats;
}

std::string_view WordFor(const Seat& seat, const Node& node, const v1::Vendor& vendor) {
  if (vendor.record_word() != "{model}") return vendor.record_word();
  const Device* device = FindDevice(node, seat);
  if (device == nullptr || device->kind->model.find_first_of(",:;") != std::string::npos) {
    return vendor.name();
  }
  return device->kind->model;
}

std::string RecordOf(const Booking& booking, const Node& node, VendorId id,
                     const v1::Vendor& vendor) {
  const bool is_padded = !vendor.app_containers_only();
  const bool has_masks = vendor.sliced_by() == v1::Vendor::SLICED_BY_CORES;
  std::string record;
  size_t containers_ended = 0;
  for (const Seat& seat : booking.seats) {
    if (seat.vendor != id || seat.plain) continue;
    const size_t passed = seat.container - std::exchange(containers_ended, seat.container);
    if (is_padded) {
      record.append(passed, ';');
    } else if (passed > 0 && !record.empty()) {
      record += ';';
    }
    absl::StrAppend(&record, seat.device_id, ",", WordFor(seat, node, vendor), ",",
                    seat.share.memory_mib, ",", has_masks ? seat.share.slices : seat.share.cores,
                    ":");
  }
  if (is_padded) record.append(booking.pod->containers.size() - containers_ended, ';');
  return record;
}

}  // namespace

Booking ReadRecords(std::shared_ptr<const Pod> pod, const Labels& annotations,
                    std::string_view node, const Settings& settings, Faults& faults) {
  Booking booking{std::move(pod)};
  if (annotations.begin() == annotations.end()) return booking;
  for (size_t vendor = 0; vendor < settings.vendors.size(); ++vendor) {
    if (!MayHoldCards(*booking.pod, vendor)) continue;
    const std::string& key = settings.vendors[vendor].allocated_annotation();
    const std::optional<std::string_view> text = FindNonBlank(annotations, key);
    if (!text) continue;
    absl::StatusOr<std::vector<Seat>> seats =
        ReadSeats(*text, *booking.pod, annotations, node, vendor, settings.vendors[vendor]);
    if (seats.ok()) {
      std::ranges::move(*seats, std::back_inserter(booking.seats));
    } else {
      booking.broken_records.push_back(vendor);
      faults.Add(AnnotationField(key), absl::StrCat(seats.status().message(),
                                                    "; recreate the pod to free the node's cards"));
    }
  }
  return booking;
}

bool HasRecord(const Labels& annotations, const Settings& settings) {
  return std::ranges::any_of(settings.vendors, [&](const v1::Vendor& vendor) {
    return FindNonBlank(annotations, vendor.allocated_annotation()).has_value();
  });
}

absl::InlinedVector<VendorId, 2> RecordedVendors(const Booking& booking) {
  absl::InlinedVector<VendorId, 2> vendors;
  for (const Seat& seat : booking.seats) {
    if (!seat.plain && !absl::c_linear_search(vendors, seat.vendor)) vendors.push_back(seat.vendor);
  }
  return vendors;
}

StringMap RecordsOf(const Booking& booking, const Node& node, const Settings& settings) {
  StringMap records;
  for (const VendorId id : RecordedVendors(booking)) {
    const v1::Vendor& vendor = settings.vendors[id];
    records[vendor.allocated_annotation()] = RecordOf(booking, node, id, vendor);
    if (std::string instances = InstanceRecordOf(booking, id); !instances.empty()) {
      records[vendor.instances_annotation()] = std::move(instances);
    }
  }
  return records;
}

}  // namespace berth
