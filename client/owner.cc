#include "client/owner.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/time/clock.h"
#include "client/owner_session.h"

namespace berth {
namespace {

constexpr absl::Duration kFirstBackoff = absl::Milliseconds(10);
constexpr absl::Duration kMaxBackoff = absl::Milliseconds(500);
constexpr absl::Duration kBackgroundInterval = absl::Milliseconds(100);

// A server that is stopping may cancel a call.
bool NeedsSnapshot(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsFailedPrecondition(status) ||
         absl::IsUnavailable(status) || absl::IsCancelled(status);
}

absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename Value>
absl::Status StatusOf(const absl::StatusOr<Value>& result) {
  return result.status();
}

template <typename Attempt, typename Result = std::invoke_result_t<Attempt>>
Result TryOnce(OwnerSession& session, absl::Time deadline, Attempt attempt) {
  const absl::Status caught_up = session.CatchUp(deadline);
  Result result = caught_up.ok() ? attempt() : Result(caught_up);
  if (NeedsSnapshot(StatusOf(result))) session.Disconnect();
  return result;
}

void RecordNothing() {}

}  // namespace

template <typename Record, typename Attempt>
auto Owner::RunLocked(absl::Time deadline, Record record, Attempt attempt) {
  using Result = std::invoke_result_t<Attempt>;
  const std::unique_lock lock(mutex_, absl::ToChronoTime(deadline));
  if (!lock.owns_lock()) {
    return Result(absl::DeadlineExceededError(
        "the owner's earlier calls are still waiting for the server; repeat the call"));
  }
  record();
  for (absl::Duration backoff = kFirstBackoff;; backoff = std::min(2 * backoff, kMaxBackoff)) {
    Result result = TryOnce(*session_, deadline, attempt);
    // An attempt with no time left would only hide the cause behind DEADLINE_EXCEEDED.
    if (!NeedsSnapshot(StatusOf(result)) || absl::Now() + 2 * backoff >= deadline) return result;
    absl::SleepFor(backoff);
  }
}

template <typename Request, typename Response>
absl::StatusOr<Response> Owner::Read(absl::StatusOr<Response> (Client::*method)(const Request&,
                                                                                Client::Timeout)
                                         const,
                                     Request& request) {
  const absl::Time deadline = Deadline();
  const auto attempt = [&] {
    request.set_epoch(session_->epoch());
    return (client_.*method)(request, deadline - absl::Now());
  };
  // A read needs the lock only if the server must be sent a new snapshot.
  absl::StatusOr<Response> response = attempt();
  return NeedsSnapshot(response.status()) ? RunLocked(deadline, RecordNothing, attempt) : response;
}

absl::StatusOr<std::unique_ptr<Owner>> Owner::Start(const std::string& address,
                                                    const v1::Changes& state,
                                                    const Options& options) {
  auto owner = absl::WrapUnique(new Owner(address, options));
  absl::Status status =
      owner->RunLocked(owner->Deadline(), [&] { owner->session_->Record(state); }, absl::OkStatus);
  if (!status.ok()) return status;
  owner->background_ = std::thread(&Owner::RunRenewalLoop, owner.get());
  return owner;
}

Owner::Owner(const std::string& address, const Options& options)
    : options_(options),
      client_(address, {.tls = options.tls}),
      session_(std::make_unique<OwnerSession>(client_)) {}

Owner::~Owner() {
  stopping_.Notify();
  if (background_.joinable()) background_.join();
}

absl::StatusOr<std::vector<v1::Problem>> Owner::Apply(const v1::Changes& changes) {
  const absl::Time deadline = Deadline();
  v1::SyncRequest request;
  *request.mutable_changes() = changes;
  const absl::StatusOr<v1::SyncResponse> response = RunLocked(
      deadline, [&] { session_->Record(changes); },
      [&] { return session_->Send(request, deadline); });
  if (!response.ok()) return response.status();
  return std::vector(response->problems().begin(), response->problems().end());
}

absl::StatusOr<v1::FilterResponse> Owner::Filter(v1::FilterRequest request) {
  return Read(&Client::Filter, request);
}

absl::StatusOr<v1::ScoreResponse> Owner::Score(v1::ScoreRequest request) {
  return Read(&Client::Score, request);
}

absl::StatusOr<v1::AllocateResponse> Owner::Allocate(const v1::AllocateRequest& request) {
  const absl::Time deadline = Deadline();
  return RunLocked(deadline, RecordNothing, [&] { return session_->Allocate(request, deadline); });
}

absl::Status Owner::Release(const v1::PodRef& pod) {
  return RunLocked(Deadline(), [&] { session_->GiveUpGrant(pod); }, absl::OkStatus);
}

std::vector<v1::Problem> Owner::SnapshotProblems() {
  const std::scoped_lock lock(mutex_);
  return session_->snapshot_problems();
}

absl::Time Owner::Deadline() const { return absl::Now() + options_.timeout; }

void Owner::RunRenewalLoop() {
  while (!stopping_.WaitForNotificationWithTimeout(kBackgroundInterval)) {
    const std::scoped_lock lock(mutex_);
    const absl::Time deadline = Deadline();
    // The next pass tries again, and a lasting error is returned by the next call.
    TryOnce(*session_, deadline, [&] { return session_->RenewIfDue(deadline); }).IgnoreError();
  }
}

}  // namespace berth
