#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "client/cli/configuration.h"
#include "client/cli/connection.h"
#include "client/cli/inspection_commands.h"
#include "client/cli/output.h"
#include "client/cli/plan_table.h"

namespace berth {
namespace {

class PlanCommand final : public Command {
 public:
  Help Describe() const override {
    return {
        "plan",
        "Show where every pending pod would go, and change nothing",
        {"berth plan -f examples/",
         "kubectl get nodes,pods,priorityclasses,quota -A -o yaml | berth plan -f - -f new.yaml",
         "berth plan --server 127.0.0.1:50051 -o json"}};
  }

  void Declare(Flags& flags) override { cluster_.Declare(flags); }

  absl::Status Run(const CommonFlags& common) override {
    const absl::StatusOr<Connection> connection = Connection::Open(common, cluster_);
    if (!connection.ok()) return connection.status();
    v1::PlanRequest request;
    if (!connection->is_local() && common.has_config()) {
      absl::StatusOr<v1::Config> config = ReadConfig(common);
      if (!config.ok()) return config.status();
      *request.mutable_config() = *std::move(config);
    }
    const absl::StatusOr<v1::PlanResponse> response = connection->client().Plan(request);
    if (!response.ok()) return response.status();
    return common.json ? PrintJson(response->plan()) : Print(FormatPlan(response->plan()));
  }

 private:
  ClusterFlags cluster_;
};

}  // namespace

std::unique_ptr<Command> MakePlanCommand() { return std::make_unique<PlanCommand>(); }

}  // namespace berth
