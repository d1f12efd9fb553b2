#include "core/cluster/stragglers.h"

#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace berth {
namespace {

constexpr absl::Duration kLongestPause = absl::Seconds(5);

}  // namespace

void Stragglers::SetWatched(bool watched) {
  must_list_ = watched;
  keys_.clear();
  due_.reset();
}

bool Stragglers::IsAwaited(const std::string& key) const {
  const KnownPod* known = pods_.Find(key);
  return known != nullptr && !known->hold && known->pod->gated_because.empty() &&
         known->pod->fault.empty() && waiters_.Find(key) == nullptr;
}

bool Stragglers::Any() {
  if (!std::exchange(must_list_, false)) return !keys_.empty();
  absl::flat_hash_set<std::string_view> begun_gangs;
  for (const KnownPod& known : pods_.all()) {
    if (known.hold && objects_.NeedsRound(*known.pod)) begun_gangs.insert(known.pod->batch.gang);
  }
  for (const std::string_view gang : begun_gangs) {
    for (const KnownPod* member : pods_.MembersOf(gang)) {
      if (IsAwaited(member->pod->key)) keys_.push_back(member->pod->key);
    }
  }
  return !keys_.empty();
}

void Stragglers::Update(absl::Time now) {
  if (!Any()) return;
  if (!due_) due_ = now + kLongestPause;
  std::erase_if(keys_, [&](const std::string& key) { return now >= *due_ || !IsAwaited(key); });
}

}  // namespace berth
