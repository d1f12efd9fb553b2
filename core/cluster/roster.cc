#include "core/cluster/roster.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/object_key.h"

namespace berth {

const Gang& ClusterRoster::GangOf(const Pod& member) {
  const std::string& key = member.batch.gang;
  const auto [entry, is_new] = gangs_.try_emplace(key);
  Gang& gang = entry->second;
  if (!is_new) return gang;

  gang.key = key;
  gang.succeeded_by_role = pods_.finished().Of(key).succeeded_by_role;
  gang.topology = member.batch.topology;
  int32_t size = member.batch.gang_size;
  for (const KnownPod* known : pods_.MembersOf(key)) {
    size = std::max(size, known->pod->batch.gang_size);
    if (known->hold) gang.holders.push_back({known->hold->pod.get(), known->hold->node});
  }
  std::ranges::sort(gang.holders, {},
                    [](const Holder& holder) { return std::string_view(holder.pod->key); });

  if (const PodGroup* group = objects_.FindGroup(key)) {
    gang.min_members = group->min_members;
    gang.min_by_role = group->min_by_role;
    gang.fault = group->fault;
    if (group->topology) gang.topology = group->topology;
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

std::vector<const DisruptionBudget*> ClusterRoster::BudgetsOf(const Pod& pod) {
  std::vector<const DisruptionBudget*> budgets;
  const std::string_view prefix = PrefixOfKey(pod.key);
  for (auto next = objects_.budgets().lower_bound(prefix);
       next != objects_.budgets().end() && next->first.starts_with(prefix); ++next) {
    const DisruptionBudget& budget = next->second;
    if (budget.selector && Matches(*budget.selector, pod.meta.labels) &&
        !budget.disrupted.contains(pod.name())) {
      budgets.push_back(&budget);
    }
  }
  return budgets;
}

int32_t ClusterRoster::DisruptionsLeft(const DisruptionBudget& budget) {
  if (!unheard_of_) {
    unheard_of_.emplace();
    for (const std::string& key : condemned_) {
      const KnownPod* known = pods_.Find(key);
      if (known == nullptr || known->pod->terminating) continue;
      for (const DisruptionBudget* drawn_on : BudgetsOf(*known->pod)) ++(*unheard_of_)[drawn_on];
    }
  }
  return budget.disruptions_allowed - (*unheard_of_)[&budget];
}

Job& ClusterRoster::AddToJobs(Member member, std::vector<Job>& jobs) {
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
