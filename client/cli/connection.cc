#include "client/cli/connection.h"

#include <utility>

#include "absl/time/time.h"
#include "client/cli/loaded_engine.h"
#include "client/cli/output.h"
#include "server/private_inspector.h"

namespace berth {
namespace {

// A large cluster's rehearsals take longer than the client's default allows.
constexpr Client::Options kOptions = {.timeout = absl::Minutes(5)};

}  // namespace

void ClusterFlags::Declare(Flags& flags) {
  const Flag from_files = DeclareFiles(flags, files);
  const Flag from_server =
      flags.Add("--server", "ADDRESS", &server_address, "Ask a running server instead")
          .Excludes(from_files);
  flags.RequireAny({from_files, from_server});
}

absl::StatusOr<Connection> Connection::Open(const CommonFlags& common,
                                            const ClusterFlags& cluster) {
  if (cluster.server_address) return Connection(nullptr, Client(*cluster.server_address, kOptions));

  absl::StatusOr<LoadedEngine> loaded = LoadEngine(common, cluster.files);
  if (!loaded.ok()) return loaded.status();
  for (const std::string& note : loaded->notes) Tell(note);
  if (loaded->nodes == 0) Tell("the input has no Nodes, so no pod can be placed");
  for (const v1::Problem& problem : loaded->problems) {
    // The answers themselves report on nodes and pods.
    if (problem.kind() != "Node" && problem.kind() != "Pod") Tell(problem.message());
  }
  auto local = std::make_unique<PrivateInspector>(std::move(loaded->engine), loaded->time);
  Client client(local->Connect(), "the engine", kOptions);
  return Connection(std::move(local), std::move(client));
}

Connection::Connection(std::unique_ptr<PrivateInspector> local, Client client)
    : local_(std::move(local)), client_(std::move(client)) {}

Connection::Connection(Connection&&) noexcept = default;
Connection::~Connection() = default;

}  // namespace berth
