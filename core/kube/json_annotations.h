#ifndef BERTH_CORE_KUBE_JSON_ANNOTATIONS_H_
#define BERTH_CORE_KUBE_JSON_ANNOTATIONS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/kube/registered_device.h"

namespace berth {

// The annotations whose values are JSON, as plain data. A failure names the part at fault. Unknown
// keys are ignored, and a missing one has its zero value, since Go leaves those out.

absl::StatusOr<std::vector<RegisteredDevice>> ParseDeviceArray(std::string_view json);

absl::StatusOr<std::vector<RegisteredDevice>> ParseMetaxArray(std::string_view json);

// Enflame writes numbers as text or as they are.
struct EnflameCapacity {
  struct Device {
    std::string index;
    std::string minor;
    std::string capacity;
  };

  std::vector<Device> devices;
  // Names and ids.
  std::vector<std::pair<std::string, std::string>> profiles;
};

absl::StatusOr<EnflameCapacity> ParseEnflameCapacity(std::string_view json);

struct RecordedInstance {
  int64_t container_index = 0;
  int64_t device_index = 0;
  std::string gpu_uuid;
  std::string profile;
  RegisteredPlacement placement;
};

absl::StatusOr<std::vector<RecordedInstance>> ParseInstanceArray(std::string_view json);

// `text` as a JSON value.
std::string JsonString(std::string_view text);

using IntegerMap = std::vector<std::pair<std::string, int64_t>>;

// An object whose values are whole numbers.
absl::StatusOr<IntegerMap> ParseIntegerMap(std::string_view json);

// The score of each link of one device.
struct DeviceLinks {
  std::string uuid;
  IntegerMap scores;
};

absl::StatusOr<std::vector<DeviceLinks>> ParseLinkArray(std::string_view json);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_JSON_ANNOTATIONS_H_
