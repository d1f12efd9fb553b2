#include "core/cluster/pods.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/base/prefetch.h"
#include "absl/strings/str_cat.h"
#include "core/kube/allocation_record.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/grant_annotations.h"
#include "core/kube/ownership.h"
#include "core/kube/pod_reader.h"
#include "core/kube/timestamp.h"
#include "core/ledger/transaction.h"

namespace berth {
namespace {

absl::Status PodFault(std::string_view key, const auto&... problem) {
  return absl::InvalidArgumentError(absl::StrCat("pod ", key, ": ", problem...));
}

std::string_view KeyOf(const KnownPod* known) { return known->pod->key; }

// Whether seats that were given to one version of a pod still describe the other.
bool SharesCarryOver(const Pod& from, const Pod& to) {
  return from.request->cards == to.request->cards && from.containers.size() == to.containers.size();
}

void KeepInQueue(const std::string& queue, Pod& pod) {
  pod.batch.admitted_queue = pod.batch.queue = queue;
  Labels& annotations = pod.meta.annotations;
  if (!pod.bound || annotations.Find(kAdmittedQueueAnnotation)) return;
  // As it will be read back from a snapshot.
  std::vector<Labels::Entry> entries(annotations.begin(), annotations.end());
  entries.emplace_back(kAdmittedQueueAnnotation, queue);
  annotations = Labels(std::move(entries));
}

}  // namespace

v1::PodRef RefTo(const Pod& pod) {
  v1::PodRef ref;
  ref.set_namespace_(pod.namespace_name());
  ref.set_name(pod.name());
  ref.set_uid(pod.uid);
  return ref;
}

v1::Eviction DescribeEviction(const Pod& pod, v1::Eviction::Rule rule, std::string_view reason) {
  v1::Eviction eviction;
  eviction.set_namespace_(pod.namespace_name());
  eviction.set_name(pod.name());
  eviction.set_reason(reason);
  eviction.set_rule(rule);
  if (!pod.uid.empty()) eviction.set_uid(pod.uid);
  return eviction;
}

v1::Eviction DescribeEviction(const Victim& victim) {
  v1::Eviction::Rule rule = v1::Eviction::RULE_PRIORITY;
  if (victim.ground == Ground::kReclaim) rule = v1::Eviction::RULE_RECLAIM;
  if (victim.ground == Ground::kOverrun) rule = v1::Eviction::RULE_OVERRUN;
  return DescribeEviction(*victim.place.allocation.pod, rule, victim.reason);
}

v1::Grant Pods::Describe(const Allocation& allocation, NodeId node,
                         const std::optional<Lease>& lease) const {
  v1::Grant grant;
  *grant.mutable_pod() = RefTo(*allocation.pod);
  grant.set_node(ledger_.info(node).name());
  for (const DeviceShare& device_share : allocation.device_shares) {
    v1::DeviceShare& share = *grant.add_devices();
    share.set_container(allocation.pod->containers[device_share.container].name);
    share.set_id(device_share.device_id);
    share.set_memory_mib(device_share.share.memory_mib);
    share.set_cores(device_share.share.cores);
    const Device* device = FindDevice(ledger_.info(node).node(), device_share);
    if (device != nullptr) DescribeCut(*device->kind, device_share.share, share);
  }
  if (lease) {
    grant.set_id(lease->grant_id);
    SetTimestamp(lease->end, *grant.mutable_lease_end_time());
    WriteBindAnnotations(allocation, ledger_.info(node).node(), lease->granted, catalog_.settings,
                         grant);
  }
  return grant;
}

void Pods::AppendStored(std::vector<StoredObject>& objects) const {
  finished_.AppendStored(objects);
  // Decisions wait meanwhile, and nearly all the time goes on cache misses. Following the list and
  // counting references would wait for each in turn, so a pass through the map fetches them first.
  for (const auto& [key, known] : by_key_) absl::PrefetchToLocalCacheForWrite(known->stored.get());
  objects.reserve(objects.size() + pods_.size() + granted_.size());
  for (const KnownPod& known : pods_) {
    objects.push_back(known.stored);
    if (known.hold && known.hold->lease) objects.push_back(Store(Describe(*known.hold)));
  }
}

std::optional<std::string> Pods::AdmittedQueueOf(const Pod& pod, bool has_group) const {
  const auto recorded = pod.meta.annotations.Find(kAdmittedQueueAnnotation);
  if (pod.bound && recorded) return std::string(*recorded);
  const KnownPod* known = Find(pod.key);
  if (known != nullptr && known->hold && SameUid(known->pod->uid, pod.uid)) {
    const BatchSpec& held = known->hold->pod->batch;
    if (known->hold->lease) return held.queue;
    if (pod.bound && held.admitted_queue) return held.admitted_queue;
    // A controller may give a group to a pod that runs already.
    if (pod.bound && held.gang.empty() && !held.queue.empty()) return held.queue;
  }
  // It was bound with no record, as by Volcano, so it stays where its group is first seen.
  return pod.bound && has_group ? std::optional(pod.batch.queue) : std::nullopt;
}

Pod Pods::Read(const v1::Pod& object) {
  Pod pod = ReadPod(object, classes_, catalog_);
  if (IsForeign(object, pod, scheduler_names_)) {
    MakeForeign(object, catalog_.settings, pod);
  } else if (!pod.batch.gang.empty()) {
    const PodGroup* group = objects_.FindGroup(pod.batch.gang);
    if (group != nullptr) ApplyGroup(*group, pod.batch);
    if (const auto queue = AdmittedQueueOf(pod, group != nullptr)) KeepInQueue(*queue, pod);
  }
  if (pod.bound && !ledger_.FindPresent(object.spec().node_name())) LeaveAlone(pod.batch);
  if (gone_.Contains(pod.uid)) pod.gated_because = "it has finished or been deleted";
  return pod;
}

const absl::flat_hash_set<KnownPod*>& Pods::MembersOf(std::string_view gang) const {
  static const auto& none = *new absl::flat_hash_set<KnownPod*>();
  const auto found = members_.find(gang);
  return found == members_.end() ? none : found->second;
}

void Pods::LeaveGang(KnownPod& known) {
  const auto gang = members_.find(known.pod->batch.gang);
  if (gang != members_.end() && gang->second.erase(&known) > 0 && gang->second.empty())
    members_.erase(gang);
}

void Pods::SetVersion(KnownPod& known, std::shared_ptr<const Pod> pod) {
  LeaveGang(known);
  known.pod = std::move(pod);
  if (!known.pod->batch.gang.empty()) members_[known.pod->batch.gang].insert(&known);
}

void Pods::Keep(KnownPod& known, const v1::Pod& object) {
  known.stored = Store(object, *known.pod);
  if (known.pod->fault.empty()) examples_.Add(known.pod->request, known.stored);
}

const KnownPod* Pods::Find(std::string_view key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &*found->second;
}

KnownPod* Pods::Find(const v1::PodRef& ref) {
  const auto found = by_key_.find(PodKey(ref.namespace_(), ref.name()));
  if (found == by_key_.end() || !SameUid(found->second->pod->uid, ref.uid())) return nullptr;
  return &*found->second;
}

KnownPod& Pods::FindOrAdd(const std::shared_ptr<const Pod>& pod) {
  if (const auto found = by_key_.find(pod->key); found != by_key_.end()) {
    if (SameUid(found->second->pod->uid, pod->uid)) return *found->second;
    // A name is used again only after its pod is gone.
    Erase(*found->second);
  }
  if (pod->fault.empty()) placer_.Observe(*pod);
  return *by_key_.emplace(pod->key, pods_.insert(pods_.end(), {pod})).first->second;
}

void Pods::Erase(KnownPod& known) {
  if (known.hold) placer_.ObserveDeparture();
  Unbook(known);
  pending_.erase(&known);
  LeaveGang(known);
  pods_.erase(by_key_.extract(known.pod->key).mapped());
}

void Pods::SetHold(KnownPod& known, std::optional<Hold> hold) {
  if (known.hold && known.hold->pod->batch.max_runtime)
    dues_.erase(dues_.find(known.hold->pod->batch.due));
  if (hold && hold->pod->batch.max_runtime) dues_.insert(hold->pod->batch.due);
  known.hold = std::move(hold);
}

void Pods::Unbook(KnownPod& known) {
  if (!known.hold) return;
  Transaction transaction(ledger_);
  transaction.Remove(known.hold->node, *known.hold->pod);
  std::move(transaction).Commit();
  ++departures_;
  SetHold(known, std::nullopt);
  known.record_fault.clear();
  granted_.erase(&known);
}

void Pods::Book(KnownPod& known, std::string_view node, Allocation allocation,
                std::optional<Lease> lease) {
  Hold hold{.pod = allocation.pod, .lease = lease};
  Transaction transaction(ledger_);
  if (known.hold) transaction.Remove(known.hold->node, *known.hold->pod);
  hold.node = transaction.Add(node, std::move(allocation));
  std::move(transaction).Commit();
  SetHold(known, std::move(hold));
  pending_.erase(&known);
  if (lease) {
    granted_.insert(&known);
  } else {
    granted_.erase(&known);
  }
}

// A caller outside Kubernetes may report a pod as bound without copying its grant's annotations.
std::optional<v1::Pod> Pods::WithHeldRecord(const v1::Pod& object, const Pod& pod,
                                            const KnownPod& known) const {
  const std::string& node = object.spec().node_name();
  if (!known.hold || ledger_.info(known.hold->node).name() != node ||
      !SharesCarryOver(*known.hold->pod, pod) ||
      HasRecord(pod.meta.annotations, catalog_.settings)) {
    return std::nullopt;
  }
  const StringMap records = RecordsOf(AllocationOf(*known.hold),
                                      ledger_.info(known.hold->node).node(), catalog_.settings);
  if (records.empty()) return std::nullopt;
  v1::Pod completed = object;
  for (const auto& [key, record] : records) {
    (*completed.mutable_metadata()->mutable_annotations())[key] = record;
  }
  return completed;
}

void Pods::BookBound(KnownPod& known, std::string_view node) {
  Faults faults;
  Allocation allocation =
      ReadRecords(known.pod, known.pod->meta.annotations, node, catalog_.settings, faults);
  if (allocation.device_shares.empty() && known.hold &&
      SharesCarryOver(*known.hold->pod, *known.pod)) {
    // Keeps the pod on the same plain cards, for those who watch the inventory.
    std::ranges::copy_if(AllocationOf(*known.hold).device_shares,
                         std::back_inserter(allocation.device_shares), &DeviceShare::plain);
  }
  Book(known, node, std::move(allocation), std::nullopt);
  known.record_fault = faults.Describe(absl::StrCat("pod ", known.pod->key));
}

// Brings the booking up to the pod's latest version, which is bound to `node` unless that is empty.
void Pods::Rebook(KnownPod& known, std::string_view node) {
  if (!node.empty()) {
    BookBound(known, node);
  } else if (known.hold && known.hold->pod->request->launch == known.pod->request->launch &&
             SharesCarryOver(*known.hold->pod, *known.pod)) {
    // The grant stands, and its cards' other residents see the pod's new labels.
    Book(known, ledger_.info(known.hold->node).name(),
         {known.pod, AllocationOf(*known.hold).device_shares}, known.hold->lease);
  }
}

void Pods::ReadAgain(std::vector<KnownPod*> pods) {
  std::ranges::sort(pods, {}, KeyOf);
  for (KnownPod* known : pods) {
    const v1::Pod object = StoredPod(known->stored);
    SetVersion(*known, std::make_shared<const Pod>(Read(object)));
    if (known->pod->batch.admitted_queue) known->stored = Store(object, *known->pod);
    Rebook(*known, object.spec().node_name());
  }
}

void Pods::ReadGangAgain(std::string_view gang) {
  ReadAgain({MembersOf(gang).begin(), MembersOf(gang).end()});
}

void Pods::ReadNodeAgain(std::string_view node) {
  const auto id = ledger_.ids_by_name().find(node);
  if (id == ledger_.ids_by_name().end()) return;
  std::vector<KnownPod*> bound;
  for (const auto& [pod, allocation] : ledger_.info(id->second).allocations()) {
    if (pod->bound) bound.push_back(&*by_key_.at(pod->key));
  }
  ReadAgain(std::move(bound));
}

void Pods::SetSchedulerNames(std::vector<std::string> names) {
  if (names == scheduler_names_) return;
  scheduler_names_ = std::move(names);
  std::vector<KnownPod*> all;
  all.reserve(pods_.size());
  for (KnownPod& known : pods_) all.push_back(&known);
  ReadAgain(std::move(all));
}

void Pods::Finish(const v1::Pod& object, uint64_t snapshot) {
  const Pod pod = Read(object);
  gone_.Add(pod.uid);
  if (KnownPod* known = Find(RefTo(pod))) Erase(*known);
  if (pod.batch.gang.empty() || Find(pod.key) != nullptr) return;
  // A victim that exits cleanly has not done its work, so it must not count towards the minimum.
  if (pod.terminating) {
    finished_.Remove(pod.key, pod.uid);
    return;
  }
  finished_.Set(pod, object.status().phase() == "Succeeded", Store(object, pod), snapshot);
}

absl::Status Pods::Set(const v1::Pod& object, uint64_t snapshot) {
  const v1::ObjectMeta& metadata = object.metadata();
  if (absl::Status named = CheckPodName(metadata.namespace_(), metadata.name()); !named.ok()) {
    return named;
  }
  if (IsFinished(object)) {
    Finish(object, snapshot);
    return absl::OkStatus();
  }
  auto pod = std::make_shared<const Pod>(Read(object));
  if (gone_.Contains(pod->uid)) {
    return PodFault(pod->key,
                    "metadata.uid: is of a pod that has finished or been deleted, so this "
                    "version is ignored; give a new pod a new uid");
  }
  finished_.Remove(pod->key, "");
  const std::string& node = object.spec().node_name();
  if (!ledger_.CanHold(node)) return PodFault(pod->key, "spec.nodeName: there are too many nodes");
  KnownPod& known = FindOrAdd(pod);
  const bool replaces_older_snapshot = std::exchange(known.sent_in, snapshot) != snapshot;

  if (node.empty() && known.bound()) {
    // No pod is ever unbound, so this is an old version. Without a uid it could be a new pod, which
    // only a snapshot may say.
    if (!pod->uid.empty() && pod->uid == known.pod->uid) return absl::OkStatus();
    if (!replaces_older_snapshot) {
      return PodFault(pod->key, "spec.nodeName: is empty, but the pod is bound; delete it first");
    }
    Unbook(known);
  }
  if (const std::optional<v1::Pod> completed = WithHeldRecord(object, *pod, known)) {
    return Set(*completed, snapshot);
  }
  SetVersion(known, pod);
  Keep(known, object);
  Rebook(known, node);
  if (!known.hold) pending_.insert(&known);
  const std::string& fault = pod->fault.empty() ? known.record_fault : pod->fault;
  return fault.empty() ? absl::OkStatus() : absl::InvalidArgumentError(fault);
}

void Pods::Remove(const v1::PodRef& ref) {
  if (KnownPod* known = Find(ref)) Erase(*known);
  finished_.Remove(PodKey(ref.namespace_(), ref.name()), ref.uid());
}

void Pods::Bury(const v1::PodRef& ref) {
  if (Find(ref) == nullptr) gone_.Add(ref.uid());
}

void Pods::RemoveUnsent(uint64_t snapshot) {
  finished_.RemoveUnsent(snapshot);
  // Through the map, whose cache misses overlap as the list's cannot.
  std::vector<KnownPod*> unsent;
  for (const auto& [key, known] : by_key_) {
    if (known->sent_in != snapshot) unsent.push_back(&*known);
  }
  std::ranges::sort(unsent, {}, KeyOf);
  for (KnownPod* known : unsent) {
    known->sent_in.reset();
    if (!granted_.contains(known)) Erase(*known);
  }
}

KnownPod& Pods::Grant(NodeId node, Allocation allocation, const v1::Pod* object, absl::Time now) {
  KnownPod& known = FindOrAdd(allocation.pod);
  SetVersion(known, allocation.pod);
  if (object != nullptr) Keep(known, *object);
  Book(known, ledger_.info(node).name(), std::move(allocation),
       Lease{++last_grant_id_, now, now + catalog_.settings.grant_lease});
  return known;
}

absl::Status Pods::Restore(const v1::Grant& grant, absl::Time now) {
  const std::string key = PodKey(grant.pod().namespace_(), grant.pod().name());
  KnownPod* known = Find(grant.pod());
  if (known == nullptr) return PodFault(key, "has a grant but is unknown; send the pod with it");
  if (known->bound()) return absl::OkStatus();
  if (grant.node().empty() || !ledger_.CanHold(grant.node())) {
    return PodFault(key, "its grant names no usable node; send the grant as Allocate gave it");
  }
  if (known->hold) {
    if (known->hold->lease->grant_id != grant.id()) {
      return PodFault(key, "already holds grant ", known->hold->lease->grant_id, ", not grant ",
                      grant.id(), "; release that one first");
    }
    Renew(*known, now);
    return absl::OkStatus();
  }
  Faults faults;
  const Labels annotations = ToLabels(grant.annotations());
  Book(*known, grant.node(),
       ReadRecords(known->pod, annotations, grant.node(), catalog_.settings, faults),
       Lease{grant.id(), GrantTimeOf(annotations, catalog_.settings).value_or(now),
             now + catalog_.settings.grant_lease});
  last_grant_id_ = std::max(last_grant_id_, grant.id());
  known->record_fault = faults.Describe(absl::StrCat("the grant of pod ", key));
  return faults.any() ? absl::InvalidArgumentError(known->record_fault) : absl::OkStatus();
}

void Pods::Renew(KnownPod& known, absl::Time now) const {
  absl::Time& end = known.hold->lease->end;
  end = std::max(end, now + catalog_.settings.grant_lease);
}

void Pods::Release(KnownPod& known) {
  if (known.sent_in) {
    Unbook(known);
    pending_.insert(&known);
    // It follows its PodGroup again.
    if (known.pod->batch.admitted_queue) ReadAgain({&known});
  } else {
    Erase(known);
  }
}

std::vector<KnownPod*> Pods::ExpiredGrants(absl::Time now) const {
  std::vector<KnownPod*> expired;
  for (KnownPod* known : granted_) {
    if (known->hold->lease->end + catalog_.settings.bind_grace < now) expired.push_back(known);
  }
  std::ranges::sort(expired, {}, KeyOf);
  return expired;
}

}  // namespace berth
