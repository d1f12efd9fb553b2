#include "core/kube/faults.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "utf8_validity.h"

namespace berth {

void Faults::Add(std::string_view field, std::string_view problem) {
  ++count_;
  if (first_.empty()) first_ = absl::StrCat(field, field.empty() ? "" : ": ", problem);
}

std::string Faults::Describe(std::string_view object) const {
  return any() ? absl::StrCat(object, ": ", first_) : "";
}

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxBytes = 80;
  // A protobuf string must be UTF-8, so the cut may not split a character.
  const size_t shown = utf8_range::SpanStructurallyValid(text.substr(0, kMaxBytes));
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(text.substr(0, shown)),
                      shown < text.size() ? "...\"" : "\"");
}

absl::Status Within(std::string_view part, const absl::Status& status) {
  return status.ok() ? status
                     : absl::InvalidArgumentError(absl::StrCat(part, ": ", status.message()));
}

std::string AnnotationField(std::string_view key) {
  return absl::StrCat("metadata.annotations[", key, "]");
}

}  // namespace berth
