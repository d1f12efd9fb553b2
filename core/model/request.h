#ifndef BERTH_CORE_MODEL_REQUEST_H_
#define BERTH_CORE_MODEL_REQUEST_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/model/device.h"
#include "core/model/interned.h"
#include "core/model/policy_choice.h"
#include "core/model/resources.h"
#include "core/model/selector.h"

namespace berth {

enum class ContainerRole : uint8_t { kInit, kSidecar, kApp };

// Adds up a pod's containers, given in spec order, as Kubernetes does: an init container runs
// beside the sidecars before it, and the rest run together.
template <typename Amount>
struct TwoSizes {
  Amount launch;
  Amount steady;

  void Add(ContainerRole role, const Amount& amount) {
    Amount running = steady;
    running += amount;
    launch.RaiseTo(running);
    if (role != ContainerRole::kInit) steady = std::move(running);
  }
};

// What one container needs of one vendor's cards.
struct CardDemand {
  // The container's position among the init containers and then the app containers.
  int32_t container = 0;
  ContainerRole role = ContainerRole::kApp;
  VendorId vendor = 0;
  // Distinct cards, each with the amounts below.
  int32_t count = 1;
  // If zero, `memory_percent` applies.
  int32_t memory_mib = 0;
  int32_t memory_percent = kWholePercent;
  int32_t cores = 0;

  bool IsWholeCard() const {
    return memory_mib == 0 && memory_percent == kWholePercent && cores == kWholePercent;
  }

  Share ShareOf(const DeviceKind& kind) const {
    if (memory_mib > 0) return {memory_mib, cores, 1};
    const int64_t total = kind.capacity.memory_mib;
    // The device plugin reads 0 MiB as no limit.
    return {std::max(total * memory_percent / kWholePercent, std::min<int64_t>(total, 1)), cores,
            1};
  }

  bool operator==(const CardDemand&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const CardDemand& d) {
    return H::combine(std::move(state), d.container, d.role, d.vendor, d.count, d.memory_mib,
                      d.memory_percent, d.cores);
  }
};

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

  bool operator==(const SharingRule&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const SharingRule& rule) {
    return H::combine(std::move(state), rule.avoid, rule.only);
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

// All that a pod asks of a place, and nothing of who the pod is.
struct Request {
  // What the kubelet counts.
  Resources launch;
  // In container order.
  std::vector<CardDemand> cards;
  // At most one for each vendor in `cards`.
  std::vector<CardFilter> card_filters;
  // Null for a pod that shares with anybody.
  Interned<SharingRule> sharing;
  Selector node_selector;
  std::optional<std::vector<AffinityTerm>> affinity;
  std::vector<Toleration> tolerations;
  NodePolicyChoice node_policy;
  CardPolicyChoice card_policy;

  const CardFilter* FilterFor(VendorId vendor) const {
    for (const CardFilter& filter : card_filters) {
      if (filter.vendor == vendor) return &filter;
    }
    return nullptr;
  }

  bool operator==(const Request&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Request& r) {
    return H::combine(std::move(state), r.launch, r.cards, r.card_filters, r.sharing,
                      r.node_selector, r.affinity, r.tolerations, r.node_policy, r.card_policy);
  }
};

// Pods with the same request have the same shape.
using Shape = Interned<Request>;

}  // namespace berth

#endif  // BERTH_CORE_MODEL_REQUEST_H_
