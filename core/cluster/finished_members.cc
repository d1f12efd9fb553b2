#include "core/cluster/finished_members.h"

#include <utility>

namespace berth {

const FinishedMembers::Counts& FinishedMembers::Of(std::string_view gang) const {
  static const auto& none = *new Counts();
  const auto found = counts_.find(gang);
  return found == counts_.end() ? none : found->second;
}

void FinishedMembers::Count(const Member& member, int sign) {
  Counts& counts = counts_[member.gang];
  (member.succeeded ? counts.succeeded : counts.failed) += sign;
  if (member.succeeded) counts.succeeded_by_role[member.role] += sign;
  if (counts.succeeded + counts.failed == 0) counts_.erase(member.gang);
}

void FinishedMembers::Set(const Pod& pod, bool succeeded, StoredObject stored, uint64_t snapshot) {
  Remove(pod.key, "");
  Count(members_[pod.key] = {pod.uid, pod.batch.gang, pod.batch.role, succeeded, std::move(stored),
                             snapshot},
        1);
}

void FinishedMembers::Remove(std::string_view key, std::string_view uid) {
  const auto found = members_.find(key);
  if (found == members_.end() || !SameUid(found->second.uid, uid)) return;
  Count(found->second, -1);
  members_.erase(found);
}

void FinishedMembers::RemoveUnsent(uint64_t snapshot) {
  absl::erase_if(members_, [&](const auto& entry) {
    if (entry.second.snapshot != snapshot) Count(entry.second, -1);
    return entry.second.snapshot != snapshot;
  });
}

void FinishedMembers::AppendStored(std::vector<StoredObject>& objects) const {
  for (const auto& [key, member] : members_) objects.push_back(member.stored);
}

}  // namespace berth
