#ifndef BERTH_CORE_INSPECT_CAPTURE_H_
#define BERTH_CORE_INSPECT_CAPTURE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/snapshot.pb.h"
#include "core/cluster/cluster.h"
#include "core/inspect/learnt.h"
#include "core/ledger/allocation.h"
#include "core/model/snapshot.h"

namespace berth {

// A cluster at one instant. Taking it copies little but pointers, and it shares no mutable state
// with the cluster, so the slow work on it holds up no decision.
class Capture {
 public:
  explicit Capture(Cluster& cluster);

  Snapshot Objects() const { return Snapshot(objects_); }
  v1::Learnt Learnt() const { return learning_.ToMessage(); }

  // A cluster that decides as the first one would have, if `config` is the same. It has no waits.
  // Fails if `config` is malformed.
  absl::StatusOr<std::unique_ptr<Cluster>> Rebuild(const v1::Config& config, absl::Time now) const;

  // Books, in a cluster that was rebuilt with the same settings, the room that was kept for waiting
  // pods other than `except` and its gang. `except` may be null.
  void BookKeptRoom(Cluster& copy, const Pod* except) const;

 private:
  struct KeptRoom {
    std::string node;
    Allocation allocation;
  };

  std::vector<StoredObject> objects_;
  SavedLearning learning_;
  std::vector<KeptRoom> kept_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_CAPTURE_H_
