#include "cli/snapshot_membership.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_reader.h"
#include "core/kube/catalog.h"
#include "core/kube/pod_reader.h"
#include "core/model/batch.h"
#include "core/model/selector.h"
#include "re2/re2.h"

namespace berth {
namespace {

using LabelsByNode = absl::btree_map<std::string, Labels>;

std::vector<std::string> NodesOf(const HyperNode::Member& member, const LabelsByNode& nodes) {
  if (!member.labels && member.pattern.empty()) return {member.name};
  const RE2 pattern(member.pattern, RE2::Quiet);
  std::vector<std::string> names;
  for (const auto& [name, labels] : nodes) {
    if (member.labels ? Matches(*member.labels, labels) : RE2::PartialMatch(name, pattern))
      names.push_back(name);
  }
  return names;
}

void ListHyperNodes(const v1::SnapshotFile& snapshot, const LabelsByNode& nodes,
                    Membership& membership) {
  absl::btree_map<int32_t, absl::btree_map<std::string, HyperNode>> by_tier;
  for (const v1::Changes& part : snapshot.items()) {
    for (const v1::HyperNode& object : part.hyper_nodes()) {
      Faults reported_elsewhere;
      const HyperNode read = ReadHyperNode(object, reported_elsewhere);
      by_tier[read.tier][object.metadata().name()] = read;
    }
  }
  if (by_tier.empty()) return;
  for (const auto& [name, hyper_node] : by_tier.begin()->second) {
    for (const HyperNode::Member& member : hyper_node.members) {
      if (!member.is_node) continue;
      for (const std::string& node : NodesOf(member, nodes)) membership.hyper_nodes[node] = name;
    }
  }
}

void AddToGang(const v1::Pod& object, Catalog& catalog, Membership& membership) {
  if (IsFinished(object)) return;
  const Pod pod = ReadPod(object, {}, catalog, [](Pod&, Request&, Faults&) {});
  if (pod.batch.gang.empty()) return;
  v1::JobView::Member& member = membership.gangs[pod.batch.gang].emplace_back();
  member.mutable_pod()->set_namespace_(pod.namespace_name());
  member.mutable_pod()->set_name(pod.name());
  member.set_node(object.spec().node_name());
}

}  // namespace

absl::StatusOr<Membership> ReadMembership(const v1::SnapshotFile& snapshot) {
  absl::StatusOr<Catalog> catalog = Catalog::FromConfig(snapshot.header().config());
  if (!catalog.ok()) return catalog.status();
  Membership membership;
  LabelsByNode nodes;
  for (const v1::Changes& part : snapshot.items()) {
    for (const v1::Node& node : part.nodes())
      nodes[node.metadata().name()] = ToLabels(node.metadata().labels());
    for (const v1::Pod& pod : part.pods()) AddToGang(pod, *catalog, membership);
  }
  for (const auto& [node, labels] : nodes) {
    for (const auto& [key, value] : labels) membership.node_labels[key][node] = value;
  }
  ListHyperNodes(snapshot, nodes, membership);
  const auto& evictions = snapshot.header().evictions();
  membership.evictions.assign(evictions.begin(), evictions.end());
  return membership;
}

}  // namespace berth
