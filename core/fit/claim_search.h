#ifndef BERTH_CORE_FIT_CLAIM_SEARCH_H_
#define BERTH_CORE_FIT_CLAIM_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/fit/assignment.h"
#include "core/fit/card_policy.h"
#include "core/fit/card_rules.h"
#include "core/fit/offers.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/claim.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/settings.h"
#include "core/model/verdicts.h"

namespace berth {

// What the search for a pod's DRA devices needs besides the node.
struct ClaimContext {
  static ClaimContext Of(const Pod& pod, const Ledger& ledger) {
    return {&ledger, ledger.claims().JoinedBy(pod)};
  }

  // For the verdicts of selectors.
  const Ledger* ledger = nullptr;
  // The claims that have their devices already.
  std::vector<ClaimUse> joined;
  // Null, or an allocation whose devices to try first.
  const Allocation* planned = nullptr;
  // The alternatives that its requests start from. See `FirstAlternatives`.
  size_t combination = 0;
};

// The part of the fitter that meets the requests of a pod's DRA claims.
//
// Each request takes the devices that the card policy ranks highest. If that leads nowhere, bounds
// by counting settle most refusals. Only then does it backtrack, and it tries just one of the
// devices, and of the states, that are alike. If it runs out of steps, the largest requests go
// first.
class ClaimSearch {
 public:
  // The references must outlive this.
  ClaimSearch(const Settings& settings, const Pod& pod, const CardPolicy& policy,
              ClaimContext context);

  absl::Span<const ClaimUse> joined() const { return context_.joined; }

  // Adds the pod's devices to `assignment`. A refusal adds its reason to `obstacles`, unless that
  // is null.
  bool Fit(const NodeInfo& info, Assignment& assignment, Obstacles* obstacles);

 private:
  // A request or one of its alternatives, with what the current node has for it.
  struct Alternative {
    const DeviceRequest* request = nullptr;
    Selection selection;
    // The devices that match and are large enough, how many it needs, and those that it may have.
    int32_t suitable = 0;
    int32_t needed = 0;
    std::vector<Option> options;
    // The device on which a selector failed. As in kube-scheduler, the devices and alternatives
    // after it are not tried.
    const Offer* failed_on = nullptr;
  };

  struct Step {
    int32_t claim = 0;
    // Its position among the steps, in the order of the pod's claims and their requests.
    size_t order = 0;
    const ClaimSpec* spec = nullptr;
    std::vector<Alternative> alternatives;
    // For each of the claim's constraints, the position of its attribute in `attributes_`.
    std::vector<int32_t> attributes;
    // False for an extended resource on a node where a device plugin serves it.
    bool is_active = true;

    // The request, if it must take devices that it has no choice but to count on.
    const Alternative* only() const {
      const bool is_sure = is_active && alternatives.size() == 1;
      return is_sure && !alternatives[0].request->admin_access ? alternatives.data() : nullptr;
    }
  };

  struct Pick {
    const Step* step;
    const Alternative* alternative;
    const Option* option;
  };

  // The devices worth offering of one wide pool. Most nodes that reach it get the same.
  struct Shortlist {
    std::shared_ptr<const PoolUse> use;
    std::vector<int32_t> reached;
    std::vector<int32_t> kept;
  };

  using Options = absl::InlinedVector<const Option*, 16>;

  // What the node offers: claim_options.cc.
  bool CanJoin(Obstacles* obstacles) const;
  absl::Span<const int32_t> Narrow(const PoolView& view, const PoolUse& use);
  std::optional<size_t> LikenessOf(const PoolUse& use, int32_t position) const;
  bool IsPlanned(int32_t claim, const Pool& pool, const PoolDevice& device) const;
  bool ListOptions(Obstacles* obstacles);
  bool ListOptions(const Step& step, Alternative& alternative);
  FitCode Check(const Step& step, const DeviceRequest& request, const Option& option) const;
  FitCode CheckCard(int32_t card) const;
  size_t ValueOf(const Step& step, int constraint, int32_t offer) const {
    return values_[step.attributes[constraint] * offers_.size() + offer];
  }

  // The search: claim_search.cc.
  bool Search(int backtracks);
  bool SearchLargestFirst();
  bool Place(size_t position);
  bool Choose(size_t position, const Alternative& alternative, absl::Span<const Option* const> rest,
              int32_t missing);
  bool MayPick(const Step& step, const DeviceRequest& request, const Option& option) const;
  void Count(const Pick& pick, int sign);
  std::optional<Candidate> AsCandidate(const Option& option) const;
  int64_t BonusOf(const Step& step, const Offer& offer) const;
  Options Rank(const Step& step, const Alternative& alternative);
  void Record(Assignment& assignment);

  // Bounds and likeness: claim_bounds.cc.
  bool MeetsConstraint(absl::Span<Step> steps, int constraint);
  bool MayMeetConstraints();
  bool MayHaveEnoughDevices() const;
  bool EachHasRoom(size_t position) const;
  void ClassifyOffers();
  size_t StateAt(size_t position) const;

  // The reasons for a refusal: claim_reasons.cc.
  void Explain(Obstacles& obstacles);
  void Explain(const Step& step, const Alternative& alternative, Obstacles& obstacles) const;
  bool ExplainDevice(const Step& step, const DeviceRequest& request, const Option& option,
                     Obstacles& obstacles) const;
  std::string DescribeMissingCapacity(const Alternative& alternative) const;
  static std::string Describe(const DeviceRequest& request);

  const Settings& settings_;
  const Pod& pod_;
  const CardPolicy& policy_;
  const ClaimContext context_;
  // Those of the claims that are not joined.
  std::vector<Step> steps_;
  std::vector<std::string_view> attributes_;
  bool has_admin_access_ = false;
  bool is_wide_ = false;
  absl::flat_hash_map<const Pool*, Shortlist> shortlists_;

  const NodeInfo* info_ = nullptr;
  Offers offers_;
  // By attribute and then by offer, a hash of the value. Zero where the device has none.
  std::vector<size_t> values_;
  std::vector<Pick> picks_;
  int backtracks_left_ = 0;
  // By offer, a hash of all that tells it from the others, its picks included. It is empty until
  // the search may backtrack.
  std::vector<size_t> states_;
  absl::flat_hash_set<size_t> dead_ends_;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_CLAIM_SEARCH_H_
