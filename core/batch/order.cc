#include "core/batch/order.h"

#include <cstdint>
#include <tuple>

namespace berth {

bool IsEmptyRequest(const Pod& pod) {
  const Resources& launch = pod.request->launch;
  return launch.cpu_millis == 0 && launch.memory_bytes == 0 && launch.others().empty() &&
         !pod.has_resource_claims;
}

bool GoesBefore(const Pod& a, const Pod& b) {
  const auto turn = [](const Pod& pod) {
    return std::tuple(IsEmptyRequest(pod), -int64_t{pod.batch.priority}, pod.created);
  };
  return turn(a) < turn(b);
}

}  // namespace berth
