#ifndef BERTH_CORE_INSPECT_EVICTION_LOG_H_
#define BERTH_CORE_INSPECT_EVICTION_LOG_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/snapshot.pb.h"
#include "core/cluster/cluster.h"

namespace berth {

// The evictions that the watcher has accepted.
class EvictionLog {
 public:
  using Entry = std::shared_ptr<const v1::PastEviction>;

  static constexpr size_t kRemembered = 10'000;

  // Keeps the proposal's evictions until it is settled.
  void Propose(const v1::Proposal& proposal, const Cluster& cluster);
  // A repeat does nothing.
  void Settle(uint64_t proposal_id, bool accepted, absl::Time now);
  void Add(v1::PastEviction past);

  // Oldest first.
  const std::deque<Entry>& entries() const { return entries_; }
  // The latest of the pod with this key, or null.
  Entry Find(std::string_view key) const;
  // Those that have been forgotten count too.
  uint64_t Count(v1::Eviction::Rule rule) const { return counts_[rule]; }

 private:
  absl::btree_map<uint64_t, std::vector<v1::PastEviction>> proposed_;
  std::deque<Entry> entries_;
  absl::flat_hash_map<std::string, Entry> latest_;
  std::array<uint64_t, v1::Eviction::Rule_ARRAYSIZE> counts_{};
};

}  // namespace berth

#endif  // BERTH_CORE_INSPECT_EVICTION_LOG_H_
