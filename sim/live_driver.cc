#include "sim/live_driver.h"

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "sim/trace_engine.h"

namespace berth {
namespace {

// Half the time after which the engine drops a `Wait` that was not renewed.
constexpr absl::Duration kRenewEvery = absl::Minutes(5);

std::string NameOf(int number) { return absl::StrCat("pod-", number); }

}  // namespace

LiveDriver::LiveDriver(Engine& engine) : engine_(engine) { engine_.SetWatched(true); }

absl::Status LiveDriver::Arrive(int number, v1::Pod object, absl::Time now) {
  const std::string name = NameOf(number);
  const std::string original = std::exchange(*object.mutable_metadata()->mutable_name(), name);
  if (absl::Status status = ApplyPod(object, now, engine_); !status.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("a copy of ", original, ": ", status.message()));
  }
  pending_[name] = {.number = number, .pod = std::move(object)};
  absl::Status status = TryToStart(name, now);
  if (pending_.contains(name)) renewals_.emplace_back(now + kRenewEvery, name);
  return status;
}

void LiveDriver::Depart(int number, absl::Time now) {
  v1::Changes changes;
  changes.add_deleted_pods()->set_name(NameOf(number));
  engine_.Apply(changes, now);
}

absl::Status LiveDriver::Settle(absl::Time now) {
  absl::Status status = RenewWaits(now);
  // An accepted proposal becomes an offer only in the next announcement.
  for (bool has_accepted = true; has_accepted && status.ok();) {
    const v1::WatchResponse news = engine_.Announce(now);
    for (const v1::Proposal& proposal : news.proposals()) status.Update(Accept(proposal, now));
    for (const v1::PodRef& pod : news.retry()) status.Update(TryToStart(pod.name(), now));
    has_accepted = !news.proposals().empty();
  }
  return status;
}

absl::Status LiveDriver::TryToStart(const std::string& name, absl::Time now) {
  v1::AllocateRequest request;
  request.mutable_pod_ref()->set_name(name);
  request.set_skip_reason(true);
  const absl::StatusOr<v1::AllocateResponse> response = engine_.Allocate(request, now);
  if (!response.ok()) return response.status();
  if (!response->has_grant()) return Wait(name, now);

  auto [number, pod] = std::move(pending_.extract(name).mapped());
  const v1::Grant& grant = response->grant();
  pod.mutable_spec()->set_node_name(grant.node());
  pod.mutable_metadata()->mutable_annotations()->insert(grant.annotations().begin(),
                                                        grant.annotations().end());
  started_.push_back(number);
  return ApplyPod(std::move(pod), now, engine_);
}

absl::Status LiveDriver::Wait(const std::string& name, absl::Time now) {
  v1::WaitRequest request;
  request.mutable_pod_ref()->set_name(name);
  return engine_.Wait(request, now).status();
}

// The engine drops an overdue wait only when it announces, so a late renewal keeps the pod's place.
absl::Status LiveDriver::RenewWaits(absl::Time now) {
  while (!renewals_.empty() && renewals_.front().first <= now) {
    std::string name = std::move(renewals_.front().second);
    renewals_.pop_front();
    if (!pending_.contains(name)) continue;
    if (absl::Status status = Wait(name, now); !status.ok()) return status;
    renewals_.emplace_back(now + kRenewEvery, std::move(name));
  }
  return absl::OkStatus();
}

absl::Status LiveDriver::Accept(const v1::Proposal& proposal, absl::Time now) {
  if (!proposal.evictions().empty()) {
    return absl::InternalError(
        absl::StrCat("a trace's pods share one priority and queue, yet one was ",
                     proposal.evictions(0).reason()));
  }
  v1::ReviewRequest request;
  request.set_proposal_id(proposal.id());
  return engine_.Review(request, now).status();
}

}  // namespace berth
