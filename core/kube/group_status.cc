#include "core/kube/group_status.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

constexpr std::string_view kMinResourcesUsed = "MinResourcesUsed";

std::string_view SchedulerPluginsPhase(const GroupFacts& facts) {
  if (facts.succeeded >= facts.min_members) return "Finished";
  if (facts.failed > 0 && facts.failed + facts.running + facts.succeeded >= facts.min_members)
    return "Failed";
  if (facts.running + facts.succeeded >= facts.min_members) return "Running";
  return facts.bound > 0 ? "Scheduling" : "Pending";
}

std::string_view VolcanoPhase(const GroupFacts& facts) {
  if (facts.bound + facts.succeeded + facts.failed >= facts.min_members) {
    return facts.bound == 0 ? "Completed" : "Running";
  }
  if (facts.running > 0 && !facts.obstacle.empty()) return "Unknown";
  // Volcano's job controller creates pods only once the group has left Pending.
  return facts.admitted ? "Inqueue" : "Pending";
}

// Kubernetes' own group has one condition for this, which stays true once it is. Any scheduler may
// serve such a group.
v1::PodGroupStatus NativeStatus(const std::string& api_version, const GroupFacts& facts,
                                v1::PodGroupStatus status, absl::Time now) {
  const bool is_scheduled = facts.bound + facts.succeeded >= facts.min_members;
  if (!facts.has_own_member || (!is_scheduled && facts.obstacle.empty() && facts.failure.empty()))
    return status;
  const std::string_view type =
      api_version.ends_with("/v1alpha2") ? "PodGroupScheduled" : "PodGroupInitiallyScheduled";
  auto& conditions = *status.mutable_conditions();
  const auto found = std::ranges::find(conditions, type, &v1::PodGroupCondition::type);
  v1::PodGroupCondition& condition = found == conditions.end() ? *conditions.Add() : *found;
  if (condition.status() == "True") return status;
  if (is_scheduled || !condition.has_last_transition_time())
    condition.mutable_last_transition_time()->set_seconds(absl::ToUnixSeconds(now));
  condition.set_type(type);
  condition.set_status(is_scheduled ? "True" : "False");
  if (is_scheduled) {
    condition.set_reason("Scheduled");
    condition.clear_message();
  } else {
    condition.set_reason(facts.failure.empty() ? "Unschedulable" : "SchedulerError");
    condition.set_message(facts.failure.empty() ? facts.obstacle : facts.failure);
  }
  return status;
}

}  // namespace

bool TakesStatus(const std::string& api_version) {
  return !api_version.starts_with("scheduling.sigs.k8s.io/");
}

bool WasAdmitted(const v1::PodGroupStatus& status) {
  return !status.phase().empty() && status.phase() != "Pending";
}

bool HasUsedMinResources(const v1::PodGroupStatus& status) {
  return std::ranges::count(status.conditions(), kMinResourcesUsed,
                            &v1::PodGroupCondition::reason) > 0;
}

v1::PodGroupStatus StatusFor(const std::string& api_version, const GroupFacts& facts,
                             const v1::PodGroupStatus& current, absl::Time now) {
  if (api_version.starts_with("scheduling.k8s.io/"))
    return NativeStatus(api_version, facts, current, now);
  v1::PodGroupStatus status;
  status.set_running(facts.running);
  status.set_succeeded(facts.succeeded);
  status.set_failed(facts.failed);
  if (api_version.starts_with("scheduling.x-k8s.io/")) {
    status.set_phase(SchedulerPluginsPhase(facts));
    return status;
  }
  // A job that has ended stays so when its pods are deleted.
  const bool stays_completed =
      current.phase() == "Completed" && facts.bound == 0 && facts.obstacle.empty();
  status.set_phase(stays_completed ? "Completed" : VolcanoPhase(facts));
  const bool is_scheduled = status.phase() == "Running" || status.phase() == "Completed";
  if (!is_scheduled && facts.obstacle.empty() && facts.failure.empty()) return status;

  v1::PodGroupCondition& condition = *status.add_conditions();
  condition.set_type(is_scheduled ? "Scheduled" : "Unschedulable");
  condition.set_status("True");
  if (is_scheduled) {
    condition.set_reason(facts.has_used_min_resources ? kMinResourcesUsed : "GangStarted");
  } else if (facts.failure.empty()) {
    condition.set_reason("NotEnoughResources");
    condition.set_message(facts.obstacle);
  } else {
    condition.set_reason("BindFailed");
    condition.set_message(
        absl::StrCat(facts.failure, facts.obstacle.empty() ? "" : "; ", facts.obstacle));
  }
  condition.mutable_last_transition_time()->set_seconds(absl::ToUnixSeconds(now));
  for (const v1::PodGroupCondition& earlier : current.conditions()) {
    if (earlier.type() == condition.type() && earlier.has_last_transition_time()) {
      *condition.mutable_last_transition_time() = earlier.last_transition_time();
    }
  }
  return status;
}

}  // namespace berth
