#ifndef BERTH_CORE_KUBE_JSON_ANNOTATIONS_H_
#define BERTH_CORE_KUBE_JSON_ANNOTATIONS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace berth {

// The annotations whose values are JSON, as plain data. A failure names the part at fault. Unknown
// keys are ignored, and a missing one has its zero value, since Go leaves those out.

// A device as HAMi's plugins register it.
struct RegisteredDevice {
  std::string id;
  int64_t index = 0;
  int64_t count = 0;
  int64_t devmem = 0;
  int64_t devcore = 0;
  std::string type;
  int64_t numa = 0;
  std::string mode;
  bool health = false;
};

absl::StatusOr<std::vector<RegisteredDevice>> ParseDeviceArray(std::string_view json);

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
