#ifndef BERTH_CORE_CLUSTER_WAITERS_H_
#define BERTH_CORE_CLUSTER_WAITERS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/time/time.h"
#include "berth/v1/refusal.pb.h"
#include "core/batch/job.h"
#include "core/cluster/batch_objects.h"
#include "core/cluster/pods.h"
#include "core/ledger/ledger.h"

namespace berth {

// Null for none. Members that one veto names share the set.
using NodeSet = std::shared_ptr<const absl::flat_hash_set<std::string>>;

NodeSet Union(const NodeSet& a, const NodeSet& b);

// A pod that has called Wait.
struct Waiter {
  std::shared_ptr<const Pod> pod;
  uint64_t sequence = 0;
  absl::Time since;
  absl::Time until;
  // A caller may ask before the pod has been sent. After that, its absence means deletion.
  bool was_sent = false;
  NodeSet asked_except;
  // Those, and the nodes of vetoes until they lapse.
  NodeSet except_nodes;
  absl::Time vetoes_lapse = absl::InfiniteFuture();
  std::string veto_reason;
  std::vector<Spread> spreads;
  // Unset for a lone pod that only lacks room.
  std::optional<v1::Refusal> verdict;
  absl::Time verdict_time = absl::InfinitePast();
  absl::Time next_search_for_hold = absl::InfinitePast();
  // Whether no departure could help, as of this revision of the nodes.
  std::optional<Revision> judged_at;
  bool is_hopeless = false;
  bool must_retry = false;

  Member AsMember() const { return {pod, except_nodes.get(), spreads}; }
  // Keeps `except_nodes` for a while, whatever later calls of Wait say.
  void KeepExceptions(absl::Time now);
};

// Adds the reason of a veto, if there is one.
void MentionVeto(std::string_view veto_reason, v1::Refusal& refusal);

// The pods that wait, in order. The hopeless sleep until a node changes, so that they slow nobody.
class Waiters {
 public:
  // All must outlive this.
  Waiters(const Pods& pods, BatchObjects& objects, const Ledger& ledger)
      : pods_(pods), objects_(objects), ledger_(ledger) {}

  bool empty() const { return by_key_.empty(); }
  // A waiter stays at its address until it is erased.
  Waiter* Find(std::string_view key);
  Waiter& at(std::string_view key) { return by_key_.at(key); }
  // By sequence, which is the order of arrival.
  const absl::btree_map<uint64_t, Waiter*>& awake() const { return awake_; }

  // Starts or renews the wait of the pod with this key.
  Waiter& Add(std::shared_ptr<const Pod> pod, NodeSet except_nodes, absl::Time now);
  void Erase(std::string_view key);
  void Clear();

  // Catches up with the pod's latest version. Returns whether it still waits.
  bool Refresh(Waiter& waiter, absl::Time now) const;
  // Does that for all that are awake, and now and then for the rest. Erases those that wait no
  // longer, and returns their keys.
  std::vector<std::string> RefreshAll(absl::Time now);

  bool IsHopeless(const Waiter& waiter) const;

 private:
  const Pods& pods_;
  BatchObjects& objects_;
  const Ledger& ledger_;
  absl::node_hash_map<std::string, Waiter> by_key_;
  absl::btree_map<uint64_t, Waiter*> awake_;
  Revision woken_at_ = 0;
  absl::Time next_waking_ = absl::InfinitePast();
  uint64_t last_sequence_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_CLUSTER_WAITERS_H_
