#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "cli/plan_table.h"
#include "manifest/manifests.h"
#include "manifest/object_kinds.h"

namespace berth {
namespace {

absl::Status ReadConfigInto(const CommonFlags& files, v1::Config& config) {
  absl::StatusOr<v1::Config> read = ReadConfig(files);
  if (!read.ok()) return read.status();
  config = *std::move(read);
  return absl::OkStatus();
}

absl::Status ReadChanges(const std::vector<std::string>& files, const CommonFlags& common,
                         const Client& client, v1::Changes& changes) {
  const absl::StatusOr<v1::Config> config = ReadConfig(common);
  if (!config.ok()) return config.status();
  absl::StatusOr<Manifests> manifests =
      ReadManifests(files, *config, [&] { return client.Snapshot(); });
  if (!manifests.ok()) return manifests.status();
  if (manifests->snapshot) {
    return absl::InvalidArgumentError(
        absl::StrCat("--compare: ", manifests->snapshot_name,
                     " is a snapshot; give it to -f, and only the changes here"));
  }
  for (const std::string& note : manifests->notes) PrintDiagnostic(note);
  if (manifests->objects.ByteSizeLong() == 0)
    PrintDiagnostic("--compare has no new object that scheduling reads");
  changes = std::move(manifests->objects);
  return absl::OkStatus();
}

class PlanCommand final : public Command {
 public:
  Help Describe() const override {
    return {"plan",
            "Show where every pending pod would go, or how a change would alter that",
            {"berth plan -f examples/", DumpCommand() + " | berth plan -f - -f new.yaml",
             "berth plan --server 127.0.0.1:50051 -o json",
             "berth plan -f examples/ --compare-config examples/config/resource-strategy.yaml",
             "berth plan -f snapshot.json --compare new-quota.yaml"}};
  }

  void Declare(Flags& flags) override {
    cluster_.Declare(flags);
    flags.Add("--compare", "FILE", &changed_files_,
              "Plan again with these manifests on top, and show the differences. May be repeated");
    flags.Add("--compare-config", "FILE", &changed_config_,
              "Plan again under these settings, and show the differences");
  }

  absl::Status Run(const CommonFlags& common) override {
    const absl::StatusOr<Connection> connection = Connection::Open(common, cluster_);
    if (!connection.ok()) return connection.status();
    v1::PlanRequest request;
    absl::Status read;
    if (!connection->is_local() && common.has_config())
      read = ReadConfigInto(common, *request.mutable_config());
    if (changed_config_) {
      read.Update(ReadConfigInto({changed_config_, common.hami_device_config_file},
                                 *request.mutable_alternative()->mutable_config()));
    }
    if (!changed_files_.empty())
      read.Update(ReadChanges(changed_files_, common, connection->client(),
                              *request.mutable_alternative()->mutable_changes()));
    if (!read.ok()) return read;

    const absl::StatusOr<v1::PlanResponse> response = connection->client().Plan(request);
    if (!response.ok()) return response.status();
    if (request.has_alternative()) {
      return common.json ? PrintJson(response->comparison())
                         : Print(FormatComparison(response->comparison()));
    }
    return common.json ? PrintJson(response->plan()) : Print(FormatPlan(response->plan()));
  }

 private:
  ClusterFlags cluster_;
  std::vector<std::string> changed_files_;
  std::optional<std::string> changed_config_;
};

}  // namespace

std::unique_ptr<Command> MakePlanCommand() { return std::make_unique<PlanCommand>(); }

}  // namespace berth
