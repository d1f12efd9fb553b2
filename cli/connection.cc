#include "cli/connection.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/pem_files.h"
#include "cli/leader_tunnel.h"
#include "cli/loaded_engine.h"
#include "cli/output.h"
#include "server/private_inspector.h"

namespace berth {
namespace {

// A what-if on a large cluster takes longer than the client's default timeout.
constexpr absl::Duration kTimeout = absl::Minutes(5);

Client::Options OptionsFor(std::optional<Client::Tls> tls = {}) {
  return {.timeout = kTimeout, .tls = std::move(tls)};
}

absl::Status ReadTls(const TlsFlags& files, std::optional<Client::Tls>& tls) {
  if (!files.certificate) return absl::OkStatus();
  const absl::StatusOr<Pems> pems = ReadPems(*files.certificate, files.key, files.authority);
  if (pems.ok()) tls = {pems->certificate, pems->key, pems->authority};
  return pems.status();
}

LeaderTunnel::Options TunnelOptions(const ClusterFlags& cluster) {
  LeaderTunnel::Options options;
  if (cluster.lease) options.lease = *cluster.lease;
  if (cluster.context) options.kubectl_flags.push_back("--context=" + *cluster.context);
  if (cluster.kubeconfig) options.kubectl_flags.push_back("--kubeconfig=" + *cluster.kubeconfig);
  return options;
}

}  // namespace

void ClusterFlags::Declare(Flags& flags) {
  const Flag from_files = DeclareFiles(flags, files);
  const Flag from_server = flags
                               .Add("--server", "ADDRESS", &server_address,
                                    "Ask a running server instead of reading files")
                               .Excludes(from_files);
  tls.Declare(flags, "the server's").Needs(from_server);
  if (!IsKubectlPlugin()) {
    flags.RequireAny({from_files, from_server});
    return;
  }
  for (const Flag from_leader :
       {flags.Add(
            "--lease", "NAMESPACE/NAME", &lease,
            "The Lease that names the leader. The default is " + LeaderTunnel::Options().lease),
        flags.Add("--context", "NAME", &context, "As for kubectl"),
        flags.Add("--kubeconfig", "FILE", &kubeconfig, "As for kubectl")}) {
    from_leader.Excludes(from_files).Excludes(from_server);
  }
}

absl::StatusOr<Connection> Connection::Open(const CommonFlags& common,
                                            const ClusterFlags& cluster) {
  Connection connection;
  absl::Status status;
  if (cluster.server_address) {
    connection.name_ = *cluster.server_address;
    std::optional<Client::Tls> tls;
    status = ReadTls(cluster.tls, tls);
    connection.client_ =
        std::make_shared<Client>(*cluster.server_address, OptionsFor(std::move(tls)));
  } else if (cluster.files.empty()) {
    connection.tunnel_ = std::make_unique<LeaderTunnel>(TunnelOptions(cluster));
    status = connection.FollowLeader();
  } else {
    status = connection.Load(common, cluster.files);
  }
  if (!status.ok()) return status;
  return connection;
}

absl::Status Connection::FollowLeader() {
  if (tunnel_ == nullptr) return absl::OkStatus();
  const std::string old_address = tunnel_->address();
  if (absl::Status status = tunnel_->Follow(); !status.ok()) return status;
  name_ = absl::StrCat("pod ", tunnel_->leader());
  if (tunnel_->address() != old_address) {
    client_ = std::make_shared<Client>(tunnel_->address(), OptionsFor());
  }
  return absl::OkStatus();
}

absl::Status Connection::Load(const CommonFlags& common, const std::vector<std::string>& files) {
  absl::StatusOr<LoadedEngine> loaded = LoadEngine(common, files);
  if (!loaded.ok()) return loaded.status();
  for (const std::string& note : loaded->notes) PrintDiagnostic(note);
  if (loaded->nodes == 0) PrintDiagnostic("the input has no Nodes, so no pod can be placed");
  for (const v1::Problem& problem : loaded->problems) {
    // The answers themselves report on nodes and pods.
    if (problem.kind() != "Node" && problem.kind() != "Pod") PrintDiagnostic(problem.message());
  }
  name_ = absl::StrJoin(files, ", ");
  local_ = std::make_unique<PrivateInspector>(std::move(loaded->engine), loaded->time);
  client_ = std::make_shared<Client>(local_->Connect(), "the engine", OptionsFor());
  return absl::OkStatus();
}

Connection::Connection() = default;
Connection::Connection(Connection&&) noexcept = default;
Connection::~Connection() = default;

}  // namespace berth
