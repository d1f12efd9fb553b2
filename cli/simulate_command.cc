#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <format>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/departures_output.h"
#include "cli/output.h"
#include "cli/output_paths.h"
#include "cli/simulate_jobs.h"
#include "cli/simulation_table.h"
#include "manifest/trace.h"
#include "sim/simulation.h"
#include "sim/trace_objects.h"
#include "web/report/report.h"

namespace berth {
namespace {

const std::vector<std::string> kPolicies = {"lookahead", "best-fit", "binpack", "spread"};
constexpr DepartureOptions kDefaultDepartures = {.arrivals = 30000, .max_hours = 24};
// A report has both kinds of run, and `--load` is for only one.
constexpr double kReportedPackingLoad = 1.3;
constexpr double kReportedOfferedLoad = 0.95;
constexpr int kReportedSamples = 131;

constexpr std::string_view kDeparturesNeed =
    "each pod's duration from its creation_time and deletion_time";

void RewriteProgressLine(const std::string& label, const SimulationProgress& progress) {
  absl::FPrintF(stderr, "%s%ssimulating: %.0f%%, %d of %d runs done", kEraseLine, label,
                100 * progress.fraction_done, progress.finished_runs, progress.total_runs);
}

void ReportFinishedRun(const std::string& label, const SimulationProgress& progress) {
  const v1::SimulationRun* run = progress.just_finished;
  if (run == nullptr) return;
  absl::FPrintF(stderr, "%s%s done (%d of %d): %.2f%% allocated in the end\n", label,
                run->has_seed() ? std::format("seed {}", run->seed()) : "replay",
                progress.finished_runs, progress.total_runs, run->final_allocation());
}

class SimulateCommand final : public Command {
 public:
  Help Describe() const override {
    return {"simulate",
            "Replay a trace of pods or jobs, and measure allocation and waiting",
            {"berth simulate --nodes nodes.csv --pods pods.csv --placements out.csv",
             "berth simulate --nodes nodes.csv --pods pods.csv --load 1.3 --seeds 10",
             "berth simulate --nodes nodes.csv --pods pods.csv --load 0.95 --departures",
             "berth simulate --nodes nodes.csv --pods pods.csv --load 1.3 --report report.html",
             "berth simulate --jobs jobs.csv --queues queues.csv --runs runs.csv"}};
  }

  void Declare(Flags& flags) override {
    const Flag nodes =
        flags.Add("--nodes", "CSV", &nodes_file_, "Columns: sn, cpu_milli, memory_mib, gpu, model");
    const Flag pods =
        flags.Add("--pods", "CSV", &pods_file_,
                  "Columns: name, cpu_milli, memory_mib, num_gpu, gpu_milli, and maybe gpu_spec");
    nodes.Needs(pods.Needs(nodes));
    flags
        .Add("--policy", "NAME", &policies_,
             "For both node and card: lookahead, best-fit, binpack or spread. Split several by "
             "commas")
        .SplitAtCommas()
        .OneOf(kPolicies)
        .Needs(nodes);
    const Flag load = flags
                          .Add("--load", "RATIO", &load_,
                               "Shuffle the pods, then copy or drop some until they ask for this "
                               "many times the GPUs. Without it they arrive in file order")
                          .Needs(nodes);
    flags.Add("--seeds", "N", &seeds_, "How many shuffles to average. The default is 1")
        .Needs(load);
    const Flag departures =
        flags
            .AddSwitch("--departures", departures_,
                       "Pods arrive at random, wait, run from scheduled_time or creation_time to "
                       "deletion_time, and leave. --load is then the offered load")
            .Needs(load);
    flags
        .Add("--arrivals", "N", &arrivals_,
             "Pods in each run with departures, of which a third warm it up. The default is 30000")
        .Needs(nodes);
    flags
        .Add("--max-hours", "HOURS", &max_hours_,
             "Cut longer durations to this. The default is 24, and inf cuts none")
        .Needs(nodes);
    flags
        .AddSwitch("--movable-shares", movable_shares_,
                   "Berth may move the pods that ask for part of a GPU")
        .Needs(departures);
    flags.Add("--placements", "FILE", &placements_file_, "Write the first run's pod,node,cards")
        .Excludes(departures)
        .Needs(nodes);
    flags.Add("--report", "FILE", &report_file_,
              "Write an HTML page that plots allocation, stranded GPU and waiting time. Without "
              "--policy it compares all");
    flags.RequireAny({nodes, jobs_.Declare(flags).Excludes(nodes)});
  }

  absl::Status Run(const CommonFlags& common) override {
    if (jobs_.is_chosen()) return jobs_.Run(common, report_file_);
    if ((arrivals_ || max_hours_) && !departures_ && !report_file_) {
      return absl::InvalidArgumentError("--arrivals and --max-hours need --departures or --report");
    }
    if (absl::Status status = ReadInput(common); !status.ok()) return status;
    WarnOfAbsentModels();
    if (absl::Status status =
            CheckOutputPaths({{"--placements", placements_file_}, {"--report", report_file_}},
                             {{"--nodes", nodes_file_}, {"--pods", pods_file_}}, common);
        !status.ok())
      return status;
    for (const v1::Config& config : configs_) {
      if (absl::Status status = Pack(config); !status.ok()) return status;
      if (absl::Status status = RunOverTime(config); !status.ok()) return status;
    }
    absl::Status status = common.json ? PrintJson(Result()) : Print(Tables());
    if (placements_file_) status.Update(WriteFile(*placements_file_, PlacementsCsv(placements_)));
    if (report_file_) {
      status.Update(WriteFile(*report_file_,
                              RenderReport(results_, {nodes_file_, pods_file_, why_no_times_})));
    }
    return status;
  }

 private:
  bool compares() const { return report_file_ || configs_.size() > 1; }

  absl::Status ReadInput(const CommonFlags& common) {
    const absl::StatusOr<v1::Config> config = ReadConfig(common);
    if (!config.ok()) return config.status();
    for (const std::string& policy : policies_.empty() && report_file_ ? kPolicies : policies_) {
      if (std::ranges::count(configs_, policy, &v1::Config::node_policy) > 0) continue;
      configs_.emplace_back(*config).set_node_policy(policy);
      configs_.back().set_card_policy(policy);
    }
    if (configs_.empty()) configs_ = {*config};

    absl::StatusOr<std::vector<TraceNode>> nodes = ReadTraceNodes(nodes_file_);
    if (!nodes.ok()) return nodes.status();
    nodes_ = *std::move(nodes);
    if (departures_ || report_file_) {
      if (absl::Status status = ReadTimes(); !status.ok()) return status;
    }
    if (!timed_pods_.empty()) {
      pods_.assign(timed_pods_.begin(), timed_pods_.end());
      return absl::OkStatus();
    }
    absl::StatusOr<std::vector<TracePod>> pods = ReadTracePods(pods_file_);
    if (!pods.ok()) return pods.status();
    pods_ = *std::move(pods);
    if (report_file_) PrintDiagnostic(why_no_times_);
    return absl::OkStatus();
  }

  absl::Status ReadTimes() {
    absl::StatusOr<std::vector<TimedPod>> pods = ReadTimedPods(pods_file_);
    if (pods.ok()) {
      timed_pods_ = *std::move(pods);
      for (TimedPod& pod : timed_pods_)
        pod.is_movable = movable_shares_ && pod.milli_per_card < kMilliPerCard;
    } else if (departures_) {
      PrintDiagnostic(std::format("--departures takes {}", kDeparturesNeed));
      return pods.status();
    } else {
      why_no_times_ = std::format("No waiting times were measured, as they take {}: {}",
                                  kDeparturesNeed, pods.status().message());
    }
    return absl::OkStatus();
  }

  // Catches, for example, an empty cell that a tool has written as "nan", which reads as a model.
  void WarnOfAbsentModels() const {
    absl::flat_hash_set<std::string_view> present;
    for (const TraceNode& node : nodes_) present.insert(node.model);
    const auto has_no_model = [&](const TracePod& pod) {
      return pod.cards > 0 && !pod.models.empty() &&
             std::ranges::none_of(present,
                                  [&](std::string_view model) { return AllowsModel(pod, model); });
    };
    const auto first = std::ranges::find_if(pods_, has_no_model);
    if (first == pods_.end()) return;
    PrintDiagnostic(
        std::format("gpu_spec names only models that no node has, such as {}, in {} of the pods; "
                    "leave it empty for any model",
                    first->models.front(), std::ranges::count_if(pods_, has_no_model)));
  }

  template <typename Result>
  absl::StatusOr<Result> WithProgress(
      const v1::Config& config, std::optional<double> load, std::string_view kind,
      absl::FunctionRef<absl::StatusOr<Result>(const SimulationOptions&)> simulate) const {
    const bool on_terminal = isatty(STDERR_FILENO) != 0;
    const std::string label = compares() ? std::format("{}, {}: ", config.node_policy(), kind) : "";
    absl::StatusOr<Result> result =
        simulate({.config = config,
                  .load = load,
                  .seeds = seeds_,
                  .samples = report_file_ ? kReportedSamples : 0,
                  .threads = static_cast<int>(std::thread::hardware_concurrency()),
                  .on_progress = std::bind_front(
                      on_terminal ? RewriteProgressLine : ReportFinishedRun, label)});
    if (on_terminal) std::fputs(kEraseLine, stderr);
    return result;
  }

  absl::Status Pack(const v1::Config& config) {
    if (departures_ && !report_file_) return absl::OkStatus();
    absl::StatusOr<SimulationResult> result = WithProgress<SimulationResult>(
        config, departures_ ? kReportedPackingLoad : load_, "filling",
        [&](const SimulationOptions& options) { return Simulate(nodes_, pods_, options); });
    if (!result.ok()) return result.status();
    if (results_.packing().empty()) placements_ = std::move(result->placements);
    *results_.add_packing() = std::move(result->report);
    return absl::OkStatus();
  }

  absl::Status RunOverTime(const v1::Config& config) {
    if (timed_pods_.empty()) return absl::OkStatus();
    const DepartureOptions departures = {
        .arrivals = arrivals_.value_or(kDefaultDepartures.arrivals),
        .max_hours = max_hours_.value_or(kDefaultDepartures.max_hours)};
    absl::StatusOr<v1::Departures> result = WithProgress<v1::Departures>(
        config, departures_ ? load_ : kReportedOfferedLoad, "waiting",
        [&](const SimulationOptions& options) {
          return SimulateDepartures(nodes_, timed_pods_, options, departures);
        });
    if (!result.ok()) return result.status();
    *results_.add_departures() = *std::move(result);
    return absl::OkStatus();
  }

  const google::protobuf::Message& Result() const {
    if (compares()) return results_;
    if (departures_) return results_.departures(0);
    return results_.packing(0);
  }

  std::string Tables() const {
    std::vector<std::string> tables;
    tables.reserve(configs_.size());
    for (int i = 0; i < std::ssize(configs_); ++i) {
      tables.push_back(departures_ ? FormatDepartures(results_.departures(i))
                                   : FormatSimulation(results_.packing(i)));
    }
    return absl::StrJoin(tables, "\n");
  }

  std::string nodes_file_;
  std::string pods_file_;
  std::vector<std::string> policies_;
  std::optional<double> load_;
  int seeds_ = 1;
  bool departures_ = false;
  bool movable_shares_ = false;
  std::optional<int> arrivals_;
  std::optional<double> max_hours_;
  std::optional<std::string> placements_file_;
  std::optional<std::string> report_file_;
  SimulateJobsMode jobs_;

  // One for each policy.
  std::vector<v1::Config> configs_;
  std::vector<TraceNode> nodes_;
  std::vector<TracePod> pods_;
  // Empty unless there are runs with departures.
  std::vector<TimedPod> timed_pods_;
  std::string why_no_times_;

  v1::PolicyComparison results_;
  std::vector<TracePlacement> placements_;
};

}  // namespace

std::unique_ptr<Command> MakeSimulateCommand() { return std::make_unique<SimulateCommand>(); }

}  // namespace berth
