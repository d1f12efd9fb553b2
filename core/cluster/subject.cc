#include "core/cluster/subject.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/kube/pod_reader.h"

namespace berth {
namespace {

absl::StatusOr<Subject> Checked(Subject subject) {
  if (subject.holder != nullptr || subject.pod->fault.empty()) return subject;
  return absl::InvalidArgumentError(subject.pod->fault);
}

}  // namespace

absl::StatusOr<Subject> ReadSubject(const v1::Pod& object, Cluster& cluster) {
  const v1::ObjectMeta& metadata = object.metadata();
  if (absl::Status named = CheckPodName(metadata.namespace_(), metadata.name()); !named.ok()) {
    return named;
  }
  Subject subject{std::make_shared<const Pod>(cluster.Read(object))};
  const Pod& pod = *subject.pod;
  KnownPod* known = cluster.pods().Find(RefTo(pod));
  if (known != nullptr && known->hold) {
    subject.holder = known;
  } else if (!object.spec().node_name().empty() || IsFinished(object)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "pod ", pod.key, ": has a spec.nodeName or has finished; send it through Apply instead"));
  }
  return Checked(std::move(subject));
}

absl::StatusOr<Subject> FindSubject(const v1::PodRef& ref, Cluster& cluster) {
  KnownPod* known = cluster.pods().Find(ref);
  if (known == nullptr) {
    return absl::NotFoundError(
        absl::StrCat("pod ", PodKey(ref.namespace_(), ref.name()),
                     ": is unknown; send it through Apply, or send it whole"));
  }
  return Checked({known->pod, known->hold ? known : nullptr});
}

std::string WhereHeld(const KnownPod& holder, const Cluster& cluster) {
  return absl::StrCat(holder.bound() ? "is bound to node " : "has a grant on node ",
                      cluster.ledger().info(holder.hold->node).name());
}

absl::Status CheckConflict(const Subject& subject, const std::string& node,
                           const Cluster& cluster) {
  const KnownPod* known = cluster.pods().Find(subject.pod->key);
  if (known == nullptr || !known->hold) return absl::OkStatus();
  const Request& held = *known->hold->pod->request;
  const Request& asked = *subject.pod->request;
  std::string_view difference;
  if (known != subject.holder) {
    difference = " under another uid";
  } else if (held.launch != asked.launch || held.cards != asked.cards) {
    difference = " for another request";
  } else if (node.empty() || node == cluster.ledger().info(known->hold->node).name()) {
    return absl::OkStatus();
  }
  return absl::AlreadyExistsError(
      absl::StrCat("pod ", subject.pod->key, ": ", WhereHeld(*known, cluster), difference,
                   known->bound() ? "; delete" : "; release", " it first"));
}

}  // namespace berth
