#include "core/batch/resizes.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/batch/victim_search.h"
#include "core/model/interned.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

bool MayPreempt(const AssignedPod& resized, const CycleContext& context) {
  const Pod& pod = *resized.pod;
  const NodeInfo& info = context.ledger.info(resized.node);
  return context.settings.preemption && pod.batch.may_evict && !pod.batch.foreign &&
         pod.fault.empty() && !context.lister.IsLeaving(pod) && info.allocations().contains(&pod) &&
         info.present() && !info.node().disables_resize_preemption;
}

void RemoveWhatWillNotStay(NodeId node, const CycleContext& context, Transaction& transaction) {
  transaction.Unreserve(
      node, [](const Occupant& other) { return other.kind == AllocationKind::kStarving; });
  std::vector<const Pod*> leaving;
  for (const auto& [pod, allocation] : context.ledger.info(node).allocations()) {
    if (context.lister.IsLeaving(*pod) && !IsStuckTerminating(*pod, context.now))
      leaving.push_back(pod);
  }
  for (const Pod* pod : leaving) transaction.Remove(node, *pod);
}

// The victims that the pod would need as a new one that asks for only its CPU and memory.
std::optional<VictimSet> FindVictims(const Preemptor& preemptor, NodeId node,
                                     const CycleContext& context, PreemptionState& preemption) {
  const Pod& pod = *preemptor.pod;
  const Resources& size = pod.init_finished ? pod.steady : pod.request->launch;
  Request request;
  request.launch.cpu_millis = size.cpu_millis;
  request.launch.memory_bytes = size.memory_bytes;
  Interner<Request> shapes;
  const Pod resized{.key = pod.key, .request = shapes.Intern(std::move(request))};

  // The kubelet keeps nothing back for idle cards.
  Settings settings = context.settings;
  settings.reserves.clear();
  const NodeFilter filter(settings, Quota(), ClusterRules(), ClaimContext(), resized);
  Transaction without_pod(context.ledger);
  without_pod.Remove(node, pod);
  if (filter.CheckRoom(context.ledger.info(node)) != nullptr) return std::nullopt;
  return CheapestVictims(context, preemption, preemptor, filter, context.ledger.info(node), {});
}

}  // namespace

std::vector<std::vector<Victim>> PreemptForResizes(const CycleContext& context,
                                                   PreemptionState& preemption,
                                                   Transaction& transaction) {
  std::vector<AssignedPod> pods = context.lister.DeferredResizes();
  std::ranges::sort(pods, {}, [&](const AssignedPod& resized) {
    return std::tuple(-int64_t{context.lister.PriorityOf(*resized.pod)},
                      std::string_view(resized.pod->key));
  });

  std::vector<std::vector<Victim>> victims;
  for (const AssignedPod& resized : pods) {
    if (!MayPreempt(resized, context)) continue;
    RemoveWhatWillNotStay(resized.node, context, transaction);
    const Preemptor preemptor{resized.pod, context.lister.PriorityOf(*resized.pod),
                              /*by_priority=*/true};
    const std::optional<VictimSet> found =
        FindVictims(preemptor, resized.node, context, preemption);
    if (!found) continue;

    const size_t before = preemption.victims().size();
    preemption.Evict(preemptor, *resized.pod, found->chosen);
    victims.emplace_back(preemption.victims().begin() + before, preemption.victims().end());
  }
  return victims;
}

}  // namespace berth
