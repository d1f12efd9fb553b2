#ifndef BERTH_MANIFEST_TRAIN_JOBS_H_
#define BERTH_MANIFEST_TRAIN_JOBS_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/kube/workloads/kinds.h"
#include "manifest/workload_reader.h"
#include "manifest/yaml_tree.h"

namespace berth {

// The runtimes of Kubeflow Trainer, from which it makes a JobSet for each TrainJob.
class TrainingRuntimes {
 public:
  // False if the object is of another kind.
  bool Add(const YamlNode& object, std::string_view kind);

  // The job's JobSet, or else what the job alone tells, with a note.
  std::optional<Workload> Read(std::string_view file, const YamlNode& job,
                               const WorkloadKinds& kinds) const;

 private:
  absl::flat_hash_map<std::string, YamlNode> specs_;
};

}  // namespace berth

#endif  // BERTH_MANIFEST_TRAIN_JOBS_H_
