#ifndef BERTH_CORE_KUBE_GRANT_ANNOTATIONS_H_
#define BERTH_CORE_KUBE_GRANT_ANNOTATIONS_H_

#include <optional>
#include <string_view>

#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "core/ledger/allocation.h"
#include "core/model/node.h"
#include "core/model/settings.h"

namespace berth {

// Sets what the device plugins expect of `grant`: its annotations and labels, and its locks. Plain
// cards need none of them.
void WriteBindAnnotations(const Allocation& allocation, const Node& node, absl::Time granted,
                          const Settings& settings, v1::Grant& grant);

// The time that `WriteBindAnnotations` wrote.
std::optional<absl::Time> GrantTimeOf(const Labels& annotations, const Settings& settings);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_GRANT_ANNOTATIONS_H_
