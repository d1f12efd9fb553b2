#include "core/batch/job.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace berth {

Shortfall::Shortfall(const Gang& gang) : members_(gang.min_members), by_role_(gang.min_by_role) {
  for (const auto& [role, count] : gang.succeeded_by_role) {
    members_ -= count;
    if (const auto found = by_role_.find(role); found != by_role_.end()) found->second -= count;
  }
}

void Shortfall::Count(const Pod& pod, int sign) {
  members_ -= sign;
  if (const auto found = by_role_.find(pod.batch.role); found != by_role_.end())
    found->second -= sign;
}

int32_t Shortfall::MissingFromRoles() const {
  int32_t sum = 0;
  for (const auto& [role, count] : by_role_) sum += std::max(count, 0);
  return sum;
}

int32_t Shortfall::missing() const { return std::max(members_, MissingFromRoles()); }

bool Shortfall::Needs(const Pod& pod) const {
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

}  // namespace berth
