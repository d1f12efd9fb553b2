#include "core/inspect/explain.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "berth/v1/refusal.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "core/cache/cache_lister.h"
#include "core/cache/eviction_log.h"
#include "core/cache/objects.h"
#include "core/cache/pod_table.h"
#include "core/inspect/lookup.h"
#include "core/inspect/questions.h"
#include "core/inspect/wording.h"
#include "core/kube/pod_reader.h"
#include "core/kube/timestamp.h"
#include "core/model/pod.h"
#include "core/plan.h"

namespace berth {
namespace {

using v1::ExplainResponse;

v1::Refusal StatusOf(const v1::PlannedPod& planned) {
  v1::Refusal status;
  status.set_reason(WaitReason::Of(planned).text);
  status.set_held(planned.held());
  *status.mutable_obstacles() = planned.obstacles();
  return status;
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
  ApplyChanges(changes, now, copy);
}

// `planned` may be null.
void ExplainWait(const Pod& pod, Cluster& cluster, const v1::PlannedPod* planned,
                 ExplainResponse& out) {
  v1::Refusal alone = ExplainShortage(pod, cluster, out);
  const bool has_room = out.fitting_nodes() > 0;
  const std::optional<v1::Refusal> status =
      planned != nullptr ? StatusOf(*planned) : FindWaitCause(pod, cluster);
  const bool only_lacks_room = !status || (!has_room && !status->held() && pod.batch.gang.empty() &&
                                           !status->obstacles().empty());
  if (only_lacks_room) {
    out.set_reason(has_room
                       ? absl::StrCat("has room on ", CountOf(out.fitting_nodes(), "node"),
                                      ", so it waits for another scheduler, or for a rule that "
                                      "kube-scheduler checks; see its events")
                       : alone.reason());
    *out.mutable_obstacles() = std::move(*alone.mutable_obstacles());
    return;
  }
  out.set_reason(status->reason());
  *out.mutable_obstacles() = status->obstacles();
  if (has_room) return;
  const bool starts = status->obstacles().empty() && planned != nullptr && planned->has_node();
  if (starts) absl::StrAppend(out.mutable_reason(), ", once others have been evicted");
  // Any other status has the nodes' obstacles already.
  if (starts || status->held()) out.mutable_obstacles()->MergeFrom(alone.obstacles());
}

void ExplainPending(const Pod& pod, Cluster& copy, absl::Time now, ExplainResponse& out) {
  if (copy.queue.is_watched) {
    ExplainWait(pod, copy, nullptr, out);
    return;
  }
  const v1::Plan plan =
      PlanPods(copy.pods.List([](const CachedPod& cached) { return !cached.assigned; }), copy, now);
  const v1::PlannedPod& planned =
      *std::ranges::find_if(plan.pods(), [&](const v1::PlannedPod& other) {
        return other.name() == pod.name() && other.namespace_() == pod.namespace_name();
      });
  if (planned.outcome() == v1::PlannedPod::PENDING) Enact(plan, copy, now);
  ExplainWait(pod, copy, &planned, out);
}

}  // namespace

absl::StatusOr<ExplainResponse> ExplainPod(const v1::PodRef& ref, Cluster& copy, absl::Time now) {
  ExplainResponse out;
  SetTimestamp(now, *out.mutable_time());
  const auto find_eviction = [&](std::string_view key, std::string_view uid) {
    const EvictionLog::Entry past = copy.evictions->Find(key);
    if (past != nullptr && SameUid(past->eviction().uid(), uid)) *out.mutable_eviction() = *past;
    return out.has_eviction();
  };
  if (find_eviction(PodKey(ref.namespace_(), ref.name()), ref.uid()) &&
      copy.pods.Find(ref) == nullptr) {
    const v1::Eviction& eviction = out.eviction().eviction();
    out.mutable_pod()->set_namespace_(eviction.namespace_());
    out.mutable_pod()->set_name(eviction.name());
    out.mutable_pod()->set_uid(eviction.uid());
    out.set_state(ExplainResponse::STATE_EVICTED);
    out.set_reason(eviction.reason());
    return out;
  }
  const absl::StatusOr<const CachedPod*> found = LookUpJob(ref, copy);
  if (!found.ok()) return found.status();

  const CachedPod& cached = **found;
  const Pod& pod = *cached.pod;
  // The name may have led to another namespace.
  find_eviction(pod.key, ref.uid());
  *out.mutable_pod() = RefTo(pod);
  out.set_request(DescribeRequest(*pod.request, copy.settings()));
  out.set_unchecked(pod.unchecked);
  out.set_queue(pod.batch.queue);
  out.set_gang(pod.batch.gang);
  out.set_priority(CacheLister(copy).PriorityOf(pod));
  if (cached.assigned) {
    out.set_state(cached.bound() ? ExplainResponse::STATE_BOUND : ExplainResponse::STATE_GRANTED);
    ExplainPosition(cached, copy, out);
  } else if (!pod.fault.empty()) {
    out.set_state(ExplainResponse::STATE_INVALID);
    out.set_reason(pod.fault);
  } else {
    out.set_state(ExplainResponse::STATE_PENDING);
    ExplainPending(pod, copy, now, out);
  }
  return out;
}

}  // namespace berth
