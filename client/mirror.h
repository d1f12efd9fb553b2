#ifndef BERTH_CLIENT_MIRROR_H_
#define BERTH_CLIENT_MIRROR_H_

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "google/protobuf/message.h"

namespace berth {

v1::PodRef RefTo(const v1::Pod& pod);

// An owner's copy of its objects and of its grants in flight, from which it can rebuild a server.
// No two calls may overlap.
class Mirror {
 public:
  // How many finished or deleted pods are remembered. The server remembers at least as many.
  static constexpr size_t kGonePodsRemembered = 20'000;

  // Follows the rules of `v1::Changes`. A grant ends when its pod is bound, finished, deleted or
  // replaced by one with another uid. A late version of a pod that has finished or been deleted is
  // ignored.
  void Apply(const v1::Changes& changes);

  // Adds or renews a grant. `pod` is the full pod from the request, or null if it had only a
  // reference.
  void RecordGrant(const v1::Grant& grant, const v1::Pod* pod);
  void DropGrant(const v1::PodRef& ref);

  bool HasPod(const v1::PodRef& ref) const;
  // Null if there is none. Valid until the next change.
  const v1::Grant* FindGrant(const v1::PodRef& ref) const;
  std::vector<v1::Grant> Grants() const;

  // Passes everything to `send`, in order and in parts of about 1 MiB. Stops at the first error.
  absl::Status SendSnapshot(
      absl::FunctionRef<absl::Status(v1::Changes part, bool last)> send) const;

 private:
  // Namespace and name.
  using PodKey = std::pair<std::string, std::string>;

  struct GrantInFlight {
    v1::Grant grant;
    // The version for which the grant was made, if that is newer than the one in `pods_`.
    std::optional<v1::Pod> pod;
  };

  static PodKey KeyOf(const v1::PodRef& ref);

  void ApplyPlainObjects(const v1::Changes& changes);
  void PutPod(const v1::Pod& pod);
  void DeletePod(const v1::PodRef& ref);
  void RememberIfGone(const v1::PodRef& ref);
  const v1::Pod* FindAppliedPod(const v1::PodRef& ref) const;

  std::vector<std::string> scheduler_names_;
  // Every object but the pods, by its row in the table of kinds and then by its key.
  std::map<std::pair<size_t, std::string>, std::unique_ptr<google::protobuf::Message>> objects_;
  std::map<PodKey, v1::Pod> pods_;
  // Finished gang members. They count towards their gang's minimum until they are deleted.
  std::map<PodKey, v1::Pod> finished_;
  std::map<PodKey, GrantInFlight> grants_;
  // The grants under which pods were bound. A pod may be applied without their annotations, and a
  // restarted server has nothing else from which to read its devices.
  std::map<PodKey, v1::Grant> bound_grants_;
  // The latest pods to finish or be deleted, oldest first, and their uids.
  std::deque<v1::PodRef> gone_pods_;
  absl::flat_hash_set<std::string> gone_uids_;
};

}  // namespace berth

#endif  // BERTH_CLIENT_MIRROR_H_
