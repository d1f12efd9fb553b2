#include "core/cluster/gate.h"

#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/batch/queue_rules.h"
#include "core/model/obstacles.h"

namespace berth {
namespace {

using v1::Obstacle;

constexpr size_t kMaxTold = 100'000;

}  // namespace

v1::Refusal WaitsForItsTurn() {
  return HeldRefusal(Obstacle::CODE_NOT_ITS_TURN, "waits for its turn");
}

void Gate::SetWatched(bool watched) {
  is_watched_ = watched;
  told_.clear();
  Open(false);
}

void Gate::Open(bool has_hopeful) {
  has_hopeful_ = has_hopeful;
  is_stirred_ = false;
  departures_ = pods_.departures();
  node_revision_ = ledger_.node_revision();
}

// Room that has just appeared is first for those who waited.
bool Gate::IsClosed() const {
  return has_hopeful_ && (is_stirred_ || departures_ != pods_.departures() ||
                          node_revision_ != ledger_.node_revision());
}

std::optional<v1::Refusal> Gate::TakeTold(const std::string& key) {
  auto told = told_.extract(key);
  return told ? std::optional(std::move(told.mapped())) : std::nullopt;
}

v1::Refusal Gate::Tell(const Pod& pod, v1::Refusal refusal) {
  if (!is_watched_) return refusal;
  if (Waiter* waiter = waiters_.Find(pod.key)) {
    waiter->verdict = refusal;
    return refusal;
  }
  if (told_.size() >= kMaxTold) told_.clear();
  return told_[pod.key] = std::move(refusal);
}

v1::Refusal Gate::NotItsTurn(const Pod& pod) {
  if (is_watched_) return Tell(pod, WaitsForItsTurn());
  return HeldRefusal(Obstacle::CODE_NOT_ITS_TURN,
                     absl::StrCat("starts only with gang ", pod.batch.gang,
                                  "; allocate the whole gang, or use Watch and Wait"));
}

v1::Refusal Gate::DescribeClaim(const Claim& claim, const Pod& pod) const {
  std::string reason =
      absl::StrCat("has room on node ", ledger_.info(claim.places.at(pod.key).node).name());
  if (const size_t awaited = claim.awaited.size(); awaited > 0) {
    absl::StrAppend(&reason, " once ", awaited, awaited == 1 ? " pod has" : " pods have", " left (",
                    claim.awaited.front()->key, ")");
  } else if (claim.stage == Claim::Stage::kDeferred) {
    absl::StrAppend(&reason, " once gang ", claim.gang, " has started");
  } else {
    absl::StrAppend(&reason, ", and is about to start");
  }
  return HeldRefusal(Obstacle::CODE_ROOM_CLAIMED, reason);
}

std::optional<v1::Refusal> Gate::FindBar(const Pod& pod) {
  if (!pod.gated_because.empty()) return RefusalOfGatedPod(pod.gated_because);
  if (const Claim* claim = claims_.OfPod(pod.key)) {
    if (claim->stage == Claim::Stage::kOffered) return std::nullopt;
    return claim->awaited.empty() ? NotItsTurn(pod) : DescribeClaim(*claim, pod);
  }
  const Waiter* waiter = waiters_.Find(pod.key);
  if (objects_.NeedsRound(pod))
    return waiter != nullptr && waiter->verdict ? *waiter->verdict : NotItsTurn(pod);
  if (std::optional<v1::Refusal> refusal = CheckQueue(pod, nullptr, objects_.queues(), ledger_)) {
    return Tell(pod, *std::move(refusal));
  }
  if (stragglers_.Any() || (waiter == nullptr && IsClosed())) return NotItsTurn(pod);
  return std::nullopt;
}

std::optional<v1::Refusal> Gate::FindVerdict(const Pod& pod) const {
  if (const Claim* claim = claims_.OfPod(pod.key)) return DescribeClaim(*claim, pod);
  const Waiter* waiter = waiters_.Find(pod.key);
  if (waiter == nullptr) return std::nullopt;
  if (waiter->verdict || waiter->veto_reason.empty()) return waiter->verdict;
  return RefusalOfGatedPod(waiter->veto_reason);
}

std::optional<v1::Refusal> Gate::FindExcuse(const Pod& pod) {
  const Waiter* waiter = waiters_.Find(pod.key);
  if (is_watched_ && objects_.queues().IsLimited(pod.batch.queue)) {
    // Whether the queue would let it in depends on the pods ahead of it, which only a round knows.
    if (waiter == nullptr) return NotItsTurn(pod);
    if (waiter->verdict && waiter->verdict->held()) return waiter->verdict;
  }
  if (waiter == nullptr || waiter->veto_reason.empty()) return std::nullopt;
  v1::Refusal refusal = placer_.Explain(pod, {});
  MentionVeto(waiter->veto_reason, refusal);
  return refusal;
}

}  // namespace berth
