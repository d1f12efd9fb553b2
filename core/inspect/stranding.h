#ifndef BERTH_CORE_INSPECT_STRANDING_H_
#define BERTH_CORE_INSPECT_STRANDING_H_

#include <array>
#include <deque>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "berth/v1/inspector.pb.h"
#include "core/fit/fitter.h"
#include "core/ledger/node_info.h"
#include "core/model/pod.h"
#include "core/model/settings.h"
#include "core/policy/lookahead/mix.h"

namespace berth {

// The part of the card that nobody has booked.
inline double FreePartOf(const DeviceLoad& card) {
  return card.idle() ? 1 : 1 - card.kind->FractionTaken(card.used());
}

inline bool IsOverbooked(const DeviceLoad& card) {
  return card.free.memory_mib < 0 || card.free.cores < 0 || card.free.slots < 0;
}

// A pod against which free cards are judged.
struct Probe {
  explicit Probe(const Pod& like);

  Pod whole;
  // It asks for one card for each container, and for nothing of the host.
  Pod one_card;
};

// The commonest shapes with cards, and some rarer ones that can go where those cannot.
std::vector<Probe> ProbesFor(const Mix& mix);

// Says why free cards are of use to none of the probes. No node may change while it lives.
class StrandingJudge {
 public:
  using Cause = v1::Stranded::Cause;
  // By position on the node. CAUSE_UNSPECIFIED for a card that is full, or can be used.
  using Causes = absl::InlinedVector<Cause, 16>;

  // Both must outlive the judge. With no probes, every card in service can be used.
  StrandingJudge(const Settings& settings, absl::Span<const Probe> probes);

  Causes Judge(const NodeInfo& info);

 private:
  // A card policy that notes which cards it was offered.
  class Witness final : public CardPolicy {
   public:
    void Rank(const NodeInfo& info, const CardDemand& demand,
              absl::Span<Candidate> candidates) const override;

    mutable absl::InlinedVector<int32_t, 16> offered;
  };

  struct Fitters {
    Fitters(const Settings& settings, const Probe& probe, const Quota& quota,
            const CardPolicy& policy)
        : request(*probe.whole.request),
          whole(settings, probe.whole, quota, policy),
          one_card(settings, probe.one_card, quota, policy) {}

    const Request& request;
    Fitter whole;
    Fitter one_card;
  };

  bool AcceptsKind(const Request& request, const DeviceKind& kind) const;
  Cause JudgeNode(Fitters& fitters, const NodeInfo& info) const;
  void Try(Fitters& fitters, const NodeInfo& info, Causes& causes);

  const Settings& settings_;
  const Quota no_quota_;
  Witness witness_;
  std::deque<Fitters> fitters_;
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
