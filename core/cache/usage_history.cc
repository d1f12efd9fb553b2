#include "core/cache/usage_history.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "core/kube/pod_reader.h"

namespace berth {
namespace {

// A reading takes the queues' shares as they are at its end, so this bounds the error in those.
constexpr int64_t kReadingPeriod = 15'000;
// The last day that a Timestamp can hold.
constexpr int64_t kLatestTime = 2'932'896 * kMillisPerDay;
constexpr double kNegligibleCards = 1e-9;

// Time that is not counted again may still have starts and evictions, which are new.
v1::UsageRow EventsIn(v1::UsageRow row) {
  row.clear_held_card_hours();
  row.clear_deserved_card_hours();
  row.clear_borrowed_card_hours();
  return row;
}

}  // namespace

void UsageHistory::Advance(absl::Time now, const ClusterState& state) {
  const int64_t time = std::clamp<int64_t>(absl::ToUnixMillis(now), 0, kLatestTime);
  if (!state.ready || time + kReadingPeriod < clock_) {
    JumpTo(time, state);
    return;
  }
  // Callers on several threads may read the clock in one order and arrive in another.
  if (time <= clock_) return;
  if (const int64_t oldest = time - (kDaysKept + 1) * kMillisPerDay; clock_ < oldest)
    JumpTo(oldest, state);
  for (int64_t boundary = NextBoundary(); boundary <= time; boundary = NextBoundary()) {
    RunTo(boundary);
    Settle(state);
  }
  RunTo(time);
  if (meter_.elapsed() >= kReadingPeriod) Settle(state);
}

void UsageHistory::JumpTo(int64_t time, const ClusterState& state) {
  Settle(state);
  clock_ = time;
}

void UsageHistory::RunTo(int64_t time) { meter_.Elapse(time - std::exchange(clock_, time)); }

// A reading lies within one day, and either before or after what that day has counted.
int64_t UsageHistory::NextBoundary() const {
  const auto day = days_.find(today());
  if (day != days_.end() && day->second->end > clock_) return day->second->end;
  return (today() + 1) * kMillisPerDay;
}

bool UsageHistory::IsKept(int64_t day) const { return std::abs(day - today()) <= kDaysKept; }

UsageDay& UsageHistory::EditDayOf(int64_t time) {
  const int64_t number = time / kMillisPerDay;
  if (!days_.contains(number)) {
    absl::erase_if(days_, [&](const auto& entry) { return !IsKept(entry.first); });
    days_.emplace(number, UsageDay{.start = time, .end = time});
  }
  return days_.at(number).Edit();
}

void UsageHistory::Settle(const ClusterState& state) {
  if (meter_.empty()) return;
  const int64_t span = meter_.elapsed();
  UsageDay& day = EditDayOf(clock_ - span);
  const bool is_new_time = clock_ - span >= day.end;

  RecentUse& recent = recent_.Edit();
  const double kept =
      std::exp2(-absl::FDivDuration(absl::Milliseconds(span), state.settings().usage_half_life));
  for (auto& [queue, cards] : recent) cards *= kept;
  absl::erase_if(recent, [](const auto& entry) { return entry.second < kNegligibleCards; });

  meter_.Read(state, [&](const UsageKey& key, const v1::UsageRow& row) {
    if (is_new_time) {
      day.table.Add(key, row);
    } else {
      day.table.Add(key, EventsIn(row));
    }
    if (is_watched_) totals_.Edit().Add(key, row);
    if (row.held_card_hours() == 0 || !state.queues().Find(key.queue)) return;
    const double mean_cards = row.held_card_hours() * kMillisPerHour / static_cast<double>(span);
    recent[key.queue] += (1 - kept) * mean_cards;
  });
  if (!is_new_time) return;
  day.end = clock_;
  day.counted += span;
  if (is_watched_) day.led_until = clock_;
  if (day.number() != today()) day.recent = recent;
}

void UsageHistory::SetWatched(bool is_watched, const ClusterState& state) {
  if (is_watched == is_watched_) return;
  Settle(state);
  is_watched_ = is_watched;
}

void UsageHistory::NoteEviction(const v1::Eviction& eviction, absl::Time now) {
  meter_.NoteEviction(PodKey(eviction.namespace_(), eviction.name()),
                      static_cast<double>(eviction.lost_card_seconds()) / 3600, now);
}

absl::Status UsageHistory::Load(const v1::UsageRecord& record, const ClusterState& state) {
  absl::StatusOr<UsageDay> stored = UsageDay::Read(record);
  if (!stored.ok() || !IsKept(stored->number())) return stored.status();
  Settle(state);
  const int64_t end = stored->end;
  const auto [entry, is_new] = days_.try_emplace(stored->number());
  UsageDay& day = entry->second.Edit();
  if (is_new) {
    day = *std::move(stored);
  } else if (!day.Merge(*std::move(stored))) {
    return absl::OkStatus();
  }
  // A record from a clock that was far ahead would win at every restart.
  if (end >= recent_loaded_at_ && end <= clock_ + kMillisPerHour) {
    recent_loaded_at_ = end;
    recent_.Edit() = day.recent;
  }
  return absl::OkStatus();
}

v1::UsageRecord UsageHistory::RecordOf(const UsageDay& day) const {
  return day.Write(day.number() == today() ? *recent_ : day.recent);
}

UsageTable UsageHistory::Totals() const {
  UsageTable totals = *totals_;
  if (!is_watched_) return totals;
  // A counter that begins at zero shows its first rise.
  for (const UsageKey& key : meter_.keys()) totals.Add(key, {});
  return totals;
}

double UsageHistory::RecentCards(std::string_view queue) const {
  const auto found = recent_->find(queue);
  return found == recent_->end() ? 0 : found->second;
}

const UsageHistory& SettleUsage(absl::Time now, ClusterState& state) {
  UsageHistory& history = state.usage.Edit();
  history.Advance(now, state);
  history.Settle(state);
  return history;
}

}  // namespace berth
