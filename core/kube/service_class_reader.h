#ifndef BERTH_CORE_KUBE_SERVICE_CLASS_READER_H_
#define BERTH_CORE_KUBE_SERVICE_CLASS_READER_H_

#include <string_view>

#include "berth/v1/config.pb.h"
#include "core/kube/faults.h"
#include "core/model/card_demand.h"
#include "core/model/selector.h"

namespace berth {

inline constexpr std::string_view kDefaultQosPolicy = "best-effort";

// Sets whom `demand` shares a card with, by the class and QoS policy in its pod's `annotations`.
void ReadServiceClass(const Labels& annotations, const v1::Vendor& vendor, Faults& faults,
                      CardDemand& demand);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_SERVICE_CLASS_READER_H_
