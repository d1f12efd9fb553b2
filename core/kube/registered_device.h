#ifndef BERTH_CORE_KUBE_REGISTERED_DEVICE_H_
#define BERTH_CORE_KUBE_REGISTERED_DEVICE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace berth {

struct RegisteredPlacement {
  int64_t start = 0;
  int64_t size = 0;
};

struct RegisteredProfile {
  std::string name;
  std::string id;
  int64_t memory_mib = 0;
  int64_t cores = 0;
  int64_t size = 0;
  int64_t slots = 1;
  std::vector<RegisteredPlacement> placements;
};

// A device as a node reports it, in any form, under the names that HAMi's plugins use. Nothing in
// it has been checked.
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
  std::vector<RegisteredProfile> profiles;
  // Numbers are kept as text.
  absl::flat_hash_map<std::string, std::string> custominfo;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_REGISTERED_DEVICE_H_
