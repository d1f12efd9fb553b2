#include "core/model/disruption.h"

#include <algorithm>

#include "core/model/batch.h"

namespace berth {
namespace {

// Nodes are kept idle for a save that is at most this far off.
constexpr absl::Duration kSoon = absl::Hours(1);
// About what a restart wastes.
constexpr absl::Duration kRestartTime = absl::Minutes(1);
// A job that has just started is likely to be short, and a second wait would hurt it most. So it
// costs as much more as this time of one card, which is halved after `kYouth`.
constexpr absl::Duration kYouthPenalty = absl::Seconds(1000);
constexpr absl::Duration kYouth = absl::Hours(1);
// Borrowers that took turns sooner would spend much of their time restarting.
constexpr absl::Duration kLeastTurn = absl::Hours(4);

absl::Duration SaveMargin(absl::Duration interval) { return std::min(kSaveMargin, interval / 10); }

}  // namespace

absl::Duration Disruption::RunTime(absl::Time now) const {
  return now > started ? now - started : absl::ZeroDuration();
}

absl::Duration Disruption::Unsaved(absl::Time now) const {
  if (is_stateless) return absl::ZeroDuration();
  const absl::Duration run = RunTime(now);
  if (!checkpoint_interval) return run;
  const absl::Duration margin = SaveMargin(*checkpoint_interval);
  return run < margin ? run : (run - margin) % *checkpoint_interval + margin;
}

bool Disruption::MayMoveAt(absl::Time now) const {
  if (!AllowsMoves()) return false;
  if (is_stateless) return true;
  const absl::Duration unsaved = Unsaved(now);
  return unsaved < RunTime(now) && unsaved <= SaveMargin(*checkpoint_interval) + kMoveWindow;
}

bool Disruption::MayMoveSoonAfter(absl::Time now) const {
  return AllowsMoves() && (MayMoveAt(now) || *checkpoint_interval - Unsaved(now) <= kSoon);
}

bool Disruption::MayGiveWayAt(absl::Time now) const {
  return RunTime(now) >= kLeastTurn && MayMoveAt(now);
}

int64_t Disruption::CostAt(absl::Time now, int64_t members) const {
  if (!has_started() || card_millis == 0) return 0;
  const double youth = absl::FDivDuration(kYouth, kYouth + RunTime(now));
  return card_millis * absl::ToInt64Seconds(Unsaved(now) + kRestartTime) +
         static_cast<int64_t>(youth * kMillisPerCard * absl::ToDoubleSeconds(kYouthPenalty)) /
             members;
}

}  // namespace berth
