#include "core/kube/pod_reader.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/card_constraints.h"
#include "core/kube/faults.h"
#include "core/kube/node_constraints.h"
#include "core/kube/pod_constraints.h"
#include "core/kube/pod_policies.h"
#include "core/kube/pod_sizes.h"
#include "core/kube/quota_reader.h"
#include "core/kube/storage_reader.h"
#include "core/kube/timestamp.h"
#include "core/kube/unread.h"
#include "core/model/claim.h"

namespace berth {
namespace {

Health HealthOf(const v1::PodStatus& status) {
  if (status.phase() == "Pending") return Health::kPending;
  const auto is_unready = [](const v1::PodCondition& condition) {
    return condition.type() == "Ready" && condition.status() != "True";
  };
  return std::ranges::any_of(status.conditions(), is_unready) ? Health::kUnready : Health::kReady;
}

std::string WhyGated(const v1::Pod& object) {
  if (object.metadata().has_deletion_timestamp()) return "it is being deleted";
  const auto& gates = object.spec().scheduling_gates();
  if (gates.empty()) return "";
  return absl::StrCat("it has ", gates.size(), " scheduling gate",
                      gates.size() == 1 ? " (" : "s (first ", gates[0].name(), ")");
}

// A slice's name that a DeviceClass offers is asked for by the pod's claim for extended resources.
void LeavePartsToDra(Request& request) {
  if (request.claims.empty() || !request.claims.back()->is_extended) return;
  std::erase_if(request.cards, [&](const CardDemand& demand) {
    return demand.resource.get() != nullptr &&
           std::ranges::any_of(request.claims.back()->requests, [&](const auto& alternatives) {
             return alternatives.front().resource == demand.resource;
           });
  });
}

}  // namespace

std::string PodKey(std::string_view namespace_name, std::string_view name) {
  return absl::StrCat(NamespaceOrDefault(namespace_name), "/", name);
}

absl::Status CheckPodName(std::string_view namespace_name, std::string_view name) {
  Faults faults;
  if (name.empty()) faults.Add("metadata.name", "is missing; name the pod");
  if (namespace_name.find('/') != std::string_view::npos) {
    faults.Add("metadata.namespace", "has a slash; write the namespace alone");
  }
  if (!faults.any()) return absl::OkStatus();
  return absl::InvalidArgumentError(faults.Describe("pod " + PodKey(namespace_name, name)));
}

bool IsFinished(const v1::Pod& object) {
  return object.status().phase() == "Succeeded" || object.status().phase() == "Failed";
}

Pod ReadPod(const v1::Pod& object, const PriorityClasses& classes, Catalog& catalog,
            absl::FunctionRef<void(Pod&, Request&, Faults&)> add_claims) {
  const v1::ObjectMeta& metadata = object.metadata();
  Pod pod{.key = PodKey(metadata.namespace_(), metadata.name()),
          .uid = metadata.uid(),
          .meta = {ToLabels(metadata.labels()), ToLabels(metadata.annotations())},
          .bound = !object.spec().node_name().empty(),
          .running = object.status().phase() == "Running",
          .health = HealthOf(object.status()),
          .terminating = metadata.has_deletion_timestamp(),
          .unchecked = DescribeUnchecked(object.spec()),
          .gated_because = WhyGated(object)};
  if (metadata.has_creation_timestamp()) pod.created = ToTime(metadata.creation_timestamp());
  if (pod.terminating) pod.grace_end = ToTime(metadata.deletion_timestamp());
  const Labels& annotations = pod.meta.annotations;

  Faults size_faults;
  Faults faults;
  if (const auto why = FindNonBlank(annotations, kUnreadableAnnotation)) size_faults.Add("", *why);
  pod.cards_unknown = size_faults.any();
  PodSizes sizes = ReadPodSizes(object, annotations, catalog, size_faults, faults);
  pod.containers = std::move(sizes.containers);
  pod.steady = std::move(sizes.host.steady);
  pod.init_finished = sizes.init_finished;
  pod.resize_is_deferred = sizes.resize_is_deferred;

  Request request{.launch = std::move(sizes.host.launch), .cards = std::move(sizes.cards)};
  add_claims(pod, request, faults);
  LeavePartsToDra(request);
  if (!pod.bound) CheckCardsAreServed(annotations, request, faults);
  ReadNodeConstraints(object.spec(), faults, request);
  ReadCardConstraints(annotations, catalog, faults, request);
  ReadPolicies(annotations, catalog, faults, request);
  pod.request = catalog.names.shapes.Intern(std::move(request));
  pod.label_hash = absl::HashOf(pod.namespace_name(), pod.meta.labels);
  if (PodConstraints constraints = ReadPodConstraints(object.spec(), pod, faults);
      constraints != PodConstraints()) {
    pod.shared_constraints = catalog.names.constraints.Intern(std::move(constraints));
  }
  pod.volumes = ReadPodVolumes(object.spec(), pod, faults);
  classes.Resolve(object.spec(), faults, pod.meta);
  pod.batch = ReadBatchSpec(object, pod, classes, catalog.names, faults);
  pod.scopes = ReadQuotaScopes(object.spec(), pod.meta.priority_class);

  pod.size_unknown = size_faults.any();
  if (pod.size_unknown || faults.any()) {
    pod.fault = (pod.size_unknown ? size_faults : faults).Describe(absl::StrCat("pod ", pod.key));
  }
  return pod;
}

}  // namespace berth
