#include "core/admit_pod.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/cache/pod_updates.h"
#include "core/cache/pools.h"
#include "core/kube/admission.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/faults.h"
#include "core/kube/node_constraints.h"
#include "core/kube/pod_reader.h"
#include "core/kube/workloads/document.h"
#include "core/kube/workloads/gang.h"
#include "core/kube/workloads/kinds.h"
#include "core/kube/workloads/reader.h"
#include "core/model/node_rules.h"

namespace berth {
namespace {

// The label with which a pod keeps out of the webhook.
bool SkipsWebhook(const v1::Pod& pod) {
  const auto found = pod.metadata().labels().find("hami.io/webhook");
  return found != pod.metadata().labels().end() && found->second == "ignore";
}

// A head with no cards is often meant for CPU nodes that are not Berth's, and that may be yet to
// come.
bool FitsNoNodeOfPool(const v1::PodSpec& spec, const Ledger& ledger) {
  Faults ignored;
  Request request;
  ReadNodeConstraints(spec, ignored, request);
  bool fits_outside = false;
  for (NodeId id = 0; id < ledger.id_limit(); ++id) {
    const NodeInfo& info = ledger.info(id);
    if (!info.known() || !CouldEverAdmit(request, info.node())) continue;
    if (!info.node().outside_pool) return false;
    fits_outside = true;
  }
  return fits_outside || (!ledger.ids_by_name().empty() && !TakesAnyNode(request));
}

// By role, the members that there are, if the gang has waited so long for more that none will come.
// An operator may count pods as done that have since been deleted, or make fewer than its spec
// says.
std::optional<RoleCounts> CountIfOverdue(const Pod& asking, const GangMembers& members,
                                         absl::Time since) {
  // A replacement may yet come.
  if (members.last_left > since) return std::nullopt;
  RoleCounts counts = members.succeeded_by_role;
  // A pod that is being created is no member yet, and shows that more may come.
  bool is_member = false;
  for (const CachedPod* member : members.unfinished) {
    const Pod& pod = *member->pod;
    if (pod.terminating && pod.grace_end > since) return std::nullopt;
    if (pod.terminating) continue;
    if (pod.created > since || !pod.gated_because.empty()) return std::nullopt;
    ++counts[pod.batch.role];
    is_member |= pod.key == asking.key && pod.uid == asking.uid;
  }
  return is_member ? std::optional(counts) : std::nullopt;
}

// As a pod in the namespace of `sibling`.
Pod ReadTemplate(v1::Pod pattern, const Pod& sibling, ClusterState& state) {
  pattern.mutable_metadata()->set_namespace_(sibling.namespace_name());
  return ReadPodWithClaims(pattern, state);
}

// A workload, with the annotations of the pod that is being admitted under `pod.annotations`.
class WorkloadWithPod final : public Document {
 public:
  WorkloadWithPod(const google::protobuf::Struct& workload, const Pod& pod)
      : workload_(workload), pod_(pod) {}

  std::optional<std::string> Text(const Path& path) const override {
    if (path.empty() || path[0] != "pod") return workload_.Text(path);
    if (path.size() > 3 || (path.size() > 1 && path[1] != "annotations")) return std::nullopt;
    if (path.size() < 3) return "";
    const std::optional<std::string_view> value = pod_.meta.annotations.Find(path[2]);
    return value ? std::optional<std::string>(*value) : std::nullopt;
  }
  std::vector<std::string> Keys(const Path& path) const override { return workload_.Keys(path); }
  absl::Status Fill(const Path& path, google::protobuf::Message& message) const override {
    return workload_.Fill(path, message);
  }

 private:
  StructDocument workload_;
  const Pod& pod_;
};

void Require(const auto& labels, Selector& selector) {
  selector.reserve(selector.size() + labels.size());
  for (const auto& [key, value] : labels)
    selector.push_back({key, Requirement::Operator::kIn, {value}});
}

Selector SelectorOf(const PodSetSpec& set) {
  Selector selector = set.exclusions;
  Require(set.labels, selector);
  return selector;
}

// The set's pods that have a node and are not members of `gang`.
int32_t CountOutsiders(const WorkloadSpec& workload, const PodSetSpec& set, std::string_view number,
                       const std::string& gang, const ClusterState& state) {
  PodSelector selector{.namespaces = {std::string(NamespaceOfKey(gang))},
                       .labels = SelectorOf(set)};
  Require(workload.LabelsOf(number), selector.labels);
  if (workload.kind->name_label().empty()) Require(set.pod.metadata().labels(), selector.labels);
  if (selector.labels.empty()) return 0;
  const auto is_selected = [&](const Pod& pod) {
    return pod.namespace_name() == NamespaceOfKey(gang) &&
           Matches(selector.labels, pod.meta.labels);
  };
  int32_t count = 0;
  state.ledger.pods().ForEachGroup(selector, [&](const Pod& example, const CountsByNode& counts) {
    if (!is_selected(example)) return;
    for (const auto& [node, pods] : counts) count += pods.assigned;
  });
  for (const CachedPod* member : state.pods.MembersOf(gang).unfinished) {
    if (member->assigned && is_selected(*member->assigned->pod)) --count;
  }
  return count;
}

void JoinGang(const v1::AdmitRequest& request, const Pod& pod, const WorkloadSpec& workload,
              bool is_ours, absl::Time now, ClusterState& state, v1::AdmitResponse& response) {
  const auto& sets = workload.pod_sets;
  const auto found = std::ranges::find_if(
      sets, [&](const PodSetSpec& set) { return Matches(SelectorOf(set), pod.meta.labels); });
  if (found == sets.end()) return;
  const size_t own = found - sets.begin();
  const auto is_own = [&](size_t set, bool set_has_cards, bool any_has_cards) {
    if (set == own && is_ours) return true;
    const v1::Pod& other = sets[set].pod;
    if (SkipsWebhook(other)) return false;
    if (absl::c_linear_search(request.scheduler_names(), other.spec().scheduler_name()))
      return true;
    if (!any_has_cards || !MayTakeOver(request, other.spec())) return false;
    if (!set_has_cards) return !FitsNoNodeOfPool(other.spec(), state.ledger);
    return !IsForOtherNodes(ReadTemplate(other, pod, state), state.ledger,
                            [&](std::string_view node) { return PoolsNear(node, state.dra); });
  };
  const WorkloadGang gang(workload, state.catalog, is_own);
  if (!gang.Includes(own)) return;

  const std::string_view number = pod.meta.labels.Find(workload.kind->gang_label()).value_or("");
  const std::string key = PodKey(pod.namespace_name(), gang.NameOf(own, number));
  const bool has_started = std::ranges::any_of(
      state.pods.MembersOf(key).unfinished,
      [](const CachedPod* member) { return member->bound() && !member->pod->terminating; });
  const std::optional<RoleCounts> only =
      CountIfOverdue(pod, state.pods.MembersOf(key), now - state.settings().gang_start_timeout);
  StringMap annotations = gang.AnnotationsOf(
      own, number, has_started,
      [&](size_t set) { return CountOutsiders(workload, sets[set], number, key, state); }, only);
  if (NamedQueue(pod.meta.annotations)) annotations.erase(kQueueName);
  response.mutable_annotations()->insert(annotations.begin(), annotations.end());
  if (!is_ours) response.set_scheduler_name(request.scheduler_names(0));
}

void AddWorkload(const v1::AdmitRequest& request, const Pod& pod, absl::Time now,
                 ClusterState& state, v1::AdmitResponse& response) {
  const v1::Pod& object = request.pod();
  const bool is_ours =
      !response.scheduler_name().empty() ||
      absl::c_linear_search(request.scheduler_names(), object.spec().scheduler_name());
  // A pod with devices that was not taken over is for nodes outside the pool.
  const bool may_join = is_ours || (MayTakeOver(request, object.spec()) && pod.claims.empty() &&
                                    pod.request->cards.empty());
  if (!may_join || pod.bound || NamesGang(object)) return;
  const auto match = state.workload_kinds->WorkloadOf(object.metadata());
  if (!match) return;
  const v1::WorkloadKind& kind = *match->kind;
  // If an operator's own webhook adds the gang label later, the API server asks again.
  if ((kind.on_request() && !is_ours) ||
      (!kind.gang_label().empty() && !pod.meta.labels.Find(kind.gang_label())))
    return;
  if (!request.has_workload()) {
    v1::WorkloadRef& wanted = *response.mutable_workload();
    wanted.set_api_version(kind.api_version());
    wanted.set_resource(ResourceOf(kind));
    wanted.set_name(match->name);
    return;
  }
  Faults faults;
  const WorkloadSpec workload =
      ReadWorkloadSpec(kind, match->name, WorkloadWithPod(request.workload(), pod), faults);
  response.set_warning(
      faults.Describe(absl::StrCat(kind.kind(), " ", PodKey(pod.namespace_name(), match->name))));
  if (!faults.any()) JoinGang(request, pod, workload, is_ours, now, state, response);
}

}  // namespace

v1::AdmitResponse AdmitPod(const v1::AdmitRequest& request, absl::Time now, ClusterState& state) {
  const Pod pod = ReadPodWithClaims(request.pod(), state);
  const auto pools_near = [&](std::string_view node) { return PoolsNear(node, state.dra); };
  v1::AdmitResponse response =
      Admit(request, pod, state.ledger, pools_near, state.ready, state.catalog);
  if (response.denial().empty()) AddWorkload(request, pod, now, state, response);
  // A saved manifest of a pod has these from its earlier life.
  for (const std::string_view key : kWorkloadAnnotations) {
    if (FindNonBlank(pod.meta.annotations, key)) response.mutable_annotations()->try_emplace(key);
  }
  return response;
}

}  // namespace berth
