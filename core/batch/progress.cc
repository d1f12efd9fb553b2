#include "core/batch/progress.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

using v1::Obstacle;

// Of one sort, so that a small pod could take each as it comes free.
bool NeedsSeveralDevices(const Request& request) {
  bool needs_several =
      std::ranges::any_of(request.limits(), [](const CardDemand& d) { return d.count > 1; });
  absl::flat_hash_set<std::string_view> classes;
  for (const Interned<ClaimSpec>& spec : request.claims) {
    for (const std::vector<DeviceRequest>& alternatives : spec->requests) {
      const DeviceRequest& last = alternatives.back();
      needs_several |=
          !last.admin_access && (last.count != 1 || !classes.insert(last.device_class).second);
    }
  }
  return needs_several;
}

}  // namespace

Progress ProgressOf(const Job& job, const CycleContext& context) {
  const Ledger& ledger = context.ledger;
  Progress progress{&job, context.queues.Find(job.first().batch.queue), job.first().batch.priority};
  progress.followers = job.line.followers;
  for (const Member& member : job.members) progress.left.push_back(&member);
  if (job.gang == nullptr) return progress;
  progress.priority = job.gang->priority;
  progress.missing = MissingMembers(*job.gang);
  for (const auto& [pod, node] : context.lister.Staying(*job.gang))
    CountMember(progress, node, ledger.info(node).allocations().at(pod), ledger);
  for (const Placement* place : job.nominated)
    CountMember(progress, place->node, place->allocation, ledger);
  std::ranges::stable_sort(progress.left, StartsBefore,
                           [](const Member* m) -> const Pod& { return *m->pod; });
  std::ranges::reverse(progress.left);
  return progress;
}

std::optional<v1::Refusal> CheckAdmissible(const Progress& progress, const Queues& queues) {
  const Job& job = *progress.job;
  const std::string& queue = job.first().batch.queue;
  if (job.gang != nullptr && !job.gang->fault.empty()) {
    return HeldRefusal(Obstacle::CODE_GANG_INCOMPLETE, job.gang->fault);
  }
  if (const std::string why = queues.WhyClosed(queue, job.first().namespace_name()); !why.empty()) {
    return HeldRefusal(Obstacle::CODE_QUEUE_CLOSED, why);
  }
  for (const Member& member : job.members) {
    if (member.pod->batch.queue == queue) continue;
    return HeldRefusal(
        Obstacle::CODE_GANG_INCOMPLETE,
        absl::StrCat("gang ", job.key(), " has members in the queues ", queue, " and ",
                     member.pod->batch.queue, "; name the same one on all"));
  }
  if (job.gang == nullptr) return std::nullopt;
  MissingMembers with_all = progress.missing;
  with_all.TakeFrom(progress.left);
  if (with_all.count() <= 0) return std::nullopt;
  return HeldRefusal(Obstacle::CODE_GANG_INCOMPLETE,
                     absl::StrCat("gang ", job.key(), " needs ", job.gang->min_members, " members",
                                  job.gang->min_by_role.empty() ? "" : ", with enough of each role",
                                  with_all.has_sub_groups() ? ", in whole sub-groups" : "",
                                  ", and ", with_all.count(), " more must arrive"));
}

void CountMember(Progress& progress, NodeId node, const Allocation& allocation,
                 const Ledger& ledger) {
  progress.missing.Count(*allocation.pod, 1);
  progress.assigned_pods.push_back({allocation.pod.get(), node});
  progress.used.Add(Footprint::Of(allocation, ledger.info(node)));
}

bool IsStarving(const Progress& progress, const CycleContext& context) {
  const Job& job = *progress.job;
  const bool is_large = progress.missing.count() > 1 || NeedsSeveralDevices(*job.first().request);
  return is_large && progress.missing.count() > 0 &&
         job.waiting_since + context.settings.hold_room_after <= context.now;
}

OrderKey OrderKeyOf(const Progress& progress, const CycleContext& context) {
  using Stage = OrderKey::Stage;
  const Pod& next = *progress.left.back()->pod;
  OrderKey key{IsEmptyRequest(next), -int64_t{progress.priority}, Stage::kNotStarted, 0,
               next.created,         progress.job->sequence,      progress.index};
  if (progress.missing.count() <= 0) {
    key.stage = Stage::kElastic;
  } else if (!progress.assigned_pods.empty()) {
    key.stage = Stage::kPartlyStarted;
  }
  for (const Interned<Resource>& resource : context.queues.resources()) {
    if (progress.assigned_pods.empty()) break;
    const double total = context.ledger.queues().capacity().Get(*resource);
    if (total <= 0) continue;
    key.dominant_share = std::max(key.dominant_share, progress.used.Get(*resource) / total);
  }
  return key;
}

Unit NextUnit(const Progress& progress, const CycleContext& context) {
  const Pod& pod = *progress.left.back()->pod;
  Unit unit{.preemptor = {&pod, progress.priority}};
  if (progress.missing.count() > 0) {
    unit.candidates.assign(progress.left.rbegin(), progress.left.rend());
    unit.missing = progress.missing;
  } else if (const int32_t lacking = progress.missing.MissingFromSubGroupOf(pod); lacking > 1) {
    std::ranges::copy_if(std::views::reverse(progress.left), std::back_inserter(unit.candidates),
                         [&](const Member* member) {
                           const auto& other = member->pod->batch.sub_group;
                           return other != nullptr && other->name == pod.batch.sub_group->name;
                         });
    unit.missing = MissingMembers(lacking);
  } else {
    unit.candidates = {progress.left.back()};
  }
  if (pod.batch.sub_group == nullptr)
    unit.elastic = std::ssize(progress.left) - unit.missing.count();
  if (unit.candidates.size() > 1 && std::ssize(unit.candidates) == unit.missing.count())
    SortHardestFirst(unit.candidates, context.ledger.volumes());
  FindPayer(unit, context);
  return unit;
}

void Forget(const Unit& unit, Progress& progress) {
  if (unit.candidates.size() == 1) {
    progress.left.pop_back();
    return;
  }
  const absl::flat_hash_set<const Member*> decided(unit.candidates.begin(), unit.candidates.end());
  std::erase_if(progress.left, [&](const Member* member) { return decided.contains(member); });
}

}  // namespace berth
