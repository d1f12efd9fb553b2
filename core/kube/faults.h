#ifndef BERTH_CORE_KUBE_FAULTS_H_
#define BERTH_CORE_KUBE_FAULTS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace berth {

// Keeps the first fault found in one object.
//
// Readers report a fault here and go on with a safe value, because a running pod uses its node's
// resources even if it is malformed.
class Faults {
 public:
  // `problem` says what is wrong and what to write.
  void Add(std::string_view field, std::string_view problem);

  bool any() const { return !first_.empty(); }
  int count() const { return count_; }

  // Empty if there is no fault. `object` is such as "pod ml/a".
  std::string Describe(std::string_view object) const;

 private:
  std::string first_;
  int count_ = 0;
};

// A user's text, fit for a message: quoted, escaped and cut short.
std::string Quoted(std::string_view text);

// An InvalidArgument status whose message is the parts joined.
absl::Status Malformed(const auto&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// `status`, with the part in which it arose before its message.
absl::Status Within(std::string_view part, const absl::Status& status);

// The path of an annotation.
std::string AnnotationField(std::string_view key);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_FAULTS_H_
