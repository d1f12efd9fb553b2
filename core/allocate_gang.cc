#include "core/allocate_gang.h"

#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/batch/cycle.h"
#include "core/batch/cycle_context.h"
#include "core/batch/job.h"
#include "core/cache/cache_lister.h"
#include "core/cache/cluster_state.h"
#include "core/cache/describe.h"
#include "core/cache/pod_table.h"
#include "core/cache/pod_updates.h"
#include "core/ledger/reservation.h"
#include "core/ledger/transaction.h"
#include "core/model/batch.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/queue/nominations.h"
#include "core/requested_pod.h"

namespace berth {
namespace {

absl::StatusOr<std::vector<RequestedPod>> ReadMembers(const v1::Gang& gang, ClusterState& state) {
  if (gang.pods().empty() || gang.pods_size() > kMaxGangSize) {
    return absl::InvalidArgumentError(
        absl::StrCat("gang.pods: has ", gang.pods_size(), " pods; give 1 to ", kMaxGangSize));
  }
  std::vector<RequestedPod> members;
  absl::flat_hash_set<std::string_view> keys;
  for (const v1::Pod& object : gang.pods()) {
    absl::StatusOr<RequestedPod> member = ReadRequestedPod(object, state);
    if (!member.ok()) return member.status();
    if (absl::Status same = CheckConflict(*member, "", state); !same.ok()) return same;
    const Pod& pod = *members.emplace_back(*std::move(member)).pod;
    if (!keys.insert(pod.key).second ||
        pod.namespace_name() != members.front().pod->namespace_name()) {
      return absl::InvalidArgumentError(
          absl::StrCat("pod ", pod.key,
                       ": is in the gang twice, or in another namespace than its first pod; send "
                       "each once, from one namespace"));
    }
  }
  return members;
}

// The members' nominated places, if every one has a place that it may take.
std::optional<ScheduleResult> FindNominated(const Job& job, Cluster& cluster) {
  Transaction transaction(cluster.ledger);
  ScheduleResult result;
  for (const Member& member : job.members) {
    std::optional<Placement> placement =
        FindNominatedPlace(member.pod, cluster, transaction).placement;
    if (!placement) return std::nullopt;
    transaction.Add(placement->node, placement->allocation);
    result.places.push_back(*std::move(placement));
  }
  return result;
}

CycleResult Schedule(const Job& job, PodLister& lister, Cluster& cluster, absl::Time now) {
  if (std::optional<ScheduleResult> nominated = FindNominated(job, cluster))
    return {.scheduled = {*std::move(nominated)}};
  cluster.placer.UpdatePricesFor(job.first());
  Transaction transaction(cluster.ledger);
  for (const Member& member : job.members)
    cluster.queue.IgnoreOwnReservations(*member.pod, transaction);
  return RunCycle(cluster.ContextFor(lister, now), {&job, 1}, CycleMode::kFreeRoomOnly);
}

}  // namespace

absl::StatusOr<v1::AllocateResponse> AllocateGang(const v1::Gang& objects, Cluster& cluster,
                                                  absl::Time now) {
  const absl::StatusOr<std::vector<RequestedPod>> members = ReadMembers(objects, cluster);
  if (!members.ok()) return members.status();

  const Pod& first = *members->front().pod;
  CacheLister lister(cluster);
  Gang gang{.key = first.batch.gang.empty() ? absl::StrCat("of ", first.key) : first.batch.gang,
            .min_members = objects.pods_size()};
  if (!first.batch.gang.empty()) gang.topology = lister.GangOf(first).topology;

  v1::AllocateResponse response;
  Job job{.gang = &gang};
  absl::flat_hash_map<const Pod*, const v1::Pod*> messages;
  for (int i = 0; i < objects.pods_size(); ++i) {
    const auto& [pod, cached] = (*members)[i];
    if (cached != nullptr) {
      gang.assigned_pods.push_back({cached->assigned->pod.get(), cached->assigned->node});
    } else if (!pod->gated_because.empty()) {
      *response.mutable_refusal() =
          RefusalOfHeldPod(absl::StrCat("pod ", pod->key, ": ", pod->gated_because));
      return response;
    } else {
      job.members.push_back({pod});
      messages[pod.get()] = &objects.pods(i);
    }
  }

  CycleResult result = job.members.empty() ? CycleResult() : Schedule(job, lister, cluster, now);
  if (!result.unschedulable.empty()) {
    *response.mutable_refusal() = std::move(result.unschedulable.front().refusal);
    return response;
  }
  for (ScheduleResult& scheduled : result.scheduled) {
    for (Placement& placement : scheduled.places) {
      const std::shared_ptr<const Pod> pod = placement.allocation.pod;
      cluster.queue.RemoveGranted(*pod, cluster.ledger);
      AddGrant(std::move(placement), messages.at(pod.get()), now, cluster);
    }
  }
  for (const RequestedPod& member : *members) {
    const CachedPod& cached = RenewGrant(*cluster.pods.Find(member.pod->key), now, cluster);
    *response.mutable_gang_grant()->add_grants() = DescribeGrant(*cached.assigned, cluster);
  }
  return response;
}

}  // namespace berth
