#include "core/batch/job.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/fit/host_rules.h"
#include "core/model/constraints.h"
#include "core/model/resources.h"
#include "core/model/storage.h"
#include "core/policy/lookahead/scarce_nodes.h"

namespace berth {

MissingMembers::MissingMembers(const Gang& gang)
    : members_(gang.min_members), by_role_(gang.min_by_role) {
  for (const auto& [role, count] : gang.succeeded_by_role) {
    members_ -= count;
    if (const auto found = by_role_.find(role); found != by_role_.end()) found->second -= count;
  }
  for (const SubGroupPolicy& spec : gang.sub_group_policies) {
    Policy& policy = policies_.emplace_back(
        Policy{spec.sub_group.policy, spec.sub_group.size, spec.min_sub_groups});
    const auto succeeded = gang.succeeded_by_sub_group.find(policy.name);
    if (succeeded == gang.succeeded_by_sub_group.end()) continue;
    for (const auto& [sub_group, count] : succeeded->second) policy.Count(sub_group, count);
  }
}

void MissingMembers::Policy::Count(const std::string& sub_group, int32_t change) {
  int32_t& members = members_by_sub_group[sub_group];
  for (const int sign : {-1, 1}) {
    if (sign > 0) members += change;
    if (members >= size) {
      missing_sub_groups -= sign;
    } else {
      partial += sign * members;
    }
  }
}

const MissingMembers::Policy* MissingMembers::PolicyOf(const Pod& pod) const {
  if (pod.batch.sub_group == nullptr) return nullptr;
  const auto found = std::ranges::find(policies_, pod.batch.sub_group->policy, &Policy::name);
  return found == policies_.end() ? nullptr : &*found;
}

void MissingMembers::Count(const Pod& pod, int sign) {
  members_ -= sign;
  if (const auto found = by_role_.find(pod.batch.role); found != by_role_.end())
    found->second -= sign;
  if (const Policy* policy = PolicyOf(pod))
    policies_[policy - policies_.data()].Count(pod.batch.sub_group->name, sign);
}

// One member may serve both a role and a sub-group.
int32_t MissingMembers::MissingFromParts() const {
  int32_t from_roles = 0;
  for (const auto& [role, count] : by_role_) from_roles += std::max(count, 0);
  int64_t from_policies = 0;
  for (const Policy& policy : policies_) {
    const int64_t sub_groups = policy.missing_sub_groups;
    if (sub_groups > 0)
      from_policies += std::max(sub_groups, sub_groups * policy.size - policy.partial);
  }
  return std::max<int32_t>(from_roles, std::min<int64_t>(from_policies, kMaxGangSize));
}

int32_t MissingMembers::count() const { return std::max(members_, MissingFromParts()); }

int32_t MissingMembers::MissingFromSubGroupOf(const Pod& pod) const {
  const Policy* policy = PolicyOf(pod);
  if (policy == nullptr) return 0;
  const auto found = policy->members_by_sub_group.find(pod.batch.sub_group->name);
  return std::max(policy->size - (found == policy->members_by_sub_group.end() ? 0 : found->second),
                  0);
}

bool MissingMembers::Needs(const Pod& pod) const {
  const auto found = by_role_.find(pod.batch.role);
  return (found != by_role_.end() && found->second > 0) || members_ > MissingFromParts() ||
         (MissingFromSubGroupOf(pod) > 0 && PolicyOf(pod)->missing_sub_groups > 0);
}

std::vector<const Member*> MissingMembers::TakeFrom(absl::Span<const Member* const> candidates) {
  // The candidates of each sub-group that is not whole yet.
  absl::flat_hash_map<std::string_view, std::vector<const Member*>> by_sub_group;
  for (const Member* member : candidates) {
    if (MissingFromSubGroupOf(*member->pod) > 0)
      by_sub_group[member->pod->batch.sub_group->name].push_back(member);
  }
  std::vector<const Member*> taken;
  absl::flat_hash_set<const Member*> taken_early;
  for (const Member* member : candidates) {
    const Pod& pod = *member->pod;
    if (taken_early.contains(member) || !Needs(pod)) continue;
    const size_t lacking = MissingFromSubGroupOf(pod);
    if (lacking > 0 && by_sub_group[pod.batch.sub_group->name].size() < lacking) continue;
    Count(pod, 1);
    taken.push_back(member);
    if (lacking <= 1) continue;
    for (const Member* other : by_sub_group[pod.batch.sub_group->name]) {
      if (other == member || MissingFromSubGroupOf(pod) == 0) continue;
      Count(*other->pod, 1);
      taken.push_back(other);
      taken_early.insert(other);
    }
  }
  return taken;
}

std::string NameWithGang(const Pod& pod) {
  return absl::StrCat("pod ", pod.key, pod.batch.gang.empty() ? "" : " of gang ", pod.batch.gang);
}

bool IsEmptyRequest(const Pod& pod) {
  const Resources& launch = pod.request->launch;
  return launch.cpu_millis == 0 && launch.memory_bytes == 0 && launch.others().empty() &&
         pod.claims.empty();
}

bool StartsBefore(const Pod& a, const Pod& b) {
  const auto turn = [](const Pod& pod) {
    return std::tuple(IsEmptyRequest(pod), -int64_t{pod.meta.priority}, !pod.batch.is_head,
                      pod.batch.index, pod.created);
  };
  return turn(a) < turn(b);
}

void SortHardestFirst(std::vector<const Member*>& members, const VolumeLedger& volumes) {
  const auto hardness = [&](const Pod& pod) {
    const Headroom least = LeastHeadroom(*pod.request);
    const auto reach = ReachOf(pod, volumes).affinity;
    const auto claims = volumes.UnboundClaimsOf(pod);
    int32_t memory_mib = least.card_memory_mib;
    for (const CardDemand& demand : pod.request->cards) {
      if (demand.from_claim) memory_mib = std::max(memory_mib, demand.memory_mib);
    }
    return std::tuple(least.idle_cards, memory_mib, least.cpu_millis,
                      reach ? reach->front().on_labels.size() : 0,
                      claims.empty() ? 0 : claims.back().claim->wants.bytes);
  };
  std::vector<std::pair<std::invoke_result_t<decltype(hardness), const Pod&>, const Member*>>
      ranked;
  ranked.reserve(members.size());
  for (const Member* member : members) ranked.emplace_back(hardness(*member->pod), member);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  std::ranges::copy(std::views::values(ranked), members.begin());
}

bool OrderMatters(absl::Span<const Member* const> members) {
  return std::ranges::any_of(
      members, [](const Member* member) { return member->pod->constraints().DependsOnOrder(); });
}

void PlaceInPasses(std::vector<const Member*>& left, absl::FunctionRef<bool(const Member*)> place) {
  for (bool goes_on = true; goes_on;)
    goes_on = std::erase_if(left, place) > 0 && OrderMatters(left);
}

bool AreAlike(const Pod& a, const Pod& b) {
  const auto is_alike = [](const PodClaim& x, const PodClaim& y) {
    return (x.is_own && y.is_own) || x.key == y.key;
  };
  return a.request == b.request && a.shared_constraints == b.shared_constraints &&
         std::ranges::equal(a.claims, b.claims, is_alike) &&
         std::ranges::equal(a.volumes, b.volumes, {}, &PodVolume::claim, &PodVolume::claim);
}

}  // namespace berth
