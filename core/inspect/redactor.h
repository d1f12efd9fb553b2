#ifndef BERTH_CORE_INSPECT_REDACTOR_H_
#define BERTH_CORE_INSPECT_REDACTOR_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/snapshot.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cache/cluster_state.h"
#include "core/ledger/sharing_terms.h"

namespace berth {

// Takes out of a snapshot whatever could be a secret, and nothing that a decision reads.
//
// Tools copy whole manifests, tokens and templates into annotations, and no list of those is ever
// complete. So it keeps the values only of the annotations of schedulers and of the vendors in the
// settings.
class Redactor {
 public:
  explicit Redactor(const ClusterState& cluster);

  void Redact(v1::Changes& changes) const;
  void Redact(v1::SnapshotHeader& header) const;

 private:
  void KeepNamesIn(const google::protobuf::Message& message);
  bool IsRead(std::string_view key) const;
  void Redact(v1::ObjectMeta& metadata) const;

  // Whole keys, and the domains of keys.
  absl::flat_hash_set<std::string> kept_;
  SharingTerms sharing_terms_;
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_REDACTOR_H_
