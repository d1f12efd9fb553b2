#ifndef BERTH_CORE_KUBE_ALLOCATION_RECORD_H_
#define BERTH_CORE_KUBE_ALLOCATION_RECORD_H_

#include <memory>
#include <optional>
#include <string_view>

#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "core/kube/annotations.h"
#include "core/kube/faults.h"
#include "core/ledger/booking.h"
#include "core/model/pod.h"
#include "core/model/selector.h"
#include "core/model/settings.h"

namespace berth {

// HAMi's allocation records: the pod annotations that tell the device plugin, and the engine after
// a restart, which share of which card each container has.

// What the records in `annotations` say that `pod` holds on `node`. A record that cannot be trusted
// is a fault, and is listed in the booking.
Booking ReadRecords(std::shared_ptr<const Pod> pod, const Labels& annotations,
                    std::string_view node, const Settings& settings, Faults& faults);

// Whether `annotations` hold any vendor's record.
bool HasRecord(const Labels& annotations, const Settings& settings);

// The permanent record of each vendor with shared cards in `booking`.
StringMap RecordsOf(const Booking& booking, const Settings& settings);

// Sets what the device plugins expect of `grant`, whose node is set: its annotations and labels,
// and whether it needs the node lock. Plain cards need none of them.
void WriteBindAnnotations(const Booking& booking, absl::Time granted, const Settings& settings,
                          v1::Grant& grant);

// The time that `WriteBindAnnotations` wrote.
std::optional<absl::Time> GrantTimeOf(const Labels& annotations);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_ALLOCATION_RECORD_H_
