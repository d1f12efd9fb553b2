#include "core/cluster/cluster.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/kube/admission.h"
#include "core/kube/annotations.h"
#include "core/kube/node_reader.h"
#include "core/kube/pod_reader.h"
#include "core/kube/quota_reader.h"
#include "core/model/object_key.h"

namespace berth {
namespace {

struct KindNames {
  std::string_view message;
  std::string_view noun;
  bool has_namespace = false;
};

constexpr std::array<KindNames, 7> kKindNames = {
    {{"PriorityClass", "priority class"},
     {"Node", "node"},
     {"ResourceQuota", "resource quota", true},
     {"Queue", "queue"},
     {"PodGroup", "pod group", true},
     {"HyperNode", "hyper node"},
     {"PodDisruptionBudget", "disruption budget", true}}};

v1::Problem ProblemOf(const KindNames& kind, std::string_view key, std::string_view message) {
  if (!kind.has_namespace) return MakeProblem(kind.message, "", key, message);
  return MakeProblem(kind.message, NamespaceOfKey(key), NameOfKey(key), message);
}

}  // namespace

v1::Problem MakeProblem(std::string_view kind, std::string_view namespace_name,
                        std::string_view name, std::string_view message) {
  v1::Problem problem;
  problem.set_kind(kind);
  problem.set_namespace_(namespace_name);
  problem.set_name(name);
  problem.set_message(message);
  return problem;
}

Cluster::Cluster(Catalog catalog)
    : catalog_(std::move(catalog)),
      placer_(catalog_.settings, ledger_),
      objects_(catalog_, classes_, ledger_),
      pods_(catalog_, classes_, objects_, ledger_, placer_),
      waiting_(catalog_.settings, pods_, objects_, ledger_, placer_) {}

v1::AdmitResponse Cluster::Admit(const v1::AdmitRequest& request) {
  const Pod pod = ReadPod(request.pod(), classes_, catalog_);
  return berth::Admit(request, pod, ledger_, ready_, catalog_);
}

void Cluster::Set(const std::string& /*name*/, const v1::PriorityClass& object,
                  Faults& /*faults*/) {
  classes_.Set(object);
}

void Cluster::Set(const std::string& name, const v1::Node& object, Faults& faults) {
  const bool joins = !ledger_.FindPresent(name);
  ledger_.SetNode(ReadNode(object, catalog_, faults));
  if (joins) pods_.ReadNodeAgain(name);
}

void Cluster::Set(const std::string& key, const v1::ResourceQuota& object, Faults& faults) {
  quotas_[key] = ReadQuota(object, settings(), faults);
  RefreshQuota(key);
}

void Cluster::Set(const std::string& key, const v1::PodGroup& object, Faults& faults) {
  if (objects_.Set(key, object, faults)) pods_.ReadGangAgain(key);
}

void Cluster::RefreshQuota(std::string_view key) {
  const std::string_view prefix = PrefixOfKey(key);
  std::vector<ScopedQuota> quotas;
  for (auto next = quotas_.lower_bound(prefix);
       next != quotas_.end() && next->first.starts_with(prefix); ++next) {
    if (!next->second.limit.empty()) quotas.push_back(next->second);
  }
  ledger_.SetQuotas(NamespaceOfKey(key), std::move(quotas));
}

template <typename Object>
void Cluster::SetAll(Kind kind, const google::protobuf::RepeatedPtrField<Object>& objects,
                     std::vector<v1::Problem>& problems) {
  const KindNames& names = kKindNames[kind];
  for (const Object& object : objects) {
    const v1::ObjectMeta& metadata = object.metadata();
    const std::string key =
        names.has_namespace ? PodKey(metadata.namespace_(), metadata.name()) : metadata.name();
    Faults faults;
    if (metadata.name().empty()) {
      faults.Add("metadata.name", "is missing; name it");
    } else if (kind == kNode && !ledger_.CanHold(key)) {
      faults.Add("", absl::StrCat("is past the limit of ", kMaxNodes, " nodes; split the pool"));
    }
    const bool is_kept = !faults.any();
    if (const auto why = metadata.annotations().find(kUnreadableAnnotation);
        why != metadata.annotations().end()) {
      faults.Add("", why->second);
    }
    if (is_kept) Set(key, object, faults);
    const std::string fault =
        faults.Describe(metadata.name().empty() ? absl::StrCat("a ", names.noun)
                                                : absl::StrCat(names.noun, " ", key));
    if (is_kept) sent_[kind][key] = {Store(object), snapshot_, fault};
    if (faults.any()) problems.push_back(ProblemOf(names, key, fault));
  }
}

void Cluster::Remove(Kind kind, const std::string& key) {
  if (sent_[kind].erase(key) == 0) return;
  switch (kind) {
    case kClass:
      classes_.Remove(key);
      break;
    case kNode:
      ledger_.RemoveNode(key);
      pods_.ReadNodeAgain(key);
      break;
    case kQuota:
      quotas_.erase(key);
      RefreshQuota(key);
      break;
    case kQueue:
      objects_.RemoveQueue(key);
      break;
    case kGroup:
      objects_.RemoveGroup(key);
      pods_.ReadGangAgain(key);
      break;
    case kHyperNode:
      objects_.RemoveHyperNode(key);
      break;
    default:
      objects_.RemoveBudget(key);
      break;
  }
}

// A queue's parent may be in the same batch, so this waits until all of them are set.
void Cluster::ReportStrayQueues(const v1::Changes& changes, std::vector<v1::Problem>& problems) {
  for (const v1::Queue& object : changes.queues()) {
    const std::string& name = object.metadata().name();
    const auto stray = objects_.queues().faults().find(name);
    const auto sent = sent_[kQueue].find(name);
    if (stray == objects_.queues().faults().end() || sent == sent_[kQueue].end() ||
        !sent->second.fault.empty())
      continue;
    problems.push_back(ProblemOf(kKindNames[kQueue], name, stray->second));
  }
}

std::vector<v1::Problem> Cluster::Apply(const v1::Changes& changes, absl::Time now) {
  const std::pair<Kind, const google::protobuf::RepeatedPtrField<std::string>&> deletions[] = {
      {kClass, changes.deleted_priority_classes()},   {kNode, changes.deleted_nodes()},
      {kQuota, changes.deleted_resource_quotas()},    {kQueue, changes.deleted_queues()},
      {kGroup, changes.deleted_pod_groups()},         {kHyperNode, changes.deleted_hyper_nodes()},
      {kBudget, changes.deleted_disruption_budgets()}};
  for (const auto& [kind, keys] : deletions) {
    for (const std::string& key : keys) Remove(kind, key);
  }
  for (const v1::PodRef& ref : changes.deleted_pods()) pods_.Remove(ref);

  if (const auto& names = changes.scheduler_names(); !names.empty()) {
    pods_.SetSchedulerNames({names.begin(), names.end()});
    names_sent_in_ = snapshot_;
  }
  std::vector<v1::Problem> problems;
  SetAll(kClass, changes.priority_classes(), problems);
  SetAll(kNode, changes.nodes(), problems);
  SetAll(kQuota, changes.resource_quotas(), problems);
  SetAll(kQueue, changes.queues(), problems);
  ReportStrayQueues(changes, problems);
  SetAll(kGroup, changes.pod_groups(), problems);
  SetAll(kHyperNode, changes.hyper_nodes(), problems);
  SetAll(kBudget, changes.disruption_budgets(), problems);

  const auto report = [&](std::string_view kind, const auto& identity, const absl::Status& status) {
    if (status.ok()) return;
    problems.push_back(MakeProblem(kind, identity.namespace_(), identity.name(), status.message()));
  };
  for (const v1::Pod& object : changes.pods())
    report("Pod", object.metadata(), pods_.Set(object, snapshot_));
  // Only now, as one batch may delete a pod and send it again.
  for (const v1::PodRef& ref : changes.deleted_pods()) pods_.Bury(ref);
  for (const v1::Grant& grant : changes.grants())
    report("Grant", grant.pod(), pods_.Restore(grant, now));

  if (!changes.queues().empty() || !changes.resource_quotas().empty()) waiting_.Stir();
  return problems;
}

std::vector<v1::Problem> Cluster::BatchProblems() {
  std::vector<v1::Problem> problems;
  const Queues& queues = objects_.queues();
  for (const auto& [name, fault] : queues.faults())
    problems.push_back(ProblemOf(kKindNames[kQueue], name, fault));
  for (const Kind kind : {kGroup, kHyperNode, kBudget}) {
    for (const auto& [key, sent] : sent_[kind]) {
      if (!sent.fault.empty()) problems.push_back(ProblemOf(kKindNames[kind], key, sent.fault));
    }
  }
  for (const auto& [key, known] : objects_.groups()) {
    if (known.group.queue.empty() || queues.Find(known.group.queue)) continue;
    problems.push_back(ProblemOf(
        kKindNames[kGroup], key,
        absl::StrCat("pod group ", key, ": spec.queue: ", queues.WhyClosed(known.group.queue))));
  }
  return problems;
}

void Cluster::BeginSnapshot() {
  ++snapshot_;
  pods_.BeginSnapshot();
  ready_ = false;
}

void Cluster::EndSnapshot() {
  pods_.RemoveUnsent(snapshot_);
  if (names_sent_in_ != snapshot_) pods_.SetSchedulerNames({});
  for (int kind = 0; kind < kKinds; ++kind) {
    std::vector<std::string> unsent;
    for (const auto& [key, sent] : sent_[kind]) {
      if (sent.snapshot != snapshot_) unsent.push_back(key);
    }
    for (const std::string& key : unsent) Remove(static_cast<Kind>(kind), key);
  }
  ready_ = true;
}

std::vector<StoredObject> Cluster::StoredObjects() const {
  std::vector<StoredObject> objects;
  objects.reserve(sent_[kNode].size() + pods_.all().size());
  if (!pods_.scheduler_names().empty())
    objects.push_back(StoreSchedulerNames(pods_.scheduler_names()));
  for (int kind = 0; kind < kKinds; ++kind) {
    if (kind == kNode) continue;
    for (const auto& [key, sent] : sent_[kind]) objects.push_back(sent.stored);
  }
  // By id, which breaks ties between nodes. Both maps are in the order of the names.
  std::vector<StoredObject> nodes(ledger_.id_limit());
  auto id = ledger_.ids_by_name().begin();
  for (const auto& [name, sent] : sent_[kNode]) {
    while (id->first != name) ++id;
    nodes[id->second] = sent.stored;
  }
  std::erase(nodes, nullptr);
  std::ranges::move(nodes, std::back_inserter(objects));
  pods_.AppendStored(objects);
  return objects;
}

}  // namespace berth
