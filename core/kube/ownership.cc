#include "core/kube/ownership.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/faults.h"
#include "core/kube/unread.h"

namespace berth {
namespace {

// False for a manifest or the replacement of an evicted pod, which the API server has not created
// yet.
bool Exists(const Pod& pod) { return pod.bound || !pod.uid.empty(); }

}  // namespace

bool IsForeign(const v1::Pod& object, const Pod& pod, absl::Span<const std::string> own_names) {
  const std::string& scheduler = object.spec().scheduler_name();
  const bool names_default = scheduler == kDefaultScheduler;
  if (own_names.empty()) return pod.bound && names_default && !NamesQueueOrGang(pod);
  const bool will_be_routed = names_default && !Exists(pod) &&
                              (!pod.request->cards.empty() || !pod.claims.empty() ||
                               AsksForCardByAnnotation(pod.meta.annotations, *pod.request));
  return !scheduler.empty() && !will_be_routed && !absl::c_linear_search(own_names, scheduler);
}

void MakeForeign(const v1::Pod& object, const Settings& settings, Pod& pod) {
  const bool evictable = pod.batch.evictable && settings.preempt_foreign_pods;
  LeaveAlone(pod.batch);
  pod.batch.foreign = true;
  pod.batch.evictable = evictable;
  pod.batch.may_evict = false;
  if (!pod.bound && Exists(pod)) {
    // Its own scheduler decides whether its requests are valid.
    pod.fault.clear();
    pod.gated_because =
        absl::StrCat("it names the scheduler ", Quoted(object.spec().scheduler_name()),
                     ", and Berth does not answer to that name");
  }
}

void LeaveAlone(BatchSpec& batch) {
  batch.queue.clear();
  batch.evictable = false;
  batch.max_runtime.reset();
  batch.due = absl::InfiniteFuture();
}

}  // namespace berth
