#ifndef BERTH_CLIENT_CLI_CONNECTION_H_
#define BERTH_CLIENT_CLI_CONNECTION_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/command.h"
#include "client/client.h"

namespace berth {

class PrivateInspector;

// Which cluster a command asks about.
struct ClusterFlags {
  void Declare(Flags& flags);

  std::vector<std::string> files;
  std::optional<std::string> server_address;
};

// Something to ask, whether a running server or an engine loaded from files.
class Connection {
 public:
  // Tells of what is amiss in the files on standard error.
  static absl::StatusOr<Connection> Open(const CommonFlags& common, const ClusterFlags& cluster);

  Connection(Connection&&) noexcept;
  ~Connection();

  // For files, only its `Inspector` calls work.
  const Client& client() const { return client_; }
  // Whether the engine is this process's own, and so has the command's configuration.
  bool is_local() const { return local_ != nullptr; }

 private:
  Connection(std::unique_ptr<PrivateInspector> local, Client client);

  std::unique_ptr<PrivateInspector> local_;
  Client client_;
};

}  // namespace berth

#endif  // BERTH_CLIENT_CLI_CONNECTION_H_
