#ifndef BERTH_CORE_MODEL_SUGGESTION_H_
#define BERTH_CORE_MODEL_SUGGESTION_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace berth {

// As in "; did you mean plan?", for the known name that is nearest to a mistyped one. Empty if none
// is near.
std::string DidYouMean(std::string_view typed, absl::Span<const std::string_view> known);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_SUGGESTION_H_
