#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/output.h"

namespace berth {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

CLI::App& AddCommand(CLI::App& app, const std::string& name, const std::string& description,
                     const std::string& examples, CommonFlags& flags) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.footer("Examples:\n" + examples);
  command.add_option("--config", flags.config_file, "The engine's settings, as YAML or JSON")
      ->type_name("FILE");
  command
      .add_option("--hami-device-config", flags.hami_device_config_file,
                  "HAMi's device-config.yaml, for its resource names and defaults")
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "-o,--output", [&flags](const std::string& format) { flags.json = format == "json"; },
          "text, the default, or json")
      ->check(CLI::IsMember({"text", "json"}))
      ->option_text("FORMAT");
  return command;
}

CLI::Option* AddFiles(CLI::App& command, std::vector<std::string>& files) {
  return command
      .add_option(
          "-f,--filename", files,
          "Manifests, as YAML or JSON: a file, a folder, or - for standard input. May be repeated")
      ->option_text("FILE");
}

CLI::App& AddServe(CLI::App& app, CommonFlags& common, ServeFlags& flags) {
  CLI::App& serve = AddCommand(app, "serve", "Answer gRPC calls until SIGINT or SIGTERM",
                               "  berth serve -f examples/\n"
                               "  berth serve --listen unix:/run/berth.sock --config berth.yaml",
                               common);
  serve
      .add_option("--listen", flags.listen_address,
                  "A loopback HOST:PORT, or unix:PATH. The default is 127.0.0.1:50051")
      ->type_name("ADDRESS");
  AddFiles(serve, flags.files);
  return serve;
}

CLI::App& AddPlan(CLI::App& app, CommonFlags& common, PlanFlags& flags) {
  CLI::App& plan = AddCommand(
      app, "plan", "Show where every pending pod would go, and change nothing",
      "  berth plan -f examples/\n"
      "  kubectl get nodes,pods,priorityclasses,quota -A -o yaml | berth plan -f - -f new.yaml\n"
      "  berth plan --server 127.0.0.1:50051 -o json",
      common);
  CLI::Option* files = AddFiles(plan, flags.files);
  plan.add_option("--server", flags.server_address, "Plan a running server's snapshot instead")
      ->option_text("ADDRESS")
      ->excludes(files);
  plan.callback([&flags] {
    if (flags.files.empty() && !flags.server_address) throw CLI::RequiredError("-f or --server");
  });
  return plan;
}

CLI::App& AddSimulate(CLI::App& app, CommonFlags& common, SimulateFlags& flags) {
  CLI::App& simulate =
      AddCommand(app, "simulate", "Replay a trace through the engine, and measure the packing",
                 "  berth simulate --nodes nodes.csv --pods pods.csv --placements out.csv\n"
                 "  berth simulate --nodes nodes.csv --pods pods.csv --load 1.3 --seeds 10\n"
                 "  berth simulate --nodes nodes.csv --pods pods.csv --load 0.95 --departures",
                 common);
  simulate
      .add_option("--nodes", flags.nodes_file, "Columns: sn, cpu_milli, memory_mib, gpu, model")
      ->type_name("CSV")
      ->required();
  simulate
      .add_option("--pods", flags.pods_file,
                  "Columns: name, cpu_milli, memory_mib, num_gpu, gpu_milli, and maybe gpu_spec")
      ->type_name("CSV")
      ->required();
  simulate
      .add_option("--policy", flags.policy,
                  "For both node and card: lookahead, best-fit, binpack or spread")
      ->check(CLI::IsMember({"lookahead", "best-fit", "binpack", "spread"}))
      ->option_text("NAME");
  CLI::Option* load =
      simulate
          .add_option("--load", flags.load,
                      "Shuffle the pods, then copy or drop some until they ask for this many "
                      "times the GPUs. Without it they arrive in file order")
          ->type_name("RATIO");
  simulate.add_option("--seeds", flags.seeds, "How many shuffles to average. The default is 1")
      ->type_name("N")
      ->needs(load);
  CLI::Option* departures =
      simulate
          .add_flag("--departures", flags.departures,
                    "Pods arrive at random, wait, run from scheduled_time or creation_time to "
                    "deletion_time, and leave. --load is then the offered load")
          ->needs(load);
  simulate
      .add_option("--arrivals", flags.arrivals,
                  "Pods in each run, of which a third warm it up. The default is 30000")
      ->type_name("N")
      ->needs(departures);
  simulate
      .add_option("--max-hours", flags.max_hours,
                  "Cut longer durations to this. The default is 24, and inf cuts none")
      ->type_name("HOURS")
      ->needs(departures);
  simulate
      .add_option("--placements", flags.placements_file, "Write the first run's pod,node,cards")
      ->type_name("FILE")
      ->excludes(departures);
  return simulate;
}

int ExitCode(const absl::Status& status) {
  if (status.ok()) return 0;
  Tell(status.message());
  return kExitFailure;
}

int RefuseUsage(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  // CLI11 reports what is missing first, though a mistyped word is the likelier cause.
  const std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
  Tell(unknown.empty() ? error.what() : absl::StrCat("unknown argument ", unknown.front()));
  Tell(absl::StrCat("see berth ", chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help"));
  return kExitUsage;
}

int Main(int argc, char** argv) {
  CLI::App app("Berth decides which node, and which share of which GPU, each pod gets.", "berth");
  app.get_formatter()->enable_footer_formatting(false);
  app.footer("To start:\n  berth plan -f examples/\n  berth plan --help");
  app.require_subcommand(1);
  CommonFlags common;
  PlanFlags plan_flags;
  ServeFlags serve_flags;
  SimulateFlags simulate_flags;
  const CLI::App& plan = AddPlan(app, common, plan_flags);
  const CLI::App& serve = AddServe(app, common, serve_flags);
  AddSimulate(app, common, simulate_flags);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return ExitCode(Print(app.help()));
  } catch (const CLI::ParseError& error) {
    return RefuseUsage(app, error);
  }
  if (plan.parsed()) return ExitCode(RunPlan(common, plan_flags));
  if (serve.parsed()) return ExitCode(RunServe(common, serve_flags));
  return ExitCode(RunSimulate(common, simulate_flags));
}

}  // namespace
}  // namespace berth

int main(int argc, char** argv) { return berth::Main(argc, argv); }
