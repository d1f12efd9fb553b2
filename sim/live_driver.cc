#include "sim/live_driver.h"

#include <algorithm>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/kube/timestamp.h"
#include "sim/trace_engine.h"

namespace berth {
namespace {

// The engine asks for cycles more often, but mostly to refresh reasons that nobody reads here.
constexpr absl::Duration kLeastPause = absl::Minutes(1);

std::string NameOf(int number) { return absl::StrCat("pod-", number); }

}  // namespace

LiveDriver::LiveDriver(Engine& engine) : engine_(engine) {
  engine_.SetWatched(true);
  engine_.KeepWaitsForEver();
}

absl::Status LiveDriver::Arrive(int number, v1::Pod object, absl::Time now) {
  const std::string name = NameOf(number);
  const std::string original = std::exchange(*object.mutable_metadata()->mutable_name(), name);
  SetTimestamp(now, *object.mutable_metadata()->mutable_creation_timestamp());
  const Entry& entry = pods_[name] = {.number = number, .pod = std::move(object)};
  if (absl::Status status = Create(entry.pod, now); !status.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("a copy of ", original, ": ", status.message()));
  }
  return TryToStart(name, now);
}

void LiveDriver::Depart(int number, absl::Time now) {
  const std::string name = NameOf(number);
  if (!pods_.extract(name).mapped().is_running) --waiting_;
  Delete(name, now);
}

absl::Status LiveDriver::Settle(absl::Time now) {
  absl::Status status;
  // An accepted proposal becomes an offer only in the next announcement.
  for (bool has_accepted = true; has_accepted && status.ok();) {
    const v1::WatchResponse news = engine_.Announce(now);
    for (const v1::Proposal& proposal : news.proposals()) status.Update(Accept(proposal, now));
    for (const v1::PodRef& pod : news.retry()) status.Update(TryToStart(pod.name(), now));
    has_accepted = !news.proposals().empty();
  }
  return status;
}

absl::Time LiveDriver::NextCycle(absl::Time now) const {
  return waiting_ == 0 ? absl::InfiniteFuture()
                       : std::max(engine_.NextAnnouncement(), now + kLeastPause);
}

absl::Status LiveDriver::Create(const v1::Pod& pod, absl::Time now) {
  ++waiting_;
  return ApplyPod(pod, now, engine_);
}

void LiveDriver::Delete(const std::string& name, absl::Time now) {
  v1::Changes changes;
  changes.add_deleted_pods()->set_name(name);
  engine_.Apply(changes, now);
}

absl::Status LiveDriver::TryToStart(const std::string& name, absl::Time now) {
  v1::AllocateRequest request;
  request.mutable_pod_ref()->set_name(name);
  request.set_skip_reason(true);
  const absl::StatusOr<v1::AllocateResponse> response = engine_.Allocate(request, now);
  if (!response.ok()) return response.status();
  if (!response->has_grant()) {
    v1::WaitRequest wait;
    wait.mutable_pod_ref()->set_name(name);
    return engine_.Wait(wait, now).status();
  }

  Entry& entry = pods_.at(name);
  entry.is_running = true;
  --waiting_;
  const v1::Grant& grant = response->grant();
  changes_.push_back({entry.number, grant.node()});
  v1::Pod pod = entry.pod;
  pod.mutable_spec()->set_node_name(grant.node());
  pod.mutable_metadata()->mutable_annotations()->insert(grant.annotations().begin(),
                                                        grant.annotations().end());
  SetTimestamp(now, *pod.mutable_status()->mutable_start_time());
  return ApplyPod(std::move(pod), now, engine_);
}

absl::Status LiveDriver::Accept(const v1::Proposal& proposal, absl::Time now) {
  v1::ReviewRequest request;
  request.set_proposal_id(proposal.id());
  const absl::StatusOr<v1::ReviewResponse> response = engine_.Review(request, now);
  if (!response.ok() || !response->accepted()) return response.status();
  absl::Status status;
  for (const v1::Eviction& eviction : proposal.evictions()) {
    Entry& entry = pods_.at(eviction.name());
    entry.is_running = false;
    changes_.push_back({.number = entry.number, .rule = eviction.rule()});
    Delete(eviction.name(), now);
    status.Update(Create(entry.pod, now));
  }
  for (const v1::Eviction& eviction : proposal.evictions())
    status.Update(TryToStart(eviction.name(), now));
  return status;
}

}  // namespace berth
