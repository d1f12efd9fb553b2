#include "core/ledger/storage_index.h"

#include <optional>
#include <vector>

#include "absl/hash/hash.h"

namespace berth {
namespace {

uint64_t BucketOf(std::string_view storage_class, std::string_view key, std::string_view value) {
  return absl::HashOf(storage_class, key, value);
}

// The requirement that probably leaves the fewest nodes.
const Requirement& NarrowestOf(const Selector& term) {
  static const auto& none = *new Requirement{.values = {""}};
  const Requirement* narrowest = &none;
  for (const Requirement& requirement : term) {
    if (requirement.op != Requirement::Operator::kIn) continue;
    narrowest = &requirement;
    if (!requirement.key.ends_with("zone") && !requirement.key.ends_with("region")) break;
  }
  return *narrowest;
}

}  // namespace

void StorageIndex::Count(const std::string& storage_class, const StorageTopology& nodes,
                         const Bucket::value_type& entry, int sign) {
  auto& keys = keys_.Edit(storage_class);
  for (const Selector& term : nodes.value_or(std::vector<Selector>(1))) {
    const Requirement& label = NarrowestOf(term);
    keys[label.key] += sign;
    if (keys[label.key] == 0) keys.erase(label.key);
    for (const std::string& value : label.values) {
      const uint64_t slot = BucketOf(storage_class, label.key, value);
      Bucket& bucket = buckets_.Edit(slot).Edit();
      if (sign > 0) {
        bucket.insert(entry);
      } else {
        bucket.erase(entry);
      }
      if (bucket.empty()) buckets_.Erase(slot);
    }
  }
  if (keys.empty()) keys_.Erase(storage_class);
}

void StorageIndex::ForEachBucket(std::string_view storage_class, const Labels& node,
                                 absl::FunctionRef<void(const Bucket&)> visit) const {
  const auto* keys = keys_.Find(storage_class);
  if (keys == nullptr) return;
  for (const auto& [key, uses] : *keys) {
    const std::optional<std::string_view> value = key.empty() ? "" : node.Find(key);
    const auto* bucket = value ? buckets_.Find(BucketOf(storage_class, key, *value)) : nullptr;
    if (bucket != nullptr) visit(**bucket);
  }
}

}  // namespace berth
