#ifndef BERTH_WEB_DASHBOARD_POD_NAME_H_
#define BERTH_WEB_DASHBOARD_POD_NAME_H_

#include <string>

#include "absl/strings/str_cat.h"

namespace berth {

// "namespace/name".
std::string PodName(const auto& pod) { return absl::StrCat(pod.namespace_(), "/", pod.name()); }

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_POD_NAME_H_
