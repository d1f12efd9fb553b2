#ifndef BERTH_CORE_KUBE_SELECTOR_SYNTAX_H_
#define BERTH_CORE_KUBE_SELECTOR_SYNTAX_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/model/selector.h"

namespace berth {

// Reads a selector in Kubernetes' string form, such as "team=ml,tier in (a, b),!debug". Since it
// also tests annotations, a value may hold any character but white space and `,()=!<>`.
absl::StatusOr<Selector> ParseSelector(std::string_view text);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_SELECTOR_SYNTAX_H_
