#include "core/batch/job.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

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

void SortHardestFirst(std::vector<const Member*>& members, const VolumeLedger& volumes) {
  const auto hardness = [&](const Pod& pod) {
    const Headroom least = LeastHeadroom(*pod.request);
    const auto reach = ReachOf(pod, volumes).affinity;
    const auto claims = volumes.UnboundClaimsOf(pod);
    return std::tuple(least.idle_cards, least.card_memory_mib, least.cpu_millis,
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
  return a.request == b.request && a.shared_constraints == b.shared_constraints &&
         std::ranges::equal(a.volumes, b.volumes, {}, &PodVolume::claim, &PodVolume::claim);
}

}  // namespace berth
