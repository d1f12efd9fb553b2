#ifndef BERTH_CORE_KUBE_DEVICE_LISTS_H_
#define BERTH_CORE_KUBE_DEVICE_LISTS_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "core/kube/registered_device.h"

namespace berth {

// The forms in which nodes report their devices. A failure names the device and the field.

using DeviceList = absl::StatusOr<std::vector<RegisteredDevice>>;

inline constexpr int64_t kMaxProfiles = 64;

// The comma form has one entry for each device, with colons between entries and commas between
// fields.
using CommaFields = std::vector<std::string_view>;
using EntryReader = absl::Status (*)(CommaFields fields, size_t position, RegisteredDevice& device);
DeviceList ParseCommaForm(std::string_view text, EntryReader read_entry);
// Reads HAMi's nine fields, in its order.
absl::Status ReadCommaFields(const CommaFields& fields, RegisteredDevice& device);

// From the value of the vendor's inventory annotation.
DeviceList ParseDeviceList(std::string_view text, const v1::Vendor& vendor, std::string_view node);

// What a node has of a vendor's resources.
struct Capacity {
  int64_t count = 0;
  int64_t memory = 0;
  int64_t cores = 0;
};

// For a vendor whose devices are only counted.
DeviceList CountDevices(const Capacity& capacity, const v1::Vendor& vendor, std::string_view node);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_DEVICE_LISTS_H_
