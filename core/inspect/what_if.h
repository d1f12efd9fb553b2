#ifndef BERTH_CORE_INSPECT_WHAT_IF_H_
#define BERTH_CORE_INSPECT_WHAT_IF_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "berth/v1/state.pb.h"
#include "core/model/pod.h"
#include "core/queue/cluster.h"

namespace berth {

// Something that a person could do for a pending job. It is offered only once it has been tried.
struct WhatIf {
  std::string text;
  // About 1 for each step, and less for one that costs little.
  double size = 0;
  // The same for changes that differ only in their amounts or their nodes.
  std::string kind;
  // Makes it in a copy of the cluster.
  std::function<void(Cluster&, absl::Time)> apply;
  // The pods that it needs to leave.
  std::vector<v1::PodRef> departures;
};

// These are for `WhatIf::apply`.

// As `Engine::Apply` would.
void SendChanges(const v1::Changes& changes, Cluster& copy, absl::Time now);

// Edits the pod, and the pending members of its gang. A pod that is parsed again loses the edit, so
// send changes first.
void EditMembers(const Pod& pod, Cluster& copy, absl::FunctionRef<void(Pod&)> edit);

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_WHAT_IF_H_
