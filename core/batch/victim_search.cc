#include "core/batch/victim_search.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/fit/fitter.h"
#include "core/fit/quota_rules.h"
#include "core/policy/best_fit.h"

namespace berth {
namespace {

// Takes every candidate off a copy of the node, and then puts back all that it can, the most
// important first. Going back on those choices finds the cheapest set.
class Search {
 public:
  Search(const Context& context, Casualties& casualties, const Claimant& claimant, const Pod& pod,
         NodeId node, EvictionCost least)
      : casualties_(casualties),
        claimant_(claimant),
        least_(least),
        real_(context.ledger.info(node)),
        quota_left_(BindingQuota(pod, context.ledger)),
        fitter_(context.settings, pod, quota_left_, any_card_) {}

  std::optional<VictimSet> Run() && {
    for (const auto& [resident, allocation] : real_.allocations()) {
      const Holder alone{resident, real_.id()};
      if (!casualties_.MayEvict(claimant_, *resident)) continue;
      if (const auto cost = casualties_.CostOf(claimant_, {alone}))
        candidates_.push_back({&allocation, *cost});
    }
    if (candidates_.empty()) return std::nullopt;
    // Of equals, the oldest has the most work to lose.
    std::ranges::sort(candidates_, [](const Candidate& a, const Candidate& b) {
      const Pod& first = *a.allocation->pod;
      const Pod& second = *b.allocation->pod;
      return std::tie(b.cost, first.created, first.key) <
             std::tie(a.cost, second.created, second.key);
    });
    copy_.emplace(real_);
    for (const Candidate& candidate : candidates_) copy_->Remove(*candidate.allocation->pod);
    if (Fits()) Decide(0, {});
    return std::move(best_);
  }

 private:
  struct Candidate {
    const Allocation* allocation;
    EvictionCost cost;
  };

  bool Fits() { return copy_->fault().empty() && fitter_.Fit(*copy_, nullptr) != nullptr; }

  bool IsDone() const {
    const bool is_out_of_steps = steps_ > kMaxVictimSteps + std::ssize(candidates_);
    return is_out_of_steps || (best_ && best_->cost <= least_);
  }

  // The pod fits with `chosen_`, which costs `cost`, and the candidates from `next` on all gone.
  void Decide(size_t next, EvictionCost cost) {
    if (next == candidates_.size()) {
      best_ = {chosen_, cost};
      return;
    }
    ++steps_;
    const Allocation& allocation = *candidates_[next].allocation;
    copy_->Add(allocation);
    if (Fits()) Decide(next + 1, cost);
    if (IsDone()) return;
    copy_->Remove(*allocation.pod);

    chosen_.push_back({allocation.pod.get(), real_.id()});
    const std::optional<EvictionCost> raised = casualties_.CostOf(claimant_, chosen_);
    if (raised && (!best_ || *raised < best_->cost)) Decide(next + 1, *raised);
    chosen_.pop_back();
  }

  Casualties& casualties_;
  const Claimant& claimant_;
  EvictionCost least_;
  const NodeInfo& real_;
  Quota quota_left_;
  BestFitCard any_card_;
  Fitter fitter_;
  std::optional<NodeInfo> copy_;
  std::vector<Candidate> candidates_;
  std::vector<Holder> chosen_;
  std::optional<VictimSet> best_;
  int64_t steps_ = 0;
};

}  // namespace

std::optional<VictimSet> CheapestVictims(const Context& context, Casualties& casualties,
                                         const Claimant& claimant, const Pod& pod, NodeId node,
                                         EvictionCost least) {
  return Search(context, casualties, claimant, pod, node, least).Run();
}

}  // namespace berth
