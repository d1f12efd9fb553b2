#include "client/owner_session.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace berth {
namespace {

// A lease's end is wall-clock time, so these limit the harm if that clock jumps.
constexpr absl::Duration kMinRenewalInterval = absl::Milliseconds(50);
constexpr absl::Duration kMaxRenewalInterval = absl::Seconds(30);

absl::Duration Until(absl::Time deadline) { return deadline - absl::Now(); }

// Whether the server processed the call and accepted or rejected it, so that a retry is pointless.
bool IsFinalAnswer(const absl::Status& status) {
  return status.ok() || absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
         absl::IsAlreadyExists(status) || absl::IsResourceExhausted(status);
}

// A pod that is already bound gets a grant without a lease.
bool HasGrantInFlight(const absl::StatusOr<v1::AllocateResponse>& response) {
  return response.ok() && response->grant().has_lease_end_time();
}

struct Granted {
  const v1::Grant* grant;
  // Null unless the request had the full pod.
  const v1::Pod* pod;
};

std::vector<Granted> GrantsInFlight(const v1::AllocateRequest& request,
                                    const absl::StatusOr<v1::AllocateResponse>& response) {
  if (HasGrantInFlight(response)) {
    return {{&response->grant(), request.has_pod() ? &request.pod() : nullptr}};
  }
  if (!response.ok()) return {};
  std::vector<Granted> granted;
  const v1::GangGrant& gang = response->gang_grant();
  for (int i = 0; i < std::min(gang.grants_size(), request.gang().pods_size()); ++i) {
    if (gang.grants(i).has_lease_end_time())
      granted.push_back({&gang.grants(i), &request.gang().pods(i)});
  }
  return granted;
}

// Whether the answer to a repeated Allocate shows that `grant` has expired.
bool ShowsExpired(const v1::Grant& grant, const absl::StatusOr<v1::AllocateResponse>& response) {
  if (HasGrantInFlight(response)) return response->grant().id() != grant.id();
  return response.ok() ? response->has_refusal() : !absl::IsAlreadyExists(response.status());
}

}  // namespace

void OwnerSession::Record(const v1::Changes& changes) {
  mirror_.Apply(changes);
  if (!changes.grants().empty()) renewal_due_ = Clock::now();
}

void OwnerSession::GiveUpGrant(const v1::PodRef& pod) {
  const v1::Grant* grant = mirror_.FindGrant(pod);
  if (grant == nullptr) return;
  to_release_.push_back(*grant);
  mirror_.DropGrant(pod);
}

absl::Status OwnerSession::CatchUp(absl::Time deadline) {
  if (stream_ == nullptr || !stream_->IsOpen()) {
    if (absl::Status status = SendSnapshot(deadline); !status.ok()) return status;
  }
  if (absl::Status status = ResolveUnanswered(deadline); !status.ok()) return status;
  return SendReleases(deadline);
}

absl::Status OwnerSession::SendSnapshot(absl::Time deadline) {
  Disconnect();
  std::unique_ptr<SyncStream> stream = client_.Sync();
  std::vector<v1::Problem> problems;
  absl::Status status = mirror_.SendSnapshot([&](v1::Changes part, bool last) {
    v1::SyncRequest request;
    *request.mutable_changes() = std::move(part);
    request.set_snapshot_complete(last);
    const absl::StatusOr<v1::SyncResponse> response = stream->Send(request, Until(deadline));
    if (response.ok()) {
      problems.insert(problems.end(), response->problems().begin(), response->problems().end());
      if (last) epoch_ = response->epoch();
    }
    return response.status();
  });
  // The other open stream may be this owner's previous one, whose end the server has not seen yet.
  if (absl::IsAlreadyExists(status)) return absl::UnavailableError(status.message());
  if (!status.ok()) return status;
  stream_ = std::move(stream);
  snapshot_problems_ = std::move(problems);
  // A renewal finds any grant that the server did not take back.
  renewal_due_ = Clock::now();
  return absl::OkStatus();
}

absl::Status OwnerSession::ResolveUnanswered(absl::Time deadline) {
  if (!unanswered_.has_value()) return absl::OkStatus();
  // Only a repeat tells the grant's id, without which a Release could free a later grant.
  const absl::StatusOr<v1::AllocateResponse> response = CallAllocate(*unanswered_, deadline);
  if (!IsFinalAnswer(response.status())) return response.status();
  for (const auto& [grant, pod] : GrantsInFlight(*unanswered_, response)) {
    if (mirror_.FindGrant(grant->pod()) == nullptr) to_release_.push_back(*grant);
  }
  unanswered_.reset();
  return absl::OkStatus();
}

absl::Status OwnerSession::SendReleases(absl::Time deadline) {
  for (; !to_release_.empty(); to_release_.pop_back()) {
    v1::ReleaseRequest request;
    *request.mutable_pod_ref() = to_release_.back().pod();
    request.set_grant_id(to_release_.back().id());
    request.set_epoch(epoch_);
    absl::Status status = client_.Release(request, Until(deadline)).status();
    if (!IsFinalAnswer(status)) return status;
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::SyncResponse> OwnerSession::Send(const v1::SyncRequest& request,
                                                    absl::Time deadline) {
  return stream_->Send(request, Until(deadline));
}

absl::StatusOr<v1::AllocateResponse> OwnerSession::CallAllocate(v1::AllocateRequest& request,
                                                                absl::Time deadline) const {
  request.set_epoch(epoch_);
  return client_.Allocate(request, Until(deadline));
}

absl::StatusOr<v1::AllocateResponse> OwnerSession::Allocate(v1::AllocateRequest request,
                                                            absl::Time deadline) {
  // The server may know the pod from another caller, but its grant could not be sent again.
  if (request.has_pod_ref() && !mirror_.HasPod(request.pod_ref())) {
    return absl::NotFoundError(
        absl::StrCat("pod_ref: this owner has no pod \"", request.pod_ref().name(),
                     "\" with that namespace and uid; apply the pod first, or send it whole"));
  }
  const Clock::time_point asked = Clock::now();
  absl::StatusOr<v1::AllocateResponse> response = CallAllocate(request, deadline);
  const std::vector<Granted> granted = GrantsInFlight(request, response);
  if (granted.empty()) {
    if (!IsFinalAnswer(response.status())) unanswered_ = std::move(request);
    return response;
  }
  for (const auto& [grant, pod] : granted) {
    const v1::Grant* recorded = mirror_.FindGrant(grant->pod());
    if (recorded != nullptr && recorded->id() != grant->id()) mirror_.DropGrant(grant->pod());
  }
  // If this process stalled, an older grant may have expired and left its room to the new one. The
  // mirror must never have both, or the next snapshot would allocate the same room twice.
  if (absl::Status renewed = RenewIfDue(deadline); !renewed.ok()) {
    unanswered_ = std::move(request);
    return renewed;
  }
  for (const auto& [grant, pod] : granted) {
    mirror_.RecordGrant(*grant, pod);
    renewal_due_ = std::min(renewal_due_, RenewalTime(*grant, asked));
  }
  return response;
}

absl::Status OwnerSession::RenewIfDue(absl::Time deadline) {
  if (Clock::now() < renewal_due_) return absl::OkStatus();
  Clock::time_point next_due = Clock::time_point::max();
  for (const v1::Grant& grant : mirror_.Grants()) {
    v1::AllocateRequest request;
    *request.mutable_pod_ref() = grant.pod();
    request.set_node(grant.node());
    request.set_skip_reason(true);
    const Clock::time_point asked = Clock::now();
    const absl::StatusOr<v1::AllocateResponse> response = CallAllocate(request, deadline);
    if (!IsFinalAnswer(response.status())) return response.status();
    if (ShowsExpired(grant, response)) {
      mirror_.DropGrant(grant.pod());
      // The renewal made a new grant, which no caller knows of.
      if (HasGrantInFlight(response)) to_release_.push_back(response->grant());
      continue;
    }
    // A grant that could not be renewed keeps its room, so it is tracked until it expires.
    const v1::Grant& latest = HasGrantInFlight(response) ? response->grant() : grant;
    mirror_.RecordGrant(latest, nullptr);
    next_due = std::min(next_due, RenewalTime(latest, asked));
  }
  renewal_due_ = next_due;
  return absl::OkStatus();
}

OwnerSession::Clock::time_point OwnerSession::RenewalTime(const v1::Grant& grant,
                                                          Clock::time_point asked) {
  const absl::Time lease_end = absl::FromUnixSeconds(grant.lease_end_time().seconds()) +
                               absl::Nanoseconds(grant.lease_end_time().nanos());
  return asked + absl::ToChronoNanoseconds(
                     std::clamp(Until(lease_end) / 3, kMinRenewalInterval, kMaxRenewalInterval));
}

}  // namespace berth
