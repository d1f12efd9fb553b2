#ifndef BERTH_CORE_FIT_FITTER_H_
#define BERTH_CORE_FIT_FITTER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/fit/assignment.h"
#include "core/fit/card_policy.h"
#include "core/fit/card_rules.h"
#include "core/fit/claim_search.h"
#include "core/fit/sizing.h"
#include "core/ledger/node_info.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/settings.h"

namespace berth {

// How often the search for one pod on one node may backtrack before it gives up.
inline constexpr int kMaxBacktracks = 10'000;

// Finds cards for one pod, on one node after another. It is the only fit routine, for every vendor.
//
// Each container takes the cards that the policy ranks highest. If a later container then finds no
// card, or the quota is exceeded, the search backtracks. So whether a pod fits does not depend on
// the order of its containers. `ClaimSearch` then does the same for the requests of its claims.
class Fitter {
 public:
  // The arguments must outlive the fitter, and no node may be set or removed while it lives.
  Fitter(const Settings& settings, const Pod& pod, const Quota& quota_left,
         const CardPolicy& policy, ClaimContext claims);

  // Where the pod's containers would go, valid until the next call, or null if the node lacks room.
  // The node must admit the pod. A refusal adds its reasons to `obstacles`, unless that is null.
  const Assignment* Fit(const NodeInfo& info, Obstacles* obstacles);

  // Whether the answer is the same on all nodes that have one load and are `told_by_load`.
  bool DependsOnLoadAlone() const { return !reads_beyond_load_; }

  // The pod's claims that have their devices already.
  absl::Span<const ClaimUse> joined() const {
    return claims_ == nullptr ? absl::Span<const ClaimUse>() : claims_->joined();
  }

 private:
  using Candidates = absl::InlinedVector<Candidate, 16>;

  // One demand, with what has been worked out for it so far.
  struct DemandState {
    const CardDemand* demand;
    const CardFilter* filter;
    bool one_numa_node;
    absl::InlinedVector<Sizing, 4> sizings;
  };

  // Whether the pod may be charged less than its share, by joining a card that its quota already
  // pays for in full.
  bool MayPayLess() const { return request_.HasSharingSelector() || info_->has_sharing_rules(); }

  // The search: fitter.cc.
  void ListDemands(const Node* node);
  bool Search(absl::Span<DemandState> demands, bool within_quota);
  bool SearchLargestFirst();
  const Sizing& SizingFor(DemandState& state, const DeviceKind& kind) const;
  Share FreeFor(const CardDemand& demand, int device) const;
  FitCode CheckNeighbours(const CardDemand& demand, int device) const;
  void Collect(DemandState& state, Candidates& candidates, Obstacles* obstacles) const;
  int64_t BonusForReuse(const CardDemand& demand, int device) const;
  void Order(const CardDemand& demand, Candidates& candidates) const;
  void ListEveryCut(DemandState& state, Candidates& candidates) const;
  bool MayTakeFirst(const DemandState& state, absl::Span<const Candidate> candidates,
                    int missing) const;
  bool RepeatsOneOf(absl::Span<const Candidate> tried, const Candidate& candidate,
                    bool has_picks) const;
  bool PlaceAll(absl::Span<DemandState> demands);
  bool Choose(absl::Span<DemandState> demands, absl::Span<const Candidate> candidates, int missing);
  // With `as_billed`, in the units of a quota.
  void SumCharges(bool as_billed);
  bool WithinQuota(Obstacles* obstacles);

  // The reasons for a refusal: fitter_reasons.cc.
  void ExplainCard(FitCode code, const CardDemand& demand, int device, const Device*& last,
                   Obstacles& obstacles) const;
  bool ExplainLackOfParts(DemandState& state, Obstacles& obstacles) const;
  bool ExplainLackOfCards(const CardDemand& demand, Obstacles& obstacles) const;
  int CountInstances(DemandState& state, absl::Span<const Candidate> cards) const;
  bool ExplainDemand(DemandState& state, Obstacles& obstacles);
  void ExplainCards(Obstacles& obstacles);

  const Settings& settings_;
  const Pod& pod_;
  const Request& request_;
  const Quota& quota_left_;
  const CardPolicy& policy_;
  bool reads_beyond_load_ = false;
  // Init containers come last, so that they can reuse the cards of the others.
  absl::InlinedVector<DemandState, 1> demands_;

  // Null for a pod without claims.
  std::unique_ptr<ClaimSearch> claims_;
  // Some limits are served by DRA on the node, and so are not in `demands_`.
  bool leaves_out_limits_ = false;

  const NodeInfo* info_ = nullptr;
  Assignment assignment_;
  bool within_quota_ = false;
  // The pod needs one card and no quota applies, so only the best candidate is kept.
  bool needs_one_card_ = false;
  int backtracks_left_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_FITTER_H_
