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

namespace grpc {
class Channel;
}  // namespace grpc

namespace berth {

// Calls a Berth server. The protos describe each call and its errors.
//
// A call that finds the server unavailable is repeated with backoff for about a second, within its
// timeout. A client keeps no cluster state: for that, see `Owner`. All methods are thread-safe.
class Client {
 public:
  // For mutual TLS, as PEM text. If any is empty, every call fails.
  struct Tls {
    std::string certificate;
    std::string key;
    // The CA that signed the server's certificate.
    std::string authority;
  };

  struct Options {
    // For a whole call, with its retries and pages.
    absl::Duration timeout = absl::Seconds(10);
    // Wait for an absent server until the timeout, instead of failing early.
    bool wait_for_server = false;
    std::optional<Tls> tls;
  };

  // Overrides `Options::timeout` for one call.
  using Timeout = std::optional<absl::Duration>;

  // `address` is HOST:PORT or unix:PATH. The first call connects.
  explicit Client(const std::string& address);
  Client(const std::string& address, const Options& options);
  // Calls through a channel of the caller's own making. Errors call the server `name`.
  Client(std::shared_ptr<grpc::Channel> channel, const std::string& name, const Options& options);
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

  absl::StatusOr<v1::OverviewResponse> Overview(const v1::OverviewRequest& request = {},
                                                Timeout timeout = {}) const;
  absl::StatusOr<v1::ExplainResponse> Explain(const v1::ExplainRequest& request,
                                              Timeout timeout = {}) const;
  absl::StatusOr<v1::CapacityResponse> Capacity(const v1::CapacityRequest& request = {},
                                                Timeout timeout = {}) const;
  absl::StatusOr<v1::DrainResponse> Drain(const v1::DrainRequest& request,
                                          Timeout timeout = {}) const;
  absl::StatusOr<v1::DefragResponse> Defrag(const v1::DefragRequest& request,
                                            Timeout timeout = {}) const;
  absl::StatusOr<v1::PlanResponse> Plan(const v1::PlanRequest& request = {},
                                        Timeout timeout = {}) const;
  absl::StatusOr<v1::UsageResponse> Usage(const v1::UsageRequest& request = {},
                                          Timeout timeout = {}) const;
  absl::StatusOr<v1::UsageRecordsResponse> UsageRecords(const v1::UsageRecordsRequest& request = {},
                                                        Timeout timeout = {}) const;

  // The objects of one instant, with all parts joined.
  absl::StatusOr<v1::Changes> Snapshot(Timeout timeout = {}) const;
  // The same with the settings and what has been learnt, as `berth snapshot` writes it.
  absl::StatusOr<v1::SnapshotFile> SnapshotFile(Timeout timeout = {}) const;

  // Opens a `Sync` stream, which may outlive the client. A failure shows at its first use.
  std::unique_ptr<SyncStream> Sync() const;

 private:
  class Connection;

  std::unique_ptr<const Connection> connection_;
};

}  // namespace berth

#endif  // BERTH_CLIENT_CLIENT_H_
