#include "client/mirror.h"

#include <cstddef>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace berth {
namespace {

constexpr size_t kPartBytes = 1 << 20;

std::string OrDefault(const std::string& namespace_name) {
  return namespace_name.empty() ? "default" : namespace_name;
}

std::string Name(const v1::ObjectMeta& metadata) { return metadata.name(); }

std::string FullName(const v1::ObjectMeta& metadata) {
  return OrDefault(metadata.namespace_()) + "/" + metadata.name();
}

void Update(auto& kept, const auto& deleted_keys, const auto& objects,
            std::string (*key_of)(const v1::ObjectMeta&)) {
  for (const std::string& key : deleted_keys) kept.erase(key);
  for (const auto& object : objects) kept[key_of(object.metadata())] = object;
}

bool MayBeSamePod(const std::string& uid, const std::string& other_uid) {
  return uid.empty() || other_uid.empty() || uid == other_uid;
}

bool IsBound(const v1::Pod& pod) { return !pod.spec().node_name().empty(); }

bool HasFinished(const v1::Pod& pod) {
  return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed";
}

bool NamesGang(const v1::ObjectMeta& metadata) {
  return metadata.annotations().contains("berth.dev/gang") ||
         metadata.annotations().contains("scheduling.k8s.io/group-name") ||
         metadata.labels().contains("scheduling.x-k8s.io/pod-group");
}

}  // namespace

v1::PodRef RefTo(const v1::Pod& pod) {
  v1::PodRef ref;
  ref.set_namespace_(pod.metadata().namespace_());
  ref.set_name(pod.metadata().name());
  ref.set_uid(pod.metadata().uid());
  return ref;
}

Mirror::PodKey Mirror::KeyOf(const v1::PodRef& ref) {
  return {OrDefault(ref.namespace_()), ref.name()};
}

void Mirror::Apply(const v1::Changes& changes) {
  if (!changes.scheduler_names().empty())
    scheduler_names_.assign(changes.scheduler_names().begin(), changes.scheduler_names().end());
  Update(priority_classes_, changes.deleted_priority_classes(), changes.priority_classes(), Name);
  Update(nodes_, changes.deleted_nodes(), changes.nodes(), Name);
  Update(queues_, changes.deleted_queues(), changes.queues(), Name);
  Update(hyper_nodes_, changes.deleted_hyper_nodes(), changes.hyper_nodes(), Name);
  Update(quotas_, changes.deleted_resource_quotas(), changes.resource_quotas(), FullName);
  Update(pod_groups_, changes.deleted_pod_groups(), changes.pod_groups(), FullName);
  Update(disruption_budgets_, changes.deleted_disruption_budgets(), changes.disruption_budgets(),
         FullName);
  for (const v1::PodRef& ref : changes.deleted_pods()) DeletePod(ref);
  for (const v1::Pod& pod : changes.pods()) PutPod(pod);
  // Only now, as one batch may delete a pod and send it again.
  for (const v1::PodRef& ref : changes.deleted_pods()) RememberIfGone(ref);
  for (const v1::Grant& grant : changes.grants()) {
    const v1::Pod* pod = FindAppliedPod(grant.pod());
    if (pod != nullptr && !IsBound(*pod)) RecordGrant(grant, nullptr);
  }
}

void Mirror::PutPod(const v1::Pod& pod) {
  const v1::PodRef ref = RefTo(pod);
  if (HasFinished(pod)) {
    DeletePod(ref);
    RememberIfGone(ref);
    if (NamesGang(pod.metadata()) && !pods_.contains(KeyOf(ref))) finished_[KeyOf(ref)] = pod;
    return;
  }
  if (gone_uids_.contains(ref.uid())) return;
  finished_.erase(KeyOf(ref));
  // No pod is ever unbound, so the server ignores such a version as stale.
  const v1::Pod* earlier = FindAppliedPod(ref);
  if (earlier != nullptr && IsBound(*earlier) && !IsBound(pod)) return;

  const PodKey key = KeyOf(ref);
  const v1::Grant* grant = FindGrant(ref);
  if (earlier == nullptr) bound_grants_.erase(key);
  if (IsBound(pod) && grant != nullptr) bound_grants_[key] = *grant;
  v1::Pod& kept = pods_[key] = pod;
  if (const auto bound = bound_grants_.find(key);
      bound != bound_grants_.end() && bound->second.node() == pod.spec().node_name()) {
    const auto& annotations = bound->second.annotations();
    kept.mutable_metadata()->mutable_annotations()->insert(annotations.begin(), annotations.end());
  }
  if (!IsBound(pod) && grant != nullptr) {
    grants_[key].pod.reset();
  } else {
    grants_.erase(key);
  }
}

void Mirror::DeletePod(const v1::PodRef& ref) {
  if (FindAppliedPod(ref) != nullptr) {
    pods_.erase(KeyOf(ref));
    bound_grants_.erase(KeyOf(ref));
  }
  const auto finished = finished_.find(KeyOf(ref));
  if (finished != finished_.end() && MayBeSamePod(finished->second.metadata().uid(), ref.uid()))
    finished_.erase(finished);
  DropGrant(ref);
}

void Mirror::RememberIfGone(const v1::PodRef& ref) {
  if (ref.uid().empty() || HasPod(ref) || !gone_uids_.insert(ref.uid()).second) return;
  gone_pods_.push_back(ref);
  if (gone_pods_.size() <= kGonePodsRemembered) return;
  gone_uids_.erase(gone_pods_.front().uid());
  gone_pods_.pop_front();
}

void Mirror::RecordGrant(const v1::Grant& grant, const v1::Pod* pod) {
  Held& held = grants_[KeyOf(grant.pod())];
  held.grant = grant;
  if (pod != nullptr) held.pod = *pod;
}

void Mirror::DropGrant(const v1::PodRef& ref) {
  if (FindGrant(ref) != nullptr) grants_.erase(KeyOf(ref));
}

const v1::Pod* Mirror::FindAppliedPod(const v1::PodRef& ref) const {
  const auto found = pods_.find(KeyOf(ref));
  return found != pods_.end() && MayBeSamePod(found->second.metadata().uid(), ref.uid())
             ? &found->second
             : nullptr;
}

bool Mirror::HasPod(const v1::PodRef& ref) const {
  return FindAppliedPod(ref) != nullptr || FindGrant(ref) != nullptr;
}

const v1::Grant* Mirror::FindGrant(const v1::PodRef& ref) const {
  const auto found = grants_.find(KeyOf(ref));
  return found != grants_.end() && MayBeSamePod(found->second.grant.pod().uid(), ref.uid())
             ? &found->second.grant
             : nullptr;
}

std::vector<v1::Grant> Mirror::Grants() const {
  std::vector<v1::Grant> grants;
  grants.reserve(grants_.size());
  for (const Held& held : grants_ | std::views::values) grants.push_back(held.grant);
  return grants;
}

absl::Status Mirror::SendSnapshot(
    absl::FunctionRef<absl::Status(v1::Changes part, bool last)> send) const {
  absl::Status status;
  v1::Changes part;
  size_t part_bytes = 0;
  const auto add = [&]<typename Object>(const Object& object, Object* (v1::Changes::*slot)()) {
    if (!status.ok()) return;
    *(part.*slot)() = object;
    part_bytes += object.ByteSizeLong();
    if (part_bytes < kPartBytes) return;
    part_bytes = 0;
    status = send(std::exchange(part, {}), /*last=*/false);
  };

  const auto add_all = [&]<typename Object>(const std::map<std::string, Object>& objects,
                                            Object* (v1::Changes::*slot)()) {
    for (const Object& object : objects | std::views::values) add(object, slot);
  };

  part.mutable_scheduler_names()->Assign(scheduler_names_.begin(), scheduler_names_.end());
  // A snapshot makes the server forget these, and it would then take their late versions.
  for (const v1::PodRef& ref : gone_pods_) add(ref, &v1::Changes::add_deleted_pods);
  add_all(priority_classes_, &v1::Changes::add_priority_classes);
  add_all(nodes_, &v1::Changes::add_nodes);
  add_all(quotas_, &v1::Changes::add_resource_quotas);
  add_all(queues_, &v1::Changes::add_queues);
  add_all(pod_groups_, &v1::Changes::add_pod_groups);
  add_all(hyper_nodes_, &v1::Changes::add_hyper_nodes);
  add_all(disruption_budgets_, &v1::Changes::add_disruption_budgets);
  for (const v1::Pod& pod : finished_ | std::views::values) add(pod, &v1::Changes::add_pods);
  for (const auto& [key, pod] : pods_) {
    const auto held = grants_.find(key);
    if (held == grants_.end() || !held->second.pod.has_value()) add(pod, &v1::Changes::add_pods);
  }
  for (const Held& held : grants_ | std::views::values) {
    if (held.pod.has_value()) add(*held.pod, &v1::Changes::add_pods);
    add(held.grant, &v1::Changes::add_grants);
  }
  return status.ok() ? send(std::move(part), /*last=*/true) : status;
}

}  // namespace berth
