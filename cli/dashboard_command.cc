#include <unistd.h>

#include <csignal>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "google/protobuf/struct.pb.h"
#include "web/dashboard/dashboard.h"

namespace berth {
namespace {

absl::Status PrintUrl(const std::string& url, bool json) {
  if (!json) return Print(url + "\n");
  google::protobuf::Struct result;
  (*result.mutable_fields())["url"].set_string_value(url);
  return PrintJson(result);
}

// Exits at once. There is nothing to save, and a clean shutdown could hang on a server that does
// not answer.
void ExitOnSignal() {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { _exit(0); });
}

class DashboardCommand final : public Command {
 public:
  Help Describe() const override {
    return {"dashboard",
            "Serve a read-only page with every card, the queues and the pending pods",
            {"berth dashboard -f examples/", "berth dashboard --server 127.0.0.1:50051",
             "kubectl berth dashboard --listen 127.0.0.1:0"}};
  }

  void Declare(Flags& flags) override {
    cluster_.Declare(flags);
    flags.Add(
        "--listen", "ADDRESS", &listen_address_,
        "A loopback HOST:PORT, where port 0 picks a free one. The default is " + listen_address_);
  }

  absl::Status Run(const CommonFlags& common) override {
    ExitOnSignal();
    absl::StatusOr<Connection> connection = Connection::Open(common, cluster_);
    if (!connection.ok()) return connection.status();
    const auto find_source = [&]() -> absl::StatusOr<ClusterReader::Source> {
      if (absl::Status status = connection->FollowLeader(); !status.ok()) return status;
      return ClusterReader::Source{connection->name(), connection->shared_client()};
    };
    const auto reader =
        ClusterReader::Start({.find_source = find_source, .can_change = !connection->is_local()});
    if (!reader.ok()) return reader.status();
    const auto server = ServeDashboard(listen_address_, **reader);
    if (!server.ok()) return server.status();
    absl::Status printed =
        PrintUrl(absl::StrCat("http://", (*server)->address(), "/"), common.json);
    if (!printed.ok()) return printed;
    PrintDiagnostic("open that address in a browser, and press Ctrl-C here to stop");
    while (true) pause();
  }

 private:
  ClusterFlags cluster_;
  std::string listen_address_ = "127.0.0.1:8470";
};

}  // namespace

std::unique_ptr<Command> MakeDashboardCommand() { return std::make_unique<DashboardCommand>(); }

}  // namespace berth
