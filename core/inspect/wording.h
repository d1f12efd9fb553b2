#ifndef BERTH_CORE_INSPECT_WORDING_H_
#define BERTH_CORE_INSPECT_WORDING_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "core/ledger/allocation.h"
#include "core/model/request.h"
#include "core/model/settings.h"

namespace berth {

// "1 pod", "2 pods".
std::string CountOf(int64_t count, std::string_view noun);

// To the second.
std::string AgeOf(absl::Time time, absl::Time now);

// As in "2 NVIDIA cards with 8000 MiB and 30% of cores each, 4 cpu, 16Gi memory".
std::string DescribeRequest(const Request& request, const Settings& settings);

// For a pending pod that nothing in Berth keeps off this node.
std::string DescribeRoom(std::string_view node);

// As in "delete ResourceClaim ml/a, which has devices and no pod".
std::string AdviseDeleting(const std::vector<std::string>& claims);

v1::Neighbour DescribeNeighbour(const Occupant& occupant, const Settings& settings);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_WORDING_H_
