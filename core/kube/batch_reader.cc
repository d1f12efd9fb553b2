#include "core/kube/batch_reader.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/kube/annotations.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/node_constraints.h"
#include "core/kube/pod_reader.h"
#include "core/kube/quantity.h"
#include "core/kube/resource_list.h"
#include "re2/re2.h"

namespace berth {
namespace {

constexpr int32_t kMaxWeight = 65'535;
constexpr int32_t kMaxQueuePriority = 1'000'000'000;

// Unlike a pod's request, a count of cards may be a fraction here.
QueueAmounts ReadAmounts(const ResourceList& list, std::string_view field, Names& names,
                         Faults& faults) {
  QueueAmounts amounts;
  absl::btree_map<std::string_view, std::string_view> by_name;
  for (const auto& [name, text] : list) by_name[name] = text.value();
  for (const auto& [name, text] : by_name) {
    Interned<Resource> resource = names.ResourceNamed(name);
    if (resource->words == " ") {
      faults.Add(absl::StrCat(field, "[", name, "]"),
                 "names no model; write one such as model.berth.dev/H100");
    }
    const bool in_millis = resource->role == Resource::Role::kCpu || resource->CountsCards();
    if (const std::optional<Quantity> quantity = ParseQuantity(text, in_millis ? 3 : 0)) {
      const int64_t limit = resource->LimitOf(quantity->amount);
      amounts.emplace_back(std::move(resource), limit);
    } else {
      faults.Add(
          absl::StrCat(field, "[", name, "]"),
          Quoted(text) + " is not a quantity of zero or more; write one such as 2, 500m or 4Gi");
      // A faulty root queue stays in force, and its unreadable limit counts as zero.
      amounts.emplace_back(std::move(resource), 0);
    }
  }
  return amounts;
}

void CheckRange(int32_t value, int32_t least, int32_t most, std::string_view field,
                Faults& faults) {
  if (value >= least && value <= most) return;
  faults.Add(field, absl::StrCat(value, " is out of range; write ", least, " to ", most));
}

std::optional<absl::Duration> ReadMinRuntime(std::string_view text, std::string_view field,
                                             Faults& faults) {
  const std::optional<absl::Duration> duration = ParseDuration(text);
  if (!duration) faults.Add(field, Quoted(text) + " is not a duration; write one such as 30m");
  return duration;
}

TopologyConstraint ReadTopologyConstraint(const v1::NetworkTopology& object,
                                          const std::string& parent, Faults& faults) {
  TopologyConstraint constraint{.required = object.mode() != "soft",
                                .highest_tier_name = object.highest_tier_name()};
  if (constraint.required && !object.mode().empty() && object.mode() != "hard") {
    faults.Add(parent + ".networkTopology.mode",
               Quoted(object.mode()) + " is unknown; write hard or soft");
  }
  if (object.has_highest_tier_allowed()) constraint.highest_tier = object.highest_tier_allowed();
  return constraint;
}

SubGroupPolicy ReadSubGroupPolicy(const v1::SubGroupPolicy& object, int position, Faults& faults) {
  const std::string field = absl::StrCat("spec.subGroupPolicy[", position, "]");
  CheckRange(object.sub_group_size(), 0, kMaxGangSize, field + ".subGroupSize", faults);
  const int32_t size = std::clamp(object.sub_group_size(), 1, kMaxGangSize);
  CheckRange(object.min_sub_groups(), 0, kMaxGangSize / size, field + ".minSubGroups", faults);
  SubGroupPolicy policy{
      .selector = ReadLabelSelector(
          object.label_selector(), [&] { return field + ".labelSelector"; }, faults),
      .label_keys = {object.match_label_keys().begin(), object.match_label_keys().end()},
      // Names may be missing or repeated.
      .sub_group = {.policy = absl::StrCat(position, ":", object.name()), .size = size},
      .min_sub_groups = std::clamp(object.min_sub_groups(), 0, kMaxGangSize / size)};
  if (object.has_network_topology())
    policy.sub_group.topology = ReadTopologyConstraint(object.network_topology(), field, faults);
  return policy;
}

// The weights are those of Volcano's nodegroup plugin, which also allows the preferred groups.
NodeGroupRules ReadNodeGroups(const v1::QueueAffinity& affinity) {
  using enum Requirement::Operator;
  using Groups = std::vector<std::string>;
  const auto list = [](const auto& groups) { return Groups(groups.begin(), groups.end()); };
  const auto test = [](Requirement::Operator op, Groups groups) {
    return Requirement{std::string(kNodeGroupLabel), op, std::move(groups)};
  };
  const v1::NodeGroupTerms& near = affinity.node_group_affinity();
  const v1::NodeGroupTerms& apart = affinity.node_group_anti_affinity();
  const Groups required = list(near.required_during_scheduling_ignored_during_execution());
  const Groups preferred = list(near.preferred_during_scheduling_ignored_during_execution());
  const Groups refused = list(apart.required_during_scheduling_ignored_during_execution());
  const Groups avoided = list(apart.preferred_during_scheduling_ignored_during_execution());

  NodeGroupRules groups;
  if (!required.empty() || !preferred.empty()) {
    Groups allowed = required;
    for (const Groups* more : {&preferred, &avoided})
      allowed.insert(allowed.end(), more->begin(), more->end());
    groups.required.push_back(test(kIn, std::move(allowed)));
  }
  if (!refused.empty()) groups.required.push_back(test(kNotIn, refused));
  if (preferred.empty() && avoided.empty()) return groups;
  if (!required.empty()) groups.preferred.emplace_back(test(kIn, required), 100);
  if (!preferred.empty()) groups.preferred.emplace_back(test(kIn, preferred), 50);
  if (!avoided.empty()) groups.preferred.emplace_back(test(kNotIn, avoided), 1);
  return groups;
}

// The fields of Kubernetes' own PodGroup.
void ReadNativeGroup(const v1::PodGroupSpec& spec, Faults& faults, PodGroup& group) {
  if (spec.scheduling_policy().has_gang()) {
    const int32_t count = spec.scheduling_policy().gang().min_count();
    CheckRange(count, 1, kMaxGangSize, "spec.schedulingPolicy.gang.minCount", faults);
    group.min_members = std::clamp(count, 1, kMaxGangSize);
  }
  const auto& levels = spec.scheduling_constraints().topology();
  if (levels.empty()) return;
  if (levels.size() > 1 || levels[0].key().empty())
    faults.Add("spec.schedulingConstraints.topology", "needs one key; name one node label");
  group.topology = {.required = true, .label = levels[0].key()};
}

bool NeverAllows(const v1::PodDisruptionBudget& object) {
  const v1::PodDisruptionBudgetSpec& spec = object.spec();
  if (spec.has_max_unavailable()) {
    const std::string& text = spec.max_unavailable().str_val();
    return text.empty() ? spec.max_unavailable().int_val() == 0 : text == "0%";
  }
  const v1::PodDisruptionBudgetStatus& status = object.status();
  return spec.min_available().str_val() == "100%" ||
         (status.expected_pods() > 0 && status.desired_healthy() >= status.expected_pods());
}

std::optional<HyperNode::Member> ReadMember(const v1::HyperNodeMember& object,
                                            const std::string& field, Faults& faults) {
  const v1::MemberSelector& selector = object.selector();
  HyperNode::Member member{object.type() == "Node", selector.exact_match().name(),
                           selector.regex_match().pattern()};
  if (selector.has_label_match()) {
    member.labels = ReadLabelSelector(
        selector.label_match(), [&] { return field + ".selector.labelMatch"; }, faults);
  }
  const int ways =
      (member.name.empty() ? 0 : 1) + (member.pattern.empty() ? 0 : 1) + (member.labels ? 1 : 0);
  if (!member.is_node && object.type() != "HyperNode") {
    faults.Add(field + ".type", Quoted(object.type()) + " is unknown; write Node or HyperNode");
  } else if (ways != 1 || (member.labels && !member.is_node)) {
    faults.Add(field + ".selector",
               "needs one of exactMatch, regexMatch or, for nodes, labelMatch");
  } else if (!RE2(member.pattern, RE2::Quiet).ok()) {
    faults.Add(field + ".selector.regexMatch.pattern",
               Quoted(member.pattern) + " is malformed; write an RE2 pattern");
  } else {
    return member;
  }
  return std::nullopt;
}

}  // namespace

QueueSpec ReadQueue(const std::string& name, const v1::QueueSpec& spec, const std::string& state,
                    Names& names, Faults& faults) {
  CheckRange(spec.weight(), 0, kMaxWeight, "spec.weight", faults);
  CheckRange(spec.priority(), 0, kMaxQueuePriority, "spec.priority", faults);
  QueueSpec queue{.name = name,
                  .parent = spec.parent(),
                  .weight = std::max(spec.weight(), 1),
                  .priority = spec.priority(),
                  .reclaimable = !spec.has_reclaimable() || spec.reclaimable(),
                  .state = state,
                  .namespaces = {spec.namespaces().begin(), spec.namespaces().end()},
                  .capability = ReadAmounts(spec.capability(), "spec.capability", names, faults),
                  .deserved = ReadAmounts(spec.deserved(), "spec.deserved", names, faults),
                  .guarantee = ReadAmounts(spec.guarantee().resource(), "spec.guarantee.resource",
                                           names, faults)};
  queue.node_groups = ReadNodeGroups(spec.affinity());
  if (!spec.min_runtime().empty())
    queue.min_runtime = ReadMinRuntime(spec.min_runtime(), "spec.minRuntime", faults);
  queue.fault = faults.Describe("queue " + name);
  return queue;
}

QueueSpec ReadQueue(const v1::Queue& object, Names& names, Faults& faults) {
  const v1::ObjectMeta& metadata = object.metadata();
  std::optional<absl::Duration> min_runtime;
  if (const auto text = metadata.annotations().find(kMinRuntime);
      text != metadata.annotations().end())
    min_runtime = ReadMinRuntime(text->second, AnnotationField(kMinRuntime), faults);
  QueueSpec queue =
      ReadQueue(metadata.name(), object.spec(), object.status().state(), names, faults);
  if (min_runtime) queue.min_runtime = min_runtime;
  // A bad status is written over, and must not close the queue.
  Faults ignored;
  queue.allocated = ReadAmounts(object.status().allocated(), "", names, ignored);
  queue.limits_unknown = metadata.annotations().contains(kUnreadableAnnotation);
  if (const auto listed = metadata.annotations().find(kQueueNamespaces);
      listed != metadata.annotations().end()) {
    std::ranges::move(SplitList(listed->second), std::back_inserter(queue.namespaces));
  }
  return queue;
}

PodGroup ReadGroup(const v1::PodGroup& object, const PriorityClasses& classes, Names& names,
                   Faults& faults) {
  const v1::PodGroupSpec& spec = object.spec();
  CheckRange(spec.min_member(), 0, kMaxGangSize, "spec.minMember", faults);
  PodGroup group{
      .min_members = std::clamp(spec.min_member(), 1, kMaxGangSize),
      .min_resources = ReadAmounts(spec.min_resources(), "spec.minResources", names, faults),
      .queue = spec.queue(),
      .priority_class = spec.priority_class_name(),
      .priority = classes.ValueOf(spec.priority_class_name())};
  ReadNativeGroup(spec, faults, group);
  int64_t in_roles = 0;
  for (const auto& [role, count] : spec.min_task_member()) {
    group.min_by_role[role] = std::max(count, 0);
    in_roles += std::max(count, 0);
  }
  if (in_roles > group.min_members) group.min_by_role.clear();
  if (spec.has_network_topology())
    group.topology = ReadTopologyConstraint(spec.network_topology(), "spec", faults);
  for (int i = 0; i < spec.sub_group_policy_size(); ++i)
    group.sub_group_policies.push_back(ReadSubGroupPolicy(spec.sub_group_policy(i), i, faults));
  return group;
}

HyperNode ReadHyperNode(const v1::HyperNode& object, Faults& faults) {
  // This also bounds how deep domains nest.
  constexpr int32_t kHighestTier = 64;
  CheckRange(object.spec().tier(), 0, kHighestTier, "spec.tier", faults);
  HyperNode hyper_node{std::clamp(object.spec().tier(), 0, kHighestTier),
                       object.spec().tier_name()};
  for (int i = 0; i < object.spec().members_size(); ++i) {
    if (auto member =
            ReadMember(object.spec().members(i), absl::StrCat("spec.members[", i, "]"), faults)) {
      hyper_node.members.push_back(*std::move(member));
    }
  }
  return hyper_node;
}

DisruptionBudget ReadBudget(const v1::PodDisruptionBudget& object, Faults& faults) {
  const v1::PodDisruptionBudgetStatus& status = object.status();
  const bool is_met =
      status.desired_healthy() > 0 && status.current_healthy() >= status.desired_healthy();
  DisruptionBudget budget{
      .key = PodKey(object.metadata().namespace_(), object.metadata().name()),
      .disruptions_allowed = status.disruptions_allowed(),
      .never_allows = NeverAllows(object),
      .protects_unready =
          !is_met && object.spec().unhealthy_pod_eviction_policy() != "AlwaysAllow"};
  if (object.spec().has_selector())
    budget.selector = ReadLabelSelector(
        object.spec().selector(), [] { return std::string("spec.selector"); }, faults);
  for (const auto& [name, time] : status.disrupted_pods()) budget.disrupted.insert(name);
  return faults.any() ? DisruptionBudget{budget.key, Selector()} : budget;
}

}  // namespace berth
