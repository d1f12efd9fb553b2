#include "core/kube/workloads/reader.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/quantity.h"
#include "core/kube/workloads/formula.h"

namespace berth {
namespace {

constexpr size_t kMaxPodSets = 1024;
constexpr std::string_view kVolcanoMinimum =
    "metadata.annotations[scheduling.volcano.sh/group-min-member]";

// Returns whether the field exists.
template <typename Message>
bool Merge(const Formulas& read, std::string_view path, Message& message) {
  const std::vector<Document::Path> fields = read.Find(path);
  if (fields.empty()) return false;
  Message part;
  if (const absl::Status status = read.document.Fill(fields[0], part); !status.ok())
    read.faults.Add("", status.message());
  message.MergeFrom(part);
  return true;
}

// With Spark's default overhead. A JVM's units are powers of two, and Spark's default is MiB.
std::string MemoryForHeap(const std::string& heap, Faults& faults) {
  std::string text(absl::StripSuffix(absl::AsciiStrToUpper(heap), "B"));
  if (!text.empty()) text += absl::ascii_isdigit(text.back()) ? "Mi" : "i";
  const std::optional<Quantity> bytes = ParseQuantity(text);
  if (!bytes) faults.Add("", Quoted(heap) + " is no size of a heap; write one such as 512m or 4g");
  const int64_t mib = bytes.value_or(Quantity{}).amount >> 20;
  return absl::StrCat(mib + std::max<int64_t>(mib / 10, 384), "Mi");
}

void ApplyFields(const v1::PodFields& fields, const Formulas& read, v1::Pod& pod) {
  v1::PodSpec& spec = *pod.mutable_spec();
  for (const std::string& path : fields.settings()) {
    Merge(read, path, *pod.mutable_metadata());
    Merge(read, path, spec);
  }
  if (spec.containers().empty()) spec.add_containers()->set_name("main");
  v1::ResourceRequirements& resources = *spec.mutable_containers(0)->mutable_resources();
  Merge(read, fields.resources(), resources);
  if (const auto cpu = read.Text(fields.cpu()))
    (*resources.mutable_requests())["cpu"].set_value(*cpu);
  if (const auto heap = read.Text(fields.java_heap()))
    (*resources.mutable_requests())["memory"].set_value(MemoryForHeap(*heap, read.faults));
  if (const auto device = read.Text(fields.device()))
    (*resources.mutable_limits())[*device].set_value(
        read.Text(fields.device_count()).value_or("1"));
}

void CheckWish(const v1::ObjectMeta& metadata, Faults& faults) {
  const auto found = metadata.annotations().find(kAutoGang);
  if (found != metadata.annotations().end() && !WantsGang(metadata))
    faults.Add(AnnotationField(kAutoGang),
               Quoted(found->second) + " is unknown; write true or false");
}

v1::Pod ReadTemplate(const v1::PodSetRule& rule, const Formulas& read) {
  v1::Pod pod;
  const auto merge = [&](std::string_view path) { return Merge(read, path, pod); };
  const bool is_found =
      rule.templates().empty() ? merge(".template") : std::ranges::any_of(rule.templates(), merge);
  if (rule.has_fields()) {
    ApplyFields(rule.fields(), read, pod);
  } else if (!is_found) {
    const std::string path = rule.templates().empty() ? ".template" : *rule.templates().rbegin();
    read.faults.Add(path.starts_with('.') ? absl::StrJoin(read.here, ".") + path : path,
                    "is missing; describe the pods there");
  }
  CheckWish(pod.metadata(), read.faults);
  return pod;
}

PodSetSpec ReadPodSet(const v1::PodSetRule& rule, const Formulas& read) {
  PodSetSpec set{.rule = &rule,
                 .role = read.Text(rule.role().empty() ? "lower(key())" : rule.role()).value_or(""),
                 .pod = ReadTemplate(rule, read),
                 .labels = {rule.labels().begin(), rule.labels().end()},
                 .size = read.Count(rule.size()).value_or(1),
                 .after_start = read.Holds(rule.after_start()),
                 .after_end = read.Holds(rule.after_end())};
  // A role is written in a list of ROLE=COUNT.
  if (set.role.empty() || set.role.find_first_of(",=") != std::string::npos) {
    read.faults.Add(absl::StrJoin(read.here, "."),
                    "has no usable name; give it one of letters, digits and dashes");
  }
  if (!rule.role_label().empty()) set.labels[rule.role_label()] = set.role;
  set.count = std::min<int64_t>(int64_t{set.size} * read.Count(rule.replicas()).value_or(1),
                                std::numeric_limits<int32_t>::max());
  set.minimum = std::min(read.Count(rule.minimum()).value_or(set.count), set.count);
  set.at_first = read.Count(rule.at_first()).value_or(set.count);
  return set;
}

void ExcludeEarlierSets(std::vector<PodSetSpec>& sets) {
  Selector earlier;
  for (PodSetSpec& set : sets) {
    if (set.labels.empty()) set.exclusions = earlier;
    for (const auto& [key, value] : set.labels)
      earlier.push_back({key, Requirement::Operator::kNotIn, {value}});
  }
}

}  // namespace

std::map<std::string, std::string> WorkloadSpec::LabelsOf(std::string_view number) const {
  std::map<std::string, std::string> labels(kind->labels().begin(), kind->labels().end());
  if (!kind->name_label().empty()) labels[kind->name_label()] = name;
  if (!kind->gang_label().empty()) labels[kind->gang_label()] = number;
  return labels;
}

std::optional<bool> WantsGang(const v1::ObjectMeta& metadata) {
  const auto found = metadata.annotations().find(kAutoGang);
  bool wants = false;
  if (found == metadata.annotations().end() || !absl::SimpleAtob(found->second, &wants))
    return std::nullopt;
  return wants;
}

WorkloadSpec ReadWorkloadSpec(const v1::WorkloadKind& kind, std::string name,
                              const Document& document, Faults& faults) {
  const Formulas read{document, faults};
  v1::ObjectMeta metadata;
  Merge(read, "metadata", metadata);
  CheckWish(metadata, faults);
  WorkloadSpec workload{
      .kind = &kind,
      .name = std::move(name),
      .gangs = read.Count(kind.gangs()).value_or(1),
      .wants_gang = WantsGang(metadata),
      .min_members = read.Count(kVolcanoMinimum),
      .queue = std::string(NamedQueue(ToLabels(metadata.annotations())).value_or(""))};
  if (!workload.min_members) {
    workload.min_members = read.Count(kind.min_members());
  } else if (!workload.wants_gang && *workload.min_members > 1) {
    workload.wants_gang = true;
  }
  for (const v1::PodSetRule& rule : kind.pod_sets()) {
    for (Document::Path& here : read.Find(rule.each().empty() ? "spec" : rule.each())) {
      if (workload.pod_sets.size() == kMaxPodSets) {
        faults.Add(rule.each(), absl::StrCat("has too many pod sets; write at most ", kMaxPodSets));
        break;
      }
      workload.pod_sets.push_back(ReadPodSet(rule, {document, faults, std::move(here)}));
    }
  }
  if (workload.pod_sets.empty()) {
    const std::string& each = kind.pod_sets(0).each();
    faults.Add(each.empty() ? "spec" : absl::StripSuffix(each, ".*"),
               "is missing; describe the pods there");
  }
  ExcludeEarlierSets(workload.pod_sets);
  return workload;
}

}  // namespace berth
