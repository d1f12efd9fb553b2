#ifndef BERTH_MANIFEST_SNAPSHOT_READER_H_
#define BERTH_MANIFEST_SNAPSHOT_READER_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "berth/v1/snapshot.pb.h"
#include "manifest/manifests.h"
#include "manifest/yaml_tree.h"

namespace berth {

// Whether the document, of which the keys before `items` are enough, is from `berth snapshot`.
bool IsSnapshot(const YamlNode& document);

// Reads the one snapshot that may be among some files. Unlike a manifest it is read strictly,
// because a dropped field could change the decisions that it replays.
class SnapshotReader {
 public:
  void AddItem(std::string_view file, const YamlNode& item);
  // Reads the rest of the document after its items, and returns the first error in either.
  absl::Status Finish(const std::string& file, const YamlNode& document);

  const v1::SnapshotFile& snapshot() const { return snapshot_; }
  void MoveTo(Manifests& manifests) &&;

 private:
  v1::SnapshotFile snapshot_;
  absl::Status items_status_;
  // Set once a snapshot is whole.
  std::optional<std::string> file_;
};

}  // namespace berth

#endif  // BERTH_MANIFEST_SNAPSHOT_READER_H_
