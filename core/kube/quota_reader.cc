#include "core/kube/quota_reader.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/kube/names.h"
#include "core/kube/node_constraints.h"
#include "core/kube/quantity.h"
#include "core/kube/resource_list.h"

namespace berth {
namespace {

Requirement RequireScope(std::string_view scope) {
  for (const std::string_view opposite : {QuotaScopes::kTerminating, QuotaScopes::kBestEffort}) {
    if (scope == absl::StrCat("Not", opposite))
      return {std::string(opposite), Requirement::Operator::kDoesNotExist};
  }
  return {std::string(scope), Requirement::Operator::kExists};
}

Selector ReadScope(const v1::ResourceQuotaSpec& spec, Faults& faults) {
  Selector scope;
  for (const std::string& name : spec.scopes()) scope.push_back(RequireScope(name));
  Faults own_faults;
  const auto& expressions = spec.scope_selector().match_expressions();
  for (int i = 0; i < expressions.size(); ++i) {
    if (expressions[i].scope_name() != QuotaScopes::kPriorityClass) {
      scope.push_back(RequireScope(expressions[i].scope_name()));
      continue;
    }
    v1::NodeSelectorRequirement test;
    test.set_key(expressions[i].scope_name());
    test.set_operator_(expressions[i].operator_());
    *test.mutable_values() = expressions[i].values();
    scope.push_back(ReadRequirement(
        test, [&] { return absl::StrCat("matchExpressions[", i, "]"); }, own_faults));
  }
  if (!own_faults.any()) return scope;
  faults.Add("", own_faults.Describe("spec.scopeSelector"));
  // An empty selector matches every pod, so a malformed scope never lifts a limit.
  return {};
}

bool NamesCpuOrMemory(const v1::ResourceRequirements& resources) {
  for (const ResourceList* list : {&resources.requests(), &resources.limits()}) {
    for (const std::string_view name : {kCpu, kMemory}) {
      const auto found = list->find(name);
      if (found != list->end() &&
          ParseQuantity(found->second.value()).value_or(Quantity{}).amount > 0) {
        return true;
      }
    }
  }
  return false;
}

bool CrossesNamespaces(const v1::PodAffinity& affinity) {
  const auto crosses = [](const v1::PodAffinityTerm& term) {
    return !term.namespaces().empty() || term.has_namespace_selector();
  };
  return std::ranges::any_of(affinity.required_during_scheduling_ignored_during_execution(),
                             crosses) ||
         std::ranges::any_of(affinity.preferred_during_scheduling_ignored_during_execution(),
                             crosses, &v1::WeightedPodAffinityTerm::pod_affinity_term);
}

}  // namespace

QuotaScopes ReadQuotaScopes(const v1::PodSpec& spec, const std::string& priority_class) {
  const auto any_names_them = [](const auto& containers) {
    return std::ranges::any_of(containers, NamesCpuOrMemory, &v1::Container::resources);
  };
  return {.priority_class = priority_class,
          .terminating = spec.has_active_deadline_seconds(),
          .best_effort = !any_names_them(spec.containers()) &&
                         !any_names_them(spec.init_containers()) &&
                         !NamesCpuOrMemory(spec.resources()),
          .cross_namespace = CrossesNamespaces(spec.affinity().pod_affinity()) ||
                             CrossesNamespaces(spec.affinity().pod_anti_affinity())};
}

ScopedQuota ReadQuota(const v1::ResourceQuota& object, const Settings& settings, Faults& faults) {
  const auto limit_on = [&](const Resource& resource) -> int64_t {
    const auto found = object.spec().hard().find("limits." + resource.name);
    if (resource.name.empty() || found == object.spec().hard().end()) return kUnlimited;
    if (const std::optional<Quantity> quantity = ParseQuantity(found->second.value())) {
      return resource.LimitOf(quantity->amount);
    }
    faults.Add(
        absl::StrCat("spec.hard[", found->first, "]"),
        Quoted(found->second.value()) + " is not a quantity, so it allows none; write a number");
    return 0;
  };
  Quota quota;
  for (const v1::Vendor& vendor : settings.vendors) {
    quota.push_back({limit_on(MemoryResourceOf(vendor)), limit_on({vendor.cores_resource()})});
  }
  if (std::ranges::count(quota, kNoQuota) == std::ssize(quota)) quota.clear();
  return {ReadScope(object.spec(), faults), std::move(quota)};
}

}  // namespace berth
