#ifndef BERTH_CORE_MODEL_CONSTRAINTS_H_
#define BERTH_CORE_MODEL_CONSTRAINTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/model/request.h"
#include "core/model/selector.h"

namespace berth {

struct HostPort {
  int32_t number = 0;
  std::string protocol;
  // Empty for every address of the node.
  std::string ip;

  bool ConflictsWith(const HostPort& other) const {
    return number == other.number && protocol == other.protocol &&
           (ip.empty() || other.ip.empty() || ip == other.ip);
  }

  bool operator==(const HostPort&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const HostPort& port) {
    return H::combine(std::move(state), port.number, port.protocol, port.ip);
  }
};

// The pods with some labels in some namespaces. By default it has no namespace, and so no pod.
struct PodSelector {
  // A namespace counts if it is in this sorted list, or if its labels match `namespace_labels`.
  std::vector<std::string> namespaces;
  std::optional<Selector> namespace_labels;
  Selector labels;

  bool operator==(const PodSelector&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const PodSelector& s) {
    return H::combine(std::move(state), s.namespaces, s.namespace_labels, s.labels);
  }
};

// A term of pod affinity or anti-affinity. Nodes are near each other, or in one domain, if they
// have the same value of the label `topology_key`.
struct PodAffinityTerm {
  PodSelector pods;
  std::string topology_key;
  // For a preferred term. It is negative for anti-affinity.
  int32_t weight = 0;

  bool operator==(const PodAffinityTerm&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const PodAffinityTerm& term) {
    return H::combine(std::move(state), term.pods, term.topology_key, term.weight);
  }
};

struct SpreadConstraint {
  PodSelector pods;
  std::string topology_key;
  int32_t max_skew = 1;
  int32_t min_domains = 1;
  // Whether the pod itself adds to the count of its domain.
  bool counts_itself = false;
  // Whether to leave out the nodes that the pod does not select, or whose taints it does not
  // tolerate.
  bool honors_affinity = true;
  bool honors_taints = false;

  bool operator==(const SpreadConstraint&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const SpreadConstraint& c) {
    return H::combine(std::move(state), c.pods, c.topology_key, c.max_skew, c.min_domains,
                      c.counts_itself, c.honors_affinity, c.honors_taints);
  }
};

// A pod's ports, pod affinity, spread and preferences. They are kept out of its `Request`, so that
// the pods of many applications share one shape and its cached scores.
struct PodConstraints {
  std::vector<HostPort> ports;
  std::vector<PodAffinityTerm> affinity;
  std::vector<PodAffinityTerm> anti_affinity;
  std::vector<PodAffinityTerm> preferred_pods;
  // DoNotSchedule, and ScheduleAnyway.
  std::vector<SpreadConstraint> spread;
  std::vector<SpreadConstraint> preferred_spread;
  // Each with its weight.
  std::vector<std::pair<AffinityTerm, int32_t>> preferred_nodes;

  // Whether it has a say in where later pods go, beyond its own node.
  bool HasPodTerms() const {
    return !affinity.empty() || !anti_affinity.empty() || !preferred_pods.empty();
  }

  // Whether a node that refuses the pod may take it once other pods have started.
  bool DependsOnOrder() const { return !affinity.empty() || !spread.empty(); }

  bool operator==(const PodConstraints&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const PodConstraints& c) {
    return H::combine(std::move(state), c.ports, c.affinity, c.anti_affinity, c.preferred_pods,
                      c.spread, c.preferred_spread, c.preferred_nodes);
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_CONSTRAINTS_H_
