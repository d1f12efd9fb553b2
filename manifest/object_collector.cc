#include "manifest/object_collector.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/kube/annotations.h"
#include "core/kube/faults.h"
#include "core/kube/pod_reader.h"
#include "core/kube/unread.h"
#include "google/protobuf/arena.h"
#include "manifest/input_file.h"
#include "manifest/kubernetes_object.h"
#include "manifest/operator_workloads.h"
#include "manifest/storage_objects.h"

namespace berth {
namespace {

using Type = YamlNode::Type;

constexpr size_t kMaxNotes = 20;

// Workloads whose names do not end in "Job".
constexpr auto kWorkloadKinds = std::to_array<std::string_view>(
    {"CronWorkflow", "DaemonSet", "Deployment", "InferenceService", "JobSet", "LeaderWorkerSet",
     "RayCluster", "RayService", "ReplicaSet", "ReplicationController", "SparkApplication",
     "StatefulSet", "Workflow"});

// Of Kubernetes' own PodGroup.
constexpr auto kUnreadGroupFields = std::to_array<std::string_view>(
    {"disruptionMode", "parentCompositePodGroupName", "preemptionPolicy", "resourceClaims"});

bool HoldsContainers(const YamlNode& node) {
  return node["containers"].type == Type::kList ||
         std::ranges::any_of(node.entries,
                             [](const YamlEntry& entry) { return HoldsContainers(*entry.value); });
}

bool CreatesPods(std::string_view kind, const YamlNode& object) {
  return kind.ends_with("Job") || std::ranges::count(kWorkloadKinds, kind) > 0 ||
         HoldsContainers(object["spec"]);
}

}  // namespace

std::string_view KindOfItems(const YamlNode& list) {
  return absl::StripSuffix(list["kind"].text, "List");
}

void ObjectCollector::Add(std::string_view file, const YamlNode& object,
                          std::string_view implied_kind) {
  if (object.type == Type::kNull) return;
  const YamlNode& items = object.type == Type::kList ? object : object["items"];
  std::string_view kind = object["kind"].text;
  if (kind.empty()) kind = implied_kind;
  if (const ObjectKind* known = FindKind(kind, object)) {
    Collect(file, object, *known, absl::OkStatus());
    return;
  }
  if (runtimes_.Add(object, kind)) return;
  if (items.type == Type::kList) {
    for (const YamlEntry& item : items.entries) Add(file, *item.value, KindOfItems(object));
  } else if (IsBuiltIn(object) && object["spec"]["containers"].type != Type::kNull) {
    // It looks like a pod, and skipping it could make its node look emptier than it is.
    Collect(file, object, *FindKind("Pod", object),
            ErrorAtLine(file, object.line, "kind is " + Quoted(kind) + "; write kind: Pod"));
  } else if (IsBuiltIn(object) && object["status"]["allocatable"].type != Type::kNull) {
    Note(AtLine(file, object.line,
                "skipped an object whose kind is " + Quoted(kind) + "; write kind: Node"));
  } else if (kind.empty()) {
    Note(AtLine(file, object.line, "skipped an object with no kind"));
  } else if (kind.ends_with("List") && items.type != Type::kNull) {
    Note(AtLine(file, items.line, "skipped items, which must be a list"));
  } else if (kind == "TrainJob") {
    // This keeps its place in the order.
    CollectWorkload(object, kind, {.location = absl::StrCat(file, ":", object.line)});
    train_jobs_.emplace_back(file, object);
  } else if (std::optional<Workload> workload = ReadAnyWorkload(file, object, kind, kinds_)) {
    CollectWorkload(object, kind, *std::move(workload));
  } else if (CreatesPods(kind, object)) {
    ++skipped_workloads_[kind];
  }
}

void ObjectCollector::CollectWorkload(const YamlNode& object, std::string_view kind,
                                      Workload workload) {
  const YamlNode& metadata = object["metadata"];
  const auto identity_of = [&](std::string_view its_kind, std::string_view name) {
    return absl::StrCat(its_kind, " ", PodKey(metadata["namespace"].text, name));
  };
  std::string owner;
  for (const YamlEntry& entry : metadata["ownerReferences"].entries)
    owner = identity_of((*entry.value)["kind"].text, (*entry.value)["name"].text);
  const std::string& name = metadata["name"].text;
  const std::string identity = identity_of(absl::StrCat(kind, workload.group ? " of Volcano" : ""),
                                           name.empty() ? workload.location : name);
  for (const std::string& note : workload.notes) Note(absl::StrCat(workload.location, ": ", note));
  for (const Workload::Replicas& replicas : workload.replicas)
    NoteUnknownAnnotations(workload.location, replicas.pattern.metadata());
  workloads_.Add(identity, std::move(owner), manifests_.objects.pods_size(), std::move(workload));
}

void ObjectCollector::Collect(std::string_view file, const YamlNode& node, const ObjectKind& kind,
                              absl::Status error) {
  const google::protobuf::Reflection& reflection = *v1::Changes::GetReflection();
  v1::Changes& objects = manifests_.objects;
  const int count = reflection.FieldSize(objects, kind.field());
  const std::string location = absl::StrCat(file, ":", node.line);

  // Reflection leaves every map in two forms, so the object is built here and only a copy is kept.
  google::protobuf::Arena arena;
  google::protobuf::Message& object = *kind.New(arena);
  error.Update(FillKubernetesObject(file, node, object));
  // Its devices and requests have other fields, which would be dropped unnoticed.
  if (node["apiVersion"].text == "resource.k8s.io/v1beta1" && kind.name() != "DeviceClass")
    error = ErrorAtLine(file, node.line, "apiVersion is too old; convert it to resource.k8s.io/v1");
  v1::ObjectMeta& metadata = MetadataOf(object);
  NoteUnknownAnnotations(location, metadata);
  if (const auto* quota = dynamic_cast<const v1::ResourceQuota*>(&object)) {
    NoteOnce(location, NotesOnIdleLimits(*quota));
    NoteOnce(location, NotesOnApiServerLimits(*quota));
  }
  for (const std::string_view key : kUnreadGroupFields) {
    if (kind.name() == "PodGroup" && node["spec"][key].type != Type::kNull)
      Note(absl::StrCat(location, ": spec.", key, " of a PodGroup has no effect in Berth"));
  }

  const std::string& prefix = node["metadata"]["generateName"].text;
  if (metadata.name().empty() && (kind.name() != "Pod" || prefix.empty())) {
    error.Update(ErrorAtLine(file, node.line, "metadata.name is missing; give the object a name"));
    metadata.set_name(absl::StrCat("unnamed-", count + 1, "@", location));
  }
  if (!error.ok()) {
    if (kind.skip_if_invalid) {
      Note(absl::StrCat(error.message(), "; skipped ", kind.name(), " ", Quoted(metadata.name())));
      return;
    }
    (*metadata.mutable_annotations())[kUnreadableAnnotation] = error.message();
  }
  if (metadata.name().empty()) {
    unnamed_pods_.emplace_back(count, prefix);
    reflection.AddMessage(&objects, kind.field())->CopyFrom(object);
    return;
  }

  Identity identity{kind.name(), "", metadata.name()};
  if (kind.namespaced) std::get<1>(identity) = NamespaceOrDefault(metadata.namespace_());
  const auto [entry, is_new] = origins_.try_emplace(std::move(identity), count, location);
  Origin& origin = entry->second;
  if (is_new) {
    reflection.AddMessage(&objects, kind.field());
  } else if (kind.has_binding && metadata.uid().empty() && error.ok() &&
             !MetadataOf(
                  *reflection.MutableRepeatedMessage(&objects, kind.field(), origin.position))
                  .uid()
                  .empty()) {
    return;
  } else {
    Note(absl::StrCat(location, ": ", kind.name(), " ", Quoted(metadata.name()),
                      " replaces the one at ", std::exchange(origin.location, location)));
  }
  reflection.MutableRepeatedMessage(&objects, kind.field(), origin.position)->CopyFrom(object);
}

// Each key gets one note, however many objects have it.
void ObjectCollector::NoteUnknownAnnotations(std::string_view location,
                                             const v1::ObjectMeta& metadata) {
  NoteOnce(location, NotesOnKeys(metadata));
}

void ObjectCollector::NoteOnce(std::string_view location, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    if (noted_.insert(note).second) Note(absl::StrCat(location, ": ", note));
  }
}

// Runs last, when every name that it must avoid is known.
void ObjectCollector::GenerateNames() {
  absl::flat_hash_map<std::string, int> last_numbers;
  for (const auto& [position, prefix] : unnamed_pods_) {
    v1::Pod& pod = *manifests_.objects.mutable_pods(position);
    do {
      pod.mutable_metadata()->set_name(absl::StrCat(prefix, ++last_numbers[prefix]));
    } while (!origins_
                  .try_emplace({"Pod", std::string(NamespaceOrDefault(pod.metadata().namespace_())),
                                pod.metadata().name()})
                  .second);
  }
}

void ObjectCollector::Note(std::string note) {
  if (manifests_.notes.size() < kMaxNotes) {
    manifests_.notes.push_back(std::move(note));
  } else {
    ++dropped_notes_;
  }
}

Manifests ObjectCollector::Finish(absl::Span<const v1::Changes* const> base) && {
  for (const auto& [file, job] : train_jobs_) {
    if (std::optional<Workload> workload = runtimes_.Read(file, job, kinds_)) {
      CollectWorkload(job, "TrainJob", *std::move(workload));
    } else {
      ++skipped_workloads_["TrainJob"];
    }
  }
  GenerateNames();
  std::move(workloads_).Expand(base, config_, manifests_.objects);
  DropReappliedStorage(base, manifests_.objects);
  if (dropped_notes_ > 0) {
    manifests_.notes.push_back(absl::StrCat(dropped_notes_, " more notes are left out"));
  }
  if (!skipped_workloads_.empty()) {
    const auto counted = [](std::string* out, const auto& kind_and_count) {
      absl::StrAppend(out, kind_and_count.first, " (", kind_and_count.second, ")");
    };
    manifests_.notes.push_back(absl::StrCat("skipped ",
                                            absl::StrJoin(skipped_workloads_, ", ", counted),
                                            ": give the pods that these would create"));
  }
  return std::move(manifests_);
}

}  // namespace berth
