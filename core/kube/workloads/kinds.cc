#include "core/kube/workloads/kinds.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/kube/annotations.h"
#include "core/kube/workloads/built_in.h"
#include "core/kube/workloads/document.h"
#include "core/kube/workloads/formula.h"

namespace berth {
namespace {

std::optional<std::string> NameOfWorkload(const v1::WorkloadKind& kind, const v1::ObjectMeta& pod) {
  const auto has_label = [&](const auto& label) {
    const auto found = pod.labels().find(label.first);
    return found != pod.labels().end() && found->second == label.second;
  };
  for (const v1::OwnerReference& owner : pod.owner_references()) {
    // A reference does not say which of two operators' kinds of one name it means, but labels do.
    if (owner.controller() && owner.kind() == kind.kind() && !owner.name().empty() &&
        std::ranges::all_of(kind.labels(), has_label))
      return owner.name();
  }
  const auto name = pod.labels().find(kind.name_label());
  if (name == pod.labels().end() || !std::ranges::all_of(kind.labels(), has_label))
    return std::nullopt;
  return name->second;
}

// It needs no object, as a formula is parsed whole whatever it finds.
void CheckFormulas(const v1::WorkloadKind& kind, Faults& faults) {
  const google::protobuf::Struct nothing;
  const StructDocument empty(nothing);
  const Formulas check{empty, faults};
  for (const std::string& formula : {kind.min_members(), kind.gangs()}) check.Count(formula);
  for (const std::string& formula : {kind.suspended(), kind.ended()}) check.Holds(formula);
  for (const std::string& path : {kind.makes().spec(), kind.makes().metadata()}) check.Find(path);
  for (const std::string& path : kind.unread()) check.Find(path);
  for (const v1::PodSetRule& rule : kind.pod_sets()) {
    const v1::PodFields& fields = rule.fields();
    for (const std::string& formula :
         {rule.replicas(), rule.size(), rule.minimum(), rule.at_first()})
      check.Count(formula);
    for (const std::string& formula :
         {rule.role(), rule.after_start(), rule.after_end(), fields.cpu(), fields.device(),
          fields.device_count(), fields.java_heap()})
      check.Text(formula);
    for (const std::string& path : {rule.each(), fields.resources()}) check.Find(path);
    for (const std::string& path : rule.templates()) check.Find(path);
    for (const std::string& path : fields.settings()) check.Find(path);
  }
}

}  // namespace

WorkloadKinds::WorkloadKinds(const v1::Config& config) {
  const auto& built_in = BuiltInWorkloadKinds().workload_kinds();
  kinds_.reserve(built_in.size() + config.workload_kinds_size());
  for (const v1::WorkloadKind& kind : built_in) kinds_.push_back(&kind);
  int added = 0;
  for (const v1::WorkloadKind& kind : config.workload_kinds()) {
    const auto same = std::ranges::find_if(kinds_, [&](const v1::WorkloadKind* other) {
      return other->api_version() == kind.api_version() && other->kind() == kind.kind();
    });
    if (same == kinds_.end()) {
      kinds_.insert(kinds_.begin() + added++, &kind);
    } else {
      *same = &kind;
    }
  }
}

const v1::WorkloadKind* WorkloadKinds::Find(std::string_view api_version,
                                            std::string_view kind) const {
  const v1::WorkloadKind* found = nullptr;
  for (const v1::WorkloadKind* row : kinds_) {
    if (!absl::EqualsIgnoreCase(row->kind(), kind) ||
        (!api_version.empty() && DomainOf(row->api_version()) != DomainOf(api_version)))
      continue;
    if (found == nullptr || row->api_version() == api_version) found = row;
  }
  return found != nullptr && (found->has_makes() || !found->pod_sets().empty()) ? found : nullptr;
}

std::optional<WorkloadKinds::Match> WorkloadKinds::WorkloadOf(const v1::ObjectMeta& pod) const {
  for (const v1::WorkloadKind* kind : kinds_) {
    if (kind->pod_sets().empty()) continue;
    if (std::optional<std::string> name = NameOfWorkload(*kind, pod))
      return Match{kind, *std::move(name)};
  }
  return std::nullopt;
}

std::string ResourceOf(const v1::WorkloadKind& kind) {
  return kind.resource().empty() ? absl::AsciiStrToLower(kind.kind()) + "s" : kind.resource();
}

void CheckWorkloadKinds(const v1::Config& config, Faults& faults) {
  for (int i = 0; i < config.workload_kinds_size(); ++i) {
    const v1::WorkloadKind& kind = config.workload_kinds(i);
    Faults own;
    if (kind.kind().empty()) own.Add("kind", "is missing; write one such as PyTorchJob");
    if (!absl::StrContains(kind.api_version(), '/'))
      own.Add("apiVersion", "needs a group and a version; write one such as kubeflow.org/v1");
    if (kind.has_makes() && (kind.makes().kind().empty() || kind.makes().spec().empty()))
      own.Add("makes", "needs a kind and a spec; name the child's kind and the path of its spec");
    CheckFormulas(kind, own);
    if (own.any()) faults.Add("", own.Describe(absl::StrCat("workloadKinds[", i, "]")));
  }
}

}  // namespace berth
