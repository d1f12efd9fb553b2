#include "server/server.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/call_once.h"
#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "base/listen_address.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/metrics/metrics_server.h"
#include "server/services.h"
#include "server/shared_engine.h"
#include "server/socket_lock.h"

namespace berth {
namespace {

constexpr int kMaxRequestBytes = 64 << 20;
constexpr int kMaxConnections = 1024;
constexpr int kMaxCallsPerConnection = 256;
// Each running Inspector call occupies one thread.
constexpr int kMaxThreads = 128;
constexpr int kMinCallerPingIntervalMs = 5000;
// Streams such as Sync never end by themselves, so a shutdown may wait all of this.
constexpr absl::Duration kShutdownGrace = absl::Milliseconds(250);

void EnableStandardServices() {
  static absl::once_flag once;
  absl::call_once(once, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
}

void Configure(grpc::ServerBuilder& builder, const Server::Options& options) {
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.AddChannelArgument(GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, kMaxConnections);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerConnection);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
  // Two engines behind one port would each grant the same devices.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);

  const int keepalive_ms = static_cast<int>(absl::ToInt64Milliseconds(options.keepalive_interval));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive_ms);
  // A keepalive ping waits behind any other unanswered ping, which by default gets a minute.
  builder.AddChannelArgument("grpc.http2.ping_timeout_ms", keepalive_ms);
  // By default gRPC stops pinging a stream on which no data flows, as on a quiet Sync.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kMinCallerPingIntervalMs);
}

// A gRPC server on one address, with all services or only `Inspector`.
class Endpoint {
 public:
  enum class Calls { kAll, kInspector };

  absl::Status Open(const std::string& listen_address, Calls calls, SharedEngine& engine,
                    const Server::Options& options) {
    using Reach = ListenAddress::Reach;
    absl::StatusOr<ListenAddress> address = ListenAddress::Parse(
        listen_address, options.access ? Reach::kNetwork : Reach::kThisMachine);
    if (!address.ok()) return address.status();
    const std::optional<Access> access = address->is_socket() ? std::nullopt : options.access;
    const auto credentials = access ? access->Credentials() : grpc::InsecureServerCredentials();
    if (!credentials.ok()) return credentials.status();
    credentials_ = *credentials;
    if (address->is_socket()) {
      absl::StatusOr<std::unique_ptr<SocketLock>> socket_lock =
          SocketLock::Acquire(address->socket_path);
      if (!socket_lock.ok()) return socket_lock.status();
      socket_lock_ = *std::move(socket_lock);
    }

    EnableStandardServices();
    grpc::ServerBuilder builder;
    Configure(builder, options);
    services_.push_back(MakeInspectorService(engine));
    if (calls == Calls::kAll) services_.push_back(MakeSchedulerService(engine, access));
    for (const auto& service : services_) builder.RegisterService(service.get());
    int port = 0;
    builder.AddListeningPort(address->ToString(), *credentials, &port);
    WithPrivateUmask([&] { server_ = builder.BuildAndStart(); });
    if (server_ == nullptr) {
      return absl::UnavailableError(
          absl::StrCat("cannot listen on ", address->ToString(),
                       ", which is in use or not allowed; stop its user, or choose another",
                       access ? ". Or else the certificate and its key do not match" : ""));
    }
    address->port = port;
    address_ = address->ToString();
    return absl::OkStatus();
  }

  const std::string& address() const { return address_; }
  grpc::HealthCheckServiceInterface* health() const { return server_->GetHealthCheckService(); }

  void Close() {
    if (server_ == nullptr) return;
    health()->Shutdown();
    server_->Shutdown(absl::ToChronoTime(absl::Now() + kShutdownGrace));
    server_.reset();
    socket_lock_.reset();
  }

 private:
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<SocketLock> socket_lock_;
  std::shared_ptr<grpc::ServerCredentials> credentials_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

}  // namespace

class Server::Parts {
 public:
  explicit Parts(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

  absl::Status Listen(const Options& options) {
    if (absl::Status status = OpenReadOnlyAddresses(options); !status.ok()) return status;
    // Last, so that no caller is let in to a server that then fails to start.
    absl::Status opened =
        main_.Open(options.listen_address, Endpoint::Calls::kAll, engine_, options);
    if (!opened.ok()) return opened;

    engine_.SetReadinessListener([health = main_.health()](bool ready) {
      health->SetServingStatus("berth.v1.Scheduler", ready);
    });
    expiry_thread_ =
        std::thread([this, interval = options.expiry_interval] { RunExpiryLoop(interval); });
    announce_thread_ = std::thread([this] { engine_.Announce(); });
    selector_thread_ = std::thread([this] { engine_.EvaluateSelectors(); });
    return absl::OkStatus();
  }

  const std::string& address() const { return main_.address(); }
  const std::string& inspector_address() const { return read_only_.address(); }
  const std::string& metrics_address() const { return metrics_address_; }

  void Shutdown() {
    absl::call_once(shutdown_once_, [this] {
      stopping_.Notify();
      expiry_thread_.join();
      engine_.Stop();
      announce_thread_.join();
      selector_thread_.join();
      engine_.SetReadinessListener(nullptr);
      main_.Close();
      read_only_.Close();
      metrics_.reset();
    });
  }

 private:
  // Frees expired grants periodically. After the process was frozen it skips a pass, because
  // renewals and binds that queued up meanwhile must be read before any grant counts as expired.
  void RunExpiryLoop(absl::Duration interval) {
    constexpr absl::Duration kLongestCatchUp = absl::Minutes(1);
    absl::Duration pause = interval;
    for (auto last = std::chrono::steady_clock::now();
         !stopping_.WaitForNotificationWithTimeout(pause);) {
      const auto now = std::chrono::steady_clock::now();
      const absl::Duration late = absl::FromChrono(now - std::exchange(last, now)) - pause;
      pause = std::max(interval, std::min(late, kLongestCatchUp));
      if (late <= interval) engine_.ExpireGrants();
    }
  }

  absl::Status OpenReadOnlyAddresses(const Options& options) {
    if (!options.metrics_address.empty()) {
      absl::StatusOr<std::unique_ptr<HttpServer>> metrics =
          ServeMetrics(options.metrics_address, engine_);
      if (!metrics.ok()) return metrics.status();
      metrics_ = *std::move(metrics);
      metrics_address_ = metrics_->address();
    }
    if (options.inspector_address.empty()) return absl::OkStatus();
    return read_only_.Open(options.inspector_address, Endpoint::Calls::kInspector, engine_,
                           options);
  }

  SharedEngine engine_;
  Endpoint main_;
  Endpoint read_only_;
  std::unique_ptr<HttpServer> metrics_;
  std::string metrics_address_;
  absl::Notification stopping_;
  std::thread expiry_thread_;
  std::thread announce_thread_;
  std::thread selector_thread_;
  absl::once_flag shutdown_once_;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(std::unique_ptr<Engine> engine,
                                                      const Options& options) {
  auto parts = std::make_unique<Parts>(std::move(engine));
  if (absl::Status status = parts->Listen(options); !status.ok()) return status;
  return absl::WrapUnique(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() { Shutdown(); }

const std::string& Server::address() const { return parts_->address(); }
const std::string& Server::inspector_address() const { return parts_->inspector_address(); }
const std::string& Server::metrics_address() const { return parts_->metrics_address(); }

void Server::Shutdown() { parts_->Shutdown(); }

}  // namespace berth
