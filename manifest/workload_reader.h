#ifndef BERTH_MANIFEST_WORKLOAD_READER_H_
#define BERTH_MANIFEST_WORKLOAD_READER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "berth/v1/batch.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/kube/workloads/reader.h"
#include "core/model/selector.h"
#include "manifest/yaml_tree.h"

namespace berth {

inline constexpr std::string_view kPartitionLabel = "volcano.sh/partition-id";

// The labels in which the replicas of one workload differ.
inline constexpr std::string_view kPodNameLabel = "statefulset.kubernetes.io/pod-name";
inline constexpr std::string_view kPodIndexLabel = "apps.kubernetes.io/pod-index";
inline constexpr std::string_view kCompletionIndexLabel =
    "batch.kubernetes.io/job-completion-index";
inline constexpr std::string_view kTaskIndexLabel = "volcano.sh/task-index";

// The pods, and maybe the PodGroup, that a controller would create for a Deployment, a Job or the
// like.
struct Workload {
  struct Replicas {
    // The pod template. Its name is the prefix of the pods' names.
    v1::Pod pattern;
    int64_t count = 0;
    // An existing pod counts as a replica if it has these labels and meets these requirements.
    std::map<std::string, std::string> labels;
    Selector requirements;
    // Set for a StatefulSet, whose pods are known by their names, and are numbered from this.
    std::optional<int64_t> first_ordinal;
    // Each becomes a claim of each pod.
    std::vector<v1::PersistentVolumeClaimTemplate> claim_templates;
    // The label that holds each pod's number, if any.
    std::string_view index_label;
    int32_t first_index = 0;
    // If not zero, each run of this many pods is one partition, whose number is in this label.
    int32_t partition_size = 0;
    std::string_view partition_label = kPartitionLabel;
    // The indexes of the pods that exist.
    std::set<std::string> taken_indexes;
    // Labels such as pod-template-hash, whose values the cluster makes up.
    std::vector<std::string_view> generated_labels;
    // Its positions among the pod sets and the gangs of `spec`.
    size_t pod_set = 0;
    int32_t gang = 0;
  };

  // Replaces the pods with a single one that carries the error.
  void Invalidate(std::string_view error);
  void NoteSuspended(std::string_view kind);

  // The file and the line.
  std::string location;
  std::string name;
  std::string namespace_name;
  std::vector<Replicas> replicas;
  std::optional<v1::PodGroup> group;
  // What the table of kinds makes of it, if it has a row there.
  std::optional<WorkloadSpec> spec;
  std::vector<std::string> notes;
  bool is_valid = true;
};

// A workload with no pods yet, or an invalid one if the object has no name.
Workload NameWorkload(std::string_view file, const YamlNode& object);

// Nothing unless the object is a Deployment, StatefulSet, ReplicaSet, Job or Volcano Job. An
// invalid one comes back after `Invalidate`.
std::optional<Workload> ReadWorkload(std::string_view file, const YamlNode& object,
                                     std::string_view kind);

}  // namespace berth

#endif  // BERTH_MANIFEST_WORKLOAD_READER_H_
