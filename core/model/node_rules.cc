#include "core/model/node_rules.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "berth/v1/refusal.pb.h"
#include "core/model/batch.h"
#include "core/model/selector.h"

namespace berth {
namespace {

using v1::Obstacle;

bool Selects(const Request& request, const Node& node) {
  return Matches(request.node_selector, node.labels) && Meets(node, request.affinity);
}

}  // namespace

bool Tolerates(absl::Span<const Toleration> tolerations, const Taint& taint) {
  return std::ranges::any_of(tolerations, [&](const Toleration& toleration) {
    return (toleration.key.empty() || toleration.key == taint.key) &&
           (toleration.effect.empty() || toleration.effect == taint.effect) &&
           (!toleration.value || *toleration.value == taint.value);
  });
}

const Taint& CordonTaint() {
  static const auto& taint = *new Taint{"node.kubernetes.io/unschedulable", "", "NoSchedule"};
  return taint;
}

std::string DescribeTaint(const Taint& taint) {
  return absl::StrCat(taint.key, taint.value.empty() ? "" : "=", taint.value, ":", taint.effect);
}

bool CouldEverAdmit(const Request& request, const Node& node) {
  return Selects(request, node) && std::ranges::all_of(node.taints, [&](const Taint& taint) {
           // Kubernetes sets these for as long as a node is cordoned, not ready or under pressure.
           return taint.key.starts_with("node.kubernetes.io/") ||
                  Tolerates(request.tolerations, taint);
         });
}

bool NodeAdmits(const Request& request, const Node& node, Obstacles* obstacles) {
  const auto refuse = [&](Obstacle::Code code, std::string_view subject = "") {
    return Refuse({code, node.name, "", subject}, obstacles);
  };
  if (!node.fault.empty()) return refuse(Obstacle::CODE_NODE_SET_ASIDE, node.fault);
  if (!Selects(request, node)) {
    const auto is_other_group = [&](const Requirement& test) {
      return test.key == kNodeGroupLabel && !Matches(Selector{test}, node.labels);
    };
    const bool by_group =
        obstacles != nullptr && std::ranges::any_of(request.node_selector, is_other_group);
    return refuse(Obstacle::CODE_NODE_NOT_SELECTED, by_group ? kNodeGroupLabel : "");
  }
  if (node.cordoned && !Tolerates(request.tolerations, CordonTaint()))
    return refuse(Obstacle::CODE_NODE_CORDONED);
  for (const Taint& taint : node.taints) {
    if (Tolerates(request.tolerations, taint)) continue;
    if (obstacles == nullptr) return false;
    return refuse(Obstacle::CODE_NODE_TAINTED, DescribeTaint(taint));
  }
  return true;
}

bool Meets(const Node& node, const AffinityTerm& term) {
  return Matches(term.on_labels, node.labels) &&
         std::ranges::all_of(term.on_name,
                             [&](const Requirement& test) { return test.Accepts(node.name); });
}

bool Meets(const Node& node, const std::optional<std::vector<AffinityTerm>>& terms) {
  return !terms ||
         std::ranges::any_of(*terms, [&](const AffinityTerm& term) { return Meets(node, term); });
}

int32_t CountSoftTaints(const Request& request, const Node& node) {
  return std::ranges::count_if(
      node.soft_taints, [&](const Taint& taint) { return !Tolerates(request.tolerations, taint); });
}

NodeTraits NodeTraits::Of(const Request& request, const Node& node) {
  return {
      Selects(request, node),
      std::ranges::all_of(
          node.taints, [&](const Taint& taint) { return Tolerates(request.tolerations, taint); }),
      CountSoftTaints(request, node)};
}

}  // namespace berth
