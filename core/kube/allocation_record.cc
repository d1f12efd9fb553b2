#include "core/kube/allocation_record.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/kube/annotations.h"
#include "core/kube/pod_sizes.h"

namespace berth {
namespace {

constexpr std::string_view kAssignedNode = "hami.io/vgpu-node";
constexpr std::string_view kAssignedTime = "hami.io/vgpu-time";
constexpr std::string_view kBindPhase = "hami.io/bind-phase";
constexpr std::string_view kBindTime = "hami.io/bind-time";
constexpr size_t kMaxLabelValue = 63;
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
  return pod.size_unknown ||
         std::ranges::count(pod.request->cards, vendor, &CardDemand::vendor) > 0;
}

}  // namespace

Booking ReadRecords(std::shared_ptr<const Pod> pod, const Labels& annotations,
                    std::string_view node, const Settings& settings, Faults& faults) {
  Booking booking{std::move(pod)};
  for (size_t vendor = 0; vendor < settings.vendors.size(); ++vendor) {
    const std::string& key = settings.vendors[vendor].allocated_annotation();
    const std::optional<std::string_view> text = FindNonBlank(annotations, key);
    if (!text) continue;
    absl::StatusOr<std::vector<Seat>> seats = ParseRecord(*text, *booking.pod, vendor);
    const std::string_view assigned = FindNonBlank(annotations, kAssignedNode).value_or(node);
    if (assigned != node) seats = Broken("it was made for node ", Quoted(assigned));
    if (seats.ok()) {
      std::ranges::move(*seats, std::back_inserter(booking.seats));
    } else if (MayHoldCards(*booking.pod, vendor)) {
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

StringMap RecordsOf(const Booking& booking, const Settings& settings) {
  StringMap records;
  for (size_t id = 0; id < settings.vendors.size(); ++id) {
    const v1::Vendor& vendor = settings.vendors[id];
    std::string record;
    size_t containers_ended = 0;
    for (const Seat& seat : booking.seats) {
      if (seat.vendor != id || seat.plain) continue;
      record.append(seat.container - std::exchange(containers_ended, seat.container), ';');
      absl::StrAppend(&record, seat.device_id, ",", vendor.name(), ",", seat.share.memory_mib, ",",
                      seat.share.cores, ":");
    }
    if (record.empty()) continue;
    record.append(booking.pod->containers.size() - containers_ended, ';');
    records[vendor.allocated_annotation()] = std::move(record);
  }
  return records;
}

void WriteBindAnnotations(const Booking& booking, absl::Time granted, const Settings& settings,
                          v1::Grant& grant) {
  StringMap& annotations = *grant.mutable_annotations() = RecordsOf(booking, settings);
  if (annotations.empty()) return;
  for (const v1::Vendor& vendor : settings.vendors) {
    if (!annotations.contains(vendor.allocated_annotation())) continue;
    if (vendor.needs_node_lock()) grant.set_needs_node_lock(true);
    if (vendor.to_allocate_annotation().empty()) continue;
    std::string record = annotations.at(vendor.allocated_annotation());
    annotations[vendor.to_allocate_annotation()] = std::move(record);
  }
  const std::string seconds = absl::StrCat(absl::ToUnixSeconds(granted));
  annotations[kAssignedNode] = grant.node();
  annotations[kAssignedTime] = seconds;
  annotations[kBindPhase] = "allocating";
  annotations[kBindTime] = seconds;
  if (grant.node().size() <= kMaxLabelValue)
    (*grant.mutable_labels())[kAssignedNode] = grant.node();
}

std::optional<absl::Time> GrantTimeOf(const Labels& annotations) {
  int64_t seconds = 0;
  if (!absl::SimpleAtoi(annotations.Find(kAssignedTime).value_or(""), &seconds))
    return std::nullopt;
  return absl::FromUnixSeconds(seconds);
}

}  // namespace berth
