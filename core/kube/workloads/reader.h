#ifndef BERTH_CORE_KUBE_WORKLOADS_READER_H_
#define BERTH_CORE_KUBE_WORKLOADS_READER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "berth/v1/config.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/kube/workloads/document.h"
#include "core/model/selector.h"

namespace berth {

// The pods of a workload that are made from one template. Counts are for each of its gangs.
struct PodSetSpec {
  const v1::PodSetRule* rule = nullptr;
  std::string role;
  v1::Pod pod;
  // What tells its pods from the others of the workload: labels that they have, and that they lack.
  std::map<std::string, std::string> labels;
  Selector exclusions;
  int32_t count = 0;
  // The pods in each of its replicas.
  int32_t size = 1;
  // How many the gang needs, and how many of those are created before any has a node.
  int32_t minimum = 0;
  int32_t at_first = 0;
  bool after_start = false;
  bool after_end = false;
};

// A PyTorchJob, a JobSet or the like, as its row in the table of kinds reads it.
struct WorkloadSpec {
  // What all pods of one of its gangs have. `number` is the gang's value of the kind's gang label.
  std::map<std::string, std::string> LabelsOf(std::string_view number) const;

  const v1::WorkloadKind* kind = nullptr;
  std::string name;
  std::vector<PodSetSpec> pod_sets;
  int32_t gangs = 1;
  // Set if it says whether it wants to be a gang.
  std::optional<bool> wants_gang;
  std::optional<int32_t> min_members;
  // From its own annotation.
  std::string queue;
};

WorkloadSpec ReadWorkloadSpec(const v1::WorkloadKind& kind, std::string name,
                              const Document& document, Faults& faults);

// The value of berth.dev/auto-gang, if it is set and can be read.
std::optional<bool> WantsGang(const v1::ObjectMeta& metadata);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_WORKLOADS_READER_H_
