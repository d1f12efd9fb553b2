#ifndef BERTH_CORE_QUEUE_CLUSTER_H_
#define BERTH_CORE_QUEUE_CLUSTER_H_

#include <utility>

#include "absl/time/time.h"
#include "core/batch/cycle_context.h"
#include "core/batch/topology.h"
#include "core/cache/cluster_state.h"
#include "core/model/selector_work.h"
#include "core/placement/placer.h"
#include "core/queue/scheduling_queue.h"

namespace berth {

// A cluster's state and its scheduling queue, which are values, with the caches that make decisions
// on them fast. A live engine has one, and each question works on a copy.
struct Cluster : ClusterState {
  explicit Cluster(ClusterState state, SchedulingQueue waiting = {})
      : ClusterState(std::move(state)), queue(std::move(waiting)) {}
  // The copy starts with empty caches.
  Cluster(const Cluster& other) : ClusterState(other), queue(other.queue) {}
  Cluster& operator=(const Cluster&) = delete;

  CycleContext ContextFor(PodLister& lister, absl::Time now) {
    return {settings(), ledger, placer, queues(), topology, lister, now, queue.ration};
  }

  SchedulingQueue queue;
  // For the selectors that only a question brings.
  SelectorEvaluator evaluator = NoEvaluator;

  Topology topology{ledger, hyper_nodes};
  Placer placer{settings(), ledger, learnt, [this] {
                  return learnt.rack_arrivals_left > 0 ? topology.RacksBy(*learnt.rack_label)
                                                       : nullptr;
                }};
};

}  // namespace berth

#endif  // BERTH_CORE_QUEUE_CLUSTER_H_
