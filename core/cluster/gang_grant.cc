#include "core/cluster/gang_grant.h"

#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/batch/round.h"
#include "core/cluster/roster.h"
#include "core/cluster/subject.h"
#include "core/ledger/transaction.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

absl::StatusOr<std::vector<Subject>> ReadMembers(const v1::Gang& gang, Cluster& cluster) {
  if (gang.pods().empty() || gang.pods_size() > kMaxGangSize) {
    return absl::InvalidArgumentError(
        absl::StrCat("gang.pods: has ", gang.pods_size(), " pods; give 1 to ", kMaxGangSize));
  }
  std::vector<Subject> members;
  absl::flat_hash_set<std::string_view> keys;
  for (const v1::Pod& object : gang.pods()) {
    absl::StatusOr<Subject> member = ReadSubject(object, cluster);
    if (!member.ok()) return member.status();
    if (absl::Status same = CheckConflict(*member, "", cluster); !same.ok()) return same;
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

// The places that a round has offered the members, if it has offered them all one.
std::optional<Start> FindOffered(const Job& job, Cluster& cluster) {
  Transaction transaction(cluster.ledger());
  Start start;
  for (const Member& member : job.members) {
    std::optional<Placed> place = cluster.waiting().OpenRoomOf(member.pod, transaction).place;
    if (!place) return std::nullopt;
    transaction.Add(place->node, place->allocation);
    start.places.push_back(*std::move(place));
  }
  return start;
}

RoundResult PlanGang(const Job& job, Roster& roster, Cluster& cluster, absl::Time now) {
  if (std::optional<Start> offered = FindOffered(job, cluster))
    return {.starts = {*std::move(offered)}};
  Transaction transaction(cluster.ledger());
  for (const Member& member : job.members) cluster.waiting().LiftRoomOf(*member.pod, transaction);
  return RunRound(cluster.ContextFor(roster, now), {&job, 1}, {.may_evict = false});
}

}  // namespace

absl::StatusOr<v1::AllocateResponse> GrantGang(const v1::Gang& objects, Cluster& cluster,
                                               absl::Time now) {
  const absl::StatusOr<std::vector<Subject>> members = ReadMembers(objects, cluster);
  if (!members.ok()) return members.status();
  const Pod& first = *members->front().pod;
  ClusterRoster roster(cluster.pods(), cluster.objects());
  Gang gang{.key = first.batch.gang.empty() ? absl::StrCat("of ", first.key) : first.batch.gang,
            .min_members = objects.pods_size()};
  if (!first.batch.gang.empty()) gang.topology = roster.GangOf(first).topology;

  v1::AllocateResponse response;
  Job job{.gang = &gang};
  absl::flat_hash_map<const Pod*, const v1::Pod*> messages;
  for (int i = 0; i < objects.pods_size(); ++i) {
    const auto& [pod, holder] = (*members)[i];
    if (holder != nullptr) {
      gang.holders.push_back({holder->hold->pod.get(), holder->hold->node});
    } else if (!pod->gated_because.empty()) {
      *response.mutable_refusal() =
          RefusalOfGatedPod(absl::StrCat("pod ", pod->key, ": ", pod->gated_because));
      return response;
    } else {
      job.members.push_back({pod});
      messages[pod.get()] = &objects.pods(i);
    }
  }
  if (!job.members.empty()) {
    RoundResult result = PlanGang(job, roster, cluster, now);
    if (!result.setbacks.empty()) {
      *response.mutable_refusal() = std::move(result.setbacks.front().refusal);
      return response;
    }
    for (Start& start : result.starts) {
      for (Placed& place : start.places) {
        const std::shared_ptr<const Pod> pod = place.allocation.pod;
        cluster.pods().Grant(place.node, std::move(place.allocation), messages.at(pod.get()), now);
        cluster.waiting().Leave(*pod);
      }
    }
  }
  for (const Subject& member : *members) {
    KnownPod& known = *cluster.pods().Find(RefTo(*member.pod));
    if (!known.bound()) cluster.pods().Renew(known, now);
    *response.mutable_gang_grant()->add_grants() = cluster.pods().Describe(*known.hold);
  }
  return response;
}

}  // namespace berth
