#ifndef BERTH_CORE_CACHE_USAGE_METER_H_
#define BERTH_CORE_CACHE_USAGE_METER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "berth/v1/usage.pb.h"
#include "core/batch/queues.h"
#include "core/cache/cluster_state.h"
#include "core/cache/pod_table.h"
#include "core/cache/usage_table.h"
#include "core/model/pod.h"
#include "core/model/resources.h"
#include "core/model/shared_map.h"

namespace berth {

// What pods with cards have come to since it was last read. It follows pods as they change, so a
// reading visits each queue, namespace and model in use, and no pod.
class UsageMeter {
 public:
  // In milliseconds since the last reading.
  int64_t elapsed() const { return elapsed_; }
  void Elapse(int64_t millis) { elapsed_ += millis; }
  // Whether a reading would find nothing.
  bool empty() const { return elapsed_ == 0 && !has_events_; }

  // `before` is null for a new pod, and `after` for one that is gone. The ledger must have `after`.
  void Observe(const CachedPod* before, const CachedPod* after, absl::Time now,
               const ClusterState& state);
  // After a change to its cards.
  void RecountNode(NodeId node, const ClusterState& state);
  // It counts once the pod begins to leave, as the eviction may yet fail.
  void NoteEviction(const std::string& key, double lost_card_hours, absl::Time now);

  std::vector<UsageKey> keys() const;
  // Visits what has been counted, in the order of the keys, and starts again from zero. The queues'
  // shares are taken to have been as they are now.
  void Read(const ClusterState& state,
            absl::FunctionRef<void(const UsageKey&, const v1::UsageRow&)> visit);

  // Compares it with the pods, all of which it visits.
  absl::Status CheckInvariants(const ClusterState& state) const;

 private:
  struct Counter {
    // Null if unknown.
    Interned<Resource> model;
    // Thousandths of cards.
    int64_t holds = 0;
    // `holds` times `elapsed_`, less what was in fact held over that time.
    int64_t excess = 0;
    v1::UsageRow row;
  };

  // A bound pod, and its thousandths of cards by model. It has at least one entry.
  struct Holding {
    std::shared_ptr<const Pod> pod;
    absl::InlinedVector<Resources::Entry, 1> cards;
    // Of an eviction that has yet to be counted.
    absl::Time evicted_at = absl::InfinitePast();
    double lost_card_hours = 0;
  };

  // The pods of one queue and shape that are not bound.
  struct Backlog {
    std::shared_ptr<const Pod> example;
    int64_t pods = 0;
  };

  Counter& CounterOf(const Pod& pod, const Interned<Resource>& model);
  void Count(const Holding& holding, int sign);
  void CountBacklog(const CachedPod* cached, int sign);
  void CountEviction(Holding& holding, absl::Time now);
  void CountStart(const Holding& holding, absl::Time now);
  void Recount(const CachedPod& cached, const ClusterState& state);

  std::vector<Amounts> Pending(const ClusterState& state) const;
  void CountShares(const ClusterState& state);
  void CountShare(QueueId leaf, size_t resource, double deserved, const Queues& queues);

  int64_t elapsed_ = 0;
  bool has_events_ = false;
  std::map<UsageKey, Counter> counters_;
  SharedMap<std::string, Holding> holdings_;
  // By queue.
  absl::flat_hash_map<std::string, absl::flat_hash_map<Shape, Backlog>> backlogs_;
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_USAGE_METER_H_
