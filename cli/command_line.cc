#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <deque>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "core/model/suggestion.h"

namespace berth {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

void DeclareCommon(Flags& flags, bool is_table, CommonFlags& common, std::string& format) {
  flags.Add("--config", "FILE", &common.config_file, "The engine's settings, as YAML or JSON");
  flags.Add("--hami-device-config", "FILE", &common.hami_device_config_file,
            "HAMi's device-config.yaml, for its resource names and defaults");
  if (is_table) {
    flags.Add("-o,--output", "FORMAT", &format, "table (the default), json or csv")
        .OneOf({"table", "text", "json", "csv"});
  } else {
    flags.Add("-o,--output", "FORMAT", &format, "text (the default) or json")
        .OneOf({"text", "json"});
  }
}

int ExitCode(const absl::Status& status) {
  if (status.ok()) return 0;
  PrintDiagnostic(status.message());
  return kExitFailure;
}

// The commands of `berth`, or the long flags of one of them.
std::vector<std::string> WordsOf(const CLI::App& app) {
  std::vector<std::string> words;
  for (const CLI::App* command : app.get_subcommands({})) words.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
  }
  return words;
}

int ReportUsageError(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  // CLI11 reports what is missing first, though a mistyped word is the likelier cause.
  const std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
  if (unknown.empty()) {
    PrintDiagnostic(error.what());
  } else {
    const std::vector<std::string> words = WordsOf(chosen.empty() ? app : *chosen[0]);
    const std::string word = unknown.front().substr(0, unknown.front().find('='));
    PrintDiagnostic(
        absl::StrCat("unknown argument ", word,
                     DidYouMean(word, std::vector<std::string_view>(words.begin(), words.end()))));
  }
  PrintDiagnostic(absl::StrCat("see ", app.get_name(), " ",
                               chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help"));
  return kExitUsage;
}

}  // namespace

Flag Flag::Required() const { return Flag(*option_->required()); }
Flag Flag::Needs(Flag other) const { return Flag(*option_->needs(other.option_)); }
Flag Flag::Excludes(Flag other) const { return Flag(*option_->excludes(other.option_)); }
Flag Flag::SplitAtCommas() const { return Flag(*option_->delimiter(',')); }

Flag Flag::OneOf(const std::vector<std::string>& values) const {
  return Flag(*option_->check(CLI::IsMember(values)));
}

Flag Flag::AtLeast(int least) const {
  return Flag(*option_->check(CLI::Range(least, std::numeric_limits<int>::max())));
}

Flag Flags::Add(const std::string& names, const std::string& value_name, Target target,
                const std::string& help) {
  CLI::Option* option =
      std::visit([&](auto* value) { return command_.add_option(names, *value, help); }, target);
  // A script's unset variable must not turn a flag off, least of all --tls-cert.
  option->check([](const std::string& value) {
    return std::string(value.empty() ? "is empty; give a value" : "");
  });
  return Flag(*option->option_text(value_name));
}

Flag Flags::AddSwitch(const std::string& names, bool& target, const std::string& help) {
  return Flag(*command_.add_flag(names, target, help)->option_text(" "));
}

void Flags::RequireAny(std::initializer_list<Flag> flags) {
  std::vector<CLI::Option*>& options = required_sets_.emplace_back();
  for (const Flag flag : flags) options.push_back(flag.option_);
}

void Flags::Finish() {
  const std::vector<CLI::Option*> options = command_.get_options();
  // Otherwise "-f a.yaml web-1" would read as two files.
  if (std::ranges::any_of(options, &CLI::Option::get_positional)) {
    for (CLI::Option* option : options) {
      if (!option->get_positional()) option->allow_extra_args(false);
    }
  }
  command_.callback([this] {
    for (const std::vector<CLI::Option*>& set : required_sets_) {
      if (!std::ranges::all_of(set, &CLI::Option::empty)) continue;
      throw CLI::RequiredError(absl::StrJoin(
          set, " or ",
          [](std::string* out, const CLI::Option* option) { out->append(option->get_name()); }));
    }
  });
}

bool IsKubectlPlugin() {
  return std::string_view(program_invocation_short_name) == "kubectl-berth";
}

int RunCommandLine(const Commands& commands, int argc, char** argv) {
  CLI::App app("Berth decides which node, and which share of which GPU, each pod gets.",
               IsKubectlPlugin() ? "kubectl berth" : "berth");
  app.set_version_flag("--version", "0.2.0");
  app.get_formatter()->enable_footer_formatting(false);
  app.footer("To start:\n  berth plan -f examples/\n  berth plan --help");
  app.require_subcommand(1);
  CommonFlags common;
  std::string format;
  std::deque<Flags> declared;
  for (const std::unique_ptr<Command>& command : commands) {
    const Command::Help help = command->Describe();
    CLI::App& parser = *app.add_subcommand(help.name, help.summary);
    parser.footer("Examples:\n  " + absl::StrJoin(help.examples, "\n  "));
    Flags& flags = declared.emplace_back(parser);
    command->Declare(flags);
    DeclareCommon(flags, help.is_table, common, format);
    flags.Finish();
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return ExitCode(Print(app.help()));
  } catch (const CLI::CallForVersion&) {
    return ExitCode(Print(app.version() + "\n"));
  } catch (const CLI::ParseError& error) {
    return ReportUsageError(app, error);
  }
  common.json = format == "json";
  common.csv = format == "csv";
  const auto chosen = std::ranges::find_if(commands, [&](const std::unique_ptr<Command>& command) {
    return app.got_subcommand(command->Describe().name);
  });
  return ExitCode((*chosen)->Run(common));
}

}  // namespace berth
