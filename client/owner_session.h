#ifndef BERTH_CLIENT_OWNER_SESSION_H_
#define BERTH_CLIENT_OWNER_SESSION_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/client.h"
#include "client/mirror.h"
#include "client/sync_stream.h"

namespace berth {

// Keeps one server in sync with a mirror, without retries. `Owner` adds locks and retries.
//
// No two calls may overlap, `epoch` aside. That is what makes it safe: no snapshot can be sent
// between a grant and its record in the mirror, and the server sees changes in the mirror's order.
class OwnerSession {
 public:
  // `client` must outlive the session.
  explicit OwnerSession(const Client& client) : client_(client) {}

  // The epoch of the last whole snapshot. Thread-safe.
  uint64_t epoch() const { return epoch_; }

  // What the server found wrong in the last whole snapshot.
  const std::vector<v1::Problem>& snapshot_problems() const { return snapshot_problems_; }

  // These change the mirror only, so they cannot fail.
  void Record(const v1::Changes& changes);
  void GiveUpGrant(const v1::PodRef& pod);

  // Sends a snapshot if the stream is down, and releases the grants that no caller has any more.
  absl::Status CatchUp(absl::Time deadline);

  // Makes the next `CatchUp` send a snapshot.
  void Disconnect() { stream_.reset(); }

  // Call these only straight after a `CatchUp` that succeeded.
  absl::StatusOr<v1::SyncResponse> Send(const v1::SyncRequest& request, absl::Time deadline);
  absl::StatusOr<v1::AllocateResponse> Allocate(v1::AllocateRequest request, absl::Time deadline);
  absl::Status RenewIfDue(absl::Time deadline);

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status SendSnapshot(absl::Time deadline);
  absl::Status ResolveUnanswered(absl::Time deadline);
  absl::Status SendReleases(absl::Time deadline);
  absl::StatusOr<v1::AllocateResponse> CallAllocate(v1::AllocateRequest& request,
                                                    absl::Time deadline) const;
  // `asked` is when the request for `grant` left, which is before its lease began.
  static Clock::time_point RenewalTime(const v1::Grant& grant, Clock::time_point asked);

  const Client& client_;
  Mirror mirror_;
  std::unique_ptr<SyncStream> stream_;
  std::atomic<uint64_t> epoch_ = 0;
  std::vector<v1::Problem> snapshot_problems_;
  Clock::time_point renewal_due_ = Clock::time_point::max();
  // An Allocate whose caller got an error, though the server may have granted it.
  std::optional<v1::AllocateRequest> unanswered_;
  // Grants that the server has yet to confirm as freed. Until it has, nothing is allocated: the
  // same pod would get the same grant back, and a delayed Release could then free it.
  std::vector<v1::Grant> to_release_;
};

}  // namespace berth

#endif  // BERTH_CLIENT_OWNER_SESSION_H_
