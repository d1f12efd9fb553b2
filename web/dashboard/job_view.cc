#include "web/dashboard/job_view.h"

#include <algorithm>
#include <ranges>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "web/dashboard/pod_name.h"

namespace berth {
namespace {

constexpr int kListedMembers = 1000;
constexpr int kListedEvictions = 100;

// By "namespace/name".
using Members = absl::btree_map<std::string, v1::JobView::Member>;

void Place(const v1::PodRef& pod, std::string_view node, Members& members) {
  v1::JobView::Member& member = members[PodName(pod)];
  *member.mutable_pod() = pod;
  member.set_node(node);
}

// The copy is newer than the membership, but knows the gangs of pending pods only.
Members MembersOf(const std::string& gang, const ClusterReader::Copy& copy,
                  const Membership* membership) {
  Members members;
  if (membership != nullptr && membership->gangs.contains(gang)) {
    for (const v1::JobView::Member& member : membership->gangs.at(gang))
      Place(member.pod(), member.node(), members);
  }
  for (const v1::PendingPod& pod : copy.overview.pending_pods()) {
    if (pod.gang() == gang) Place(pod.pod(), "", members);
  }
  for (const v1::NodeInventory& node : copy.inventory.nodes()) {
    for (const v1::DeviceInventory& card : node.devices()) {
      for (const v1::Resident& resident : card.residents()) {
        if (!resident.reserved() && members.contains(PodName(resident.pod())))
          Place(resident.pod(), node.name(), members);
      }
    }
  }
  return members;
}

void ListMembers(const Members& members, v1::JobView& job) {
  for (const auto& [name, member] : members) *job.add_members() = member;
  auto& listed = *job.mutable_members();
  const auto running =
      std::stable_partition(listed.pointer_begin(), listed.pointer_end(),
                            [](const v1::JobView::Member* one) { return one->node().empty(); });
  job.set_waiting(running - listed.pointer_begin());
  job.set_running(listed.size() - job.waiting());
  if (listed.size() > kListedMembers) listed.erase(listed.begin() + kListedMembers, listed.end());
}

bool Names(std::string_view reason, std::string_view name) {
  const std::vector<std::string_view> words = absl::StrSplit(reason, absl::ByAnyChar(" ,:;"));
  return std::ranges::count(words, name) > 0;
}

// The engine does not record the gang of an evicted pod, so this goes by names.
void ListEvictions(const Members& members, const Membership& membership, v1::JobView& job) {
  for (const v1::PastEviction& past : membership.evictions | std::views::reverse) {
    if (job.evictions_size() == kListedEvictions) return;
    if (members.contains(PodName(past.eviction())) || Names(past.eviction().reason(), job.name()))
      *job.add_evictions() = past;
  }
}

// `lone` is null for a gang.
v1::JobView Describe(const std::string& name, const v1::ExplainResponse* lone,
                     ClusterReader& reader) {
  const Poller<Membership>::Reading membership = reader.LatestMembership();
  Members members;
  if (lone != nullptr) {
    Place(lone->pod(), lone->position().node(), members);
  } else {
    members = MembersOf(name, *reader.Latest().value, membership.value.get());
  }
  v1::JobView job;
  job.set_name(name);
  job.set_error(membership.status.message());
  job.set_awaits_membership(membership.status.ok() && !membership.value);
  if (membership.value) ListEvictions(members, *membership.value, job);
  if (lone == nullptr || lone->state() != v1::ExplainResponse::STATE_EVICTED)
    ListMembers(members, job);
  return job;
}

}  // namespace

absl::StatusOr<v1::JobView> ViewGang(const std::string& gang, ClusterReader& reader) {
  v1::JobView job = Describe(gang, nullptr, reader);
  if (job.members().empty()) {
    if (job.awaits_membership() || !job.error().empty() || !job.evictions().empty()) return job;
    return absl::NotFoundError(absl::StrCat("gang ", gang, " has no pods"));
  }
  absl::StatusOr<v1::ExplainResponse> diagnosis = reader.Explain(job.members(0).pod());
  if (diagnosis.ok()) {
    *job.mutable_diagnosis() = *std::move(diagnosis);
  } else {
    job.set_error(diagnosis.status().message());
  }
  return job;
}

absl::StatusOr<v1::JobView> ViewJobOf(const std::string& pod, ClusterReader& reader) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(pod, absl::MaxSplits('/', 1));
  v1::PodRef ref;
  ref.set_namespace_(parts.first);
  ref.set_name(parts.second);
  absl::StatusOr<v1::ExplainResponse> diagnosis = reader.Explain(ref);
  if (!diagnosis.ok()) return diagnosis.status();
  v1::JobView job = diagnosis->gang().empty() ? Describe(pod, &*diagnosis, reader)
                                              : Describe(diagnosis->gang(), nullptr, reader);
  *job.mutable_diagnosis() = *std::move(diagnosis);
  return job;
}

}  // namespace berth
