#ifndef BERTH_SERVER_SERVER_H_
#define BERTH_SERVER_SERVER_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/engine.h"
#include "server/access.h"

namespace berth {

// Serves one engine over gRPC, with reflection and the standard health service.
//
// It owns the engine and its own threads. All methods are thread-safe.
class Server {
 public:
  struct Options {
    // HOST:PORT, where port 0 picks a free one, or unix:PATH. Without `access`, only on loopback.
    std::string listen_address = "127.0.0.1:50051";
    // In the same form. Unless empty, `Inspector` is also served there, with nothing that writes.
    std::string inspector_address;
    // Unless empty, where to serve Prometheus metrics: IP:PORT, or :PORT for every interface.
    std::string metrics_address;
    // Applies to both gRPC addresses, unless they are Unix sockets.
    std::optional<Access> access;
    // How often to free the grants that nobody renewed.
    absl::Duration expiry_interval = absl::Seconds(1);
    // How often to ping a silent caller, and how long it may take to answer.
    absl::Duration keepalive_interval = absl::Seconds(10);
  };

  // Returns once calls are accepted. An engine without a snapshot waits for one from `Sync`.
  static absl::StatusOr<std::unique_ptr<Server>> Start(std::unique_ptr<Engine> engine,
                                                       const Options& options);

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // What a client should dial, with the real port.
  const std::string& address() const;
  // The same for the optional addresses. Each is empty unless `Options` set it.
  const std::string& inspector_address() const;
  const std::string& metrics_address() const;

  // Gives running calls a moment, ends the rest and frees the address. A repeat does nothing.
  void Shutdown();

 private:
  class Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

// Logs "listening on ADDRESS" and serves until SIGINT or SIGTERM. It replaces the handlers of those
// signals meanwhile, so a process may run only one at a time.
absl::Status ServeUntilSignalled(std::unique_ptr<Engine> engine, const Server::Options& options);

}  // namespace berth

#endif  // BERTH_SERVER_SERVER_H_
