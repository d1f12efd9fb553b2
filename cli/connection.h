#ifndef BERTH_CLI_CONNECTION_H_
#define BERTH_CLI_CONNECTION_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/tls_flags.h"
#include "client/client.h"

namespace berth {

class LeaderTunnel;
class PrivateInspector;

// Which cluster a command asks about.
struct ClusterFlags {
  void Declare(Flags& flags);

  std::vector<std::string> files;
  std::optional<std::string> server_address;
  TlsFlags tls;
  // As a kubectl plugin, with neither of the above.
  std::optional<std::string> lease;
  std::optional<std::string> context;
  std::optional<std::string> kubeconfig;
};

// The engine that a command queries: a running server, a cluster's leader, or one loaded from
// files.
class Connection {
 public:
  // Prints any problems in the files on standard error.
  static absl::StatusOr<Connection> Open(const CommonFlags& common, const ClusterFlags& cluster);

  Connection(Connection&&) noexcept;
  ~Connection();

  // Moves on to the cluster's leader, if that has changed. With --server or files it does nothing.
  absl::Status FollowLeader();

  // Except with --server, only its `Inspector` calls work. `FollowLeader` may replace it.
  const Client& client() const { return *client_; }
  std::shared_ptr<const Client> shared_client() const { return client_; }
  // Such as "pod berth-system/berth-0".
  const std::string& name() const { return name_; }
  // Whether the engine is this process's own, and so has the command's configuration.
  bool is_local() const { return local_ != nullptr; }

 private:
  Connection();

  absl::Status Load(const CommonFlags& common, const std::vector<std::string>& files);

  std::string name_;
  std::unique_ptr<PrivateInspector> local_;
  std::shared_ptr<const Client> client_;
  // Declared last, so that it is destroyed before the client. Otherwise kubectl would complain of
  // the lost connection.
  std::unique_ptr<LeaderTunnel> tunnel_;
};

}  // namespace berth

#endif  // BERTH_CLI_CONNECTION_H_
