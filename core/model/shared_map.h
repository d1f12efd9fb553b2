#ifndef BERTH_CORE_MODEL_SHARED_MAP_H_
#define BERTH_CORE_MODEL_SHARED_MAP_H_

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "core/model/copy_on_write.h"

namespace berth {

// A hash map that is copied in constant time. It is split into shards, and an edit copies only the
// shard that it touches, and only while another copy of the map still shares it.
//
// As for `CopyOnWrite`, an edit invalidates earlier pointers and references to the values.
template <typename Key, typename Value>
class SharedMap {
 public:
  size_t size() const { return size_; }

  // Null if there is no such entry.
  const Value* Find(const auto& key) const {
    if (size_ == 0) return nullptr;
    const Shard& shard = *(*shards_)[ShardOf(key)];
    const auto found = shard.find(key);
    return found == shard.end() ? nullptr : &found->second;
  }

  // Adds the entry if there is none.
  Value& Edit(const auto& key) {
    const auto [entry, is_new] = EditShard(key).try_emplace(key);
    size_ += is_new ? 1 : 0;
    return entry->second;
  }

  // Returns whether there was such an entry.
  bool Erase(const auto& key) {
    if (Find(key) == nullptr) return false;
    size_ -= EditShard(key).erase(key);
    return true;
  }

  // Calls `visit(key, value)` for each entry, in no particular order.
  void ForEach(auto visit) const {
    if (size_ == 0) return;
    for (const CopyOnWrite<Shard>& shard : *shards_) {
      for (const auto& [key, value] : *shard) visit(key, value);
    }
  }

  // The keys of the values for which `is_wanted` is true, in order.
  std::vector<Key> SortedKeys(auto is_wanted) const {
    std::vector<Key> keys;
    ForEach([&](const Key& key, const Value& value) {
      if (is_wanted(value)) keys.push_back(key);
    });
    std::ranges::sort(keys);
    return keys;
  }

 private:
  using Shard = absl::flat_hash_map<Key, Value>;
  using Shards = std::vector<CopyOnWrite<Shard>>;

  // With 100,000 entries, copying one shard takes tens of microseconds.
  static constexpr size_t kShards = 256;

  // Salted, so that the keys of one shard do not all hash alike inside it.
  static size_t ShardOf(const auto& key) { return absl::HashOf(key, kShards) % kShards; }

  Shard& EditShard(const auto& key) { return shards_.Edit()[ShardOf(key)].Edit(); }

  CopyOnWrite<Shards> shards_{Shards(kShards, CopyOnWrite<Shard>())};
  size_t size_ = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_SHARED_MAP_H_
