#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <format>
#include <memory>
#include <optional>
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

struct SimulateFlags {
  std::string nodes_file;
  std::string pods_file;
  std::optional<std::string> policy;
  std::optional<double> load;
  int seeds = 1;
  std::optional<std::string> placements_file;
  bool departures = false;
  int arrivals = 30000;
  double max_hours = 24;
};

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

class SimulateCommand final : public Command {
 public:
  Help Describe() const override {
    return {"simulate",
            "Replay a trace through the engine, and measure the packing",
            {"berth simulate --nodes nodes.csv --pods pods.csv --placements out.csv",
             "berth simulate --nodes nodes.csv --pods pods.csv --load 1.3 --seeds 10",
             "berth simulate --nodes nodes.csv --pods pods.csv --load 0.95 --departures"}};
  }

  void Declare(Flags& flags) override {
    flags
        .Add("--nodes", "CSV", &given_.nodes_file, "Columns: sn, cpu_milli, memory_mib, gpu, model")
        .Required();
    flags
        .Add("--pods", "CSV", &given_.pods_file,
             "Columns: name, cpu_milli, memory_mib, num_gpu, gpu_milli, and maybe gpu_spec")
        .Required();
    flags
        .Add("--policy", "NAME", &given_.policy,
             "For both node and card: lookahead, best-fit, binpack or spread")
        .OneOf({"lookahead", "best-fit", "binpack", "spread"});
    const Flag load =
        flags.Add("--load", "RATIO", &given_.load,
                  "Shuffle the pods, then copy or drop some until they ask for this many "
                  "times the GPUs. Without it they arrive in file order");
    flags.Add("--seeds", "N", &given_.seeds, "How many shuffles to average. The default is 1")
        .Needs(load);
    const Flag departures =
        flags
            .AddSwitch("--departures", given_.departures,
                       "Pods arrive at random, wait, run from scheduled_time or creation_time to "
                       "deletion_time, and leave. --load is then the offered load")
            .Needs(load);
    flags
        .Add("--arrivals", "N", &given_.arrivals,
             "Pods in each run, of which a third warm it up. The default is 30000")
        .Needs(departures);
    flags
        .Add("--max-hours", "HOURS", &given_.max_hours,
             "Cut longer durations to this. The default is 24, and inf cuts none")
        .Needs(departures);
    flags
        .Add("--placements", "FILE", &given_.placements_file,
             "Write the first run's pod,node,cards")
        .Excludes(departures);
  }

  absl::Status Run(const CommonFlags& common) override { return RunSimulate(common, given_); }

 private:
  SimulateFlags given_;
};

}  // namespace

std::unique_ptr<Command> MakeSimulateCommand() { return std::make_unique<SimulateCommand>(); }

}  // namespace berth
