#ifndef BERTH_CORE_KUBE_ANNOTATIONS_H_
#define BERTH_CORE_KUBE_ANNOTATIONS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "core/model/selector.h"
#include "google/protobuf/map.h"

namespace berth {

using StringMap = google::protobuf::Map<std::string, std::string>;

// A file reader sets this on an object that it could not wholly read. The value says why.
// Kubernetes rejects a key with parentheses, so no user can set it to block a node's cards.
inline constexpr std::string_view kUnreadableAnnotation = "berth.dev/(unreadable)";

// A grant writes this on a gang member, to record the queue that admitted it.
inline constexpr std::string_view kAdmittedQueueAnnotation = "berth.dev/admitted-queue";

// Volcano's label or annotation for how long a pod is safe from eviction.
inline constexpr std::string_view kCooldown = "volcano.sh/cooldown-time";

// kubectl's copy of the whole manifest. It is dropped on arrival, as it holds environment values.
inline constexpr std::string_view kLastAppliedAnnotation =
    "kubectl.kubernetes.io/last-applied-configuration";

// What comes before the slash of a key, a resource's name or an API version.
inline std::string_view DomainOf(std::string_view name) { return name.substr(0, name.find('/')); }

inline Labels ToLabels(const StringMap& map) {
  std::vector<Labels::Entry> entries;
  entries.reserve(map.size());
  for (const auto& [key, value] : map) {
    if (key != kLastAppliedAnnotation) entries.emplace_back(key, value);
  }
  return Labels(std::move(entries));
}

// Nothing if the annotation is absent or blank. An empty key stands for one that a vendor lacks.
inline std::optional<std::string_view> FindNonBlank(const Labels& annotations,
                                                    std::string_view key) {
  if (key.empty()) return std::nullopt;
  const std::string_view value = absl::StripAsciiWhitespace(annotations.Find(key).value_or(""));
  if (value.empty()) return std::nullopt;
  return value;
}

// Nothing unless it is finite, and zero or more.
inline std::optional<absl::Duration> ParseDuration(std::string_view text) {
  absl::Duration duration;
  const bool is_valid = absl::ParseDuration(text, &duration) && duration >= absl::ZeroDuration() &&
                        duration != absl::InfiniteDuration();
  return is_valid ? std::optional(duration) : std::nullopt;
}

// The items of a comma list, trimmed, without the empty ones.
inline std::vector<std::string> SplitList(std::string_view text) {
  std::vector<std::string> items;
  for (std::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    items.emplace_back(absl::StripAsciiWhitespace(item));
  }
  return items;
}

}  // namespace berth

#endif  // BERTH_CORE_KUBE_ANNOTATIONS_H_
