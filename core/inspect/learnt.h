#ifndef BERTH_CORE_INSPECT_LEARNT_H_
#define BERTH_CORE_INSPECT_LEARNT_H_

#include <vector>

#include "absl/status/status.h"
#include "berth/v1/snapshot.pb.h"
#include "core/cluster/cluster.h"
#include "core/model/snapshot.h"

namespace berth {

// What lookahead had learnt at one instant. Taking it is quick, and the rest can be done later.
class SavedLearning {
 public:
  explicit SavedLearning(const Cluster& cluster);

  v1::Learnt ToMessage() const;

 private:
  // Without its shapes.
  v1::Learnt learnt_;
  std::vector<StoredObject> shapes_;
};

// Replaces what the cluster, whose objects are loaded, has learnt. The shapes are read under the
// cluster's own settings. A failure names the field, and changes no decision.
absl::Status ResumeLearning(const v1::Learnt& learnt, Cluster& cluster);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_LEARNT_H_
