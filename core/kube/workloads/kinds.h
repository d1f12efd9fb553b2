#ifndef BERTH_CORE_KUBE_WORKLOADS_KINDS_H_
#define BERTH_CORE_KUBE_WORKLOADS_KINDS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "berth/v1/config.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"

namespace berth {

// The table of the kinds of workload: the configured ones, then the built-in ones.
class WorkloadKinds {
 public:
  struct Match {
    const v1::WorkloadKind* kind = nullptr;
    std::string name;
  };

  // `config` must outlive the table, and all that is read with its kinds.
  explicit WorkloadKinds(const v1::Config& config);

  // The kind of that version, or else of another version in the group. Null if there is none, or
  // if it is turned off.
  const v1::WorkloadKind* Find(std::string_view api_version, std::string_view kind) const;
  // The workload that a pod was made for.
  std::optional<Match> WorkloadOf(const v1::ObjectMeta& pod) const;

 private:
  std::vector<const v1::WorkloadKind*> kinds_;
};

// Its plural in the API.
std::string ResourceOf(const v1::WorkloadKind& kind);

void CheckWorkloadKinds(const v1::Config& config, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_WORKLOADS_KINDS_H_
