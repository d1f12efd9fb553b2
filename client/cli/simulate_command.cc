#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <format>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/configuration.h"
#include "client/cli/departures_output.h"
#include "client/cli/output.h"
#include "client/cli/simulation_table.h"
#include "client/files/trace.h"
#include "client/simulation/simulation.h"

namespace berth {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

void RewriteProgressLine(const SimulationProgress& progress) {
  absl::FPrintF(stderr, "%ssimulating: %.0f%%, %d of %d runs done", kEraseLine,
                100 * progress.fraction_done, progress.finished_runs, progress.total_runs);
}

void ReportFinishedRun(const SimulationProgress& progress) {
  const v1::SimulationRun* run = progress.just_finished;
  if (run == nullptr) return;
  absl::FPrintF(stderr, "%s done (%d of %d): %.2f%% allocated in the end\n",
                run->has_seed() ? std::format("seed {}", run->seed()) : "replay",
                progress.finished_runs, progress.total_runs, run->final_allocation());
}

auto WithProgress(const v1::Config& config, const SimulateFlags& flags, auto simulate) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  auto result = simulate(
      SimulationOptions{.config = config,
                        .load = flags.load,
                        .seeds = flags.seeds,
                        .threads = static_cast<int>(std::thread::hardware_concurrency()),
                        .on_progress = on_terminal ? RewriteProgressLine : ReportFinishedRun});
  if (on_terminal) std::fputs(kEraseLine, stderr);
  return result;
}

absl::Status RunWithDepartures(const std::vector<TraceNode>& nodes, const v1::Config& config,
                               const SimulateFlags& flags, bool json) {
  const absl::StatusOr<std::vector<TimedPod>> pods = ReadTimedPods(flags.pods_file);
  if (!pods.ok()) {
    Tell("--departures takes each pod's duration from its creation_time and deletion_time");
    return pods.status();
  }
  const absl::StatusOr<DeparturesReport> report =
      WithProgress(config, flags, [&](const SimulationOptions& options) {
        return SimulateDepartures(nodes, *pods, options,
                                  {.arrivals = flags.arrivals, .max_hours = flags.max_hours});
      });
  if (!report.ok()) return report.status();
  return json ? PrintJson(DeparturesJson(*report)) : Print(FormatDepartures(*report));
}

// Finds a bad path before the long run, and leaves an earlier result alone until there is a new
// one.
absl::Status CheckPlacementsFile(const std::string& path, const SimulateFlags& flags) {
  std::error_code absent;
  if (std::filesystem::equivalent(path, flags.nodes_file, absent) ||
      std::filesystem::equivalent(path, flags.pods_file, absent)) {
    return absl::InvalidArgumentError(
        std::format("--placements would overwrite the input {}; name another file", path));
  }
  return std::filesystem::exists(path, absent) ? absl::OkStatus() : WriteFile(path, "");
}

}  // namespace

absl::Status RunSimulate(const CommonFlags& common, const SimulateFlags& flags) {
  absl::StatusOr<v1::Config> config = ReadConfig(common);
  if (!config.ok()) return config.status();
  if (flags.policy) {
    config->set_node_policy(*flags.policy);
    config->set_card_policy(*flags.policy);
  }
  const absl::StatusOr<std::vector<TraceNode>> nodes = ReadTraceNodes(flags.nodes_file);
  if (!nodes.ok()) return nodes.status();
  if (flags.departures) return RunWithDepartures(*nodes, *config, flags, common.json);
  const absl::StatusOr<std::vector<TracePod>> pods = ReadTracePods(flags.pods_file);
  if (!pods.ok()) return pods.status();
  if (flags.placements_file) {
    absl::Status usable = CheckPlacementsFile(*flags.placements_file, flags);
    if (!usable.ok()) return usable;
  }

  const absl::StatusOr<SimulationResult> result = WithProgress(
      *config, flags,
      [&](const SimulationOptions& options) { return Simulate(*nodes, *pods, options); });
  if (!result.ok()) return result.status();
  absl::Status status =
      common.json ? PrintJson(result->report) : Print(FormatSimulation(result->report));
  if (flags.placements_file) {
    status.Update(WriteFile(*flags.placements_file, PlacementsCsv(result->placements)));
  }
  return status;
}

}  // namespace berth
