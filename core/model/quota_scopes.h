#ifndef BERTH_CORE_MODEL_QUOTA_SCOPES_H_
#define BERTH_CORE_MODEL_QUOTA_SCOPES_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace berth {

// The facts of a pod by which a ResourceQuota's scopes select it.
struct QuotaScopes {
  static constexpr std::string_view kPriorityClass = "PriorityClass";
  static constexpr std::string_view kTerminating = "Terminating";
  static constexpr std::string_view kBestEffort = "BestEffort";
  static constexpr std::string_view kCrossNamespace = "CrossNamespacePodAffinity";

  std::string priority_class;
  bool terminating = false;
  bool best_effort = false;
  bool cross_namespace = false;

  // Lets a `Selector` read the scopes as if they were labels.
  std::optional<std::string_view> Find(std::string_view scope) const {
    if (scope == kPriorityClass && !priority_class.empty()) return priority_class;
    const bool is_within = (scope == kTerminating && terminating) ||
                           (scope == kBestEffort && best_effort) ||
                           (scope == kCrossNamespace && cross_namespace);
    return is_within ? std::optional<std::string_view>("") : std::nullopt;
  }

  bool operator==(const QuotaScopes&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const QuotaScopes& s) {
    return H::combine(std::move(state), s.priority_class, s.terminating, s.best_effort,
                      s.cross_namespace);
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_QUOTA_SCOPES_H_
