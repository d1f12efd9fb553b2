#include "core/cluster/cluster.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/kube/admission.h"
#include "core/kube/node_reader.h"
#include "core/kube/pod_reader.h"
#include "core/kube/quota_reader.h"

namespace berth {
namespace {

absl::Status Nameless(std::string_view kind) {
  return absl::InvalidArgumentError(
      absl::StrCat("a ", kind, ": metadata.name: is missing; name it"));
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
      pods_(catalog_, classes_, ledger_, placer_),
      waiting_(pods_, ledger_, placer_) {}

Pod Cluster::Read(const v1::Pod& object) {
  Pod pod = ReadPod(object, classes_, catalog_);
  if (gone_.Contains(pod.uid)) pod.held_because = "it has finished or been deleted";
  return pod;
}

v1::AdmitResponse Cluster::Admit(const v1::AdmitRequest& request) {
  const std::string_view namespace_name = NamespaceOrDefault(request.pod().metadata().namespace_());
  return berth::Admit(request, ready_ ? ledger_.quotas().Left(namespace_name) : Quota(), catalog_);
}

absl::Status Cluster::SetClass(const v1::PriorityClass& object) {
  if (object.metadata().name().empty()) return Nameless("priority class");
  classes_.Set(object);
  sent_classes_[object.metadata().name()] = {Store(object), snapshot_};
  return absl::OkStatus();
}

absl::Status Cluster::SetNode(const v1::Node& object) {
  const std::string& name = object.metadata().name();
  if (name.empty()) return Nameless("node");
  if (!ledger_.CanHold(name)) {
    return absl::InvalidArgumentError(absl::StrCat("node ", name, ": is past the limit of ",
                                                   kMaxNodes, " nodes; split the pool"));
  }
  Node node = ReadNode(object, catalog_);
  absl::Status status =
      node.fault.empty() ? absl::OkStatus() : absl::InvalidArgumentError(node.fault);
  ledger_.SetNode(std::move(node));
  sent_nodes_[name] = {Store(object), snapshot_};
  return status;
}

absl::Status Cluster::SetQuota(const v1::ResourceQuota& object) {
  if (object.metadata().name().empty()) return Nameless("resource quota");
  const std::string_view namespace_name = NamespaceOrDefault(object.metadata().namespace_());
  const std::string key = absl::StrCat(namespace_name, "/", object.metadata().name());
  Faults faults;
  sent_quotas_[key] = {Store(object), snapshot_, ReadQuota(object, settings(), faults)};
  RefreshQuota(namespace_name);
  return faults.any() ? absl::InvalidArgumentError(faults.Describe("resource quota " + key))
                      : absl::OkStatus();
}

absl::Status Cluster::SetPod(const v1::Pod& object) {
  const v1::ObjectMeta& metadata = object.metadata();
  if (IsFinished(object)) {
    gone_.Add(metadata.uid());
  } else if (gone_.Contains(metadata.uid())) {
    return absl::InvalidArgumentError(
        absl::StrCat("pod ", PodKey(metadata.namespace_(), metadata.name()),
                     ": metadata.uid: is of a pod that has finished or been deleted, so this "
                     "version is ignored; give a new pod a new uid"));
  }
  return pods_.Set(object, snapshot_);
}

void Cluster::RemoveQuota(std::string_view key) {
  if (sent_quotas_.erase(key) > 0) RefreshQuota(key.substr(0, key.find('/')));
}

void Cluster::RefreshQuota(std::string_view namespace_name) {
  const std::string prefix = absl::StrCat(namespace_name, "/");
  Quota lowest;
  for (auto next = sent_quotas_.lower_bound(prefix);
       next != sent_quotas_.end() && next->first.starts_with(prefix); ++next) {
    const Quota& limit = next->second.limit;
    if (lowest.empty()) lowest = limit;
    for (size_t vendor = 0; vendor < limit.size(); ++vendor) {
      lowest[vendor] = {std::min(lowest[vendor].memory_mib, limit[vendor].memory_mib),
                        std::min(lowest[vendor].cores, limit[vendor].cores)};
    }
  }
  ledger_.SetQuota(namespace_name, std::move(lowest));
}

void Cluster::RemoveClass(std::string_view name) {
  classes_.Remove(name);
  sent_classes_.erase(name);
}

void Cluster::RemoveNode(std::string_view name) {
  ledger_.RemoveNode(name);
  sent_nodes_.erase(name);
}

std::vector<v1::Problem> Cluster::Apply(const v1::Changes& changes, absl::Time now) {
  for (const std::string& name : changes.deleted_priority_classes()) RemoveClass(name);
  for (const std::string& name : changes.deleted_nodes()) RemoveNode(name);
  for (const std::string& key : changes.deleted_resource_quotas()) RemoveQuota(key);
  for (const v1::PodRef& ref : changes.deleted_pods()) pods_.Remove(ref);

  std::vector<v1::Problem> problems;
  const auto report = [&](std::string_view kind, const auto& identity, const absl::Status& status) {
    if (status.ok()) return;
    problems.push_back(MakeProblem(kind, identity.namespace_(), identity.name(), status.message()));
  };
  for (const v1::PriorityClass& object : changes.priority_classes()) {
    report("PriorityClass", object.metadata(), SetClass(object));
  }
  for (const v1::Node& object : changes.nodes()) report("Node", object.metadata(), SetNode(object));
  for (const v1::ResourceQuota& object : changes.resource_quotas()) {
    report("ResourceQuota", object.metadata(), SetQuota(object));
  }
  for (const v1::Pod& object : changes.pods()) {
    report("Pod", object.metadata(), SetPod(object));
  }
  for (const v1::PodRef& ref : changes.deleted_pods()) {
    // One batch may delete a pod and send it again.
    if (pods_.Find(ref) == nullptr) gone_.Add(ref.uid());
  }
  for (const v1::Grant& grant : changes.grants()) {
    report("Grant", grant.pod(), pods_.Restore(grant, now));
  }
  return problems;
}

void Cluster::BeginSnapshot() {
  ++snapshot_;
  // A snapshot has the last word on which pods exist.
  gone_ = {};
  ready_ = false;
}

void Cluster::EndSnapshot() {
  const auto unsent = [&](const absl::btree_map<std::string, Sent>& objects) {
    std::vector<std::string> names;
    for (const auto& [name, sent] : objects) {
      if (sent.snapshot != snapshot_) names.push_back(name);
    }
    return names;
  };
  pods_.RemoveUnsent(snapshot_);
  for (const std::string& name : unsent(sent_nodes_)) RemoveNode(name);
  for (const std::string& name : unsent(sent_classes_)) RemoveClass(name);
  for (const std::string& key : unsent(sent_quotas_)) RemoveQuota(key);
  ready_ = true;
}

std::vector<StoredObject> Cluster::StoredObjects() const {
  std::vector<StoredObject> objects;
  objects.reserve(sent_classes_.size() + sent_nodes_.size() + pods_.all().size());
  for (const auto& [name, sent] : sent_classes_) objects.push_back(sent.stored);
  for (const auto& [key, sent] : sent_quotas_) objects.push_back(sent.stored);
  // By id, which breaks ties between nodes.
  for (NodeId id = 0; id < ledger_.id_limit(); ++id) {
    const NodeBooks& books = ledger_.books(id);
    if (books.present()) objects.push_back(sent_nodes_.at(books.name()).stored);
  }
  for (const KnownPod& known : pods_.all()) {
    objects.push_back(known.stored);
    if (known.hold && known.hold->lease) objects.push_back(Store(pods_.Describe(*known.hold)));
  }
  return objects;
}

}  // namespace berth
