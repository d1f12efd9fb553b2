#include "core/batch/cost_estimator.h"

#include <algorithm>
#include <iterator>
#include <memory>

#include "core/fit/card_rules.h"

namespace berth {

std::shared_ptr<const NodeColumns::Kinds> KindsFor(const Pod& pod, const Settings& settings,
                                                   const Ledger& ledger) {
  return ledger.KindsFor(*pod.request, [&](const DeviceKind& kind) {
    const CardFilter* filter = pod.request->FilterFor(kind.vendor);
    return filter == nullptr || Allows(*filter, kind, settings.vendors[kind.vendor].name());
  });
}

Footprint CostEstimator::Estimate(const Pod& pod, bool least) const {
  if (!queues_.counts_models() || pod.request->cards.empty())
    return Footprint::Estimate(pod, ledger_.kinds(), least);
  if (const auto kinds = KindsFor(pod, queues_.settings(), ledger_); !kinds->empty())
    return Footprint::Estimate(pod, *kinds, least, queues_.wide_keys());
  // Its nodes may be yet to come. The cards that are there only tell how large one is.
  Footprint cost = Footprint::Estimate(pod, ledger_.kinds(), least);
  cost.ForgetModels();
  return cost;
}

Footprint CostEstimator::Typical(const Pod& pod) {
  bool joins = false;
  for (const PodClaim& claim : pod.claims)
    joins |=
        !claim.is_own && (!claims_.insert(claim.key).second || ledger_.claims().Has(claim.key));
  return Estimate(pod, joins);
}

absl::InlinedVector<std::pair<Interned<Resource>, Footprint>, 2> CostEstimator::ByModel(
    const Pod& pod) const {
  absl::InlinedVector<std::pair<Interned<Resource>, Footprint>, 2> costs;
  const auto kinds = KindsFor(pod, queues_.settings(), ledger_);
  for (const Interned<DeviceKind>& kind : *kinds) {
    const Interned<Resource>& model = kind->model_resource;
    if (std::ranges::any_of(costs, [&](const auto& entry) { return entry.first == model; }))
      continue;
    if (Footprint cost = Footprint::Estimate(pod, {&kind, 1}); cost.Get(*model) > 0)
      costs.emplace_back(model, std::move(cost));
  }
  return costs;
}

std::vector<const Resource*> CostEstimator::ModelsOf(absl::Span<const Pod* const> pods) const {
  std::vector<const Resource*> models;
  if (!queues_.names_models()) return models;
  const Request* last = nullptr;
  for (const Pod* pod : pods) {
    if (pod->request->cards.empty() ||
        std::exchange(last, pod->request.get()) == pod->request.get())
      continue;
    const auto kinds = KindsFor(*pod, queues_.settings(), ledger_);
    // Its nodes may be yet to come, with any model.
    if (kinds->empty()) return {};
    for (const Interned<DeviceKind>& kind : *kinds) {
      if (std::ranges::count(models, kind->model_resource.get()) == 0)
        models.push_back(kind->model_resource.get());
    }
  }
  return models;
}

}  // namespace berth
