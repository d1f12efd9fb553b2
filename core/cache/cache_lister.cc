#include "core/cache/cache_lister.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/cache/pod_table.h"
#include "core/cache/usage_history.h"
#include "core/model/object_key.h"
#include "core/model/selector.h"

namespace berth {
namespace {

// Each member knows the minimum as of its creation. Those that wait are the newest, so a workload
// that has shrunk can still replace a pod.
void SetWorkloadMinimum(const Pod& member, const CachedPods& members, Gang& gang) {
  const auto waits = [](const CachedPod* cached) {
    return !cached->assigned && !cached->pod->terminating;
  };
  const bool any_waits = std::ranges::any_of(members, waits);
  const auto add = [&](const Pod& pod) {
    if (pod.batch.workload == nullptr) return;
    for (const auto& [role, count] : pod.batch.workload->by_role)
      gang.min_by_role[role] = std::max(gang.min_by_role[role], count);
  };
  // It may not have been sent yet.
  if (!any_waits) add(member);
  for (const CachedPod* cached : members) {
    if (!any_waits || waits(cached)) add(*cached->pod);
  }
  int64_t sum = 0;
  for (const auto& [role, count] : gang.min_by_role) sum += count;
  gang.min_members = std::clamp<int64_t>(sum, 1, kMaxGangSize);
}

}  // namespace

const Gang& CacheLister::GangOf(const Pod& member) {
  const std::string& key = member.batch.gang;
  const auto [entry, is_new] = gangs_.try_emplace(key);
  Gang& gang = entry->second;
  if (!is_new) return gang;

  gang.key = key;
  const GangMembers& members = state_.pods.MembersOf(key);
  gang.succeeded_by_role = members.succeeded_by_role;
  gang.succeeded_by_sub_group = members.succeeded_by_sub_group;
  gang.priority = member.batch.priority;
  std::optional<int32_t> priority_with_cards;
  int32_t size = member.batch.gang_size;
  for (const CachedPod* cached : members.unfinished) {
    const BatchSpec& batch = cached->pod->batch;
    size = std::max(size, batch.gang_size);
    gang.priority = std::min(gang.priority, batch.priority);
    if (!cached->pod->request->cards.empty())
      priority_with_cards = std::min(priority_with_cards.value_or(batch.priority), batch.priority);
    if (!batch.owner_uid.empty()) gang.owners.insert(batch.owner_uid);
    if (cached->assigned)
      gang.assigned_pods.push_back({cached->assigned->pod.get(), cached->assigned->node});
  }
  std::ranges::sort(gang.assigned_pods, {}, [](const AssignedPod& assigned_pod) {
    return std::string_view(assigned_pod.pod->key);
  });

  if (const PodGroup* group = state_.FindPodGroup(key)) {
    gang.min_members = group->min_members;
    gang.min_by_role = group->min_by_role;
    gang.fault = group->fault;
    gang.topology = group->topology;
    gang.sub_group_policies = group->sub_group_policies;
  } else if (member.batch.workload != nullptr) {
    SetWorkloadMinimum(member, members.unfinished, gang);
    // People often give a priority class only to the pods with cards.
    gang.priority = priority_with_cards.value_or(gang.priority);
  } else if (size > 0) {
    gang.min_members = size;
  } else {
    // Of unknown size, it is evicted whole or not at all.
    gang.min_members = kMaxGangSize;
    gang.fault =
        absl::StrCat("gang ", key, " has no PodGroup; create it, or set berth.dev/gang-size");
  }
  return gang;
}

std::vector<const DisruptionBudget*> CacheLister::BudgetsOf(const Pod& pod) {
  if (pod.health == Health::kPending) return {};
  std::vector<const DisruptionBudget*> budgets = state_.budgets->Covering(pod);
  const bool is_free =
      budgets.size() == 1 && (budgets[0]->disrupted.contains(pod.name()) ||
                              (pod.health == Health::kUnready && !budgets[0]->protects_unready));
  if (is_free) budgets.clear();
  return budgets;
}

int32_t CacheLister::DisruptionsLeft(const DisruptionBudget& budget) {
  if (!uncounted_) {
    uncounted_.emplace();
    for (const std::string& key : *victims_) {
      const CachedPod* cached = state_.pods.Find(key);
      if (cached == nullptr || cached->pod->terminating) continue;
      for (const DisruptionBudget* drawn_on : BudgetsOf(*cached->pod)) ++(*uncounted_)[drawn_on];
    }
  }
  return budget.disruptions_allowed - (*uncounted_)[&budget];
}

std::vector<AssignedPod> CacheLister::DeferredResizes() {
  std::vector<AssignedPod> pods;
  for (const CachedPod* cached : state_.pods.deferred_resizes())
    pods.push_back({cached->assigned->pod.get(), cached->assigned->node});
  return pods;
}

bool CacheLister::AllowsMoves(absl::Time now) {
  return state_.settings().moves_per_minute > 0 && now >= state_.next_move &&
         !state_.pods.movable().empty();
}

std::vector<AssignedPod> CacheLister::ListReadyToGiveWay(absl::Time now) {
  std::vector<AssignedPod> pods;
  if (!AllowsMoves(now)) return pods;
  state_.pods.movable().ForEachNearSave(now, [&](const CachedPod& cached) {
    const Pod& pod = *cached.assigned->pod;
    if (pod.batch.disruption.MayGiveWayAt(now) && pod.batch.evictable && !IsLeaving(pod))
      pods.push_back({&pod, cached.assigned->node});
  });
  return pods;
}

double CacheLister::RecentCards(std::string_view queue) { return state_.usage->RecentCards(queue); }

Job& CacheLister::AddToJobs(Member member, std::vector<Job>& jobs) {
  const Gang* gang = member.pod->batch.gang.empty() ? nullptr : &GangOf(*member.pod);
  const size_t position =
      gang == nullptr ? jobs.size() : job_positions_.try_emplace(gang, jobs.size()).first->second;
  if (position == jobs.size()) jobs.push_back({.gang = gang});
  Job& job = jobs[position];
  job.waiting_since = std::min(job.waiting_since, member.pod->created);
  job.members.push_back(std::move(member));
  return job;
}

}  // namespace berth
