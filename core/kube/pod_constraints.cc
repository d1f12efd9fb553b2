#include "core/kube/pod_constraints.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/kube/node_constraints.h"
#include "core/kube/resource_list.h"
#include "core/model/request.h"
#include "core/model/selector.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace berth {
namespace {

using Operator = Requirement::Operator;
using Keys = google::protobuf::RepeatedPtrField<std::string>;

constexpr int32_t kMaxPort = 65535;
constexpr int32_t kMaxTermWeight = 100;

void ReadPorts(const v1::Container& container, bool host_network, FieldPath path, Faults& faults,
               std::vector<HostPort>& ports) {
  for (int i = 0; i < container.ports_size(); ++i) {
    const v1::ContainerPort& object = container.ports(i);
    const HostPort port{
        object.host_port() == 0 && host_network ? object.container_port() : object.host_port(),
        object.protocol().empty() ? "TCP" : object.protocol(),
        object.host_ip() == "0.0.0.0" ? "" : object.host_ip()};
    if (port.number == 0) continue;
    if (port.number < 0 || port.number > kMaxPort) {
      faults.Add(absl::StrCat(path(), ".ports[", i, "].hostPort"),
                 absl::StrCat("is ", port.number, "; write 1 to ", kMaxPort));
    } else if (port.protocol != "TCP" && port.protocol != "UDP" && port.protocol != "SCTP") {
      faults.Add(absl::StrCat(path(), ".ports[", i, "].protocol"),
                 Quoted(port.protocol) + " is unknown; write TCP, UDP or SCTP");
    } else {
      ports.push_back(port);
    }
  }
}

// Reads the terms of one pod.
class TermReader {
 public:
  TermReader(const Pod& pod, Faults& faults) : pod_(pod), faults_(faults) {}

  // `sign` is -1 for anti-affinity.
  void ReadAffinity(const v1::PodAffinity& object, std::string_view field, int sign,
                    std::vector<PodAffinityTerm>& required,
                    std::vector<PodAffinityTerm>& preferred) {
    const auto& hard = object.required_during_scheduling_ignored_during_execution();
    for (int i = 0; i < hard.size(); ++i) {
      Keep(required, [&] {
        return ReadTerm(hard[i], [&] {
          return absl::StrCat(field, ".requiredDuringSchedulingIgnoredDuringExecution[", i, "]");
        });
      });
    }
    const auto& soft = object.preferred_during_scheduling_ignored_during_execution();
    for (int i = 0; i < soft.size(); ++i) {
      const auto path = [&] {
        return absl::StrCat(field, ".preferredDuringSchedulingIgnoredDuringExecution[", i, "]");
      };
      Keep(preferred, [&] {
        PodAffinityTerm term =
            ReadTerm(soft[i].pod_affinity_term(), [&] { return path() + ".podAffinityTerm"; });
        term.weight = sign * ReadWeight(soft[i].weight(), path);
        return term;
      });
    }
  }

  void ReadPreferredNodes(const v1::NodeAffinity& object, PodConstraints& constraints) {
    const auto& terms = object.preferred_during_scheduling_ignored_during_execution();
    for (int i = 0; i < terms.size(); ++i) {
      const auto path = [&] {
        return absl::StrCat(
            "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[", i, "]");
      };
      Keep(constraints.preferred_nodes, [&] {
        AffinityTerm term =
            ReadNodeTerm(terms[i].preference(), [&] { return path() + ".preference"; }, faults_);
        return std::pair(std::move(term), ReadWeight(terms[i].weight(), path));
      });
    }
    // An empty term matches no node.
    std::erase_if(constraints.preferred_nodes,
                  [](const auto& term) { return term.first == AffinityTerm(); });
  }

  void ReadSpread(const v1::PodSpec& spec, PodConstraints& constraints) {
    absl::flat_hash_set<std::pair<std::string_view, bool>> seen;
    for (int i = 0; i < spec.topology_spread_constraints_size(); ++i) {
      const v1::TopologySpreadConstraint& object = spec.topology_spread_constraints(i);
      const auto path = [&] { return absl::StrCat("spec.topologySpreadConstraints[", i, "]"); };
      const bool is_required = object.when_unsatisfiable() == "DoNotSchedule";
      Keep(is_required ? constraints.spread : constraints.preferred_spread, [&] {
        if (!is_required && object.when_unsatisfiable() != "ScheduleAnyway") {
          faults_.Add(path() + ".whenUnsatisfiable",
                      Quoted(object.when_unsatisfiable()) +
                          " is unknown; write DoNotSchedule or ScheduleAnyway");
        }
        if (!seen.emplace(object.topology_key(), is_required).second) {
          faults_.Add(path() + ".topologyKey",
                      "is that of an earlier constraint with the same whenUnsatisfiable; keep one");
        }
        if (object.has_min_domains() && !is_required)
          faults_.Add(path() + ".minDomains", "needs DoNotSchedule; remove one or the other");
        return ReadConstraint(object, path);
      });
    }
  }

 private:
  void Keep(auto& list, auto read) {
    const int before = faults_.count();
    auto term = read();
    if (faults_.count() == before) list.push_back(std::move(term));
  }

  int32_t ReadWeight(int32_t weight, FieldPath path) {
    if (weight >= 1 && weight <= kMaxTermWeight) return weight;
    faults_.Add(path() + ".weight", absl::StrCat("is ", weight, "; write 1 to ", kMaxTermWeight));
    return 0;
  }

  std::string ReadTopologyKey(const auto& object, FieldPath path) {
    if (object.topology_key().empty())
      faults_.Add(path() + ".topologyKey",
                  "is missing; name a node label, such as kubernetes.io/hostname");
    return object.topology_key();
  }

  void AddOwnLabel(const std::string& key, Operator op, Selector& selector) const {
    if (const auto value = pod_.meta.labels.Find(key))
      selector.push_back({key, op, {std::string(*value)}});
  }

  // The API server merges these when it creates a pod, and never again.
  void MergeKeys(const Keys& keys, Operator op, Selector& selector) const {
    if (!pod_.uid.empty()) return;
    for (const std::string& key : keys) AddOwnLabel(key, op, selector);
  }

  PodAffinityTerm ReadTerm(const v1::PodAffinityTerm& object, FieldPath path) {
    PodAffinityTerm term{.topology_key = ReadTopologyKey(object, path)};
    if (!object.has_label_selector()) return term;
    PodSelector& pods = term.pods;
    pods.labels = ReadLabelSelector(
        object.label_selector(), [&] { return path() + ".labelSelector"; }, faults_);
    MergeKeys(object.match_label_keys(), Operator::kIn, pods.labels);
    MergeKeys(object.mismatch_label_keys(), Operator::kNotIn, pods.labels);
    pods.namespaces.assign(object.namespaces().begin(), object.namespaces().end());
    std::ranges::sort(pods.namespaces);
    if (object.has_namespace_selector()) {
      pods.namespace_labels = ReadLabelSelector(
          object.namespace_selector(), [&] { return path() + ".namespaceSelector"; }, faults_);
    } else if (pods.namespaces.empty()) {
      pods.namespaces.emplace_back(pod_.namespace_name());
    }
    return term;
  }

  bool ReadPolicy(const std::string& policy, bool by_default, FieldPath path) {
    if (!policy.empty() && policy != "Honor" && policy != "Ignore")
      faults_.Add(path(), Quoted(policy) + " is unknown; write Honor or Ignore");
    return policy.empty() ? by_default : policy == "Honor";
  }

  SpreadConstraint ReadConstraint(const v1::TopologySpreadConstraint& object, FieldPath path) {
    SpreadConstraint constraint{
        .topology_key = ReadTopologyKey(object, path),
        .max_skew = object.max_skew(),
        .min_domains = object.has_min_domains() ? object.min_domains() : 1,
        .honors_affinity = ReadPolicy(object.node_affinity_policy(), true,
                                      [&] { return path() + ".nodeAffinityPolicy"; }),
        .honors_taints = ReadPolicy(object.node_taints_policy(), false,
                                    [&] { return path() + ".nodeTaintsPolicy"; })};
    if (constraint.max_skew < 1)
      faults_.Add(path() + ".maxSkew",
                  absl::StrCat("is ", constraint.max_skew, "; write 1 or more"));
    if (constraint.min_domains < 1)
      faults_.Add(path() + ".minDomains",
                  absl::StrCat("is ", constraint.min_domains, "; write 1 or more"));
    if (!object.has_label_selector()) return constraint;

    Selector& labels = constraint.pods.labels;
    labels = ReadLabelSelector(
        object.label_selector(), [&] { return path() + ".labelSelector"; }, faults_);
    for (const std::string& key : object.match_label_keys())
      AddOwnLabel(key, Operator::kIn, labels);
    constraint.counts_itself = Matches(labels, pod_.meta.labels);
    // Here kube-scheduler counts no other pod for an empty selector.
    if (!labels.empty()) constraint.pods.namespaces.emplace_back(pod_.namespace_name());
    return constraint;
  }

  const Pod& pod_;
  Faults& faults_;
};

bool IsInlineDisk(const v1::Volume& volume) {
  return volume.has_gce_persistent_disk() || volume.has_aws_elastic_block_store() ||
         volume.has_iscsi() || volume.has_rbd() || volume.has_cinder() ||
         volume.has_vsphere_volume() || volume.has_azure_disk() || volume.has_portworx_volume();
}

}  // namespace

PodConstraints ReadPodConstraints(const v1::PodSpec& spec, const Pod& pod, Faults& faults) {
  PodConstraints constraints;
  for (int i = 0; i < spec.init_containers_size(); ++i) {
    if (spec.init_containers(i).restart_policy() != "Always") continue;
    ReadPorts(
        spec.init_containers(i), spec.host_network(),
        [&] { return absl::StrCat("spec.initContainers[", i, "]"); }, faults, constraints.ports);
  }
  for (int i = 0; i < spec.containers_size(); ++i) {
    ReadPorts(
        spec.containers(i), spec.host_network(),
        [&] { return absl::StrCat("spec.containers[", i, "]"); }, faults, constraints.ports);
  }
  TermReader reader(pod, faults);
  const v1::Affinity& affinity = spec.affinity();
  reader.ReadAffinity(affinity.pod_affinity(), "spec.affinity.podAffinity", 1, constraints.affinity,
                      constraints.preferred_pods);
  reader.ReadAffinity(affinity.pod_anti_affinity(), "spec.affinity.podAntiAffinity", -1,
                      constraints.anti_affinity, constraints.preferred_pods);
  reader.ReadPreferredNodes(affinity.node_affinity(), constraints);
  reader.ReadSpread(spec, constraints);
  return constraints;
}

std::string DescribeUnchecked(const v1::PodSpec& spec) {
  const auto disk = std::ranges::find_if(spec.volumes(), IsInlineDisk);
  return disk == spec.volumes().end() ? "" : "its inline disk " + Quoted(disk->name());
}

}  // namespace berth
