#ifndef BERTH_CLIENT_OWNER_H_
#define BERTH_CLIENT_OWNER_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/notification.h"
#include "absl/time/time.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/state.pb.h"
#include "client/client.h"

namespace berth {

class OwnerSession;

// The client for the one program that feeds the cluster's state to a server. It keeps the `Sync`
// stream open, and a copy of the objects applied and of its grants in flight. When the stream
// breaks or the server restarts, it sends that copy again and repeats the call. It renews each
// grant until the pod is applied as bound, finished or deleted, or is released.
//
// Make every change and grant through the owner, since it cannot restore those of other callers.
// It sets each request's `epoch` itself. Any call that fails is safe to repeat.
//
// All methods are thread-safe. Calls that change something run one at a time.
class Owner {
 public:
  struct Options {
    // For a whole call, including its wait for other calls, its retries and any snapshot.
    absl::Duration timeout = absl::Seconds(30);
    std::optional<Client::Tls> tls;
  };

  // Replaces the server's state with `state`, which must be whole: grants for which an earlier
  // run's binds can still land belong in it. Waits until the timeout for a server that has no other
  // owner.
  static absl::StatusOr<std::unique_ptr<Owner>> Start(const std::string& address,
                                                      const v1::Changes& state,
                                                      const Options& options);

  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  // Nobody keeps the state current after this, so the server stops answering until the next owner.
  ~Owner();

  // Returns the problems in `changes`. After an error, the changes may still reach the server
  // later.
  absl::StatusOr<std::vector<v1::Problem>> Apply(const v1::Changes& changes);

  absl::StatusOr<v1::FilterResponse> Filter(v1::FilterRequest request);
  absl::StatusOr<v1::ScoreResponse> Score(v1::ScoreRequest request);

  // Start no bind after the grant's `lease_end_time`: repeat the call, and bind what it returns.
  // Whatever a failed call allocated is freed again.
  absl::StatusOr<v1::AllocateResponse> Allocate(const v1::AllocateRequest& request);

  // Frees the pod's grant, if it has one. Call it only when no bind for the grant can still land.
  absl::Status Release(const v1::PodRef& pod);

  // The problems that the server found in the last snapshot.
  std::vector<v1::Problem> SnapshotProblems();

 private:
  Owner(const std::string& address, const Options& options);

  // Takes the lock and runs `record`. Then runs `attempt` against a server that has the mirror's
  // state, and retries while the server is unreachable or out of sync.
  template <typename Record, typename Attempt>
  auto RunLocked(absl::Time deadline, Record record, Attempt attempt);

  template <typename Request, typename Response>
  absl::StatusOr<Response> Read(absl::StatusOr<Response> (Client::*method)(const Request&,
                                                                           Client::Timeout) const,
                                Request& request);

  absl::Time Deadline() const;
  void RunRenewalLoop();

  const Options options_;
  const Client client_;
  // Guards `session_`. Unlike absl::Mutex, it lets a waiter give up while the holder is in a call.
  std::timed_mutex mutex_;
  const std::unique_ptr<OwnerSession> session_;
  absl::Notification stopping_;
  std::thread background_;
};

}  // namespace berth

#endif  // BERTH_CLIENT_OWNER_H_
