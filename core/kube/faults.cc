#include "core/kube/faults.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace berth {

void Faults::Add(std::string_view field, std::string_view problem) {
  if (first_.empty()) first_ = absl::StrCat(field, field.empty() ? "" : ": ", problem);
}

std::string Faults::Describe(std::string_view object) const {
  return any() ? absl::StrCat(object, ": ", first_) : "";
}

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxLength = 80;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kMaxLength)),
                      text.size() > kMaxLength ? "...\"" : "\"");
}

std::string AnnotationField(std::string_view key) {
  return absl::StrCat("metadata.annotations[", key, "]");
}

}  // namespace berth
