#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "cli/commands.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "cli/text.h"

namespace berth {
namespace {

class PingCommand final : public Command {
 public:
  Help Describe() const override {
    return {"ping",
            "Check that the engine answers",
            {"berth ping --server unix:/run/berth/engine.sock", "kubectl berth ping"}};
  }

  void Declare(Flags& flags) override { cluster_.Declare(flags); }

  absl::Status Run(const CommonFlags& common) override {
    const absl::StatusOr<Connection> connection = Connection::Open(common, cluster_);
    if (!connection.ok()) return connection.status();
    // No node has an empty name. Unlike gRPC's health check, the answer needs the engine's lock.
    v1::InventoryRequest nothing;
    nothing.add_nodes("");
    absl::StatusOr<v1::InventoryResponse> answer =
        connection->client().Inventory(nothing, absl::Seconds(4));
    if (!answer.ok()) return answer.status();
    answer->clear_quotas();
    if (common.json) return PrintJson(*answer);
    return Print(absl::StrCat(Printable(connection->name()), " answers, and ",
                              answer->ready() ? "has" : "waits for", " a whole snapshot\n"));
  }

 private:
  ClusterFlags cluster_;
};

}  // namespace

std::unique_ptr<Command> MakePingCommand() { return std::make_unique<PingCommand>(); }

}  // namespace berth
