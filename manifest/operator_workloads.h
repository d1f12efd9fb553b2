#ifndef BERTH_MANIFEST_OPERATOR_WORKLOADS_H_
#define BERTH_MANIFEST_OPERATOR_WORKLOADS_H_

#include <optional>
#include <string_view>

#include "core/kube/workloads/kinds.h"
#include "manifest/workload_reader.h"
#include "manifest/yaml_tree.h"

namespace berth {

// Reads a workload of any kind: one that `ReadWorkload` knows, or one that only the table
// describes. Nothing for other objects, for one with no spec, and for a CronJob or the like that is
// in the cluster already, as only the workloads that it has made say what runs.
std::optional<Workload> ReadAnyWorkload(std::string_view file, const YamlNode& object,
                                        std::string_view kind, const WorkloadKinds& kinds);

}  // namespace berth

#endif  // BERTH_MANIFEST_OPERATOR_WORKLOADS_H_
