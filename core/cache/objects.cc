#include "core/cache/objects.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "berth/v1/batch.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/storage.pb.h"
#include "core/batch/queues.h"
#include "core/batch/topology.h"
#include "core/cache/describe.h"
#include "core/cache/dra_objects.h"
#include "core/cache/pod_table.h"
#include "core/cache/pod_updates.h"
#include "core/cache/pools.h"
#include "core/cache/stored_object.h"
#include "core/cache/usage_history.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_reader.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/faults.h"
#include "core/kube/group_status.h"
#include "core/kube/node_reader.h"
#include "core/kube/pod_reader.h"
#include "core/kube/quota_reader.h"
#include "core/kube/storage_reader.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/ledger/volume_ledger.h"
#include "core/model/batch.h"
#include "core/model/object_key.h"
#include "core/model/quota.h"
#include "core/model/shared_map.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace berth {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// How the engine keeps one kind of object. Pods are the only kind that is not a row of `kKinds`.
struct Kind {
  // As in messages to users.
  std::string_view noun;
  bool has_namespace = false;
  // The fields of `v1::Changes` with its objects, and with the keys of the deleted ones.
  int objects_field = 0;
  int deleted_field = 0;
  // Writes what the object means into the state, and adds what is wrong with it to the faults. A
  // null object has been deleted.
  void (*update)(const std::string& key, const Message* object, Faults& faults,
                 ClusterState& state) = nullptr;
  // Whether `plan` reports its faults.
  bool is_reported = false;

  const FieldDescriptor& field() const {
    return *v1::Changes::descriptor()->FindFieldByNumber(objects_field);
  }
  std::string_view name() const { return field().message_type()->name(); }
};

// Adapts a function that takes its own type of message.
template <typename Object,
          void (*kUpdate)(const std::string&, const Object*, Faults&, ClusterState&)>
void As(const std::string& key, const Message* object, Faults& faults, ClusterState& state) {
  kUpdate(key, google::protobuf::DownCastMessage<Object>(object), faults, state);
}

// Sets the entry to `read(*object)`, or erases it.
void SetOrErase(auto& map, const std::string& key, const auto* object, auto read) {
  if (object == nullptr) {
    map.erase(key);
  } else {
    map[key] = read(*object);
  }
}

void ReparseMembers(const std::string& gang, ClusterState& state) {
  const CachedPods& members = state.pods.MembersOf(gang).unfinished;
  ReparsePods({members.begin(), members.end()}, state);
}

void UpdateClass(const std::string& name, const v1::PriorityClass* object, Faults& /*faults*/,
                 ClusterState& state) {
  if (object == nullptr) {
    state.priority_classes.Edit().Remove(name);
  } else {
    state.priority_classes.Edit().Set(*object);
  }
  const std::optional<int32_t> value = state.priority_classes->ValueOf(name);
  const auto is_outdated = [&](const CachedPodGroup& cached) {
    return cached.group.priority_class == name && cached.group.priority != value;
  };
  for (const std::string& key : state.pod_groups.SortedKeys(is_outdated)) {
    state.pod_groups.Edit(key).group.priority = value;
    state.pods.NoteChange(key);
    ReparseMembers(key, state);
  }
}

void UpdateNode(const std::string& name, const v1::Node* object, Faults& faults,
                ClusterState& state) {
  Ledger& ledger = state.ledger;
  const bool was_present = ledger.FindPresent(name).has_value();
  if (object == nullptr) {
    ledger.RemoveNode(name);
  } else {
    ledger.SetNode(ReadNode(*object, PoolsNear(name, state.dra), state.catalog, faults));
  }

  const auto id = ledger.ids_by_name().find(name);
  if (id == ledger.ids_by_name().end()) return;
  state.usage.Edit().RecountNode(id->second, state);

  // A bound pod counts in its queue only while its node is in the pool.
  if (was_present == ledger.FindPresent(name).has_value()) return;
  std::vector<const CachedPod*> bound;
  for (const auto& [pod, allocation] : ledger.info(id->second).allocations()) {
    if (pod->bound) bound.push_back(state.pods.Find(pod->key));
  }
  ReparsePods(std::move(bound), state);
}

void UpdateQuota(const std::string& key, const v1::ResourceQuota* object, Faults& faults,
                 ClusterState& state) {
  SetOrErase(state.quotas.Edit(), key, object,
             [&](const auto& quota) { return ReadQuota(quota, state.settings(), faults); });
  const std::string_view prefix = PrefixOfKey(key);
  std::vector<ScopedQuota> quotas;
  for (auto next = state.quotas->lower_bound(prefix);
       next != state.quotas->end() && next->first.starts_with(prefix); ++next) {
    if (!next->second.limit.empty()) quotas.push_back(next->second);
  }
  state.ledger.SetQuotas(NamespaceOfKey(key), std::move(quotas));
}

void UpdateQueue(const std::string& name, const v1::Queue* object, Faults& faults,
                 ClusterState& state) {
  SetOrErase(state.queue_specs.Edit(), name, object,
             [&](const auto& queue) { return ReadQueue(queue, state.catalog.names, faults); });
  state.queue_tree = nullptr;
}

void UpdatePodGroup(const std::string& key, const v1::PodGroup* object, Faults& faults,
                    ClusterState& state) {
  bool changes_members = true;
  if (object == nullptr) {
    state.pod_groups.Erase(key);
  } else {
    CachedPodGroup& cached = state.pod_groups.Edit(key);
    const bool is_new = cached.arrival == 0;
    if (is_new) cached.arrival = ++state.pod_group_arrivals;
    const PodGroup before = std::exchange(
        cached.group, ReadGroup(*object, *state.priority_classes, state.catalog.names, faults));

    cached.group.fault = faults.Describe("pod group " + key);
    cached.api_version = object->api_version();
    cached.status = object->status();
    cached.has_used_min_resources &= before.min_resources == cached.group.min_resources;
    if (is_new) cached.has_used_min_resources = HasUsedMinResources(cached.status);
    changes_members = before.queue != cached.group.queue ||
                      before.priority != cached.group.priority ||
                      before.topology != cached.group.topology ||
                      before.sub_group_policies != cached.group.sub_group_policies;
  }
  if (changes_members) ReparseMembers(key, state);
  state.UpdateMinResources(key, nullptr);
  state.pods.NoteChange(key);
}

void UpdateHyperNode(const std::string& name, const v1::HyperNode* object, Faults& faults,
                     ClusterState& state) {
  HyperNodes& all = state.hyper_nodes.Edit();
  SetOrErase(all.by_name, name, object,
             [&](const auto& node) { return ReadHyperNode(node, faults); });
  ++all.version;
}

void UpdateBudget(const std::string& key, const v1::PodDisruptionBudget* object, Faults& faults,
                  ClusterState& state) {
  const uint64_t before = state.budgets->version();
  state.budgets.Edit().Set(
      key, object == nullptr ? std::nullopt : std::optional(ReadBudget(*object, faults)));
  if (state.budgets->version() == before) return;
  std::vector<const CachedPod*> pending;
  std::ranges::copy_if(state.pods.pending(), std::back_inserter(pending), [&](const CachedPod* c) {
    const Pod& pod = *c->pod;
    return pod.namespace_name() == NamespaceOfKey(key) &&
           (!pod.batch.may_borrow || !state.budgets->CouldEverEvict(pod));
  });
  ReparsePods(std::move(pending), state);
}

void UpdateNamespace(const std::string& name, const v1::Namespace* object, Faults& /*faults*/,
                     ClusterState& state) {
  state.ledger.SetNamespace(name, object == nullptr
                                      ? std::nullopt
                                      : std::optional(ToLabels(object->metadata().labels())));
  const Labels annotations =
      object == nullptr ? Labels() : ToLabels(object->metadata().annotations());
  const std::string_view queue = NamedQueue(annotations).value_or(kDefaultQueue);
  if (queue == state.DefaultQueueOf(name)) return;
  if (queue == kDefaultQueue) {
    state.namespace_queues.Erase(name);
  } else {
    state.namespace_queues.Edit(name) = {std::string(queue)};
    // Building it again also tells whether that queue takes the pods.
    state.queue_tree = nullptr;
  }
  const auto is_inside = [&](const CachedPod& c) { return c.pod->namespace_name() == name; };
  ReparsePods(state.pods.List(is_inside), state);
  for (const std::string& key : state.pod_groups.SortedKeys(
           [](const CachedPodGroup& cached) { return cached.group.queue.empty(); })) {
    if (NamespaceOfKey(key) != name) continue;
    state.UpdateMinResources(key, nullptr);
    state.pods.NoteChange(key);
  }
}

// For a storage object, which `kRead` reads and `kSet` keeps.
template <typename Object, auto kRead, auto kSet>
void UpdateStorage(const std::string& key, const Message* object, Faults& faults,
                   ClusterState& state) {
  const auto* typed = google::protobuf::DownCastMessage<Object>(object);
  (state.ledger.EditVolumes().*kSet)(
      key, typed == nullptr ? std::nullopt : std::optional(kRead(*typed, faults)));
}

using Changes = v1::Changes;

// In the order in which they are applied, all before the pods.
constexpr Kind kKinds[] = {
    {"priority class", false, Changes::kPriorityClassesFieldNumber,
     Changes::kDeletedPriorityClassesFieldNumber, As<v1::PriorityClass, UpdateClass>},
    {"node", false, Changes::kNodesFieldNumber, Changes::kDeletedNodesFieldNumber,
     As<v1::Node, UpdateNode>},
    {"resource quota", true, Changes::kResourceQuotasFieldNumber,
     Changes::kDeletedResourceQuotasFieldNumber, As<v1::ResourceQuota, UpdateQuota>},
    {"queue", false, Changes::kQueuesFieldNumber, Changes::kDeletedQueuesFieldNumber,
     As<v1::Queue, UpdateQueue>},
    {"pod group", true, Changes::kPodGroupsFieldNumber, Changes::kDeletedPodGroupsFieldNumber,
     As<v1::PodGroup, UpdatePodGroup>, true},
    {"hyper node", false, Changes::kHyperNodesFieldNumber, Changes::kDeletedHyperNodesFieldNumber,
     As<v1::HyperNode, UpdateHyperNode>, true},
    {"disruption budget", true, Changes::kDisruptionBudgetsFieldNumber,
     Changes::kDeletedDisruptionBudgetsFieldNumber, As<v1::PodDisruptionBudget, UpdateBudget>,
     true},
    {"namespace", false, Changes::kNamespacesFieldNumber, Changes::kDeletedNamespacesFieldNumber,
     As<v1::Namespace, UpdateNamespace>},
    {"storage class", false, Changes::kStorageClassesFieldNumber,
     Changes::kDeletedStorageClassesFieldNumber,
     UpdateStorage<v1::StorageClass, ReadStorageClass, &VolumeLedger::SetClass>, true},
    {"CSI driver", false, Changes::kCsiDriversFieldNumber, Changes::kDeletedCsiDriversFieldNumber,
     UpdateStorage<v1::CSIDriver, ReadCsiDriver, &VolumeLedger::SetDriver>},
    {"CSI node", false, Changes::kCsiNodesFieldNumber, Changes::kDeletedCsiNodesFieldNumber,
     UpdateStorage<v1::CSINode, ReadAttachLimits, &VolumeLedger::SetAttachLimits>, true},
    {"storage capacity", true, Changes::kCsiStorageCapacitiesFieldNumber,
     Changes::kDeletedCsiStorageCapacitiesFieldNumber,
     UpdateStorage<v1::CSIStorageCapacity, ReadStorageCapacity, &VolumeLedger::SetCapacity>, true},
    {"volume", false, Changes::kPersistentVolumesFieldNumber,
     Changes::kDeletedPersistentVolumesFieldNumber,
     UpdateStorage<v1::PersistentVolume, ReadVolume, &VolumeLedger::SetVolume>, true},
    {"volume claim", true, Changes::kPersistentVolumeClaimsFieldNumber,
     Changes::kDeletedPersistentVolumeClaimsFieldNumber,
     UpdateStorage<v1::PersistentVolumeClaim, ReadClaim, &VolumeLedger::SetClaim>, true},
    {"device class", false, Changes::kDeviceClassesFieldNumber,
     Changes::kDeletedDeviceClassesFieldNumber, As<v1::DeviceClass, UpdateDeviceClass>, true},
    {"device taint rule", false, Changes::kDeviceTaintRulesFieldNumber,
     Changes::kDeletedDeviceTaintRulesFieldNumber, As<v1::DeviceTaintRule, UpdateTaintRule>, true},
    {"resource slice", false, Changes::kResourceSlicesFieldNumber,
     Changes::kDeletedResourceSlicesFieldNumber, As<v1::ResourceSlice, UpdateSlice>},
    {"resource claim template", true, Changes::kResourceClaimTemplatesFieldNumber,
     Changes::kDeletedResourceClaimTemplatesFieldNumber,
     As<v1::ResourceClaimTemplate, UpdateClaimTemplate>, true},
    {"resource claim", true, Changes::kResourceClaimsFieldNumber,
     Changes::kDeletedResourceClaimsFieldNumber, As<v1::ResourceClaim, UpdateResourceClaim>, true},
};

bool IsNode(const Kind& kind) { return kind.objects_field == Changes::kNodesFieldNumber; }

v1::Problem ProblemOf(const Kind& kind, std::string_view key, std::string_view message) {
  if (!kind.has_namespace) return MakeProblem(kind.name(), "", key, message);
  return MakeProblem(kind.name(), NamespaceOfKey(key), NameOfKey(key), message);
}

void Set(const Kind& kind, const Message& object, ClusterState& state,
         std::vector<v1::Problem>& problems) {
  const v1::ObjectMeta& metadata = MetadataOf(object);
  const std::string key =
      kind.has_namespace ? PodKey(metadata.namespace_(), metadata.name()) : metadata.name();
  Faults faults;
  if (metadata.name().empty()) {
    faults.Add("metadata.name", "is missing; name it");
  } else if (IsNode(kind) && !state.ledger.HasRoomForNode(key)) {
    faults.Add("", absl::StrCat("is past the limit of ", kMaxNodes, " nodes; split the pool"));
  }
  const bool is_kept = !faults.any();
  NoteUnreadable(metadata, faults);
  if (is_kept) kind.update(key, &object, faults, state);
  const std::string fault = faults.Describe(
      metadata.name().empty() ? absl::StrCat("a ", kind.noun) : absl::StrCat(kind.noun, " ", key));
  if (is_kept)
    state.sent.Edit()[kind.name()].Edit(key) = {Store(object, kind.objects_field), state.snapshot,
                                                fault};
  if (faults.any()) problems.push_back(ProblemOf(kind, key, fault));
}

void Remove(const Kind& kind, const std::string& key, ClusterState& state) {
  Faults none;
  if (state.sent.Edit()[kind.name()].Erase(key)) kind.update(key, nullptr, none, state);
}

void RefreshQueues(ClusterState& state) {
  const std::shared_ptr<const Queues> before = state.queue_tree;
  if (state.RefreshQueues())
    ReparsePods({state.pods.pending().begin(), state.pods.pending().end()}, state);
  if (state.queue_tree == before) return;
  absl::flat_hash_map<std::string, bool> changed;
  state.namespace_queues.ForEach([&](const std::string& name, const auto& queue) {
    const bool takes = state.queues().IsFor(queue.name, name);
    if (takes != queue.takes_its_pods) changed[name] = takes;
  });
  for (const auto& [name, takes] : changed)
    state.namespace_queues.Edit(name).takes_its_pods = takes;
  if (changed.empty()) return;
  const auto is_inside = [&](const CachedPod& c) {
    return changed.contains(c.pod->namespace_name());
  };
  ReparsePods(state.pods.List(is_inside), state);
}

// It is no fault of the queue, as such nodes may be yet to come.
void ReportUnknownModels(const Queues& queues, std::vector<v1::Problem>& problems) {
  for (size_t r = 0; r < queues.resources().size() && !queues.kinds().empty(); ++r) {
    const Interned<Resource>& key = queues.resources()[r];
    if (key->role != Resource::Role::kModelKey || !queues.ModelsOf(r).empty()) continue;
    absl::btree_set<std::string_view> models;
    for (const Interned<DeviceKind>& kind : queues.kinds())
      models.insert(absl::StripAsciiWhitespace(kind->model_resource->words));
    for (const Queues::Queue& queue : queues.all()) {
      const QueueSpec& spec = queue.spec;
      const auto has_key = [&](const QueueAmounts* listed) {
        return std::ranges::count(*listed, key, &Resources::Entry::first) > 0;
      };
      if (std::ranges::none_of(std::array{&spec.capability, &spec.deserved, &spec.guarantee},
                               has_key))
        continue;
      problems.push_back(MakeProblem(
          "Queue", "", spec.name,
          absl::StrCat("queue ", spec.name, ": ", key->name,
                       ": names no card of the cluster; write words of one of its models: ",
                       absl::StrJoin(models, ", "))));
    }
  }
}

// A queue's parent may be in the same batch, so this waits until all of them are set.
void ReportStrayQueues(const Changes& changes, const ClusterState& state,
                       std::vector<v1::Problem>& problems) {
  for (const v1::Queue& object : changes.queues()) {
    const std::string& name = object.metadata().name();
    const auto stray = state.queues().faults().find(name);
    if (stray == state.queues().faults().end() || name.empty() ||
        !state.SentOf("Queue").Find(name)->fault.empty())
      continue;
    problems.push_back(MakeProblem("Queue", "", name, stray->second));
  }
}

bool HasUnknownClass(const CachedPodGroup& cached) {
  return !cached.group.priority_class.empty() && !cached.group.priority;
}

// It is no fault of the group, which runs meanwhile.
v1::Problem UnknownClassOf(const std::string& key, const ClusterState& state) {
  return MakeProblem(
      "PodGroup", NamespaceOfKey(key), NameOfKey(key),
      absl::StrCat("pod group ", key,
                   ": spec.priorityClassName: ", Quoted(state.FindPodGroup(key)->priority_class),
                   " is unknown, so its pods' own priorities count; add that PriorityClass"));
}

void ReportUnknownClasses(const Changes& changes, const ClusterState& state,
                          std::vector<v1::Problem>& problems) {
  for (const v1::PodGroup& object : changes.pod_groups()) {
    const std::string key = PodKey(object.metadata().namespace_(), object.metadata().name());
    const CachedPodGroup* cached = state.pod_groups.Find(key);
    if (cached != nullptr && HasUnknownClass(*cached))
      problems.push_back(UnknownClassOf(key, state));
  }
}

void SetSchedulerNames(std::vector<std::string> names, ClusterState& state) {
  state.scheduler_names_sent_in = state.snapshot;
  if (names == *state.scheduler_names) return;
  state.scheduler_names.Edit() = std::move(names);
  ReparsePods(state.pods.List(), state);
}

// A workload has a promise only while the cluster is large enough to keep it.
void RefreshPromises(ClusterState& state) {
  absl::btree_map<std::string, std::shared_ptr<const Pod>> by_gang;
  for (const CachedPod* cached : state.pods.pending()) {
    const BatchSpec& batch = cached->pod->batch;
    if (batch.workload != nullptr && !batch.workload->resources.empty())
      by_gang.try_emplace(batch.gang, cached->pod);
  }
  for (const auto& [gang, pod] : by_gang) state.UpdateMinResources(gang, pod.get());
}

}  // namespace

std::vector<v1::Problem> ApplyChanges(const Changes& changes, absl::Time now, ClusterState& state) {
  const google::protobuf::Reflection& reflection = *Changes::GetReflection();
  // Most batches have only pods, so only the fields that are set are visited.
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(changes, &fields);
  const auto for_each_in = [&](int number, auto visit) {
    const auto field = std::ranges::find(fields, number, &FieldDescriptor::number);
    for (int i = 0; field != fields.end() && i < reflection.FieldSize(changes, *field); ++i)
      visit(*field, i);
  };

  state.changed_at = now;
  const double cards = state.ledger.queues().capacity().CountCards();
  for (const Kind& kind : kKinds) {
    for_each_in(kind.deleted_field, [&](const FieldDescriptor* field, int i) {
      Remove(kind, reflection.GetRepeatedString(changes, field, i), state);
    });
  }
  for (const v1::PodRef& ref : changes.deleted_pods()) RemovePod(ref, state);
  if (const auto& names = changes.scheduler_names(); !names.empty())
    SetSchedulerNames({names.begin(), names.end()}, state);

  std::vector<v1::Problem> problems;
  for (const Kind& kind : kKinds) {
    for_each_in(kind.objects_field, [&](const FieldDescriptor* field, int i) {
      Set(kind, reflection.GetRepeatedMessage(changes, field, i), state, problems);
    });
  }
  RefreshDra(state);
  RefreshQueues(state);
  if (state.ledger.queues().capacity().CountCards() != cards) RefreshPromises(state);
  ReportStrayQueues(changes, state, problems);
  ReportUnknownClasses(changes, state, problems);

  const auto report = [&](std::string_view kind, const auto& identity, const absl::Status& status) {
    if (status.ok()) return;
    problems.push_back(MakeProblem(kind, identity.namespace_(), identity.name(), status.message()));
  };
  for (const v1::Pod& object : changes.pods())
    report("Pod", object.metadata(), SetPod(object, state));
  // Only now, as one batch may delete a pod and send it again.
  for (const v1::PodRef& ref : changes.deleted_pods()) {
    if (!ref.uid().empty() && state.pods.Find(ref) == nullptr) state.pods.AddTombstone(ref.uid());
  }
  for (const v1::Grant& grant : changes.grants())
    report("Grant", grant.pod(), RestoreGrant(grant, now, state));
  return problems;
}

void BeginSnapshot(ClusterState& state) {
  ++state.snapshot;
  state.ready = false;
  // A snapshot has the last word on which pods exist.
  state.pods.ClearTombstones();
}

void EndSnapshot(ClusterState& state) {
  RemoveUnsentPods(state);
  if (state.scheduler_names_sent_in != state.snapshot) SetSchedulerNames({}, state);
  const auto is_unsent = [&](const SentObject& sent) { return sent.sent_in != state.snapshot; };
  for (const Kind& kind : kKinds) {
    for (const std::string& key : state.SentOf(kind.name()).SortedKeys(is_unsent))
      Remove(kind, key, state);
  }
  RefreshDra(state);
  RefreshQueues(state);
  RefreshPromises(state);
  state.ready = true;
}

Snapshot ListObjects(const ClusterState& state) {
  std::vector<StoredObject> objects;
  if (!state.scheduler_names->empty())
    objects.push_back(StoreSchedulerNames(*state.scheduler_names));
  const auto add_by_key = [&](const auto& map) {
    for (const std::string& key : map.SortedKeys([](const auto&) { return true; }))
      objects.push_back(map.Find(key)->stored);
  };
  for (const Kind& kind : kKinds) {
    if (!IsNode(kind)) add_by_key(state.SentOf(kind.name()));
  }
  // By id, which breaks ties between nodes.
  for (NodeId id = 0; id < state.ledger.id_limit(); ++id) {
    const NodeInfo& info = state.ledger.info(id);
    if (info.known()) objects.push_back(state.SentOf("Node").Find(info.name())->stored);
  }
  add_by_key(state.pods.finished());
  for (const CachedPod* cached : state.pods.List()) {
    objects.push_back(cached->stored);
    if (!cached->assigned || cached->bound()) continue;
    objects.push_back(Store(DescribeGrant(*cached->assigned, state), Changes::kGrantsFieldNumber));
  }
  return Snapshot(std::move(objects));
}

std::vector<v1::Problem> StandingProblems(const ClusterState& state) {
  std::vector<v1::Problem> problems;
  const Queues& queues = state.queues();
  for (const auto& [name, fault] : queues.faults())
    problems.push_back(MakeProblem("Queue", "", name, fault));
  ReportUnknownModels(queues, problems);
  for (const Kind& kind : kKinds) {
    if (!kind.is_reported) continue;
    const SharedMap<std::string, SentObject>& sent = state.SentOf(kind.name());
    for (const std::string& key :
         sent.SortedKeys([](const SentObject& o) { return !o.fault.empty(); })) {
      problems.push_back(ProblemOf(kind, key, sent.Find(key)->fault));
    }
  }
  std::ranges::move(DeviceProblems(state), std::back_inserter(problems));
  const auto has_unknown_queue = [&](const CachedPodGroup& cached) {
    return !cached.group.queue.empty() && !queues.Find(cached.group.queue);
  };
  for (const std::string& key : state.pod_groups.SortedKeys(has_unknown_queue)) {
    problems.push_back(MakeProblem("PodGroup", NamespaceOfKey(key), NameOfKey(key),
                                   absl::StrCat("pod group ", key, ": spec.queue: ",
                                                queues.WhyClosed(state.FindPodGroup(key)->queue))));
  }
  for (const std::string& key : state.pod_groups.SortedKeys(HasUnknownClass))
    problems.push_back(UnknownClassOf(key, state));
  return problems;
}

}  // namespace berth
