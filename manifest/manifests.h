#ifndef BERTH_MANIFEST_MANIFESTS_H_
#define BERTH_MANIFEST_MANIFESTS_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/snapshot.pb.h"
#include "berth/v1/state.pb.h"

namespace berth {

struct Manifests {
  // The objects of each kind, in input order. One with an invalid field keeps what could be read,
  // and carries the error in the annotation berth.dev/(unreadable).
  v1::Changes objects;
  // The snapshot, if one of the files is from `berth snapshot`. `objects` go on top of it.
  std::optional<v1::SnapshotFile> snapshot;
  std::string snapshot_name;
  // What was skipped, ignored or replaced that the user may not expect.
  std::vector<std::string> notes;
};

// Reads YAML or JSON manifests. A path is a file, "-" for standard input, or a folder, which stands
// for the .yaml, .yml and .json files directly in it. Fails only if a file is unreadable.
// Workloads make no pod that is in the files already, or in the cluster that they go on top of.
// `fetch_cluster` gives that, and is called only if there is a workload, a claim or a volume.
// `config` may add kinds of workload, and names the resources that are cards.
absl::StatusOr<Manifests> ReadManifests(
    const std::vector<std::string>& paths, const v1::Config& config = {},
    const std::function<absl::StatusOr<v1::Changes>()>& fetch_cluster = nullptr);

}  // namespace berth

#endif  // BERTH_MANIFEST_MANIFESTS_H_
