#ifndef BERTH_CORE_INSPECT_STRANDING_H_
#define BERTH_CORE_INSPECT_STRANDING_H_

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "berth/v1/inspector.pb.h"
#include "core/fit/card_policy.h"
#include "core/ledger/node_info.h"
#include "core/model/card_demand.h"
#include "core/model/device.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/model/settings.h"
#include "core/placement/node_filter.h"
#include "core/policy/lookahead/workload_histogram.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace berth {

// What is not allocated of the device, in cards.
inline double FreePartOf(const DeviceLoad& card) {
  return card.kind->cards() * (card.idle() ? 1 : 1 - card.kind->FractionTaken(card.used()));
}

inline bool IsOverbooked(const DeviceLoad& card) {
  return card.free.memory_mib < 0 || card.free.cores < 0 || card.free.slots < 0;
}

// Whether an idle card of this kind would do for one of the request's demands.
bool WouldSuit(const DeviceKind& kind, const CardDemand& demand, const Request& request,
               const Settings& settings);

// The commonest shapes with cards, and some rarer ones that can go where those cannot.
std::vector<Shape> ProbesFor(const WorkloadHistogram& histogram);

// Says why none of the probes can use a free card. No node may change while it exists.
class StrandingCheck {
 public:
  using Cause = v1::Stranded::Cause;
  // By position on the node. CAUSE_UNSPECIFIED for a card that is full, or can be used.
  using Causes = absl::InlinedVector<Cause, 16>;

  // `settings` and `ledger` must outlive this. With no probes, every card in service can be used.
  StrandingCheck(const Settings& settings, const Ledger& ledger, const std::vector<Shape>& probes);

  Causes Classify(const NodeInfo& info);

 private:
  // A card policy that records its candidates.
  class CandidateRecorder final : public CardPolicy {
   public:
    void Rank(const NodeInfo& info, const CardDemand& demand,
              absl::Span<Candidate> candidates) const override;

    mutable absl::InlinedVector<int32_t, 16> devices_seen;
  };

  // A shape against which free cards are judged.
  struct Probe {
    Probe(const Settings& settings, const Ledger& ledger, const Shape& shape,
          const CardPolicy& policy);

    const Pod pod;
    // It asks for one card for each container, and for nothing of the host.
    const Pod one_card_pod;
    const NodeFilter whole;
    const NodeFilter one_card;
  };

  Cause ClassifyNode(const Probe& probe, const NodeInfo& info) const;
  void Try(const Probe& probe, const NodeInfo& info, Causes& causes);

  const Settings& settings_;

  CandidateRecorder recorder_;
  std::deque<Probe> probes_;
};

// Sums of stranded cards.
class StrandedCards {
 public:
  void Add(v1::Stranded::Cause cause, double cards) { by_cause_[cause] += cards; }
  // One entry for each cause that has any, the largest first.
  google::protobuf::RepeatedPtrField<v1::Stranded> ToField() const;

 private:
  std::array<double, v1::Stranded::Cause_ARRAYSIZE> by_cause_{};
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_STRANDING_H_
