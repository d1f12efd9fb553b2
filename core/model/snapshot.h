#ifndef BERTH_CORE_MODEL_SNAPSHOT_H_
#define BERTH_CORE_MODEL_SNAPSHOT_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "berth/v1/state.pb.h"

namespace berth {

// One object, as a serialised `v1::Changes`. That is far smaller than the message, and cheap to
// share.
using StoredObject = std::shared_ptr<const std::string>;

// The engine's objects at one instant.
class Snapshot {
 public:
  explicit Snapshot(std::vector<StoredObject> objects) : objects_(std::move(objects)) {}

  // The next part, of about 1 MiB, or nothing after the last. Apply the parts in order.
  std::optional<v1::Changes> NextPart();

 private:
  std::vector<StoredObject> objects_;
  size_t next_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_SNAPSHOT_H_
