#ifndef BERTH_CLIENT_FILES_MANIFESTS_H_
#define BERTH_CLIENT_FILES_MANIFESTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "berth/v1/state.pb.h"

namespace berth {

struct Manifests {
  // Nodes, Pods, PriorityClasses and ResourceQuotas, each in input order. A node or pod with a
  // faulty field keeps what could be read, and carries the fault in the annotation
  // berth.dev/(unreadable).
  v1::Changes objects;
  // What was skipped or replaced that the user may not expect.
  std::vector<std::string> notes;
};

// Reads YAML or JSON manifests. A path is a file, "-" for standard input, or a folder, which stands
// for the .yaml, .yml and .json files directly in it. Fails only if a file is unreadable.
absl::StatusOr<Manifests> ReadManifests(const std::vector<std::string>& paths);

}  // namespace berth

#endif  // BERTH_CLIENT_FILES_MANIFESTS_H_
