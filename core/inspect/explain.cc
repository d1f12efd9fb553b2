#include "core/inspect/explain.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/cluster/plan.h"
#include "core/inspect/position.h"
#include "core/inspect/shortage.h"
#include "core/inspect/wait_reasons.h"
#include "core/inspect/wording.h"
#include "core/kube/pod_reader.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

using v1::ExplainResponse;

v1::Refusal VerdictOf(const v1::PlannedPod& planned) {
  v1::Refusal verdict;
  verdict.set_reason(WaitReason::Of(planned).text);
  verdict.set_held(planned.held());
  *verdict.mutable_obstacles() = planned.obstacles();
  return verdict;
}

void Enact(const v1::Plan& plan, Cluster& copy, absl::Time now) {
  v1::Changes changes;
  for (const v1::Eviction& eviction : plan.evictions()) {
    v1::PodRef& victim = *changes.add_deleted_pods();
    victim.set_namespace_(eviction.namespace_());
    victim.set_name(eviction.name());
  }
  for (const v1::PlannedPod& planned : plan.pods()) {
    if (planned.outcome() != v1::PlannedPod::PLACED) continue;
    v1::Grant& grant = *changes.add_grants();
    grant.mutable_pod()->set_namespace_(planned.namespace_());
    grant.mutable_pod()->set_name(planned.name());
    grant.set_node(planned.node());
    *grant.mutable_annotations() = planned.annotations();
  }
  copy.Apply(changes, now);
}

// `planned` may be null.
void ExplainWait(const Pod& pod, Cluster& cluster, const v1::PlannedPod* planned,
                 ExplainResponse& out) {
  v1::Refusal alone = ExplainShortage(pod, cluster.waiting().RoomOf(pod), cluster.ledger(),
                                      cluster.settings(), out);
  const bool has_room = out.fitting_nodes() > 0;
  const std::optional<v1::Refusal> verdict =
      planned != nullptr ? VerdictOf(*planned) : FindHold(pod, cluster);
  const bool only_lacks_room =
      !verdict ||
      (!has_room && !verdict->held() && pod.batch.gang.empty() && !verdict->obstacles().empty());
  if (only_lacks_room) {
    out.set_reason(has_room
                       ? absl::StrCat("has room on ", CountOf(out.fitting_nodes(), "node"),
                                      ", so it waits for another scheduler, or for a rule that "
                                      "kube-scheduler checks; see its events")
                       : alone.reason());
    *out.mutable_obstacles() = std::move(*alone.mutable_obstacles());
    return;
  }
  out.set_reason(verdict->reason());
  *out.mutable_obstacles() = verdict->obstacles();
  if (has_room) return;
  const bool starts = verdict->obstacles().empty() && planned != nullptr && planned->has_node();
  if (starts) absl::StrAppend(out.mutable_reason(), ", once others have been evicted");
  // Any other verdict has the nodes' obstacles already.
  if (starts || verdict->held()) out.mutable_obstacles()->MergeFrom(alone.obstacles());
}

std::optional<ExplainResponse> Explain(const v1::PodRef& ref, Cluster& cluster,
                                       const v1::PastEviction* past, const v1::PlannedPod* planned,
                                       absl::Time now) {
  const KnownPod* known = cluster.pods().Find(ref);
  if (past != nullptr && !SameUid(past->eviction().uid(), ref.uid())) past = nullptr;
  if (known == nullptr && past == nullptr) return std::nullopt;

  ExplainResponse out;
  SetTimestamp(now, *out.mutable_time());
  if (past != nullptr) *out.mutable_eviction() = *past;
  if (known == nullptr) {
    out.mutable_pod()->set_namespace_(past->eviction().namespace_());
    out.mutable_pod()->set_name(past->eviction().name());
    out.mutable_pod()->set_uid(past->eviction().uid());
    out.set_state(ExplainResponse::STATE_EVICTED);
    out.set_reason(past->eviction().reason());
    return out;
  }
  const Pod& pod = *known->pod;
  *out.mutable_pod() = RefTo(pod);
  out.set_request(DescribeRequest(*pod.request, cluster.settings()));
  out.set_queue(pod.batch.queue);
  out.set_gang(pod.batch.gang);
  out.set_priority(pod.batch.priority);
  if (known->hold) {
    out.set_state(known->bound() ? ExplainResponse::STATE_BOUND : ExplainResponse::STATE_GRANTED);
    ExplainPosition(*known, cluster, out);
  } else if (!pod.fault.empty()) {
    out.set_state(ExplainResponse::STATE_INVALID);
    out.set_reason(pod.fault);
  } else {
    out.set_state(ExplainResponse::STATE_PENDING);
    ExplainWait(pod, cluster, planned, out);
  }
  return out;
}

}  // namespace

std::optional<ExplainResponse> ExplainPod(const v1::PodRef& ref, Cluster& cluster,
                                          const v1::PastEviction* past, absl::Time now) {
  return Explain(ref, cluster, past, nullptr, now);
}

std::optional<ExplainResponse> ExplainPodAfterRound(const v1::PodRef& ref, Cluster& copy,
                                                    const v1::PastEviction* past, absl::Time now) {
  const v1::Plan plan = MakePlan(copy, now);
  const auto planned = std::ranges::find_if(plan.pods(), [&](const v1::PlannedPod& pod) {
    return pod.name() == ref.name() && pod.namespace_() == NamespaceOrDefault(ref.namespace_());
  });
  if (planned == plan.pods().end()) return Explain(ref, copy, past, nullptr, now);
  if (planned->outcome() == v1::PlannedPod::PENDING) Enact(plan, copy, now);
  return Explain(ref, copy, past, &*planned, now);
}

}  // namespace berth
