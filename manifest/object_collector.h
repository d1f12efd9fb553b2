#ifndef BERTH_MANIFEST_OBJECT_COLLECTOR_H_
#define BERTH_MANIFEST_OBJECT_COLLECTOR_H_

#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/kube/workloads/kinds.h"
#include "manifest/manifests.h"
#include "manifest/object_kinds.h"
#include "manifest/train_jobs.h"
#include "manifest/workloads.h"
#include "manifest/yaml_tree.h"

namespace berth {

// Sorts parsed Kubernetes objects by kind into `Manifests`. No object can make it fail.
class ObjectCollector {
 public:
  // `config` must outlive it.
  explicit ObjectCollector(const v1::Config& config) : config_(config), kinds_(config) {}

  // `implied_kind` applies if the object names none, as in a PodList.
  void Add(std::string_view file, const YamlNode& object, std::string_view implied_kind);

  // Past the first few, notes are only counted.
  void Note(std::string note);

  // Whether `Finish` would read its `base`.
  bool NeedsBase() const {
    return workloads_.WantPods() || !train_jobs_.empty() ||
           !manifests_.objects.persistent_volume_claims().empty() ||
           !manifests_.objects.persistent_volumes().empty();
  }

  // `base` is the cluster that the files go on top of. Workloads count its pods as theirs too.
  Manifests Finish(absl::Span<const v1::Changes* const> base) &&;

 private:
  // Kind, namespace and name.
  using Identity = std::tuple<std::string, std::string, std::string>;

  struct Origin {
    int position = 0;
    std::string location;
  };

  void Collect(std::string_view file, const YamlNode& node, const ObjectKind& kind,
               absl::Status error);
  void CollectWorkload(const YamlNode& object, std::string_view kind, Workload workload);
  void NoteUnknownAnnotations(std::string_view location, const v1::ObjectMeta& metadata);
  void NoteOnce(std::string_view location, const std::vector<std::string>& notes);
  void GenerateNames();

  const v1::Config& config_;
  WorkloadKinds kinds_;
  Manifests manifests_;
  Workloads workloads_;
  TrainingRuntimes runtimes_;
  // With their files. They are read last, as their runtimes may follow them.
  std::vector<std::pair<std::string, YamlNode>> train_jobs_;
  absl::flat_hash_map<Identity, Origin> origins_;
  // The position and the prefix of each pod that has only a generateName.
  std::vector<std::pair<int, std::string>> unnamed_pods_;
  absl::btree_map<std::string, int> skipped_workloads_;
  absl::flat_hash_set<std::string> noted_;
  int dropped_notes_ = 0;
};

// "Pod" for a PodList, and empty for a plain List.
std::string_view KindOfItems(const YamlNode& list);

}  // namespace berth

#endif  // BERTH_MANIFEST_OBJECT_COLLECTOR_H_
