#include "core/cluster/waiting_list.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/fit/node_rules.h"
#include "core/kube/pod_reader.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

using v1::Obstacle;
using Stage = Claim::Stage;

// Twice the time after which kube-scheduler retries a pod, and so asks again, whatever happens.
constexpr absl::Duration kLongestWait = absl::Minutes(10);
// For a review, for victims to start leaving, and for a pinned pod to take its room.
constexpr absl::Duration kLongestStep = absl::Minutes(1);
// An offer that is not pinned keeps only the pod's turn, so little is lost with it.
constexpr absl::Duration kLongestLooseOffer = absl::Seconds(10);
// After this the claim is planned again, in case there is room elsewhere by then.
constexpr absl::Duration kLongestDeparture = absl::Minutes(5);
constexpr absl::Duration kVetoLifetime = absl::Seconds(30);
constexpr absl::Duration kExplainEvery = absl::Seconds(30);
constexpr absl::Duration kUpkeepEvery = absl::Milliseconds(250);
// How often hopeless pods are checked for edits and deletion.
constexpr absl::Duration kWakeEvery = absl::Seconds(2);
// For a new watcher to ask about the rest of the gangs that had begun to start.
constexpr absl::Duration kLongestRegathering = absl::Seconds(5);
constexpr size_t kMaxTold = 100'000;

Obstacle::Code CodeOf(const std::optional<v1::Refusal>& verdict) {
  return verdict && !verdict->obstacles().empty() ? verdict->obstacles(0).code()
                                                  : Obstacle::CODE_UNSPECIFIED;
}

void MentionVeto(std::string_view veto_reason, v1::Refusal& refusal) {
  if (!veto_reason.empty()) absl::StrAppend(refusal.mutable_reason(), " (", veto_reason, ")");
}

bool HasMinimum(const Gang& gang, Roster& roster) {
  Shortfall shortfall(gang);
  for (const Holder& holder : gang.holders) {
    if (!roster.IsLeaving(*holder.pod)) shortfall.Count(*holder.pod, 1);
  }
  return shortfall.missing() <= 0;
}

// A proposal may be vetoed, or wait for victims, so the elastic members that follow a gang's
// minimum wait for a later round.
void DropEarlyElasticStarts(std::vector<Start>& starts, Roster& roster) {
  absl::flat_hash_map<const Gang*, bool> is_unsure;
  std::vector<Start> kept;
  for (Start& start : starts) {
    if (const Pod& pod = *start.places.front().booking.pod; !pod.batch.gang.empty()) {
      const Gang& gang = roster.GangOf(pod);
      const auto [entry, is_first] = is_unsure.try_emplace(&gang, false);
      if (entry->second) continue;
      const bool is_proposed =
          start.is_pinned || !start.victims.empty() || !start.also_awaits.empty();
      entry->second = is_first && is_proposed && !HasMinimum(gang, roster);
    }
    kept.push_back(std::move(start));
  }
  starts = std::move(kept);
}

}  // namespace

void WaitingList::SetWatched(bool watched) {
  is_watched_ = watched;
  stragglers_.clear();
  stragglers_due_.reset();
  if (watched) {
    ListStragglers();
    return;
  }
  claims_.Clear();
  keeper_.Clear();
  waiters_.clear();
  awake_.clear();
  told_.clear();
  has_hopeful_ = false;
}

void WaitingList::ListStragglers() {
  absl::flat_hash_set<std::string_view> begun_gangs;
  for (const KnownPod& known : pods_.all()) {
    if (known.hold && NeedsRound(*known.pod)) begun_gangs.insert(known.pod->batch.gang);
  }
  for (const std::string_view gang : begun_gangs) {
    for (const KnownPod* member : pods_.MembersOf(gang)) stragglers_.push_back(member->pod->key);
  }
  DropArrivedStragglers();
}

void WaitingList::DropArrivedStragglers() {
  std::erase_if(stragglers_, [&](const std::string& key) {
    const KnownPod* known = pods_.Find(key);
    return known == nullptr || known->hold || !known->pod->held_because.empty() ||
           waiters_.contains(key);
  });
}

bool WaitingList::NeedsRound(const Pod& pod) const {
  if (pod.batch.gang.empty()) return false;
  if (pod.batch.topology) return true;
  // Volcano makes a group of one for every plain pod.
  const Group* group = objects_.FindGroup(pod.batch.gang);
  if (group == nullptr) return pod.batch.gang_size != 1;
  return group->min_members > 1 || group->topology || !group->fault.empty();
}

v1::Refusal WaitingList::Tell(const Pod& pod, v1::Refusal refusal) {
  if (!is_watched_) return refusal;
  if (const auto waiter = waiters_.find(pod.key); waiter != waiters_.end()) {
    waiter->second.verdict = refusal;
    return refusal;
  }
  if (told_.size() >= kMaxTold) told_.clear();
  return told_[pod.key] = std::move(refusal);
}

v1::Refusal WaitingList::NotItsTurn(const Pod& pod) {
  if (is_watched_) return Tell(pod, HeldRefusal(Obstacle::CODE_NOT_ITS_TURN, "waits for its turn"));
  return HeldRefusal(Obstacle::CODE_NOT_ITS_TURN,
                     absl::StrCat("starts only with gang ", pod.batch.gang,
                                  "; allocate the whole gang, or use Watch and Wait"));
}

std::optional<v1::Refusal> WaitingList::FindBar(const Pod& pod) {
  if (!pod.held_because.empty()) return RefusalOfHeldPod(pod.held_because);
  if (const Claim* claim = claims_.OfPod(pod.key)) {
    if (claim->stage == Stage::kOffered) return std::nullopt;
    if (claim->awaited.empty()) return NotItsTurn(pod);
    return HeldRefusal(
        Obstacle::CODE_ROOM_CLAIMED,
        absl::StrCat("has room on node ", ledger_.books(claim->places.at(pod.key).node).name(),
                     " once ", claim->awaited.size(),
                     claim->awaited.size() == 1 ? " pod has" : " pods have", " left (",
                     claim->awaited.front()->key, ")"));
  }
  const auto waiter = waiters_.find(pod.key);
  const bool waits = waiter != waiters_.end();
  if (NeedsRound(pod))
    return waits && waiter->second.verdict ? *waiter->second.verdict : NotItsTurn(pod);
  if (std::optional<v1::Refusal> refusal = CheckQueue(pod, nullptr, objects_.queues(), ledger_)) {
    return Tell(pod, *std::move(refusal));
  }
  if (!stragglers_.empty() || (is_stirred_ && has_hopeful_ && !waits)) return NotItsTurn(pod);
  return std::nullopt;
}

std::optional<v1::Refusal> WaitingList::FindVerdict(const Pod& pod) {
  if (const Claim* claim = claims_.OfPod(pod.key)) {
    if (!claim->awaited.empty()) return FindBar(pod);
    return HeldRefusal(
        Obstacle::CODE_ROOM_CLAIMED,
        absl::StrCat("has room on node ", ledger_.books(claim->places.at(pod.key).node).name(),
                     ", and is about to start"));
  }
  const auto waiter = waiters_.find(pod.key);
  if (waiter == waiters_.end()) return std::nullopt;
  if (waiter->second.verdict || waiter->second.veto_reason.empty()) return waiter->second.verdict;
  return HeldRefusal(Obstacle::CODE_POD_HELD, waiter->second.veto_reason);
}

std::optional<v1::Refusal> WaitingList::FindExcuse(const Pod& pod) {
  const Queues& queues = objects_.queues();
  const std::optional<QueueId> queue = queues.Find(pod.batch.queue);
  const auto waiter = waiters_.find(pod.key);
  if (is_watched_ && queue && queues.IsLimited(*queue)) {
    // Whether the queue would let it in depends on the pods ahead of it, which only a round knows.
    if (waiter == waiters_.end()) return NotItsTurn(pod);
    const std::optional<v1::Refusal>& verdict = waiter->second.verdict;
    if (verdict && verdict->held()) return verdict;
  }
  if (waiter == waiters_.end() || waiter->second.veto_reason.empty()) return std::nullopt;
  v1::Refusal refusal = placer_.Explain(pod, {});
  MentionVeto(waiter->second.veto_reason, refusal);
  return refusal;
}

std::optional<NodeId> WaitingList::OpenOffer(const Pod& pod, Trial& trial) {
  const Claim* claim = claims_.OfPod(pod.key);
  if (claim == nullptr) return std::nullopt;
  const Placed& place = claim->places.at(pod.key);
  trial.Unbook(place.node, *place.booking.pod);
  claims_.LiftOverlays(place.node, trial);
  return claim->is_pinned ? std::optional(place.node) : std::nullopt;
}

void WaitingList::Leave(const Pod& pod) {
  if (!is_watched_) return;
  waiters_.erase(pod.key);
  told_.erase(pod.key);
  if (Claim* claim = claims_.OfPod(pod.key)) {
    claim->is_partly_taken = true;
    claims_.DropPod(pod.key);
  }
}

// Until one member has started, a gang that loses a place must lose them all.
void WaitingList::GiveUp(const std::string& key) {
  const Claim* claim = claims_.OfPod(key);
  if (claim == nullptr) return;
  if (claim->is_partly_taken) {
    claims_.DropPod(key);
  } else {
    claims_.Drop(claim->id);
  }
}

// Whether the claim's pods, or `only` one, would fit their nodes now.
bool WaitingList::Fits(const Claim& claim, const std::string* only) {
  std::vector<const Placed*> places;
  if (only != nullptr) {
    places.push_back(&claim.places.at(*only));
  } else {
    for (const auto& [key, place] : claim.places) places.push_back(&place);
  }
  Trial trial(ledger_);
  for (const Placed* place : places) {
    claims_.LiftOverlays(place->node, trial);
    if (claim.stage == Stage::kOffered) trial.Unbook(place->node, *place->booking.pod);
  }
  return std::ranges::all_of(places, [&](const Placed* place) {
    const std::string* node = &ledger_.books(place->node).name();
    return placer_.Place(waiters_.at(place->booking.pod->key).pod, {&node, 1}, trial).has_value();
  });
}

void WaitingList::Add(std::shared_ptr<const Pod> pod, absl::flat_hash_set<std::string> except_nodes,
                      absl::Time now) {
  if (!is_watched_) return;
  const std::string key = pod->key;
  Waiter& waiter = waiters_[key];
  if (waiter.pod == nullptr || !SameUid(waiter.pod->uid, pod->uid)) {
    GiveUp(key);
    waiter = {.sequence = ++last_sequence_, .since = now};
  }
  if (auto told = told_.extract(key)) waiter.verdict = std::move(told.mapped());
  waiter.pod = std::move(pod);
  waiter.until = now + kLongestWait;
  waiter.judged_at.reset();
  awake_.insert(key);
  if (waiter.vetoes_lapse == absl::InfiniteFuture()) waiter.except_nodes.clear();
  waiter.except_nodes.insert(except_nodes.begin(), except_nodes.end());
  waiter.asked_except = std::move(except_nodes);
  if (!Refresh(waiter, now)) {
    GiveUp(key);
    waiters_.erase(key);
    return;
  }
  const Claim* claim = claims_.OfPod(key);
  if (claim == nullptr || claim->stage != Stage::kOffered) return;
  // This call may only have crossed the offer on its way.
  waiter.must_retry =
      !waiter.except_nodes.contains(ledger_.books(claim->places.at(key).node).name()) &&
      Fits(*claim, &key);
  if (waiter.must_retry) return;
  if (claim->is_pinned) waiter.vetoes_lapse = now + kVetoLifetime;
  GiveUp(key);
}

bool WaitingList::Review(const v1::ReviewRequest& request, absl::Time now) {
  Claim* claim = claims_.Find(request.proposal_id());
  if (claim == nullptr) return false;
  if (claim->stage != Stage::kProposed) return true;
  if (request.vetoes().empty()) {
    claim->stage = Stage::kAwaitingVictims;
    claim->since = now;
    return true;
  }
  for (const v1::Veto& veto : request.vetoes()) {
    const auto place = claim->places.find(PodKey(veto.pod().namespace_(), veto.pod().name()));
    if (place == claim->places.end()) continue;
    Waiter& waiter = waiters_.at(place->first);
    waiter.except_nodes.insert(ledger_.books(place->second.node).name());
    waiter.except_nodes.insert(veto.nodes().begin(), veto.nodes().end());
    waiter.vetoes_lapse = now + kVetoLifetime;
    waiter.veto_reason = veto.reason();
  }
  claims_.Drop(claim->id);
  return false;
}

// Catches up with the pod's latest version. Returns whether it still waits.
bool WaitingList::Refresh(Waiter& waiter, absl::Time now) const {
  if (now > waiter.vetoes_lapse) {
    waiter.except_nodes = waiter.asked_except;
    waiter.vetoes_lapse = absl::InfiniteFuture();
    waiter.veto_reason.clear();
  }
  if (now > waiter.until) return false;
  const KnownPod* known = pods_.Find(waiter.pod->key);
  if (known == nullptr || !SameUid(known->pod->uid, waiter.pod->uid)) {
    return !waiter.was_sent && !pods_.IsGone(waiter.pod->uid);
  }
  waiter.was_sent = true;
  if (std::exchange(waiter.pod, known->pod)->request != known->pod->request)
    waiter.judged_at.reset();
  return !known->hold;
}

// Moves the claim on if it can. Returns whether it still stands.
bool WaitingList::Advance(Claim& claim, absl::Time now) {
  const absl::Duration age = now - claim.since;
  if (claim.stage == Stage::kOffered) {
    if (age <= (claim.is_pinned ? kLongestStep : kLongestLooseOffer)) return true;
    // Their caller has stopped asking, so offering again would only keep the room from others.
    for (const auto& [key, place] : claim.places) waiters_.erase(key);
    return false;
  }
  for (const auto& [key, place] : claim.places) {
    if (!NodeAdmits(*place.booking.pod->request, ledger_.books(place.node), nullptr)) return false;
  }
  if (claim.stage == Stage::kProposed) return age <= kLongestStep;

  bool all_are_leaving = true;
  std::erase_if(claim.awaited, [&](const std::shared_ptr<const Pod>& pod) {
    const KnownPod* known = pods_.Find(pod->key);
    if (known == nullptr || !known->bound() || !SameUid(known->pod->uid, pod->uid)) return true;
    all_are_leaving &= known->pod->terminating;
    return false;
  });
  if (!claim.awaited.empty()) return age <= (all_are_leaving ? kLongestDeparture : kLongestStep);
  if (claim.places.empty() || !Fits(claim, nullptr)) return false;
  claim.stage = Stage::kOffered;
  claim.since = now;
  for (const auto& [key, place] : claim.places) waiters_.at(key).must_retry = true;
  return true;
}

// Such a pod is left out of rounds until a node changes, so that it slows nobody.
bool WaitingList::IsHopeless(Waiter& waiter) {
  if (!waiter.judged_at || *waiter.judged_at == ledger_.node_revision()) {
    return waiter.judged_at && waiter.is_hopeless;
  }
  waiter.judged_at.reset();
  return false;
}

// Drops those that wait no longer. The result lasts until a waiter is erased.
std::vector<WaitingList::Waiter*> WaitingList::ListAwake(absl::Time now) {
  if (std::exchange(woken_at_, ledger_.node_revision()) != ledger_.node_revision() ||
      now >= next_waking_) {
    next_waking_ = now + kWakeEvery;
    for (const auto& [key, waiter] : waiters_) awake_.insert(key);
  }
  std::vector<Waiter*> awake;
  absl::erase_if(awake_, [&](const std::string& key) {
    const auto found = waiters_.find(key);
    if (found == waiters_.end()) return true;
    Waiter& waiter = found->second;
    if (!Refresh(waiter, now)) {
      GiveUp(key);
      waiters_.erase(found);
      return true;
    }
    if (IsHopeless(waiter) && !waiter.must_retry) return true;
    awake.push_back(&waiter);
    return false;
  });
  awake_.rehash(0);
  return awake;
}

std::vector<Job> WaitingList::ListJobs(ClusterRoster& roster, absl::Time now) {
  absl::flat_hash_set<std::string_view> busy_gangs;
  for (const auto& [id, claim] : claims_.all()) {
    if (!claim.gang.empty()) busy_gangs.insert(claim.gang);
  }
  std::vector<Waiter*> in_order;
  for (Waiter* waiter : ListAwake(now)) {
    const Pod& pod = *waiter->pod;
    if (IsHopeless(*waiter) || !pod.fault.empty() || !pod.held_because.empty() ||
        claims_.OfPod(pod.key) != nullptr || busy_gangs.contains(pod.batch.gang)) {
      continue;
    }
    in_order.push_back(waiter);
  }
  std::ranges::sort(in_order, {}, &Waiter::sequence);
  std::vector<Job> jobs;
  for (const Waiter* waiter : in_order) {
    Job& job = roster.AddToJobs(
        {waiter->pod, waiter->except_nodes.empty() ? nullptr : &waiter->except_nodes}, jobs);
    job.waiting_since = std::min(job.waiting_since, waiter->since);
    if (job.members.size() == 1) job.explain = false;
    job.explain |= NeedsRound(*waiter->pod) && (!waiter->verdict || waiter->verdict->held() ||
                                                now >= waiter->verdict_time + kExplainEvery);
  }
  return jobs;
}

void WaitingList::Commit(Start start, absl::Time now, v1::WatchResponse& response) {
  Claim claim{.since = now,
              .gang = start.places.front().booking.pod->batch.gang,
              .awaited = std::move(start.also_awaits)};
  v1::Proposal proposal;
  for (const std::shared_ptr<const Pod>& pod : claim.awaited) *proposal.add_leaving() = RefTo(*pod);
  for (const Victim& victim : start.victims) {
    const std::shared_ptr<const Pod>& pod = victim.place.booking.pod;
    claim.awaited.push_back(pod);
    if (victim.was_leaving) {
      *proposal.add_leaving() = RefTo(*pod);
    } else {
      claim.evicted.push_back(pod);
      *proposal.add_evictions() = DescribeEviction(victim);
    }
  }
  claim.is_pinned = start.is_pinned || !claim.awaited.empty();
  if (!claim.gang.empty()) keeper_.SetObstacle(claim.gang, "");
  for (const Placed& place : start.places) {
    Waiter& waiter = waiters_.at(place.booking.pod->key);
    // A pod that must wait for victims hears so now, and the rest when they may start.
    waiter.must_retry = !claim.is_pinned || !claim.awaited.empty();
    waiter.verdict = HeldRefusal(Obstacle::CODE_NOT_ITS_TURN, "waits for its turn");
    if (!claim.is_pinned) continue;
    v1::Placement& placement = *proposal.add_placements();
    *placement.mutable_pod() = RefTo(*place.booking.pod);
    placement.set_node(ledger_.books(place.node).name());
  }
  if (claim.is_pinned) claim.stage = Stage::kProposed;
  const Claim& added = claims_.Add(std::move(claim), std::move(start.places));
  if (!added.is_pinned) return;
  proposal.set_id(added.id);
  *response.add_proposals() = std::move(proposal);
}

void WaitingList::Record(const Setback& setback, absl::Time now) {
  const bool is_explained = !setback.refusal.reason().empty();
  std::string_view veto_reason;
  for (const Pod* pod : setback.pods) {
    if (const Waiter& waiter = waiters_.at(pod->key); !waiter.veto_reason.empty())
      veto_reason = waiter.veto_reason;
  }
  std::optional<v1::Refusal> verdict;
  if (is_explained) {
    verdict = setback.refusal;
    MentionVeto(veto_reason, *verdict);
    const std::string& gang = setback.pods.front()->batch.gang;
    if (!gang.empty()) keeper_.SetObstacle(gang, verdict->reason());
  }
  for (const Pod* pod : setback.pods) {
    Waiter& waiter = waiters_.at(pod->key);
    const bool needs_round = NeedsRound(*pod);
    if (!is_explained && !needs_round && !waiter.judged_at) {
      const v1::Refusal refusal = placer_.Explain(*pod, {});
      waiter.judged_at = ledger_.node_revision();
      waiter.is_hopeless = waiter.except_nodes.empty() &&
                           std::ranges::none_of(refusal.obstacles(), &Obstacle::departures_help);
    }
    has_hopeful_ |= !IsHopeless(waiter) && CodeOf(verdict) != Obstacle::CODE_GANG_INCOMPLETE &&
                    CodeOf(verdict) != Obstacle::CODE_QUEUE_CLOSED;
    if (needs_round && !is_explained) continue;
    const bool is_new_kind = CodeOf(verdict) != CodeOf(waiter.verdict);
    if (!is_new_kind && now < waiter.verdict_time + kExplainEvery) continue;
    waiter.must_retry |= is_new_kind || (verdict && verdict->reason() != waiter.verdict->reason());
    waiter.verdict = verdict;
    waiter.verdict_time = now;
  }
}

void WaitingList::ReleaseStuckGangs(const Context& context, v1::WatchResponse& response) {
  for (const Gang* gang : keeper_.FindStuckGangs(context)) {
    Claim claim{.stage = Stage::kProposed, .since = context.now, .gang = gang->key};
    v1::Proposal& proposal = *response.add_proposals();
    const std::string reason =
        absl::StrCat("released: gang ", gang->key, " has not had its ", gang->min_members,
                     " members bound after ", absl::FormatDuration(settings_.gang_start_timeout));
    for (const Holder& holder : gang->holders) {
      if (!holder.pod->bound || context.roster.IsLeaving(*holder.pod)) continue;
      claim.evicted.push_back(ledger_.books(holder.node).bookings().at(holder.pod).pod);
      *proposal.add_evictions() =
          DescribeEviction(*holder.pod, v1::Eviction::RULE_GANG_TIMEOUT, reason);
    }
    claim.awaited = claim.evicted;
    proposal.set_id(claims_.Add(std::move(claim), {}).id);
  }
}

v1::WatchResponse WaitingList::Announce(absl::Time now) {
  v1::WatchResponse response;
  if (!is_watched_) return response;
  if (!stragglers_due_) stragglers_due_ = now + kLongestRegathering;
  if (now >= *stragglers_due_) stragglers_.clear();
  DropArrivedStragglers();
  if (!stragglers_.empty()) return response;
  ListAwake(now);
  std::vector<uint64_t> lapsed;
  for (auto& [id, claim] : claims_.all()) {
    if (!Advance(claim, now)) lapsed.push_back(id);
  }
  for (const uint64_t id : lapsed) claims_.Drop(id);

  ClusterRoster roster(pods_, objects_, claims_.Condemned());
  const Context context = ContextFor(roster, now);
  const std::vector<Job> jobs = ListJobs(roster, now);
  RoundResult result = RunRound(context, jobs, {.held_room = claims_.TakeHeldRoom()});
  is_stirred_ = false;
  has_hopeful_ = false;
  DropEarlyElasticStarts(result.starts, roster);
  for (Start& start : result.starts) Commit(std::move(start), now, response);
  claims_.SetHeldRoom(std::move(result.held_room));
  for (const Setback& setback : result.setbacks) Record(setback, now);

  if (now >= next_upkeep_) {
    next_upkeep_ = now + kUpkeepEvery;
    keeper_.UpdateStatuses(context, response);
    ReleaseStuckGangs(context, response);
  }
  std::vector<Waiter*> due;
  for (const std::string& key : awake_) {
    const auto found = waiters_.find(key);
    if (found != waiters_.end() && std::exchange(found->second.must_retry, false))
      due.push_back(&found->second);
  }
  // Claims are numbered in the order decided, and pods without one have only a reason to read.
  std::ranges::sort(due, {}, [&](const Waiter* waiter) {
    const Claim* claim = claims_.OfPod(waiter->pod->key);
    return std::tuple(claim == nullptr, claim == nullptr ? 0 : claim->id, waiter->sequence);
  });
  for (const Waiter* waiter : due) *response.add_retry() = RefTo(*waiter->pod);
  return response;
}

}  // namespace berth
