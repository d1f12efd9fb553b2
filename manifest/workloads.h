#ifndef BERTH_MANIFEST_WORKLOADS_H_
#define BERTH_MANIFEST_WORKLOADS_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "berth/v1/state.pb.h"
#include "manifest/workload_reader.h"

namespace berth {

// Turns workloads into the pods that their controllers would create.
class Workloads {
 public:
  // Its pods go before the pod at `position`. It replaces any earlier workload with this
  // `identity`. It is left out if there is a workload with the identity `owner`, which makes its
  // pods.
  void Add(const std::string& identity, std::string owner, int position, Workload workload);

  // Whether `Expand` could make any pod.
  bool WantPods() const;

  // Adds to `objects` the pods and PodGroups that are neither there nor in `base`. A workload that
  // would pass the limit on pods is invalidated.
  void Expand(absl::Span<const v1::Changes* const> base, const v1::Config& config,
              v1::Changes& objects) &&;

 private:
  struct Entry {
    int position = 0;
    Workload workload;
    std::string owner;
  };

  void DropOwned();

  std::vector<Entry> entries_;
  absl::flat_hash_map<std::string, size_t> by_identity_;
};

// Makes one pod of a workload stand for any further replica. It loses the labels with its name and
// number, and its claims from a StatefulSet's templates become ephemeral, so each copy gets its
// own.
void RemoveReplicaIdentity(v1::Pod& pod);

}  // namespace berth

#endif  // BERTH_MANIFEST_WORKLOADS_H_
