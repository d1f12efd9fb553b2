#include "core/kube/node_constraints.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/kube/resource_list.h"

namespace berth {
namespace {

using Operator = Requirement::Operator;

using Word = std::pair<std::string_view, Operator>;
constexpr std::array<Word, 6> kOperators = {{{"In", Operator::kIn},
                                             {"NotIn", Operator::kNotIn},
                                             {"Exists", Operator::kExists},
                                             {"DoesNotExist", Operator::kDoesNotExist},
                                             {"Gt", Operator::kGreaterThan},
                                             {"Lt", Operator::kLessThan}}};

void WriteSelector(const Selector& selector,
                   google::protobuf::RepeatedPtrField<v1::NodeSelectorRequirement>& objects) {
  for (const Requirement& requirement : selector) {
    v1::NodeSelectorRequirement& object = *objects.Add();
    object.set_key(requirement.key);
    object.set_operator_(std::ranges::find(kOperators, requirement.op, &Word::second)->first);
    object.mutable_values()->Assign(requirement.values.begin(), requirement.values.end());
    if (requirement.op == Operator::kGreaterThan || requirement.op == Operator::kLessThan)
      object.add_values(absl::StrCat(requirement.bound));
  }
}

Selector RequireAll(const google::protobuf::Map<std::string, std::string>& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) selector.push_back({key, Operator::kIn, {value}});
  std::ranges::sort(selector, {}, &Requirement::key);
  return selector;
}

void CheckEffect(std::string_view effect, FieldPath path, Faults& faults) {
  if (effect == "NoSchedule" || effect == "NoExecute" || effect == "PreferNoSchedule") return;
  faults.Add(path() + ".effect",
             Quoted(effect) + " is unknown; write NoSchedule, NoExecute or PreferNoSchedule");
}

// The API server takes a comparison with any text, and kube-scheduler then skips that term.
bool ComparesWithNoNumber(const v1::NodeSelectorTerm& term) {
  return std::ranges::any_of(term.match_expressions(), [](const v1::NodeSelectorRequirement& test) {
    int64_t bound = 0;
    return (test.operator_() == "Gt" || test.operator_() == "Lt") && test.values_size() == 1 &&
           !absl::SimpleAtoi(test.values(0), &bound);
  });
}

}  // namespace

Toleration ReadToleration(const v1::Toleration& object, FieldPath path, Faults& faults) {
  Toleration toleration{object.key(), object.effect()};
  if (object.operator_() == "Exists") return toleration;
  toleration.value = object.value();
  if (!object.operator_().empty() && object.operator_() != "Equal") {
    faults.Add(path() + ".operator",
               Quoted(object.operator_()) + " is unknown; write Equal or Exists");
  } else if (object.key().empty()) {
    faults.Add(path() + ".operator", "must be Exists when there is no key");
  }
  return toleration;
}

Requirement ReadRequirement(const v1::NodeSelectorRequirement& object, FieldPath path,
                            Faults& faults) {
  Requirement requirement{.key = object.key()};
  const auto* found = std::ranges::find(kOperators, object.operator_(), &Word::first);
  if (found == kOperators.end()) {
    faults.Add(path() + ".operator",
               Quoted(object.operator_()) +
                   " is unknown; write In, NotIn, Exists, DoesNotExist, Gt or Lt");
    return requirement;
  }
  requirement.op = found->second;
  const auto& values = object.values();
  std::string_view problem;
  if (requirement.op == Operator::kIn || requirement.op == Operator::kNotIn) {
    requirement.values.assign(values.begin(), values.end());
    if (values.empty()) problem = "needs at least one value";
  } else if (requirement.op == Operator::kExists || requirement.op == Operator::kDoesNotExist) {
    if (!values.empty()) problem = "takes no values";
  } else if (values.size() != 1 || !absl::SimpleAtoi(values[0], &requirement.bound)) {
    problem = "needs one whole number";
  }
  if (!problem.empty()) faults.Add(path() + ".values", absl::StrCat(found->first, " ", problem));
  return requirement;
}

AffinityTerm ReadNodeTerm(const v1::NodeSelectorTerm& object, FieldPath path, Faults& faults) {
  AffinityTerm term;
  for (const v1::NodeSelectorRequirement& expression : object.match_expressions()) {
    const auto field = [&] {
      return absl::StrCat(path(), ".matchExpressions[", term.on_labels.size(), "]");
    };
    term.on_labels.push_back(ReadRequirement(expression, field, faults));
  }
  for (const v1::NodeSelectorRequirement& expression : object.match_fields()) {
    const auto field = [&] {
      return absl::StrCat(path(), ".matchFields[", term.on_name.size(), "]");
    };
    if (expression.key() != "metadata.name") {
      faults.Add(field() + ".key", Quoted(expression.key()) + " is unknown; write metadata.name");
    }
    term.on_name.push_back(ReadRequirement(expression, field, faults));
  }
  return term;
}

std::vector<AffinityTerm> ReadNodeSelector(const v1::NodeSelector& selector, std::string_view field,
                                           Faults& faults) {
  if (selector.node_selector_terms().empty()) faults.Add(field, "is empty; give at least one term");
  std::vector<AffinityTerm> terms;
  const bool has_sound_term =
      !std::ranges::all_of(selector.node_selector_terms(), ComparesWithNoNumber);
  for (int i = 0; i < selector.node_selector_terms_size(); ++i) {
    if (has_sound_term && ComparesWithNoNumber(selector.node_selector_terms(i))) continue;
    AffinityTerm term = ReadNodeTerm(
        selector.node_selector_terms(i), [&] { return absl::StrCat(field, "[", i, "]"); }, faults);
    // An empty term matches no node.
    if (term != AffinityTerm{}) terms.push_back(std::move(term));
  }
  return terms;
}

template <typename Object>
Selector ReadLabelSelector(const Object& object, FieldPath path, Faults& faults) {
  Selector selector = RequireAll(object.match_labels());
  for (int i = 0; i < object.match_expressions_size(); ++i) {
    const auto field = [&] { return absl::StrCat(path(), ".matchExpressions[", i, "]"); };
    const std::string& op = object.match_expressions(i).operator_();
    if (op != "In" && op != "NotIn" && op != "Exists" && op != "DoesNotExist") {
      faults.Add(field() + ".operator",
                 Quoted(op) + " is unknown; write In, NotIn, Exists or DoesNotExist");
    }
    selector.push_back(ReadRequirement(object.match_expressions(i), field, faults));
  }
  return selector;
}
template Selector ReadLabelSelector(const v1::LabelSelector&, FieldPath, Faults&);
template Selector ReadLabelSelector(const v1::NamespaceSelector&, FieldPath, Faults&);

void ReadTaints(const v1::NodeSpec& spec, Faults& faults, Node& node) {
  for (int i = 0; i < spec.taints_size(); ++i) {
    const v1::Taint& taint = spec.taints(i);
    CheckEffect(taint.effect(), [&] { return absl::StrCat("spec.taints[", i, "]"); }, faults);
    (taint.effect() == "PreferNoSchedule" ? node.soft_taints : node.taints)
        .push_back({taint.key(), taint.value(), taint.effect()});
  }
}

void ReadNodeConstraints(const v1::PodSpec& spec, Faults& faults, Request& request) {
  request.node_selector = RequireAll(spec.node_selector());

  const v1::NodeAffinity& affinity = spec.affinity().node_affinity();
  if (affinity.has_required_during_scheduling_ignored_during_execution()) {
    request.affinity =
        ReadNodeSelector(affinity.required_during_scheduling_ignored_during_execution(),
                         "spec.affinity.nodeAffinity."
                         "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
                         faults);
  }
  for (int i = 0; i < spec.tolerations_size(); ++i) {
    // These need a feature gate that kube-scheduler has off, so there they match no taint.
    const std::string& op = spec.tolerations(i).operator_();
    if (op == "Gt" || op == "Lt") continue;
    const auto path = [&] { return absl::StrCat("spec.tolerations[", i, "]"); };
    if (const std::string& effect = spec.tolerations(i).effect(); !effect.empty())
      CheckEffect(effect, path, faults);
    request.tolerations.push_back(ReadToleration(spec.tolerations(i), path, faults));
  }
}

void WriteNodeSelector(absl::Span<const AffinityTerm> terms, v1::NodeSelector& selector) {
  for (const AffinityTerm& term : terms) {
    v1::NodeSelectorTerm& object = *selector.add_node_selector_terms();
    WriteSelector(term.on_labels, *object.mutable_match_expressions());
    WriteSelector(term.on_name, *object.mutable_match_fields());
  }
}

void WriteNodeConstraints(const Request& request, v1::PodSpec& spec) {
  if (request.affinity && !request.affinity->empty()) {
    WriteNodeSelector(*request.affinity,
                      *spec.mutable_affinity()
                           ->mutable_node_affinity()
                           ->mutable_required_during_scheduling_ignored_during_execution());
  }
  for (const Toleration& toleration : request.tolerations) {
    v1::Toleration& object = *spec.add_tolerations();
    object.set_key(toleration.key);
    object.set_effect(toleration.effect);
    object.set_operator_(toleration.value ? "Equal" : "Exists");
    object.set_value(toleration.value.value_or(""));
  }
}

}  // namespace berth
