#include "core/queue/lines.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace berth {
namespace {

size_t HashOf(const std::optional<TopologyConstraint>& topology) {
  if (!topology) return 0;
  return absl::HashOf(topology->required, topology->label, topology->highest_tier,
                      topology->highest_tier_name);
}

size_t HashOf(const Pod& pod) {
  const BatchSpec& batch = pod.batch;
  const size_t own = absl::HashOf(pod.request, pod.scopes, pod.meta.priority, batch.queue,
                                  batch.priority, batch.role, batch.may_evict, batch.may_borrow,
                                  batch.max_runtime, HashOf(batch.topology));
  if (batch.sub_group == nullptr) return own;
  return absl::HashOf(own, batch.sub_group->name, batch.sub_group->size,
                      HashOf(batch.sub_group->topology));
}

size_t HashOf(const Gang& gang, const Ledger& ledger) {
  size_t hash = absl::HashOf(gang.min_members, gang.min_by_role, gang.priority, gang.fault.empty(),
                             HashOf(gang.topology));
  for (const SubGroupPolicy& policy : gang.sub_group_policies)
    hash = absl::HashOf(hash, policy.min_sub_groups);
  const QueueAmounts* least = ledger.queues().MinResourcesOf(gang.key);
  return least == nullptr ? hash : absl::HashOf(hash, *least);
}

// Whether a gang runs undisturbed, and any of its waiting members can stand for the rest.
bool IsSteady(const Progress& progress, v1::Obstacle::Code held_for) {
  const Job& job = *progress.job;
  const Pod& first = job.first();
  const size_t hash = HashOf(first);
  const auto is_alike = [&](const Member& member) { return HashOf(*member.pod) == hash; };
  const auto has_its_priority = [&](const AssignedPod& member) {
    return member.pod->batch.priority == progress.priority;
  };
  return (held_for == v1::Obstacle::CODE_UNSPECIFIED ||
          held_for == v1::Obstacle::CODE_QUEUE_FULL) &&
         progress.missing.count() <= 0 && job.nominated.empty() &&
         !progress.assigned_pods.empty() &&
         progress.assigned_pods.size() == job.gang->assigned_pods.size() &&
         first.batch.sub_group == nullptr && std::ranges::all_of(job.members, is_alike) &&
         std::ranges::all_of(progress.assigned_pods, has_its_priority);
}

}  // namespace

void Lines::Add(JobId id, const LinePosition& position,
                std::shared_ptr<const LineExample> example) {
  Line& line = lines_[position.line];
  line.jobs[{position.created, position.sequence, id}] = position.waiting_since;
  line.held_for = position.held_for;
  line.example = std::move(example);
  line.example_of = id;
  by_due_.emplace(position.due, id);
}

void Lines::Remove(JobId id, const LinePosition& position) {
  const auto line = lines_.find(position.line);
  line->second.jobs.erase({position.created, position.sequence, id});
  if (line->second.example_of == id) line->second.example = nullptr;
  if (line->second.jobs.empty()) lines_.erase(line);
  by_due_.erase({position.due, id});
}

std::vector<DormantLine> Lines::List() const {
  std::vector<DormantLine> all;
  all.reserve(lines_.size());
  for (const auto& [id, line] : lines_) {
    const auto& [first, waiting_since] = *line.jobs.begin();
    all.push_back({id, std::ssize(line.jobs), line.held_for != v1::Obstacle::CODE_UNSPECIFIED,
                   std::get<0>(first), std::get<1>(first), waiting_since, line.example});
  }
  std::ranges::sort(all, {}, &DormantLine::sequence);
  return all;
}

std::optional<std::pair<JobId, Job::Line>> Lines::FirstOf(LineId line) const {
  const auto found = lines_.find(line);
  if (found == lines_.end()) return std::nullopt;
  const auto& jobs = found->second.jobs;
  return std::pair(std::get<2>(jobs.begin()->first),
                   Job::Line{line, std::ssize(jobs) - 1, found->second.held_for});
}

std::optional<std::pair<absl::Time, JobId>> Lines::NextDue() const {
  return by_due_.empty() ? std::nullopt : std::optional(*by_due_.begin());
}

std::optional<LinePosition> PositionFor(const Progress& progress, v1::Obstacle::Code held_for,
                                        const Ledger& ledger) {
  const Job& job = *progress.job;
  const Gang* gang = job.gang;
  const bool has_started =
      gang != nullptr &&
      (!gang->assigned_pods.empty() || !gang->succeeded_by_role.empty() || !job.nominated.empty());
  if (has_started && !IsSteady(progress, held_for)) return std::nullopt;
  // A sum, as the members may have arrived in any order.
  size_t members = 0;
  const Pod* first = &job.first();
  for (const Member& member : job.members) {
    members += HashOf(*member.pod);
    for (const ClaimUse& use : ledger.claims().JoinedBy(*member.pod))
      members += absl::HashOf(use.claim->key);
    if (StartsBefore(*member.pod, *first)) first = member.pod.get();
  }
  size_t running = 0;
  for (const AssignedPod& member : progress.assigned_pods) running += HashOf(*member.pod);
  const size_t line = absl::HashOf(members, running, first->namespace_name(), held_for,
                                   gang != nullptr ? HashOf(*gang, ledger) : 0);
  return LinePosition{line, first->created, job.sequence, job.waiting_since, held_for};
}

}  // namespace berth
