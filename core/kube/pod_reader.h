#ifndef BERTH_CORE_KUBE_POD_READER_H_
#define BERTH_CORE_KUBE_POD_READER_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/kube/priority_classes.h"
#include "core/model/pod.h"

namespace berth {

inline std::string_view NamespaceOrDefault(std::string_view name) {
  return name.empty() ? "default" : name;
}

// "namespace/name", with the default namespace filled in.
std::string PodKey(std::string_view namespace_name, std::string_view name);

// Fails unless the two make a key that tells the pod from every other.
absl::Status CheckPodName(std::string_view namespace_name, std::string_view name);

// Whether the pod has ended, and so uses nothing.
bool IsFinished(const v1::Pod& object);

// Never fails: a malformed pod comes back with its `fault` set. It applies the defaults of the API
// server and of HAMi's webhook, which leave a pod that already has them unchanged.
//
// `add_claims` gets the pod with its sizes read, and adds what its DRA claims ask for.
Pod ReadPod(const v1::Pod& object, const PriorityClasses& classes, Catalog& catalog,
            absl::FunctionRef<void(Pod&, Request&, Faults&)> add_claims);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_POD_READER_H_
