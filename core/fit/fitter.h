#ifndef BERTH_CORE_FIT_FITTER_H_
#define BERTH_CORE_FIT_FITTER_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/fit/assignment.h"
#include "core/fit/card_policy.h"
#include "core/fit/card_rules.h"
#include "core/fit/sizing.h"
#include "core/ledger/node_info.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/quota.h"
#include "core/model/settings.h"

namespace berth {

// How often the search for one pod on one node may take back a card before it gives up.
inline constexpr int kMaxBacktracks = 10'000;

// Finds cards for one pod, on one node after another. It is the only fit routine, for every vendor.
//
// Each container takes the cards that the policy ranks highest. If a later container is then left
// without, or the quota is passed, the search goes back, so the order of the containers refuses no
// pod.
class Fitter {
 public:
  // The arguments must outlive the fitter, and no node may be set or removed while it lives.
  Fitter(const Settings& settings, const Pod& pod, const Quota& quota_left,
         const CardPolicy& policy);

  // Where the pod's containers would go, valid until the next call, or null if the node lacks room.
  // The node must admit the pod. A refusal adds its reasons to `obstacles`, unless that is null.
  const Assignment* Fit(const NodeInfo& info, Obstacles* obstacles);

  // Whether every node with this load would give the same answer as this one.
  bool DependsOnLoadAlone(const NodeInfo& info) const {
    return !reads_beyond_load_ && (wants_.empty() || !info.has_sharing_rules());
  }

 private:
  using Candidates = absl::InlinedVector<Candidate, 16>;

  // One demand, with what has been worked out for it so far.
  struct Want {
    const CardDemand* demand;
    const CardFilter* filter;
    bool one_numa_node;
    absl::InlinedVector<Sizing, 4> sizings;
  };

  // Whether a card that the quota pays for already may cost the pod less than its share.
  bool MayPayLess() const { return request_.HasSharingSelector() || info_->has_sharing_rules(); }

  // The search: fitter.cc.
  bool Search(absl::Span<Want> wants, bool within_quota);
  bool SearchLargestFirst();
  const Sizing& SizingFor(Want& want, const DeviceKind& kind) const;
  Share FreeFor(const CardDemand& demand, int device) const;
  FitCode CheckNeighbours(const CardDemand& demand, int device) const;
  void Collect(Want& want, Candidates& candidates, Obstacles* obstacles) const;
  int64_t BonusForReuse(const CardDemand& demand, int device) const;
  void Order(const CardDemand& demand, Candidates& candidates) const;
  void ListEveryCut(Want& want, Candidates& candidates) const;
  bool MayTakeFirst(const Want& want, absl::Span<const Candidate> candidates, int missing) const;
  bool RepeatsOneOf(absl::Span<const Candidate> tried, const Candidate& candidate,
                    bool has_picks) const;
  bool PlaceAll(absl::Span<Want> wants);
  bool Choose(absl::Span<Want> wants, absl::Span<const Candidate> candidates, int missing);
  // With `as_billed`, in the units of a quota.
  void SumCharges(bool as_billed);
  bool WithinQuota(Obstacles* obstacles);

  // The reasons for a refusal: fitter_reasons.cc.
  void ExplainCard(FitCode code, const CardDemand& demand, int device, Obstacles& obstacles) const;
  bool ExplainLackOfCards(const CardDemand& demand, Obstacles& obstacles) const;
  int CountInstances(Want& want, absl::Span<const Candidate> cards) const;
  bool ExplainWant(Want& want, Obstacles& obstacles);
  void ExplainCards(Obstacles& obstacles);

  const Settings& settings_;
  const Pod& pod_;
  const Request& request_;
  const Quota& quota_left_;
  const CardPolicy& policy_;
  bool reads_beyond_load_ = false;
  // Init containers come last, so that they can reuse the cards of the others.
  absl::InlinedVector<Want, 1> wants_;

  const NodeInfo* info_ = nullptr;
  Assignment assignment_;
  bool within_quota_ = false;
  // Nothing can fail after the first card, so only the best matters.
  bool needs_one_card_ = false;
  int backtracks_left_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_FITTER_H_
