#ifndef BERTH_CORE_CACHE_EVICTION_LOG_H_
#define BERTH_CORE_CACHE_EVICTION_LOG_H_

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/snapshot.pb.h"

namespace berth {

// The evictions that the watcher has accepted.
class EvictionLog {
 public:
  using Entry = std::shared_ptr<const v1::PastEviction>;

  static constexpr size_t kRemembered = 10'000;

  void Add(v1::PastEviction past);

  // Oldest first.
  const std::deque<Entry>& entries() const { return entries_; }
  // The latest of the pod with this key, or null.
  Entry Find(std::string_view key) const;
  // Those that have been forgotten count too.
  uint64_t Count(v1::Eviction::Rule rule) const { return counts_[rule]; }

 private:
  std::deque<Entry> entries_;
  absl::flat_hash_map<std::string, Entry> latest_;
  std::array<uint64_t, v1::Eviction::Rule_ARRAYSIZE> counts_{};
};

}  // namespace berth

#endif  // BERTH_CORE_CACHE_EVICTION_LOG_H_
