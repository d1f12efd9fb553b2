#include "core/kube/pod_policies.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/kube/annotations.h"
#include "core/kube/json_reader.h"
#include "core/kube/policy_names.h"

namespace berth {
namespace {

using Kind = NodePolicyChoice::Kind;

constexpr std::string_view kStrategyType = "volcano.sh/resource-strategy-scoring-type";
constexpr std::string_view kStrategyWeights = "volcano.sh/resource-strategy-weight";
constexpr std::string_view kNodePolicy = "hami.io/node-scheduler-policy";
constexpr std::string_view kCardPolicy = "hami.io/gpu-scheduler-policy";
constexpr std::string_view kCardWeights = "hami.io/device-scoring-weights";

std::vector<StrategyRule> ReadStrategyWeights(std::string_view text, Faults& faults) {
  const auto fault = [&](std::string_view problem) {
    faults.Add(AnnotationField(kStrategyWeights),
               absl::StrCat(problem,
                            R"(; write weights of 0 or more, as {"nvidia.com/gpu": 2, "cpu": 1})"));
    return std::vector<StrategyRule>();
  };
  const absl::StatusOr<IntegerMap> weights = ParseIntegerMap(text);
  if (!weights.ok()) return fault(weights.status().message());
  std::vector<StrategyRule> rules;
  for (const auto& [name, weight] : *weights) {
    if (weight < 0 || weight > std::numeric_limits<int32_t>::max()) {
      return fault(absl::StrCat(Quoted(name), ": ", weight, " is out of range"));
    }
    rules.push_back({.name = name, .weight = static_cast<int32_t>(weight)});
  }
  return rules;
}

// One term for each resource that the pod asks for and a rule covers.
std::vector<StrategyTerm> ResolveTerms(const std::vector<StrategyRule>& rules,
                                       std::optional<bool> most_allocated, const Resources& launch,
                                       Names& names) {
  std::vector<StrategyTerm> terms;
  const auto add = [&](const Interned<Resource>& resource) {
    const auto rule = std::ranges::find_if(rules, [&](const StrategyRule& r) {
      return r.is_prefix ? resource->name.starts_with(r.name) : resource->name == r.name;
    });
    if (launch.Get(*resource) == 0 || rule == rules.end() || rule->weight == 0) return;
    terms.push_back({resource, most_allocated.value_or(rule->most_allocated), rule->weight});
  };
  for (const std::string_view name : {kCpu, kMemory, kPods}) add(names.ResourceNamed(name));
  for (const auto& [resource, amount] : launch.others()) add(resource);
  return terms;
}

NodePolicyChoice ReadNodePolicy(const Labels& annotations, const Resources& launch,
                                Catalog& catalog, Faults& faults) {
  NodePolicyChoice choice{catalog.settings.node_policy};
  if (const auto text = FindNonBlank(annotations, kNodePolicy)) {
    choice.kind = ParseNodePolicy(*text, AnnotationField(kNodePolicy), faults);
  }
  std::vector<StrategyRule> own_rules;
  if (const auto text = FindNonBlank(annotations, kStrategyWeights)) {
    own_rules = ReadStrategyWeights(*text, faults);
  }
  std::optional<bool> most_allocated;
  if (const auto text = FindNonBlank(annotations, kStrategyType)) {
    choice.kind = Kind::kResourceStrategy;
    most_allocated = ParseStrategyType(*text, AnnotationField(kStrategyType), faults);
  }
  if (choice.kind != Kind::kResourceStrategy) return choice;
  // As in Volcano, a pod's weights count only beside its type.
  const bool uses_own = most_allocated && !own_rules.empty();
  choice.terms = ResolveTerms(uses_own ? own_rules : catalog.settings.strategy.rules,
                              most_allocated, launch, catalog.names);
  return choice;
}

bool ReadCardWeights(std::string_view text, CardPolicyChoice& choice) {
  absl::flat_hash_map<std::string_view, int32_t*> unset = {{"slot", &choice.slot_weight},
                                                           {"core", &choice.core_weight},
                                                           {"memory", &choice.memory_weight}};
  bool any_counts = false;
  for (const std::string& item : SplitList(text)) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    const auto weight = unset.extract(absl::StripAsciiWhitespace(pair.first));
    if (!weight || !absl::SimpleAtoi(pair.second, weight.mapped()) || *weight.mapped() < 0) {
      return false;
    }
    any_counts |= *weight.mapped() > 0;
  }
  return unset.empty() && any_counts;
}

CardPolicyChoice ReadCardPolicy(const Labels& annotations, const Settings& settings,
                                Faults& faults) {
  CardPolicyChoice choice = settings.card_policy;
  if (const auto text = FindNonBlank(annotations, kCardPolicy)) {
    choice = ParseCardPolicy(*text, AnnotationField(kCardPolicy), faults);
  }
  if (const auto text = FindNonBlank(annotations, kCardWeights);
      text && !ReadCardWeights(*text, choice)) {
    faults.Add(AnnotationField(kCardWeights),
               Quoted(*text) +
                   " is malformed; give each weight once, 0 or more and not all 0, as "
                   "slot=1,core=1,memory=3");
  }
  return choice;
}

}  // namespace

void ReadPolicies(const Labels& annotations, Catalog& catalog, Faults& faults, Request& request) {
  request.node_policy = ReadNodePolicy(annotations, request.launch, catalog, faults);
  request.card_policy = ReadCardPolicy(annotations, catalog.settings, faults);
}

}  // namespace berth
