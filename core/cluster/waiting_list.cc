#include "core/cluster/waiting_list.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

using v1::Obstacle;

// How often a waiting pod is worth work that visits every node.
constexpr absl::Duration kRevisitEvery = absl::Seconds(30);
constexpr absl::Duration kUpkeepEvery = absl::Milliseconds(250);

Obstacle::Code CodeOf(const std::optional<v1::Refusal>& verdict) {
  return verdict && !verdict->obstacles().empty() ? verdict->obstacles(0).code()
                                                  : Obstacle::CODE_UNSPECIFIED;
}

bool HasMinimum(const Gang& gang, Roster& roster) {
  Shortfall shortfall(gang);
  for (const Holder& holder : roster.Staying(gang)) shortfall.Count(*holder.pod, 1);
  return shortfall.missing() <= 0;
}

// The pod hears of a new kind of reason at once, and of new numbers now and then.
void UpdateVerdict(const std::optional<v1::Refusal>& verdict, absl::Time now, Waiter& waiter) {
  // A refusal has no obstacle when every node that has room is ruled out.
  const bool is_new_kind = verdict.has_value() != waiter.verdict.has_value() ||
                           CodeOf(verdict) != CodeOf(waiter.verdict);
  if (!is_new_kind && now < waiter.verdict_time + kRevisitEvery) return;
  waiter.must_retry |= is_new_kind || (verdict && verdict->reason() != waiter.verdict->reason());
  waiter.verdict = verdict;
  waiter.verdict_time = now;
}

}  // namespace

WaitingList::WaitingList(const Settings& settings, const Pods& pods, BatchObjects& objects,
                         Ledger& ledger, Placer& placer)
    : settings_(settings),
      pods_(pods),
      objects_(objects),
      ledger_(ledger),
      placer_(placer),
      waiters_(pods, objects, ledger),
      stragglers_(pods, objects, waiters_),
      claims_(ledger),
      claimed_room_(settings, ledger, objects, claims_),
      claim_keeper_(pods, ledger, waiters_, claims_, claimed_room_),
      group_keeper_(pods, objects),
      gate_(pods, objects, ledger, placer, waiters_, claims_, stragglers_) {}

void WaitingList::SetWatched(bool watched) {
  if (watched == is_watched()) return;
  gate_.SetWatched(watched);
  stragglers_.SetWatched(watched);
  claims_.Clear();
  group_keeper_.Clear();
  waiters_.Clear();
}

std::optional<v1::Refusal> WaitingList::FindBar(const Pod& pod) {
  const Claim* claim = claims_.OfPod(pod.key);
  if (claim != nullptr && claim->stage == Claim::Stage::kOffered && !claim->gang.empty() &&
      std::ranges::none_of(pods_.MembersOf(claim->gang),
                           [](const KnownPod* member) { return member->hold.has_value(); })) {
    ClusterRoster roster(pods_, objects_, claims_.condemned());
    if (claim_keeper_.DropIfShort(*claim, roster.GangOf(pod), last_announcement_)) gate_.Close();
  }
  return gate_.FindBar(pod);
}

Opening WaitingList::OpenRoomOf(const std::shared_ptr<const Pod>& pod, Transaction& transaction) {
  const Claim* claim = claims_.OfPod(pod->key);
  if (claim != nullptr && claim->stage == Claim::Stage::kOffered) {
    return claimed_room_.Open(*claim, pod, transaction);
  }
  LiftRoomOf(*pod, transaction);
  return {};
}

void WaitingList::Leave(const Pod& pod) {
  if (!is_watched()) return;
  claim_keeper_.Take(pod.key);
  claims_.EndHold(pod);
  gate_.TakeTold(pod.key);
  waiters_.Erase(pod.key);
}

void WaitingList::NoteFailure(Placed place, std::string_view failure) {
  const Pod& pod = *place.allocation.pod;
  if (!is_watched() || pod.batch.gang.empty()) return;
  const bool is_first = group_keeper_.NoteFailure(pod, failure);
  ClusterRoster roster(pods_, objects_, claims_.condemned());
  const Gang& gang = roster.GangOf(pod);
  // The others' binds may still be on their way, but a gang none of whose binds work keeps nothing.
  const bool has_started = std::ranges::any_of(gang.holders, [&](const Holder& holder) {
    return (is_first || holder.pod->bound) && !roster.IsLeaving(*holder.pod);
  });
  if (has_started && !HasMinimum(gang, roster) && claims_.OfPod(pod.key) == nullptr) {
    claim_keeper_.OfferAgain(std::move(place), last_announcement_);
  }
}

void WaitingList::Add(std::shared_ptr<const Pod> pod, absl::flat_hash_set<std::string> except_nodes,
                      absl::Time now) {
  if (!is_watched()) return;
  const std::string key = pod->key;
  const auto drop = [&] {
    claim_keeper_.GiveUp(key);
    waiters_.Erase(key);
  };
  const Waiter* earlier = waiters_.Find(key);
  const bool is_new = earlier == nullptr || !SameUid(earlier->pod->uid, pod->uid);
  if (is_new) drop();
  NodeSet except;
  if (!except_nodes.empty())
    except = std::make_shared<NodeSet::element_type>(std::move(except_nodes));
  Waiter& waiter = waiters_.Add(std::move(pod), std::move(except), now);
  if (auto told = gate_.TakeTold(key)) waiter.verdict = std::move(told);
  if (!waiters_.Refresh(waiter, now)) {
    drop();
    return;
  }
  // A member has not been refused any room, so what is free may be its gang's.
  if (is_new && objects_.NeedsRound(*waiter.pod)) gate_.Close();
  claim_keeper_.RepeatOffer(waiter, now);
}

bool WaitingList::Review(const v1::ReviewRequest& request, absl::Time now) {
  const bool is_accepted = claim_keeper_.Review(request, now);
  if (!is_accepted && is_watched()) gate_.Close();
  return is_accepted;
}

std::vector<Job> WaitingList::ListJobs(ClusterRoster& roster, absl::Time now) {
  std::vector<Job> jobs;
  jobs.reserve(waiters_.awake().size());
  absl::flat_hash_map<std::string_view, std::vector<Holder>> claimed_by_gang;
  for (const auto& [sequence, waiter] : waiters_.awake()) {
    const Pod& pod = *waiter->pod;
    if (const Claim* claim = claims_.OfPod(pod.key)) {
      const auto& [node, allocation] = claim->places.at(pod.key);
      if (!claim->gang.empty())
        claimed_by_gang[claim->gang].push_back({allocation.pod.get(), node});
      continue;
    }
    if (waiters_.IsHopeless(*waiter) || !pod.fault.empty() || !pod.gated_because.empty()) continue;
    Job& job = roster.AddToJobs(waiter->AsMember(), jobs);
    if (job.members.size() == 1) job.explain = job.seek_room_to_hold = false;
    job.waiting_since = std::min(job.waiting_since, waiter->since);
    job.seek_room_to_hold |= now >= waiter->next_search_for_hold;
    job.explain |= objects_.NeedsRound(pod) && (!waiter->verdict || waiter->verdict->held() ||
                                                now >= waiter->verdict_time + kRevisitEvery);
  }
  for (Job& job : jobs) {
    if (job.gang != nullptr) job.claimed = std::move(claimed_by_gang[job.key()]);
  }
  return jobs;
}

// A proposal may be vetoed, or wait for victims, so elastic members do not start ahead of it.
void WaitingList::Commit(std::vector<Start> starts, const Context& context,
                         v1::WatchResponse& response) {
  absl::flat_hash_map<std::string, std::optional<bool>> is_unsure;
  const auto note = [&](const Claim& claim) {
    if (!claim.is_pinned || claim.gang.empty() || is_unsure[claim.gang].has_value()) return;
    const Gang& gang = context.roster.GangOf(*claim.places.begin()->second.allocation.pod);
    is_unsure[claim.gang] = !HasMinimum(gang, context.roster);
  };
  for (const auto& [id, claim] : claims_.all()) note(claim);
  for (Start& start : starts) {
    const std::shared_ptr<const Pod> pod = start.places.front().allocation.pod;
    if (!pod->batch.gang.empty()) group_keeper_.SetObstacle(pod->batch.gang, "");
    for (const Placed& place : start.places) {
      waiters_.at(place.allocation.pod->key).verdict = WaitsForItsTurn();
    }
    if (start.is_elastic && is_unsure[pod->batch.gang].value_or(false)) {
      claim_keeper_.Defer(std::move(start));
    } else {
      claim_keeper_.Commit(std::move(start), context.now, response);
      note(*claims_.OfPod(pod->key));
    }
  }
}

// Works out once whether a departure could help a lone pod that lacks room.
void WaitingList::Judge(Waiter& waiter) {
  if (waiter.judged_at == ledger_.node_revision()) return;
  waiter.judged_at = ledger_.node_revision();
  waiter.is_hopeless = waiter.except_nodes == nullptr &&
                       std::ranges::none_of(placer_.Explain(*waiter.pod, {}).obstacles(),
                                            &Obstacle::departures_help);
}

// Returns whether a departure could help any of the pods.
bool WaitingList::Record(const Setback& setback, absl::Time now) {
  std::optional<v1::Refusal> verdict;
  if (!setback.refusal.reason().empty()) {
    verdict = setback.refusal;
    const auto vetoed = std::ranges::find_if(
        setback.pods, [&](const Pod* pod) { return !waiters_.at(pod->key).veto_reason.empty(); });
    if (vetoed != setback.pods.end())
      MentionVeto(waiters_.at((*vetoed)->key).veto_reason, *verdict);
    // An elastic member that waits keeps no gang from starting.
    if (const std::string& gang = setback.pods.front()->batch.gang; !gang.empty()) {
      group_keeper_.SetObstacle(gang, setback.is_elastic ? "" : verdict->reason());
    }
  }
  bool any_has_hope = false;
  for (const Pod* pod : setback.pods) {
    Waiter& waiter = waiters_.at(pod->key);
    const bool needs_round = objects_.NeedsRound(*pod);
    if (setback.found_none_to_hold) waiter.next_search_for_hold = now + kRevisitEvery;
    if (!verdict && !needs_round) Judge(waiter);
    if (verdict || !needs_round) UpdateVerdict(verdict, now, waiter);
    any_has_hope |= !waiters_.IsHopeless(waiter);
  }
  return any_has_hope && CodeOf(verdict) != Obstacle::CODE_GANG_INCOMPLETE &&
         CodeOf(verdict) != Obstacle::CODE_QUEUE_CLOSED;
}

void WaitingList::ReleaseStuckGangs(const Context& context, v1::WatchResponse& response) {
  for (const Gang* gang : group_keeper_.FindStuckGangs(context)) {
    const std::string failure = group_keeper_.DescribeFailure(gang->key);
    claim_keeper_.ProposeRelease(
        *gang,
        absl::StrCat("released: gang ", gang->key, " has not had its ", gang->min_members,
                     " members bound after ", absl::FormatDuration(settings_.gang_start_timeout),
                     failure.empty() ? "" : "; ", failure),
        context, response);
  }
}

void WaitingList::ListRetries(v1::WatchResponse& response) {
  std::vector<const Waiter*> due;
  for (const auto& [sequence, waiter] : waiters_.awake()) {
    if (std::exchange(waiter->must_retry, false)) due.push_back(waiter);
  }
  // Claims are numbered in the order decided, and pods without one have only a reason to read.
  std::ranges::sort(due, {}, [&](const Waiter* waiter) {
    const Claim* claim = claims_.OfPod(waiter->pod->key);
    return std::tuple(claim == nullptr, claim == nullptr ? 0 : claim->id, waiter->sequence);
  });
  for (const Waiter* waiter : due) *response.add_retry() = RefTo(*waiter->pod);
}

v1::WatchResponse WaitingList::Announce(absl::Time now) {
  v1::WatchResponse response;
  if (!is_watched()) return response;
  last_announcement_ = now;
  stragglers_.Update(now);
  if (stragglers_.Any()) return response;
  for (const std::string& key : waiters_.RefreshAll(now)) claim_keeper_.GiveUp(key);
  claim_keeper_.AdvanceAll(now);

  ClusterRoster roster(pods_, objects_, claims_.condemned());
  const Context context = ContextFor(roster, now);
  const std::vector<Job> jobs = ListJobs(roster, now);
  RoundResult result = RunRound(context, jobs, {.holds = claims_.TakeHolds()});
  Commit(std::move(result.starts), context, response);
  claims_.SetHolds(std::move(result.holds));
  bool has_hopeful = false;
  for (const Setback& setback : result.setbacks) has_hopeful |= Record(setback, now);
  gate_.Open(has_hopeful);

  if (now >= next_upkeep_) {
    next_upkeep_ = now + kUpkeepEvery;
    ReleaseStuckGangs(context, response);
    group_keeper_.UpdateStatuses(context, response);
  }
  ListRetries(response);
  return response;
}

}  // namespace berth
