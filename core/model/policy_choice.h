#ifndef BERTH_CORE_MODEL_POLICY_CHOICE_H_
#define BERTH_CORE_MODEL_POLICY_CHOICE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "core/model/interned.h"
#include "core/model/resources.h"

namespace berth {

// How one requested resource counts in a resource strategy.
struct StrategyTerm {
  Interned<Resource> resource;
  bool most_allocated = false;
  int32_t weight = 1;

  bool operator==(const StrategyTerm&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const StrategyTerm& term) {
    return H::combine(std::move(state), term.resource, term.most_allocated, term.weight);
  }
};

// How a pod's node is chosen.
struct NodePolicyChoice {
  enum class Kind : uint8_t { kLookahead, kBestFit, kBinpack, kSpread, kResourceStrategy };

  Kind kind = Kind::kLookahead;
  // For kResourceStrategy, with wildcards and defaults already resolved.
  std::vector<StrategyTerm> terms;

  bool operator==(const NodePolicyChoice&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const NodePolicyChoice& choice) {
    return H::combine(std::move(state), choice.kind, choice.terms);
  }
};

// How a pod's cards are chosen within a node.
struct CardPolicyChoice {
  // kNuma orders by NUMA node alone.
  enum class Order : uint8_t { kLookahead, kBestFit, kBinpack, kSpread, kNuma };
  // Which sort key the NUMA node is under kBinpack and kSpread. Higher NUMA nodes come first.
  enum class NumaKey : uint8_t { kTieBreak, kFirst, kUnused };

  Order order = Order::kLookahead;
  NumaKey numa_key = NumaKey::kTieBreak;
  // The links between cards decide first, and `order` breaks ties.
  bool by_links = false;
  // The pod shares its cards with nobody.
  bool exclusive = false;
  // How much each amount counts in the fullness of a card.
  int32_t slot_weight = 1;
  int32_t core_weight = 1;
  int32_t memory_weight = 1;

  bool operator==(const CardPolicyChoice&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const CardPolicyChoice& c) {
    return H::combine(std::move(state), c.order, c.numa_key, c.by_links, c.exclusive, c.slot_weight,
                      c.core_weight, c.memory_weight);
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_POLICY_CHOICE_H_
