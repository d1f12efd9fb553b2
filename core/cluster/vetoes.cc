#include "core/cluster/vetoes.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/kube/pod_reader.h"

namespace berth {
namespace {

constexpr size_t kMaxSpreadsPerPod = 16;

// Null for a pod that is not in the claim.
Waiter* WaiterOf(const v1::PodRef& ref, const Claim& claim, Waiters& waiters) {
  const std::string key = PodKey(ref.namespace_(), ref.name());
  return claim.places.contains(key) ? &waiters.at(key) : nullptr;
}

// Returns whether any is new.
bool LearnSpreads(const v1::ReviewRequest& request, const Claim& claim, Waiters& waiters) {
  bool any_is_new = false;
  for (const v1::Spread& sent : request.spreads()) {
    const Spread spread{sent.name(), sent.node_label(), sent.strict()};
    for (const v1::PodRef& ref : sent.pods()) {
      Waiter* waiter = WaiterOf(ref, claim, waiters);
      if (waiter == nullptr || waiter->spreads.size() >= kMaxSpreadsPerPod ||
          std::ranges::count(waiter->spreads, spread) > 0) {
        continue;
      }
      waiter->spreads.push_back(spread);
      any_is_new = true;
    }
  }
  return any_is_new;
}

}  // namespace

void ApplyVetoes(const v1::ReviewRequest& request, const Claim& claim, const Ledger& ledger,
                 Waiters& waiters, absl::Time now) {
  if (request.vetoes().empty() || LearnSpreads(request, claim, waiters)) return;
  for (const v1::Veto& veto : request.vetoes()) {
    Waiter* vetoed = WaiterOf(veto.pod(), claim, waiters);
    if (vetoed == nullptr) continue;
    auto nodes = std::make_shared<absl::flat_hash_set<std::string>>(veto.nodes().begin(),
                                                                    veto.nodes().end());
    nodes->insert(ledger.info(claim.places.at(vetoed->pod->key).node).name());
    // Members that shared a set go on sharing, or each would have a copy of every node's name.
    absl::flat_hash_map<NodeSet, NodeSet> widened;
    const auto rule_out = [&](Waiter& waiter) {
      NodeSet& after = widened[waiter.except_nodes];
      if (after == nullptr) after = Union(waiter.except_nodes, nodes);
      waiter.except_nodes = after;
      waiter.veto_reason = veto.reason();
      waiter.KeepExceptions(now);
    };
    rule_out(*vetoed);
    for (const v1::PodRef& ref : veto.alike()) {
      if (Waiter* waiter = WaiterOf(ref, claim, waiters)) rule_out(*waiter);
    }
  }
}

}  // namespace berth
