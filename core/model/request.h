#ifndef BERTH_CORE_MODEL_REQUEST_H_
#define BERTH_CORE_MODEL_REQUEST_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "core/model/card_demand.h"
#include "core/model/device.h"
#include "core/model/interned.h"
#include "core/model/policy_choice.h"
#include "core/model/resources.h"
#include "core/model/selector.h"

namespace berth {

// Which of one vendor's cards a pod accepts. An unset list allows all.
struct CardFilter {
  using Names = std::vector<std::string>;

  VendorId vendor = 0;
  // Substrings of the model, in any letter case.
  std::optional<Names> use_types;
  Names no_use_types;
  // Whole model names.
  std::optional<Names> models;
  std::optional<Names> modes;
  std::optional<Names> use_ids;
  Names no_use_ids;
  // Each container's cards are on one NUMA node.
  bool numa_bind = false;

  bool NamesIds() const { return use_ids || !no_use_ids.empty(); }

  bool operator==(const CardFilter&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const CardFilter& f) {
    return H::combine(std::move(state), f.vendor, f.use_types, f.no_use_types, f.models, f.modes,
                      f.use_ids, f.no_use_ids, f.numa_bind);
  }
};

// Whom a pod may share a device with.
struct SharingRule {
  std::optional<Selector> avoid;
  std::optional<Selector> only;
  // Selects the other members of the pod's group, if it must not share with them either.
  std::optional<Selector> peers;

  bool operator==(const SharingRule&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const SharingRule& rule) {
    return H::combine(std::move(state), rule.avoid, rule.only, rule.peers);
  }
};

struct Toleration {
  // Empty matches every key, and likewise every effect.
  std::string key;
  std::string effect;
  // Unset matches every value.
  std::optional<std::string> value;

  bool operator==(const Toleration&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Toleration& t) {
    return H::combine(std::move(state), t.key, t.effect, t.value);
  }
};

// One way to meet a required node affinity.
struct AffinityTerm {
  Selector on_labels;
  Selector on_name;

  bool operator==(const AffinityTerm&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const AffinityTerm& term) {
    return H::combine(std::move(state), term.on_labels, term.on_name);
  }
};

struct ClaimSpec;

// Everything that a pod requires of a node. It leaves out the pod's identity, so replicas have
// equal requests.
struct Request {
  // The effective request that the kubelet admits the pod with, including its init containers.
  Resources launch;
  // In container order, and then those that are `from_claim`.
  std::vector<CardDemand> cards;
  // What each of `Pod::claims` asks for.
  std::vector<Interned<ClaimSpec>> claims;
  // The least that they cost a queue under the keys of device classes.
  Resources class_use;
  // At most one for each vendor in `cards`.
  std::vector<CardFilter> card_filters;
  // Null for a pod that shares with anybody.
  Interned<SharingRule> sharing;
  Selector node_selector;
  std::optional<std::vector<AffinityTerm>> affinity;
  std::vector<Toleration> tolerations;
  NodePolicyChoice node_policy;
  CardPolicyChoice card_policy;

  // `peers` does not count, as it leaves the card open to all pods outside the group.
  bool HasSharingSelector() const {
    return sharing.get() != nullptr && (sharing->avoid || sharing->only);
  }
  // Whether the pod can keep others off the part of a card that it does not use.
  bool ClosesCards() const {
    return !cards.empty() && (card_policy.exclusive || HasSharingSelector());
  }

  // What the containers' limits ask for.
  absl::Span<const CardDemand> limits() const {
    absl::Span<const CardDemand> all = cards;
    while (!all.empty() && all.back().from_claim) all.remove_suffix(1);
    return all;
  }

  // Whether the two have the same limits, whichever DRA devices could serve them.
  bool HasLimitsOf(const Request& other) const {
    return std::ranges::equal(limits(), other.limits(), [](CardDemand a, const CardDemand& b) {
      a.certainty = b.certainty;
      a.dra_shares = b.dra_shares;
      return a == b;
    });
  }

  const CardDemand* DemandOf(int32_t container, VendorId vendor) const {
    for (const CardDemand& demand : limits()) {
      if (demand.container == container && demand.vendor == vendor) return &demand;
    }
    return nullptr;
  }

  const CardFilter* FilterFor(VendorId vendor) const {
    for (const CardFilter& filter : card_filters) {
      if (filter.vendor == vendor) return &filter;
    }
    return nullptr;
  }

  bool operator==(const Request&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Request& r) {
    return H::combine(std::move(state), r.launch, r.cards, r.claims, r.card_filters, r.sharing,
                      r.node_selector, r.affinity, r.tolerations, r.node_policy, r.card_policy);
  }
};

// A shape is an interned request. Pods of one shape fit the same nodes, so they share cached
// results.
using Shape = Interned<Request>;

}  // namespace berth

#endif  // BERTH_CORE_MODEL_REQUEST_H_
