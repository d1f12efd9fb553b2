#include "core/model/snapshot.h"

#include "absl/log/absl_check.h"

namespace berth {

std::optional<v1::Changes> Snapshot::NextPart() {
  constexpr size_t kPartBytes = size_t{1} << 20;
  if (next_ == objects_.size()) return std::nullopt;
  v1::Changes part;
  for (size_t bytes = 0; bytes < kPartBytes && next_ < objects_.size(); ++next_) {
    ABSL_CHECK(part.MergeFromString(*objects_[next_]));
    bytes += objects_[next_]->size();
  }
  return part;
}

}  // namespace berth
