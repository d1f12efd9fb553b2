#include "core/inspect/findings.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cache/describe.h"
#include "core/cache/pod_table.h"
#include "core/cache/stored_object.h"
#include "core/fit/card_rules.h"
#include "core/inspect/stranding.h"
#include "core/inspect/wording.h"
#include "core/kube/faults.h"
#include "core/kube/pod_reader.h"
#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/obstacles.h"
#include "core/model/pod.h"
#include "core/model/share.h"

namespace berth {
namespace {

using v1::Finding;

constexpr std::string_view kLockAnnotation = "hami.io/mutex.lock";
// HAMi and Berth both take over a lock that is older than this.
constexpr absl::Duration kLockLifetime = absl::Minutes(5);
// A bind takes seconds.
constexpr absl::Duration kSlowestBind = absl::Minutes(1);

class Auditor {
 public:
  Auditor(const ClusterState& cluster, absl::Time now) : cluster_(cluster), now_(now) {}

  google::protobuf::RepeatedPtrField<Finding> Run() && {
    for (const auto& [name, id] : cluster_.ledger.ids_by_name()) {
      const NodeInfo& info = cluster_.ledger.info(id);
      CheckAllocations(info);
      if (!info.present()) continue;
      CheckProblems(info);
      ForEachCard(info.node().devices,
                  [&](int first, absl::Span<const Device> card) { CheckCard(info, first, card); });
      CheckLock(info);
    }
    std::stable_sort(findings_.pointer_begin(), findings_.pointer_end(),
                     [](const Finding* a, const Finding* b) { return a->kind() < b->kind(); });
    return std::move(findings_);
  }

 private:
  Finding& Add(Finding::Kind kind, const NodeInfo& info, const auto&... message) {
    Finding& finding = *findings_.Add();
    finding.set_kind(kind);
    finding.set_node(info.name());
    finding.set_message(absl::StrCat(message...));
    return finding;
  }

  void CheckAllocations(const NodeInfo& info) {
    absl::btree_set<std::string_view> keys;
    for (const auto& [pod, allocation] : info.allocations()) keys.insert(pod->key);
    for (const std::string_view key : keys) {
      const NodeAssignment& assigned = *cluster_.pods.Find(key)->assigned;
      const std::optional<GrantTerms>& grant = assigned.grant;
      // Another scheduler's pod is where it belongs outside the pool.
      if (!info.present() && !assigned.pod->request->cards.empty() &&
          !assigned.pod->batch.foreign) {
        Add(Finding::KIND_LEAKED_BOOKING, info, "pod ", key, ": uses cards on node ", info.name(),
            ", which is outside the node pool or gone; only if it is gone, delete the pod")
            .add_pods(key);
      } else if (grant && grant->granted + kSlowestBind < now_) {
        Add(Finding::KIND_LEAKED_BOOKING, info, "pod ", key, ": has had a grant on node ",
            info.name(), " for ", AgeOf(grant->granted, now_),
            " and is not bound; see its events, or delete it")
            .add_pods(key);
      }
    }
  }

  void CheckProblems(const NodeInfo& info) {
    for (const v1::Problem& problem : ProblemsOn(info, cluster_)) {
      const bool is_of_pod = problem.kind() == "Pod";
      Finding& finding = Add(is_of_pod ? Finding::KIND_FOREIGN_POD : Finding::KIND_NODE_FAULT, info,
                             problem.message());
      if (is_of_pod) finding.add_pods(PodKey(problem.namespace_(), problem.name()));
    }
  }

  // `parts` are the node's devices from `first` on.
  void CheckCard(const NodeInfo& info, int first, absl::Span<const Device> parts) {
    const Device& device = parts.front();
    absl::btree_set<std::string_view> keys;
    size_t out_of_service = 0;
    for (int i = first; i < first + std::ssize(parts); ++i) {
      for (const Pod* pod : info.PodsOn(i)) keys.insert(pod->key);
      if (info.node().devices[i].state != DeviceState::kInService) ++out_of_service;
    }
    const auto add = [&](Finding::Kind kind, const auto&... message) {
      Finding& finding = this->Add(kind, info, device.kind->plain ? "a card" : "card ",
                                   device.shown_id(), " of node ", info.name(), ": ", message...);
      finding.set_device(device.shown_id());
      for (const std::string_view key : keys) finding.add_pods(key);
    };
    if (const DeviceLoad card = info.DeviceInUse(first); IsOverbooked(card)) {
      const Share used = card.used();
      const Share& capacity = card.kind->capacity;
      add(Finding::KIND_OVERBOOKED_CARD, "is booked for ", used.memory_mib, " of ",
          capacity.memory_mib, " MiB, ", used.cores, " of ", capacity.cores, " cores and ",
          used.slots, " of ", capacity.slots, " slots; recreate one of ",
          absl::StrJoin(keys, ", "));
    }
    if (out_of_service == parts.size()) {
      Obstacles obstacles;
      obstacles.Add({CheckState(info.DeviceInUse(first)), info.name(), device.shown_id()});
      add(Finding::KIND_CARD_OUT_OF_SERVICE, "takes no pods and has ",
          CountOf(keys.size(), "resident"), " (", std::move(obstacles).ToRefusal().reason(), ")");
    } else if (out_of_service > 0) {
      add(Finding::KIND_CARD_OUT_OF_SERVICE, "the node's allocatable lacks ", out_of_service,
          " of its ", parts.size(), " slices or replicas");
    }
  }

  // Empty if the pod may yet use its lock.
  std::string WhyAbandoned(const std::string& owner, const NodeInfo& info) const {
    const CachedPod* cached = cluster_.pods.Find(owner);
    if (cached == nullptr) return ", which is gone";
    if (cached->bound() && cached->assigned->node != info.id()) return ", which is on another node";
    return "";
  }

  // The lock is a time, with or without the namespace and the name of its holder.
  void CheckLock(const NodeInfo& info) {
    const v1::Node node = StoredNode(cluster_.SentOf("Node").Find(info.name())->stored);
    const auto lock = node.metadata().annotations().find(kLockAnnotation);
    if (lock == node.metadata().annotations().end()) return;
    const auto add = [&](const auto&... facts) -> Finding& {
      return Add(Finding::KIND_STUCK_LOCK, info, "node ", info.name(), ": ", facts...,
                 "; Berth's next bind there takes the lock over, or remove the annotation ",
                 kLockAnnotation);
    };
    const std::vector<std::string_view> fields = absl::StrSplit(lock->second, ',');
    absl::Time taken;
    if ((fields.size() != 1 && fields.size() != 3) ||
        !absl::ParseTime(absl::RFC3339_full, fields[0], &taken, nullptr)) {
      add("has the malformed lock ", Quoted(lock->second));
      return;
    }
    const std::string owner = fields.size() == 3 ? PodKey(fields[1], fields[2]) : "";
    const std::string abandoned = owner.empty() ? "" : WhyAbandoned(owner, info);
    if (abandoned.empty() && now_ <= taken + kLockLifetime) return;
    Finding& finding = add("has been locked for ", AgeOf(taken, now_),
                           owner.empty() ? "" : " by pod ", owner, abandoned);
    if (!owner.empty()) finding.add_pods(owner);
  }

  const ClusterState& cluster_;
  const absl::Time now_;
  google::protobuf::RepeatedPtrField<Finding> findings_;
};

}  // namespace

google::protobuf::RepeatedPtrField<Finding> Audit(const ClusterState& cluster, absl::Time now) {
  return Auditor(cluster, now).Run();
}

}  // namespace berth
