#include "core/queue/lines.h"

#include <algorithm>
#include <ranges>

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
  const size_t own =
      absl::HashOf(pod.request, pod.scopes, pod.meta.priority, pod.has_resource_claims, batch.queue,
                   batch.priority, batch.role, batch.may_evict, batch.may_borrow, batch.max_runtime,
                   HashOf(batch.topology));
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

}  // namespace

void Lines::Add(JobId id, const LinePosition& position, v1::Obstacle::Code held_for) {
  Line& line = lines_[position.line];
  line.jobs.emplace(position.created, position.sequence, id);
  line.held_for = held_for;
  by_due_.emplace(position.due, id);
}

void Lines::Remove(JobId id, const LinePosition& position) {
  const auto line = lines_.find(position.line);
  line->second.jobs.erase({position.created, position.sequence, id});
  if (line->second.jobs.empty()) lines_.erase(line);
  by_due_.erase({position.due, id});
}

std::vector<LineId> Lines::List() const {
  std::vector<std::pair<JobId, LineId>> by_first;
  for (const auto& [id, line] : lines_) by_first.emplace_back(std::get<2>(*line.jobs.begin()), id);
  std::ranges::sort(by_first);
  const auto ids = std::views::values(by_first);
  return {ids.begin(), ids.end()};
}

std::optional<std::pair<JobId, Job::Line>> Lines::FirstOf(LineId line) const {
  const auto found = lines_.find(line);
  if (found == lines_.end()) return std::nullopt;
  const auto& [jobs, held_for] = found->second;
  return std::pair(std::get<2>(*jobs.begin()), Job::Line{line, std::ssize(jobs) - 1, held_for});
}

std::optional<std::pair<absl::Time, JobId>> Lines::NextDue() const {
  return by_due_.empty() ? std::nullopt : std::optional(*by_due_.begin());
}

std::optional<LinePosition> PositionFor(const Job& job, v1::Obstacle::Code held_for,
                                        const Ledger& ledger) {
  const Gang* gang = job.gang;
  if (gang != nullptr &&
      (!gang->assigned_pods.empty() || !gang->succeeded_by_role.empty() || !job.nominated.empty()))
    return std::nullopt;
  // A sum, as the members may have arrived in any order.
  size_t members = 0;
  const Pod* first = &job.first();
  for (const Member& member : job.members) {
    members += HashOf(*member.pod);
    if (StartsBefore(*member.pod, *first)) first = member.pod.get();
  }
  const size_t line = absl::HashOf(members, first->namespace_name(), held_for,
                                   gang != nullptr ? HashOf(*gang, ledger) : 0);
  return LinePosition{line, first->created, job.sequence};
}

}  // namespace berth
