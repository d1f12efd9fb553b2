#ifndef BERTH_CORE_KUBE_CLAIM_WRITER_H_
#define BERTH_CORE_KUBE_CLAIM_WRITER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "berth/v1/dra.pb.h"
#include "core/model/claim.h"
#include "core/model/node.h"
#include "core/model/pod.h"

namespace berth {

// An amount of a capacity, exactly and as a Kubernetes quantity.
std::string FormatMillis(std::string_view capacity, int64_t millis);

// What the caller must write for one claim of a pod that is to run on `node`.
v1::ClaimGrant DescribeClaim(const ClaimUse& use, const Pod& pod, const Node& node);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_CLAIM_WRITER_H_
