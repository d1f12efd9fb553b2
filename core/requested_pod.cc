#include "core/requested_pod.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/cache/describe.h"
#include "core/cache/pod_updates.h"
#include "core/kube/pod_reader.h"
#include "core/model/request.h"

namespace berth {
namespace {

absl::StatusOr<RequestedPod> Checked(RequestedPod requested) {
  if (requested.assigned != nullptr || requested.pod->fault.empty()) return requested;
  return absl::InvalidArgumentError(requested.pod->fault);
}

}  // namespace

absl::StatusOr<RequestedPod> ReadRequestedPod(const v1::Pod& object, ClusterState& state) {
  const v1::ObjectMeta& metadata = object.metadata();
  if (absl::Status named = CheckPodName(metadata.namespace_(), metadata.name()); !named.ok())
    return named;
  RequestedPod requested{std::make_shared<const Pod>(ParsePod(object, state))};
  const Pod& pod = *requested.pod;
  const CachedPod* cached = state.pods.Find(pod.key);
  if (cached != nullptr && cached->assigned && SameUid(cached->pod->uid, pod.uid)) {
    requested.assigned = cached;
  } else if (!object.spec().node_name().empty() || IsFinished(object)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "pod ", pod.key, ": has a spec.nodeName or has finished; send it through Apply instead"));
  }
  return Checked(std::move(requested));
}

absl::StatusOr<RequestedPod> FindRequestedPod(const v1::PodRef& ref, const ClusterState& state) {
  const CachedPod* cached = state.pods.Find(ref);
  if (cached == nullptr) {
    return absl::NotFoundError(
        absl::StrCat("pod ", PodKey(ref.namespace_(), ref.name()),
                     ": is unknown; send it through Apply, or send it whole"));
  }
  return Checked({cached->pod, cached->assigned ? cached : nullptr});
}

absl::Status CheckConflict(const RequestedPod& requested, const std::string& node,
                           const ClusterState& state) {
  const CachedPod* cached = state.pods.Find(requested.pod->key);
  if (cached == nullptr || !cached->assigned) return absl::OkStatus();
  const Request& given = *cached->assigned->pod->request;
  const Request& asked = *requested.pod->request;
  std::string_view difference;
  if (cached != requested.assigned) {
    difference = " under another uid";
  } else if (given.launch != asked.launch || !given.HasLimitsOf(asked)) {
    difference = " for another request";
  } else if (node.empty() || node == state.ledger.info(cached->assigned->node).name()) {
    return absl::OkStatus();
  }
  return absl::AlreadyExistsError(
      absl::StrCat("pod ", requested.pod->key, ": ", DescribeAssignment(*cached, state.ledger),
                   difference, cached->bound() ? "; delete" : "; release", " it first"));
}

}  // namespace berth
