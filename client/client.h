#ifndef BERTH_CLIENT_CLIENT_H_
#define BERTH_CLIENT_CLIENT_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/state.pb.h"
#include "client/sync_stream.h"

namespace berth {

// Calls a Berth server. The protos describe each call and its errors.
//
// A call that finds the server unavailable is repeated with backoff for about a second, within its
// timeout. A client keeps no cluster state: for that, see `Owner`. All methods are thread-safe.
class Client {
 public:
  struct Options {
    // For a whole call, with its retries and pages.
    absl::Duration timeout = absl::Seconds(10);
    // Wait for an absent server until the timeout, instead of failing early.
    bool wait_for_server = false;
  };

  // Overrides `Options::timeout` for one call.
  using Timeout = std::optional<absl::Duration>;

  // `address` is HOST:PORT or unix:PATH. The first call connects.
  explicit Client(const std::string& address);
  Client(const std::string& address, const Options& options);
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  absl::StatusOr<v1::FilterResponse> Filter(const v1::FilterRequest& request,
                                            Timeout timeout = {}) const;
  absl::StatusOr<v1::ScoreResponse> Score(const v1::ScoreRequest& request,
                                          Timeout timeout = {}) const;
  absl::StatusOr<v1::AllocateResponse> Allocate(const v1::AllocateRequest& request,
                                                Timeout timeout = {}) const;
  absl::StatusOr<v1::ReleaseResponse> Release(const v1::ReleaseRequest& request,
                                              Timeout timeout = {}) const;
  absl::StatusOr<v1::ApplyResponse> Apply(const v1::ApplyRequest& request,
                                          Timeout timeout = {}) const;

  // All pages, joined. Each page shows its own instant. ABORTED if the server restarts meanwhile.
  absl::StatusOr<v1::InventoryResponse> Inventory(const v1::InventoryRequest& request = {},
                                                  Timeout timeout = {}) const;

  // The state of one instant, with all parts joined.
  absl::StatusOr<v1::Changes> Snapshot(Timeout timeout = {}) const;

  // Opens a `Sync` stream, which may outlive the client. A failure shows at its first use.
  std::unique_ptr<SyncStream> Sync() const;

 private:
  class Connection;

  std::unique_ptr<const Connection> connection_;
};

}  // namespace berth

#endif  // BERTH_CLIENT_CLIENT_H_
