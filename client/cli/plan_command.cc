#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/cli/configuration.h"
#include "client/cli/output.h"
#include "client/cli/plan_table.h"
#include "client/client.h"
#include "client/files/manifests.h"
#include "core/engine.h"

namespace berth {
namespace {

// A large cluster's snapshot takes longer than the client's default allows.
constexpr absl::Duration kSnapshotTimeout = absl::Minutes(1);

absl::StatusOr<v1::Changes> ReadCluster(const PlanFlags& flags) {
  if (flags.server_address) return Client(*flags.server_address).Snapshot(kSnapshotTimeout);
  absl::StatusOr<Manifests> manifests = ReadManifests(flags.files);
  if (!manifests.ok()) return manifests.status();
  for (const std::string& note : manifests->notes) Tell(note);
  return std::move(manifests->objects);
}

}  // namespace

absl::Status RunPlan(const CommonFlags& common, const PlanFlags& flags) {
  const absl::StatusOr<std::unique_ptr<Engine>> engine = CreateEngine(common);
  if (!engine.ok()) return engine.status();
  const absl::StatusOr<v1::Changes> cluster = ReadCluster(flags);
  if (!cluster.ok()) return cluster.status();
  if (cluster->nodes().empty()) Tell("the input has no Nodes, so no pod can be placed");

  const absl::Time now = absl::Now();
  for (const v1::Problem& problem : (*engine)->Load(*cluster, now)) {
    // The plan itself reports on nodes and pods.
    if (problem.kind() != "Node" && problem.kind() != "Pod") Tell(problem.message());
  }
  const absl::StatusOr<v1::Plan> plan = (*engine)->Plan(now);
  if (!plan.ok()) return plan.status();
  return common.json ? PrintJson(*plan) : Print(FormatPlan(*plan));
}

}  // namespace berth
