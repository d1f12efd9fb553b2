#ifndef BERTH_CORE_FIT_CARD_POLICY_H_
#define BERTH_CORE_FIT_CARD_POLICY_H_

#include <algorithm>
#include <cstdint>

#include "absl/types/span.h"
#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/request.h"

namespace berth {

// A card on which a container fits.
struct Candidate {
  // Its position on the node.
  int32_t device = 0;
  // What the container would take.
  Share share;
  // What is free before that, counting the pod's other containers.
  Share free;
  // The highest is tried first, and ties go to the lowest position.
  int64_t rank = 0;
};

inline bool RanksHigher(const Candidate& a, const Candidate& b) {
  return a.rank != b.rank ? a.rank > b.rank : a.device < b.device;
}

inline int CountOnNumaNode(const NodeLoad& load, absl::Span<const Candidate> candidates,
                           int32_t numa) {
  return std::ranges::count(candidates, numa,
                            [&](const Candidate& card) { return load.devices[card.device].numa; });
}

// Ranks stay within plus and minus this, so that a wrapping policy can put its own key first.
inline constexpr int64_t kMaxCardRank = int64_t{1} << 52;

// Says which cards a container should try first. It cannot make a pod fit or fail to.
class CardPolicy {
 public:
  virtual ~CardPolicy() = default;

  // Sets the rank of each candidate.
  virtual void Rank(const NodeInfo& info, const CardDemand& demand,
                    absl::Span<Candidate> candidates) const = 0;

  // Whether it reads more of `info` than the load, such as the residents or the links. Nodes in
  // the same state then cannot share a result.
  virtual bool ReadsBeyondLoad() const { return false; }
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_CARD_POLICY_H_
