#include "core/cache/eviction_log.h"

#include <utility>

#include "core/kube/pod_reader.h"

namespace berth {
namespace {

std::string KeyOf(const v1::Eviction& eviction) {
  return PodKey(eviction.namespace_(), eviction.name());
}

}  // namespace

void EvictionLog::Add(v1::PastEviction past) {
  if (v1::Eviction::Rule_IsValid(past.eviction().rule())) ++counts_[past.eviction().rule()];
  const Entry& added = entries_.emplace_back(std::make_shared<v1::PastEviction>(std::move(past)));
  latest_[KeyOf(added->eviction())] = added;
  if (entries_.size() <= kRemembered) return;
  const auto oldest = latest_.find(KeyOf(entries_.front()->eviction()));
  if (oldest->second == entries_.front()) latest_.erase(oldest);
  entries_.pop_front();
}

EvictionLog::Entry EvictionLog::Find(std::string_view key) const {
  const auto found = latest_.find(key);
  return found == latest_.end() ? nullptr : found->second;
}

}  // namespace berth
