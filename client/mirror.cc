#include "client/mirror.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"

namespace berth {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kPartBytes = 1 << 20;

// A kind of object that is only stored, replaced and deleted. Pods have more rules than that.
struct Kind {
  enum class Scope { kCluster, kNamespace };

  const FieldDescriptor* objects() const {
    return v1::Changes::descriptor()->FindFieldByNumber(field_number);
  }
  const FieldDescriptor* deletions() const {
    return v1::Changes::descriptor()->FindFieldByName(absl::StrCat("deleted_", objects()->name()));
  }

  int field_number;
  Scope scope;
};

// A snapshot sends them in this order.
constexpr auto kKinds = std::to_array<Kind>({
    {v1::Changes::kPriorityClassesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kNodesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kResourceQuotasFieldNumber, Kind::Scope::kNamespace},
    {v1::Changes::kQueuesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kPodGroupsFieldNumber, Kind::Scope::kNamespace},
    {v1::Changes::kHyperNodesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kDisruptionBudgetsFieldNumber, Kind::Scope::kNamespace},
    {v1::Changes::kNamespacesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kStorageClassesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kCsiDriversFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kCsiNodesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kCsiStorageCapacitiesFieldNumber, Kind::Scope::kNamespace},
    {v1::Changes::kPersistentVolumesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kPersistentVolumeClaimsFieldNumber, Kind::Scope::kNamespace},
    {v1::Changes::kDeviceClassesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kDeviceTaintRulesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kResourceSlicesFieldNumber, Kind::Scope::kCluster},
    {v1::Changes::kResourceClaimTemplatesFieldNumber, Kind::Scope::kNamespace},
    {v1::Changes::kResourceClaimsFieldNumber, Kind::Scope::kNamespace},
});

std::string OrDefault(const std::string& namespace_name) {
  return namespace_name.empty() ? "default" : namespace_name;
}

// The key by which a deletion names the object: "name" or "namespace/name".
std::string ObjectKey(const Kind& kind, const Message& object) {
  const auto& metadata =
      google::protobuf::DownCastMessage<v1::ObjectMeta>(object.GetReflection()->GetMessage(
          object, object.GetDescriptor()->FindFieldByName("metadata")));
  return kind.scope == Kind::Scope::kCluster
             ? metadata.name()
             : absl::StrCat(OrDefault(metadata.namespace_()), "/", metadata.name());
}

// The library cannot use core, so keep what follows in step with core/model/pod.h and core/kube.
bool MayBeSamePod(const std::string& uid, const std::string& other_uid) {
  return uid.empty() || other_uid.empty() || uid == other_uid;
}

bool IsBound(const v1::Pod& pod) { return !pod.spec().node_name().empty(); }

bool HasFinished(const v1::Pod& pod) {
  return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed";
}

bool NamesGang(const v1::Pod& pod) {
  const auto has = [&](const char* key) {
    return pod.metadata().annotations().contains(key) || pod.metadata().labels().contains(key);
  };
  constexpr auto kKeys =
      std::to_array({"berth.dev/gang", "berth.dev/workload", "scheduling.k8s.io/group-name",
                     "scheduling.x-k8s.io/pod-group", "gang.scheduling.koordinator.sh/name",
                     "pod-group.scheduling.sigs.k8s.io", "pod-group.scheduling.sigs.k8s.io/name"});
  return pod.spec().has_scheduling_group() || std::ranges::any_of(kKeys, has);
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
  ApplyPlainObjects(changes);
  for (const v1::PodRef& ref : changes.deleted_pods()) DeletePod(ref);
  for (const v1::Pod& pod : changes.pods()) PutPod(pod);
  // This comes last, because one batch may delete a pod and send it again.
  for (const v1::PodRef& ref : changes.deleted_pods()) RememberIfGone(ref);
  for (const v1::Grant& grant : changes.grants()) {
    const v1::Pod* pod = FindAppliedPod(grant.pod());
    if (pod != nullptr && !IsBound(*pod)) RecordGrant(grant, nullptr);
  }
}

void Mirror::ApplyPlainObjects(const v1::Changes& changes) {
  const google::protobuf::Reflection& reflection = *v1::Changes::GetReflection();
  for (size_t row = 0; row < kKinds.size(); ++row) {
    const FieldDescriptor* deletions = kKinds[row].deletions();
    for (int i = 0; i < reflection.FieldSize(changes, deletions); ++i) {
      objects_.erase({row, reflection.GetRepeatedString(changes, deletions, i)});
    }
    const FieldDescriptor* objects = kKinds[row].objects();
    for (int i = 0; i < reflection.FieldSize(changes, objects); ++i) {
      const Message& object = reflection.GetRepeatedMessage(changes, objects, i);
      std::unique_ptr<Message>& stored = objects_[{row, ObjectKey(kKinds[row], object)}];
      stored.reset(object.New());
      stored->CopyFrom(object);
    }
  }
}

void Mirror::PutPod(const v1::Pod& pod) {
  const v1::PodRef ref = RefTo(pod);
  if (HasFinished(pod)) {
    DeletePod(ref);
    RememberIfGone(ref);
    if (NamesGang(pod) && !pods_.contains(KeyOf(ref))) finished_[KeyOf(ref)] = pod;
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
  GrantInFlight& entry = grants_[KeyOf(grant.pod())];
  entry.grant = grant;
  if (pod != nullptr) entry.pod = *pod;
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
  for (const GrantInFlight& entry : grants_ | std::views::values) grants.push_back(entry.grant);
  return grants;
}

absl::Status Mirror::SendSnapshot(
    absl::FunctionRef<absl::Status(v1::Changes part, bool last)> send) const {
  absl::Status status;
  v1::Changes part;
  size_t part_bytes = 0;
  const auto add = [&](const Message& object, int field_number) {
    if (!status.ok()) return;
    v1::Changes::GetReflection()
        ->AddMessage(&part, v1::Changes::descriptor()->FindFieldByNumber(field_number))
        ->CopyFrom(object);
    part_bytes += object.ByteSizeLong();
    if (part_bytes < kPartBytes) return;
    part_bytes = 0;
    status = send(std::exchange(part, {}), /*last=*/false);
  };

  part.mutable_scheduler_names()->Assign(scheduler_names_.begin(), scheduler_names_.end());
  // A snapshot clears the server's record of deleted pods. Without these it would accept late
  // updates of them.
  for (const v1::PodRef& ref : gone_pods_) add(ref, v1::Changes::kDeletedPodsFieldNumber);
  for (const auto& [key, object] : objects_) add(*object, kKinds[key.first].field_number);
  for (const v1::Pod& pod : finished_ | std::views::values) add(pod, v1::Changes::kPodsFieldNumber);
  for (const auto& [key, pod] : pods_) {
    const auto entry = grants_.find(key);
    if (entry == grants_.end() || !entry->second.pod.has_value())
      add(pod, v1::Changes::kPodsFieldNumber);
  }
  for (const GrantInFlight& entry : grants_ | std::views::values) {
    if (entry.pod.has_value()) add(*entry.pod, v1::Changes::kPodsFieldNumber);
    add(entry.grant, v1::Changes::kGrantsFieldNumber);
  }
  return status.ok() ? send(std::move(part), /*last=*/true) : status;
}

}  // namespace berth
