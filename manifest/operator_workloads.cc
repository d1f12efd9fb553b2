#include "manifest/operator_workloads.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/faults.h"
#include "core/kube/workloads/formula.h"
#include "core/kube/workloads/reader.h"
#include "manifest/yaml_document.h"

namespace berth {
namespace {

// Each holds a copy of its template.
constexpr int64_t kMaxReplicaSets = 20'000;

YamlEntry EntryOf(std::string key, YamlNode value) {
  const int line = value.line;
  return {std::move(key), line, std::make_shared<const YamlNode>(std::move(value))};
}

// The object that a CronJob or the like would make. It takes its parent's name.
YamlNode ChildOf(const YamlNode& parent, const v1::WorkloadKind::Child& child,
                 const YamlDocument& document, const Formulas& read) {
  const auto at = [&](const std::string& path) {
    const std::vector<Document::Path> found = read.Find(path);
    return found.empty() ? YamlNode() : document.At(found[0]);
  };
  YamlNode metadata{.type = YamlNode::Type::kMapping, .line = parent.line};
  metadata.entries = {EntryOf("name", parent["metadata"]["name"]),
                      EntryOf("generateName", parent["metadata"]["generateName"]),
                      EntryOf("namespace", parent["metadata"]["namespace"]),
                      EntryOf("annotations", at(child.metadata())["annotations"])};
  return {.type = YamlNode::Type::kMapping,
          .line = parent.line,
          .entries = {
              EntryOf("apiVersion", {.type = YamlNode::Type::kScalar, .text = child.api_version()}),
              EntryOf("metadata", std::move(metadata)), EntryOf("spec", at(child.spec()))}};
}

Workload::Replicas ReplicasOf(const Workload& workload, const WorkloadSpec& spec, size_t position,
                              int32_t gang) {
  const PodSetSpec& set = spec.pod_sets[position];
  Workload::Replicas replicas{.pattern = set.pod,
                              .count = set.count,
                              .labels = spec.LabelsOf(absl::StrCat(gang)),
                              .requirements = set.exclusions,
                              .index_label = set.rule->index_label(),
                              .first_index = set.rule->first_index(),
                              .partition_size = set.rule->replica_label().empty() ? 0 : set.size,
                              .partition_label = set.rule->replica_label(),
                              .pod_set = position,
                              .gang = gang};
  replicas.labels.insert(set.labels.begin(), set.labels.end());
  v1::ObjectMeta& metadata = *replicas.pattern.mutable_metadata();
  const std::string number = spec.kind->gang_label().empty() ? "" : absl::StrCat("-", gang);
  metadata.set_name(absl::StrCat(workload.name, number, "-", set.role));
  metadata.set_namespace_(workload.namespace_name);
  metadata.clear_uid();
  for (const auto& [key, value] : replicas.labels) (*metadata.mutable_labels())[key] = value;
  return replicas;
}

void AddReplicas(const WorkloadSpec& spec, Workload& workload, Faults& faults) {
  const int64_t sets = spec.gangs * std::ssize(spec.pod_sets);
  if (sets > kMaxReplicaSets) {
    faults.Add(spec.kind->gangs(),
               absl::StrCat("makes more than ", kMaxReplicaSets, " pod sets; lower it"));
    return;
  }
  workload.replicas.reserve(sets);
  for (int32_t gang = 0; gang < spec.gangs; ++gang) {
    for (size_t set = 0; set < spec.pod_sets.size(); ++set)
      workload.replicas.push_back(ReplicasOf(workload, spec, set, gang));
  }
}

void NoteUnread(const v1::WorkloadKind& row, const Formulas& read, Workload& workload) {
  for (const std::string& path : row.unread()) {
    const std::vector<Document::Path> found = read.Find(path);
    if (found.empty()) continue;
    workload.notes.push_back(
        absl::StrCat(row.kind(), " ", Quoted(workload.name), ": ", absl::StrJoin(found[0], "."),
                     " is not followed in files; give the pods for an exact answer"));
  }
}

std::optional<Workload> Read(std::string_view file, const YamlNode& object, std::string_view kind,
                             const WorkloadKinds& kinds, bool is_child) {
  std::optional<Workload> workload = ReadWorkload(file, object, kind);
  const v1::WorkloadKind* row = kinds.Find(object["apiVersion"].text, kind);
  const bool has_own_reader = workload.has_value();
  if (row == nullptr ||
      (has_own_reader && (workload->replicas.empty() || workload->group || !workload->is_valid)))
    return workload;

  const YamlDocument document(file, object);
  Faults faults;
  const Formulas read{document, faults};
  if (!has_own_reader) {
    const bool has_children = row->has_makes() && !object["metadata"]["uid"].text.empty();
    if (has_children || (row->has_makes() && is_child) || object["spec"].entries.empty())
      return std::nullopt;
    workload = NameWorkload(file, object);
    if (!workload->is_valid || read.Holds(row->ended())) return workload;
    if (read.Holds(row->suspended())) {
      workload->NoteSuspended(kind);
      return workload;
    }
    if (row->has_makes()) {
      const v1::WorkloadKind::Child& child = row->makes();
      return Read(file, ChildOf(object, child, document, read), child.kind(), kinds, true);
    }
  }
  if (row->pod_sets().empty()) return workload;
  WorkloadSpec spec = ReadWorkloadSpec(*row, workload->name, document, faults);
  if (!has_own_reader) AddReplicas(spec, *workload, faults);
  NoteUnread(*row, read, *workload);
  if (faults.any()) {
    // A fault in a template has its own line.
    const std::string fault = faults.Describe(workload->location);
    const std::string_view alone = std::string_view(fault).substr(workload->location.size() + 2);
    workload->Invalidate(absl::StartsWith(alone, file) ? alone : fault);
  } else {
    workload->spec = std::move(spec);
  }
  return workload;
}

}  // namespace

std::optional<Workload> ReadAnyWorkload(std::string_view file, const YamlNode& object,
                                        std::string_view kind, const WorkloadKinds& kinds) {
  return Read(file, object, kind, kinds, false);
}

}  // namespace berth
