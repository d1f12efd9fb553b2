#include "core/cache/pod_table.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/kube/pod_reader.h"

namespace berth {
namespace {

// The table remembers at least this many, and at most twice as many.
constexpr size_t kTombstones = 20'000;

void Include(const CachedPod& cached, int sign, CachedPods& set) {
  if (sign > 0) {
    set.insert(&cached);
  } else {
    set.erase(&cached);
  }
}

}  // namespace

const CachedPod* PodTable::Find(std::string_view key) const {
  const std::shared_ptr<const CachedPod>* found = by_key_.Find(key);
  return found == nullptr ? nullptr : found->get();
}

const CachedPod* PodTable::Find(const v1::PodRef& ref) const {
  const CachedPod* found = Find(PodKey(ref.namespace_(), ref.name()));
  return found != nullptr && SameUid(found->pod->uid, ref.uid()) ? found : nullptr;
}

std::vector<const CachedPod*> PodTable::List(
    absl::FunctionRef<bool(const CachedPod&)> is_wanted) const {
  // With the number beside each, so that sorting does not load the entries again.
  std::vector<std::pair<uint64_t, const CachedPod*>> numbered;
  by_key_.ForEach([&](const std::string& /*key*/, const std::shared_ptr<const CachedPod>& cached) {
    if (is_wanted(*cached)) numbered.emplace_back(cached->arrival, cached.get());
  });
  std::ranges::sort(numbered);
  const auto pods = std::views::values(numbered);
  return {pods.begin(), pods.end()};
}

std::vector<const CachedPod*> PodTable::List() const {
  return List([](const CachedPod&) { return true; });
}

const GangMembers& PodTable::MembersOf(std::string_view gang) const {
  static const auto& none = *new GangMembers();
  const CopyOnWrite<GangMembers>* found = gangs_.Find(gang);
  return found == nullptr ? none : **found;
}

const CachedPods& PodTable::UsersOf(std::string_view claim) const {
  static const auto& none = *new CachedPods();
  const CopyOnWrite<CachedPods>* found = claim_users_.Find(claim);
  return found == nullptr ? none : **found;
}

void PodTable::TrackGangs(bool is_tracking) {
  is_tracking_ = is_tracking;
  changed_gangs_ = {};
}

void PodTable::NoteChange(const std::string& gang) {
  // Only a watcher that has stopped reading lets it grow so far.
  constexpr size_t kMaxChangedGangs = 1'000'000;
  if (is_tracking_ && changed_gangs_->size() < kMaxChangedGangs) changed_gangs_.Edit().insert(gang);
}

void PodTable::EditGang(const std::string& gang, absl::FunctionRef<void(GangMembers&)> edit) {
  if (!gang.empty()) NoteChange(gang);
  if (gang.empty()) return;
  GangMembers& members = gangs_.Edit(gang).Edit();
  edit(members);
  if (members.unfinished.empty() && members.succeeded + members.failed == 0) gangs_.Erase(gang);
}

void PodTable::Index(const CachedPod& cached, int sign) {
  EditGang(cached.pod->batch.gang,
           [&](GangMembers& members) { Include(cached, sign, members.unfinished); });
  for (const PodClaim& claim : cached.pod->claims) {
    if (claim.key.empty()) continue;
    Include(cached, sign, claim_users_.Edit(claim.key).Edit());
    if (UsersOf(claim.key).empty()) claim_users_.Erase(claim.key);
  }
  if (!cached.bound()) Include(cached, sign, (cached.assigned ? granted_ : pending_).Edit());
  if (cached.bound() && cached.pod->resize_is_deferred)
    Include(cached, sign, deferred_resizes_.Edit());
  if (cached.bound() && cached.assigned->pod->batch.disruption.AllowsMoves())
    movable_.Edit().Count(cached, sign);
  if (!cached.assigned || !cached.assigned->pod->batch.max_runtime) return;
  absl::btree_multiset<absl::Time>& deadlines = deadlines_.Edit();
  if (sign > 0) {
    deadlines.insert(cached.assigned->pod->batch.due);
  } else {
    deadlines.erase(deadlines.find(cached.assigned->pod->batch.due));
  }
}

const CachedPod& PodTable::Put(CachedPod cached) {
  if (cached.arrival == 0) cached.arrival = ++arrivals_;
  auto added = std::make_shared<const CachedPod>(std::move(cached));
  std::shared_ptr<const CachedPod>& entry = by_key_.Edit(added->pod->key);
  Index(*added, 1);
  if (entry != nullptr) Index(*entry, -1);
  entry = std::move(added);
  return *entry;
}

void PodTable::Erase(const CachedPod& cached, absl::Time now) {
  const std::shared_ptr<const Pod> pod = cached.pod;
  EditGang(pod->batch.gang, [&](GangMembers& members) { members.last_left = now; });
  Index(cached, -1);
  by_key_.Erase(pod->key);
}

void PodTable::Index(const FinishedPod& finished, int sign) {
  EditGang(finished.batch.gang, [&](GangMembers& members) {
    (finished.succeeded ? members.succeeded : members.failed) += sign;
    if (!finished.succeeded) return;
    members.succeeded_by_role[finished.batch.role] += sign;
    if (const auto& sub_group = finished.batch.sub_group)
      members.succeeded_by_sub_group[sub_group->policy][sub_group->name] += sign;
  });
}

void PodTable::PutFinished(const std::string& key, FinishedPod finished) {
  EraseFinished(key);
  Index(finished_.Edit(key) = std::move(finished), 1);
}

void PodTable::EraseFinished(std::string_view key, std::string_view uid) {
  const FinishedPod* found = finished_.Find(key);
  if (found == nullptr || !SameUid(found->uid, uid)) return;
  Index(*found, -1);
  finished_.Erase(key);
}

bool PodTable::HasTombstone(std::string_view uid) const {
  return tombstones_[0].Find(uid) != nullptr || tombstones_[1].Find(uid) != nullptr;
}

void PodTable::AddTombstone(std::string_view uid) {
  if (uid.empty()) return;
  if (tombstones_[0].size() == kTombstones) tombstones_[1] = std::exchange(tombstones_[0], {});
  tombstones_[0].Edit(uid) = true;
}

v1::PodRef RefTo(const Pod& pod) {
  v1::PodRef ref;
  ref.set_namespace_(pod.namespace_name());
  ref.set_name(pod.name());
  ref.set_uid(pod.uid);
  return ref;
}

}  // namespace berth
