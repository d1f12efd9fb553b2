#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/inspect/explain.h"
#include "core/inspect/rehearsal.h"
#include "core/queue/diagnosis.h"
#include "core/queue/job_state.h"

namespace berth {
namespace {

constexpr int kRemedies = 4;
// Each trial is a scheduling cycle. These limits are for single changes, and again for pairs.
constexpr int kMaxTrials = 10;
constexpr int kMaxTrialsOfKind = 3;
// The smallest changes that give room are paired with entitlements.
constexpr int kKindsPaired = 2;

WhatIf Both(const WhatIf& right, const WhatIf& room) {
  return {absl::StrCat(right.text, ", and ", room.text), right.size + room.size,
          right.kind + room.kind,
          [&](Cluster& copy, absl::Time now) {
            room.apply(copy, now);
            right.apply(copy, now);
          },
          room.departures};
}

// The nomination that starts the job, and a pod of the job that is in it. Null if there is none.
std::pair<const Nomination*, const Pod*> FindStart(const WaitingJob& job, const Cluster& trial) {
  const auto start_of = [&](const Pod& pod) {
    const QueuedJob* queued = trial.queue.FindJobOf(pod.key);
    const bool starts = queued != nullptr && HasNomination(queued->state) &&
                        (!job.needs_minimum || queued->state != JobState::kDeferred);
    return std::pair(starts ? &queued->nomination : nullptr, &pod);
  };
  if (!job.needs_minimum) return start_of(job.pod);
  for (const CachedPod* member : PendingMembers(job.pod, trial.pods)) {
    if (const auto start = start_of(*member->pod); start.first != nullptr) return start;
  }
  return {};
}

void Try(const WaitingJob& job, const WhatIf& change, const Cluster& original,
         v1::ExplainResponse& out) {
  Cluster trial(original);
  change.apply(trial, job.context.now);
  RunTurnOf(job.pod, trial, job.context.now);
  const auto [nomination, pod] = FindStart(job, trial);
  if (nomination == nullptr) return;
  v1::Remedy& remedy = *out.add_remedies();
  const std::string victims = DescribeVictims(*nomination, trial);
  remedy.set_change(absl::StrCat(change.text, victims.empty() ? "" : "; it starts by ", victims));
  remedy.set_node(trial.ledger.info(nomination->reservation.Find(pod->key)->node).name());
  remedy.mutable_departures()->Assign(change.departures.begin(), change.departures.end());
}

void TryInOrder(const WaitingJob& job, std::vector<WhatIf> changes, const Cluster& original,
                v1::ExplainResponse& out) {
  std::ranges::stable_sort(changes, {}, &WhatIf::size);
  absl::flat_hash_set<std::string> tried;
  absl::flat_hash_map<std::string, int> trials_by_kind;
  for (const WhatIf& change : changes) {
    if (out.remedies_size() == kRemedies || tried.size() == kMaxTrials) return;
    int& trials = trials_by_kind[change.kind];
    if (trials == kMaxTrialsOfKind || !tried.insert(change.text).second) continue;
    const int before = out.remedies_size();
    Try(job, change, original, out);
    trials = out.remedies_size() > before ? kMaxTrialsOfKind : trials + 1;
  }
}

}  // namespace

void FindRemedies(const WaitingJob& job, std::vector<WhatIf> for_room,
                  const std::vector<WhatIf>& entitlements, const Cluster& original,
                  v1::ExplainResponse& out) {
  std::vector<WhatIf> singles = entitlements;
  std::ranges::copy(for_room, std::back_inserter(singles));
  TryInOrder(job, std::move(singles), original, out);
  if (!out.remedies().empty()) return;

  // Room alone went to another job, or was beyond its queue's limit.
  std::ranges::stable_sort(for_room, {}, &WhatIf::size);
  absl::flat_hash_set<std::string> kinds;
  std::vector<WhatIf> pairs;
  for (const WhatIf& room : for_room) {
    if (kinds.size() == kKindsPaired || !kinds.insert(room.kind).second) continue;
    for (const WhatIf& right : entitlements) pairs.push_back(Both(right, room));
  }
  TryInOrder(job, std::move(pairs), original, out);
}

}  // namespace berth
