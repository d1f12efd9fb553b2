#include "tests/faults/owner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/scenarios/gist.h"

namespace berth::faults {
namespace {

// The engine's default, and how often kube-scheduler tries every waiting pod again.
constexpr absl::Duration kBindGrace = absl::Minutes(2);
constexpr absl::Duration kFlushInterval = absl::Minutes(5);

std::string KeyOf(const v1::PodRef& ref) { return absl::StrCat(ref.namespace_(), "/", ref.name()); }

absl::Time LeaseEndOf(const v1::Grant& grant) {
  return absl::FromUnixSeconds(grant.lease_end_time().seconds());
}

// Adds the claims that keep their devices while none of `assigned` is their pod.
void AddLeftClaims(const Objects& objects, const std::string& except_uid, Allocations& assigned) {
  static const auto* const kNoPod = new Work{.cpus = 0};
  for (const auto& entry : objects.claims) {
    const auto is_its_pod = [&](const Allocation& other) { return other.pod->uid == entry.first; };
    if (entry.second.grant && entry.first != except_uid &&
        std::ranges::none_of(assigned, is_its_pod))
      assigned.push_back({kNoPod, &*entry.second.grant});
  }
}

constexpr double kHoursTolerance = 1e-6;

double HeldIn(const std::map<int64_t, v1::UsageRecord>& records) {
  double hours = 0;
  for (const auto& [day, record] : records) {
    for (const v1::UsageRow& row : record.rows()) hours += row.held_card_hours();
  }
  return hours;
}

template <typename Request>
Request For(const Work& pod) {
  Request request;
  *request.mutable_pod_ref() = pod.Ref();
  return request;
}

}  // namespace

Owner::Owner(Dice& dice, World& world, RecordedEngine& engine, Tally& tally)
    : dice_(dice), world_(world), engine_(engine), tally_(tally) {
  RestartEngine();
}

bool Owner::Happens(int odds, const char* fault) {
  if (!faulty_ || !dice_.OneIn(odds)) return false;
  ++tally_[fault];
  return true;
}

void Owner::Report(std::string wrong) {
  if (violation_.empty()) violation_ = std::move(wrong);
}

Allocations Owner::InTheLedger() const {
  Allocations assigned;
  for (const auto& [key, pod] : told_.pods) {
    if (pod.bound) assigned.push_back({&pod, &*pod.bound});
  }
  for (const auto& [key, granted] : in_engine_) assigned.push_back({&granted.pod, &granted.grant});
  AddLeftClaims(told_, "", assigned);
  return assigned;
}

// What is bound, and what could still be.
Allocations Owner::InTheWorld(const Work& except) const {
  Allocations assigned;
  for (const auto& [key, pod] : world_.objects().pods) {
    const auto assumed = assumed_.find(key);
    if (pod.uid == except.uid) continue;
    if (pod.bound) {
      assigned.push_back({&pod, &*pod.bound});
    } else if (assumed != assumed_.end() && assumed->second.pod.uid == pod.uid) {
      assigned.push_back({&pod, &assumed->second.grant});
    }
  }
  for (const auto& [key, stranger] : strangers_) {
    if (engine_.now() <= LeaseEndOf(stranger.grant) + kBindGrace) {
      assigned.push_back({&stranger.pod, &stranger.grant});
    }
  }
  AddLeftClaims(world_.objects(), except.uid, assigned);
  return assigned;
}

void Owner::NoteGrant(const Work& pod, const v1::Grant& grant) {
  const auto [known, is_new] = in_engine_.try_emplace(pod.key(), pod, grant);
  if (!is_new) {
    if (test::GistOf(known->second.grant) != test::GistOf(grant)) {
      Report(absl::StrCat("a repeated Allocate gave ", pod.key(), " another grant"));
    }
    return;
  }
  ++tally_["grants"];
  const auto claim = told_.claims.find(pod.uid);
  if (claim == told_.claims.end() || !claim->second.grant) {
    Report(CheckGrant({&pod, &grant}, InTheWorld(pod), told_));
  } else {
    ++tally_["grants of claims that had devices"];
    if (CardsOf(*claim->second.grant) != CardsOf(grant))
      Report(absl::StrCat(pod.key(), " is not given the devices that its claim has"));
  }
  if (!grant.claims().empty()) ++tally_[pod.has_claim ? "grants of claims" : "limits met by DRA"];
  if (pod.gang.empty()) return;
  ++tally_["grants to gangs"];
  if (pod.has_group) ++tally_["grants to PodGroups"];
  if (pod.needs_one_zone) ++tally_["grants in a zone"];
  Report(CheckGangIsWhole(pod, engine_.Inventory(), InTheLedger(), told_));
}

// Drops what was kept for a pod that is now known to be bound or gone.
void Owner::ForgetEnded(const std::string& key) {
  const auto pod = told_.pods.find(key);
  const bool is_pending = pod != told_.pods.end() && !pod->second.bound;
  const auto forget = [&](auto& by_key) {
    const auto entry = by_key.find(key);
    if (entry == by_key.end() || (is_pending && entry->second.pod.uid == pod->second.uid)) return;
    by_key.erase(entry);
  };
  forget(assumed_);
  forget(in_engine_);
  if (is_pending) to_try_.insert(key);
}

void Owner::Send(const Event& event) {
  v1::Changes changes;
  AddTo(changes, event);
  for (const v1::Problem& problem : engine_.Apply(changes)) Report(problem.message());
}

bool Owner::DeliverEvent() {
  const std::optional<Event> event = world_.NextEvent();
  if (!event) return false;
  told_.Take(*event);
  Send(*event);
  if (Happens(20, "repeated events")) Send(*event);
  if (const Work* pod = std::get_if<Work>(&*event)) {
    if (!pod->deleted && !pod->bound) old_version_ = *pod;
    ForgetEnded(pod->key());
  }
  return true;
}

bool Owner::TryAPod() {
  if (to_try_.empty()) return false;
  const std::string key = to_try_.extract(dice_.Any(to_try_)).value();
  const auto found = told_.pods.find(key);
  if (found == told_.pods.end() || found->second.bound || assumed_.contains(key)) return true;
  const Work& pod = found->second;
  const absl::StatusOr<v1::AllocateResponse> response =
      engine_.Allocate(For<v1::AllocateRequest>(pod));
  if (!response.ok()) {
    Report(response.status().ToString());
    return true;
  }
  if (response->has_grant()) NoteGrant(pod, response->grant());
  if (Happens(10, "lost replies")) {
    to_try_.insert(key);
  } else if (response->has_grant()) {
    assumed_[key] = {{pod, response->grant()}};
  } else if (const auto waits = engine_.Wait(For<v1::WaitRequest>(pod)); !waits.ok()) {
    Report(waits.status().ToString());
  }
  return true;
}

// Left unwritten, they would keep the engine's timers running.
void Owner::WriteStatuses(const v1::WatchResponse& news) {
  v1::Changes changes;
  for (const v1::GroupUpdate& update : news.group_updates()) {
    v1::PodGroup& group = *changes.add_pod_groups() =
        told_.groups.at(absl::StrCat(update.namespace_(), "/", update.name())).Object();
    *group.mutable_status() = update.status();
  }
  for (const v1::QueueUpdate& update : news.queue_updates()) {
    v1::Queue& queue = *changes.add_queues() = told_.teams.Object(update.name());
    for (const auto& [resource, amount] : update.allocated())
      (*queue.mutable_status()->mutable_allocated())[resource].set_value(amount);
  }
  if (changes.ByteSizeLong() > 0) engine_.Apply(changes);
}

bool Owner::HearAnnouncement() {
  // A cycle follows the review or the retry that is on its way.
  const bool is_due = engine_.IsCycleDue() || !proposals_.empty() || was_told_to_retry_;
  const int reserved = is_due ? 0 : CountReserved(engine_.Inventory());
  const v1::WatchResponse news = engine_.Announce();
  if (HasMoves(news)) {
    // The engine looks for moves now and then, and sets no time for a pod's next save.
    Report(CheckMoves(news, engine_.Inventory(), told_, engine_.now()));
  } else if (!is_due) {
    ++tally_["cycles that were not due"];
    if (!news.proposals().empty() || CountReserved(engine_.Inventory()) != reserved)
      Report("a cycle had work, though the engine had asked for none");
  }

  was_told_to_retry_ = !news.retry().empty();
  for (const v1::PodRef& pod : news.retry()) to_try_.insert(KeyOf(pod));
  Report(CheckEvictions(news, InTheLedger(), told_));
  for (const v1::Proposal& proposal : news.proposals()) proposals_.push_back(proposal);
  WriteStatuses(news);
  return !news.retry().empty() || !news.proposals().empty();
}

bool Owner::AnswerAProposal() {
  if (proposals_.empty()) return false;
  const v1::Proposal proposal = std::move(proposals_.front());
  proposals_.pop_front();
  if (Happens(15, "unanswered proposals")) return true;
  v1::ReviewRequest request;
  request.set_proposal_id(proposal.id());
  if (!proposal.placements().empty() && Happens(10, "vetoes")) {
    v1::Veto& veto = *request.add_vetoes();
    *veto.mutable_pod() = proposal.placements(0).pod();
    veto.add_nodes(proposal.placements(0).node());
  }
  bool accepted = engine_.Review(request).value().accepted();
  if (Happens(10, "lost replies")) accepted = engine_.Review(request).value().accepted();
  for (const v1::Eviction& victim : proposal.evictions()) {
    if (!accepted || Happens(15, "refused evictions")) continue;
    ++tally_["evictions"];
    if (victim.rule() == v1::Eviction::RULE_RECLAIM) ++tally_["reclaims"];
    if (victim.rule() == v1::Eviction::RULE_DEFRAG) ++tally_["moves"];
    if (victim.rule() == v1::Eviction::RULE_BALANCE) ++tally_["turns among borrowers"];
    world_.Evict(Work{victim.namespace_(), victim.name(), victim.uid()}.Ref(), engine_.now());
  }
  return true;
}

void Owner::Release(const v1::Grant& grant) {
  v1::ReleaseRequest request;
  *request.mutable_pod_ref() = grant.pod();
  request.set_grant_id(grant.id());
  const bool released = engine_.Release(request).value().released();
  const auto assigned = in_engine_.find(KeyOf(grant.pod()));
  const bool was_granted = assigned != in_engine_.end() &&
                           assigned->second.grant.id() == grant.id() &&
                           assigned->second.pod.uid == grant.pod().uid();
  if (released != was_granted) Report(absl::StrCat("Release of grant ", grant.id(), " went wrong"));
  if (was_granted) in_engine_.erase(assigned);
}

// The engine hears of the write at once, and never again of the claim's earlier versions.
bool Owner::Reserve(AssumedPod& assumed) {
  assumed.has_reserved = !Happens(10, "failed writes of claims") && world_.Reserve(assumed.grant);
  if (!assumed.has_reserved) return false;
  for (const Event& event : world_.TakeEventsOfClaim(assumed.pod.uid)) told_.Take(event);
  Send(told_.claims.at(assumed.pod.uid));
  return true;
}

bool Owner::SweepAClaim() {
  std::vector<const Claim*> unused;
  for (const auto& [uid, claim] : world_.objects().claims) {
    const Work* pod = world_.objects().Find(claim.owner.Ref());
    if (pod == nullptr ? told_.Find(claim.owner.Ref()) == nullptr
                       : claim.grant && !pod->bound && !assumed_.contains(pod->key()))
      unused.push_back(&claim);
  }
  if (unused.empty()) return false;
  world_.Clear(**dice_.Any(unused));
  return true;
}

bool Owner::AdvanceABind() {
  std::vector<std::string> open;
  for (const auto& [key, assumed] : assumed_) {
    if (!assumed.landed) open.push_back(key);
  }
  if (open.empty()) return false;
  const std::string key = *dice_.Any(open);
  AssumedPod& assumed = assumed_[key];
  const bool must_reserve = !assumed.grant.claims().empty() && !assumed.has_reserved;
  if (must_reserve && Reserve(assumed)) return true;
  if (!must_reserve && !assumed.bind_began) {
    assumed.bind_began = engine_.now();
  } else if (!must_reserve && engine_.now() - *assumed.bind_began < kBindGrace &&
             !Happens(8, "failed binds") && world_.Bind(assumed.grant, engine_.now())) {
    assumed.landed = true;
  } else {
    Release(released_.emplace_back(assumed_.extract(key).mapped().grant));
    if (released_.size() > 8) released_.erase(released_.begin());
    to_try_.insert(key);
  }
  return true;
}

void Owner::GrantToAStranger() {
  std::vector<Work> pods = world_.DrawJob();
  v1::AllocateRequest request;
  for (Work& pod : pods) {
    pod.gang.clear();
    pod.has_group = pod.needs_one_zone = pod.has_claim = false;
    *(pods.size() == 1 ? request.mutable_pod() : request.mutable_gang()->add_pods()) = pod.Object();
  }
  const v1::AllocateResponse response = engine_.Allocate(request).value();
  if (response.has_refusal()) return;
  if (pods.size() > 1 && response.gang_grant().grants_size() != std::ssize(pods)) {
    Report("a gang is granted in part");
    return;
  }
  for (int i = 0; i < std::ssize(pods); ++i) {
    const v1::Grant& grant = pods.size() == 1 ? response.grant() : response.gang_grant().grants(i);
    NoteGrant(pods[i], grant);
    strangers_[pods[i].key()] = {pods[i], grant};
  }
}

void Owner::RepeatSomethingOld() {
  if (!released_.empty()) Release(*dice_.Any(released_));
  if (!old_version_) return;
  // The pod has been bound since, or has gone for good.
  const auto current = told_.pods.find(old_version_->key());
  if (current != told_.pods.end() && current->second.uid == old_version_->uid &&
      current->second.bound) {
    ++tally_["stale events"];
    Send(*old_version_);
  }
}

void Owner::PassTime(absl::Duration time) {
  engine_.MoveClock(time);
  for (auto& [key, assumed] : assumed_) {
    const auto response = engine_.Allocate(For<v1::AllocateRequest>(assumed.pod));
    if (!response.ok() || !response->has_grant()) {
      Report(absl::StrCat("the grant of ", key, " could not be renewed"));
      return;
    }
    NoteGrant(assumed.pod, assumed.grant = response->grant());
  }
  for (const v1::PodRef& pod : engine_.ExpireGrants()) {
    ++tally_["expired grants"];
    in_engine_.erase(KeyOf(pod));
  }
  std::erase_if(strangers_, [&](const auto& entry) {
    return engine_.now() > LeaseEndOf(entry.second.grant) + kBindGrace;
  });
  if (engine_.now() - last_flush_ < kFlushInterval) return;
  last_flush_ = engine_.now();
  for (const auto& [key, pod] : told_.pods) to_try_.insert(key);
}

void Owner::SendSnapshot() {
  v1::Changes changes;
  for (const auto& [name, machine] : told_.machines) AddTo(changes, machine);
  for (const auto& [uid, claim] : told_.claims) AddTo(changes, claim);
  AddTo(changes, told_.teams);
  for (const auto& [key, group] : told_.groups) AddTo(changes, group);
  if (told_.budget) AddTo(changes, *told_.budget);
  v1::ResourceQuota& quota = *changes.add_resource_quotas();
  quota.mutable_metadata()->set_namespace_(kLimited);
  quota.mutable_metadata()->set_name("cards");
  (*quota.mutable_spec()->mutable_hard())["limits.nvidia.com/gpumem"].set_value(
      absl::StrCat(kQuotaMib));
  engine_.SetWatched(false);
  proposals_.clear();
  engine_.BeginSnapshot();
  engine_.Apply(changes);

  v1::AllocateRequest too_early;
  *too_early.mutable_pod() = Work{"free", "early", "early"}.Object();
  if (engine_.Allocate(too_early).ok()) Report("Allocate is answered from half a snapshot");

  changes.Clear();
  for (const auto& [key, pod] : told_.pods) {
    *changes.add_pods() = pod.Object();
    ForgetEnded(key);
  }
  std::erase_if(assumed_, [&](const auto& entry) { return !told_.pods.contains(entry.first); });
  for (const auto& [key, assumed] : assumed_) {
    *changes.add_grants() = assumed.grant;
    in_engine_[key] = assumed;
  }
  for (const v1::Problem& problem : engine_.Apply(changes)) Report(problem.message());
  engine_.EndSnapshot();

  changes.Clear();
  for (const auto& [day, record] : usage_) *changes.add_usage_records() = record;
  for (const v1::Problem& problem : engine_.Apply(changes)) Report(problem.message());
  engine_.SetWatched(true);
}

void Owner::StoreUsage() {
  v1::UsageRecordsRequest request;
  for (const auto& [day, record] : usage_) *request.add_stored_end_times() = record.end_time();
  const v1::UsageRecordsResponse news = engine_.UsageRecords(request);
  const double before = HeldIn(usage_);
  for (const v1::UsageRecord& record : news.records()) {
    ++tally_["stored records of usage"];
    usage_[absl::Seconds(record.start_time().seconds()) / absl::Hours(24)] = record;
  }
  if (HeldIn(usage_) < before - kHoursTolerance) Report("stored usage has been lost");
  if (absl::Seconds(engine_.Usage().counted_seconds()) > engine_.now() - absl::UnixEpoch())
    Report("more time is counted than has passed");
}

void Owner::RestartEngine() {
  ++tally_["restarts"];
  engine_.Start();
  in_engine_.clear();
  strangers_.clear();
  released_.clear();
  SendSnapshot();
  if (std::abs(engine_.Usage().total().held_card_hours() - HeldIn(usage_)) > kHoursTolerance)
    Report("the history after a restart is not the one that was stored");
}

void Owner::Relist() {
  ++tally_["relists"];
  world_.DropEvents();
  told_ = world_.objects();
  SendSnapshot();
}

void Owner::ChangeLeader() {
  ++tally_["changes of leader"];
  for (const auto& [key, assumed] : std::exchange(assumed_, {})) {
    if (assumed.bind_began && engine_.now() - *assumed.bind_began < kBindGrace && dice_.OneIn(2)) {
      world_.Bind(assumed.grant, engine_.now());
    }
  }
  world_.DropEvents();
  told_ = world_.objects();
  RestartEngine();
}

void Owner::CheckLedger() {
  Report(std::string(engine_.Audit().message()));
  Report(faults::CheckLedger(engine_.Inventory(), InTheLedger(), world_.machines_ever()));
}

void Owner::CheckAtRest(bool is_empty) {
  if (!in_engine_.empty()) Report("the grant of " + in_engine_.begin()->first + " never drains");
  // A starving job may keep its reservation for as long as other pods run.
  if (CountReserved(engine_.Inventory()) > 0) {
    if (is_empty) Report("room is kept on an empty cluster");
    return;
  }
  const Allocations assigned = InTheLedger();
  for (const auto& [key, pod] : told_.pods) {
    if (!pod.bound && CouldSurelyStart(pod, assigned, told_))
      Report(key + " fits, and never starts");
  }
}

}  // namespace berth::faults
