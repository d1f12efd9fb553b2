#include "core/batch/job.h"

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/fit/pod_affinity.h"
#include "core/model/constraints.h"
#include "core/model/resources.h"
#include "core/model/storage.h"

namespace berth {

MissingMembers::MissingMembers(const Gang& gang)
    : members_(gang.min_members), by_role_(gang.min_by_role) {
  for (const auto& [role, count] : gang.succeeded_by_role) {
    members_ -= count;
    if (const auto found = by_role_.find(role); found != by_role_.end()) found->second -= count;
  }
}

void MissingMembers::Count(const Pod& pod, int sign) {
  members_ -= sign;
  if (const auto found = by_role_.find(pod.batch.role); found != by_role_.end())
    found->second -= sign;
}

int32_t MissingMembers::MissingFromRoles() const {
  int32_t sum = 0;
  for (const auto& [role, count] : by_role_) sum += std::max(count, 0);
  return sum;
}

int32_t MissingMembers::count() const { return std::max(members_, MissingFromRoles()); }

bool MissingMembers::Needs(const Pod& pod) const {
  const auto found = by_role_.find(pod.batch.role);
  return (found != by_role_.end() && found->second > 0) || members_ > MissingFromRoles();
}

const std::optional<TopologyConstraint>& Job::topology() const {
  static const std::optional<TopologyConstraint> kAnywhere;
  return gang != nullptr ? gang->topology : kAnywhere;
}

std::string NameWithGang(const Pod& pod) {
  return absl::StrCat("pod ", pod.key, pod.batch.gang.empty() ? "" : " of gang ", pod.batch.gang);
}

bool IsEmptyRequest(const Pod& pod) {
  const Resources& launch = pod.request->launch;
  return launch.cpu_millis == 0 && launch.memory_bytes == 0 && launch.others().empty() &&
         !pod.has_resource_claims;
}

bool GoesBefore(const Pod& a, const Pod& b) {
  const auto turn = [](const Pod& pod) {
    return std::tuple(IsEmptyRequest(pod), -int64_t{pod.batch.priority}, pod.created);
  };
  return turn(a) < turn(b);
}

void PutAfterThoseTheyNeed(std::vector<const Member*>& members, const Ledger& ledger) {
  const auto needs_nobody = [&](const Member* member) {
    return member->pod->constraints().affinity.empty();
  };
  if (std::ranges::all_of(members, needs_nobody)) return;
  const auto meets = [&](const Member* member, const Member* other) {
    return MeetsAffinity(*member->pod, *other->pod, ledger);
  };
  const std::vector<const Member*> members_before = members;
  absl::flat_hash_map<const PodConstraints*, bool> needs_others;
  // First go those that can start with no other member, and then those that an earlier one lets
  // start.
  auto waiting = std::ranges::stable_partition(members, [&](const Member* member) {
                   const auto [entry, is_new] =
                       needs_others.try_emplace(&member->pod->constraints());
                   if (is_new && !needs_nobody(member)) {
                     entry->second = std::ranges::any_of(members_before, [&](const Member* other) {
                       return other->pod->shared_constraints != member->pod->shared_constraints &&
                              meets(member, other);
                     });
                   }
                   return !entry->second;
                 }).begin();
  for (auto next = members.begin(); next != members.end() && waiting != members.end(); ++next) {
    if (next == waiting) ++waiting;
    waiting = std::stable_partition(waiting, members.end(),
                                    [&](const Member* member) { return meets(member, *next); });
  }
}

bool AreAlike(const Pod& a, const Pod& b) {
  return a.request == b.request && a.shared_constraints == b.shared_constraints &&
         std::ranges::equal(a.volumes, b.volumes, {}, &PodVolume::claim, &PodVolume::claim);
}

}  // namespace berth
