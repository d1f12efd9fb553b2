#include "core/cluster/group_keeper.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/object_key.h"

namespace berth {
namespace {

// How long the caller gets to write a status before it is sent again.
constexpr absl::Duration kResendAfter = absl::Seconds(5);

using Entry = std::pair<const std::string, BatchObjects::KnownGroup>;

std::string_view QueueOf(const PodGroup& group) {
  return group.queue.empty() ? kDefaultQueue : group.queue;
}

}  // namespace

void GroupKeeper::SetObstacle(const std::string& gang, std::string obstacle) {
  histories_[gang].obstacle = std::move(obstacle);
}

bool GroupKeeper::NoteFailure(const Pod& member, std::string_view failure) {
  return histories_[member.batch.gang]
      .failures.insert_or_assign(member.key, std::string(failure))
      .second;
}

std::string GroupKeeper::DescribeFailure(std::string_view gang) const {
  const auto history = histories_.find(gang);
  if (history == histories_.end() || history->second.failures.empty()) return "";
  const auto& [member, failure] = *history->second.failures.begin();
  return absl::StrCat("pod ", member, " could not be bound: ", failure);
}

void GroupKeeper::Clear() {
  histories_.clear();
  sent_.clear();
}

GroupFacts GroupKeeper::FactsOf(const std::string& key, const PodGroup& group) const {
  const FinishedMembers::Counts& finished = pods_.finished().Of(key);
  GroupFacts facts{
      .min_members = group.min_members, .succeeded = finished.succeeded, .failed = finished.failed};
  for (const KnownPod* member : pods_.MembersOf(key)) {
    if (member->bound()) ++facts.bound;
    if (member->pod->running) ++facts.running;
  }
  if (const auto history = histories_.find(key); history != histories_.end()) {
    facts.obstacle = history->second.obstacle;
  }
  facts.failure = DescribeFailure(key);
  return facts;
}

void GroupKeeper::Report(const std::string& key, const BatchObjects::KnownGroup& known,
                         const GroupFacts& facts, absl::Time now, v1::WatchResponse& response) {
  v1::PodGroupStatus status = StatusFor(known.api_version, facts, known.status, now);
  if (status.SerializeAsString() == known.status.SerializeAsString()) {
    sent_.erase(key);
    return;
  }
  Sent latest{absl::StrCat(status.phase(), facts.running, "/", facts.succeeded, "/", facts.failed,
                           facts.failure.empty() ? "" : "!"),
              now};
  Sent& last = sent_[key];
  if (last.gist == latest.gist && now < last.at + kResendAfter) return;
  last = std::move(latest);
  v1::GroupUpdate& update = *response.add_group_updates();
  update.set_api_version(known.api_version);
  update.set_namespace_(NamespaceOfKey(key));
  update.set_name(NameOfKey(key));
  *update.mutable_status() = std::move(status);
}

void GroupKeeper::UpdateStatuses(const Context& context, v1::WatchResponse& response) {
  absl::erase_if(sent_,
                 [&](const auto& entry) { return !objects_.groups().contains(entry.first); });
  std::vector<const Entry*> in_order;
  for (const Entry& entry : objects_.groups()) in_order.push_back(&entry);
  std::ranges::sort(in_order, {}, [](const Entry* entry) {
    const auto& [group, api_version, status, arrival] = entry->second;
    return std::tuple(!WasAdmitted(status), -int64_t{group.priority.value_or(0)}, arrival);
  });

  const Queues& queues = context.queues;
  // By queue, what its admitted groups have yet to take.
  std::vector<Amounts> promised;
  for (const Entry* entry : in_order) {
    const auto& [key, known] = *entry;
    GroupFacts facts = FactsOf(key, known.group);
    std::string bar = known.group.fault.empty()
                          ? queues.WhyClosed(QueueOf(known.group), NamespaceOfKey(key))
                          : known.group.fault;
    if (bar.empty() && facts.bound + facts.succeeded + facts.failed == 0) {
      const QueueId queue = *queues.Find(QueueOf(known.group));
      const Amounts wanted = queues.Measure(known.group.min_resources, 0);
      const auto excess =
          WasAdmitted(known.status)
              ? std::nullopt
              : queues.FindExcess(queue, wanted, wanted, context.ledger.queues(), promised);
      if (excess) {
        bar = excess->reason;
      } else {
        queues.Promise(queue, wanted, promised);
      }
    }
    facts.admitted = bar.empty() || WasAdmitted(known.status);
    if (!bar.empty()) facts.obstacle = std::move(bar);
    Report(key, known, facts, context.now, response);
  }
}

std::vector<const Gang*> GroupKeeper::FindStuckGangs(const Context& context) {
  absl::erase_if(histories_,
                 [&](const auto& entry) { return pods_.MembersOf(entry.first).empty(); });
  std::vector<const Gang*> stuck;
  for (auto& [key, history] : histories_) {
    absl::erase_if(history.failures, [&](const auto& failure) {
      const KnownPod* member = pods_.Find(failure.first);
      return member == nullptr || member->bound();
    });
    const auto& members = pods_.MembersOf(key);
    const Gang& gang = context.roster.GangOf(*(*members.begin())->pod);
    Shortfall shortfall(gang);
    bool any_runs = false;
    absl::Time oldest_waiting = absl::InfiniteFuture();
    absl::Time newest_running = absl::InfinitePast();
    bool any_waits = false;
    bool is_protected = false;
    for (const KnownPod* member : members) {
      any_waits |= !member->bound();
      if (!member->bound()) oldest_waiting = std::min(oldest_waiting, member->pod->created);
      if (!member->bound() || context.roster.IsLeaving(*member->pod)) continue;
      shortfall.Count(*member->pod, 1);
      any_runs = true;
      is_protected |= !member->pod->batch.evictable || member->pod->batch.foreign;
      newest_running = std::max(newest_running, member->pod->created);
    }
    // History is lost in a restart, but a much younger member shows that it replaces one that ran.
    any_waits &= oldest_waiting <= newest_running + context.settings.gang_start_timeout;
    // A gang that has run whole may be worth more than its room, so it is left to its owner.
    history.was_whole = any_runs && (history.was_whole || shortfall.missing() <= 0);
    if (history.was_whole || !any_runs || !any_waits || is_protected || !gang.fault.empty()) {
      history.partial_since = absl::InfiniteFuture();
      continue;
    }
    history.partial_since = std::min(history.partial_since, context.now);
    if (context.now >= history.partial_since + context.settings.gang_start_timeout)
      stuck.push_back(&gang);
  }
  return stuck;
}

}  // namespace berth
