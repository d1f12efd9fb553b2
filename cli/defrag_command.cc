#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/eviction_script.h"
#include "cli/inspection_text.h"
#include "cli/output_paths.h"
#include "cli/query_command.h"
#include "cli/text.h"

namespace berth {
namespace {

// The JSON has more.
constexpr int kBlockingPodsShown = 20;

std::string FormatBlockingPods(const v1::DefragResponse& plan) {
  if (plan.blocking_pods().empty()) return "";
  std::vector<TableRow> rows = {{"POD", "NODE", "WHY IT STAYS"}};
  for (const v1::BlockingPod& blocking :
       plan.blocking_pods() | std::views::take(kBlockingPodsShown))
    rows.push_back({FullName(blocking.pod()), blocking.node(), blocking.reason()});
  std::string lines = Indented(FormatTable(rows));
  if (plan.blocking_pods_size() > kBlockingPodsShown)
    lines += Line(1, "and more, of which -o json lists up to 100");
  return Section("In the way, on the nodes that come nearest", lines);
}

std::string FormatDefrag(const v1::DefragResponse& plan) {
  std::vector<TableRow> rows;
  for (const v1::Placement& placement : plan.placements())
    rows.push_back({FullName(placement.pod()), placement.node()});
  if (rows.empty()) {
    for (const std::string& node : plan.nodes()) rows.push_back({node});
  }
  std::string summary = Printable(plan.reason());
  summary[0] = absl::ascii_toupper(summary[0]);
  std::vector<TableRow> notes;
  AddUnchecked(plan.unchecked(), notes);
  const std::string free = plan.domain().empty() ? "Free" : "Free in " + Printable(plan.domain());
  return absl::StrCat(
      FormatMoves(plan.moves()), FormatBlockingPods(plan),
      Section(plan.placements().empty() ? free : "Starts", Indented(FormatTable(rows))), summary,
      plan.moves().empty() ? ".\n" : ". Nothing was changed.\n", FormatTable(notes));
}

class DefragCommand final : public QueryCommand {
 public:
  Help Describe() const override {
    return {"defrag",
            "Find the fewest pods to move so that a pod or gang starts, or whole nodes become free",
            {"berth defrag research/train -f examples/fragmented/",
             "berth defrag --free-nodes 1 --model L4 -f examples/fragmented/",
             "berth defrag research/train-0 --server 127.0.0.1:50051 --script moves.sh && sh "
             "moves.sh"}};
  }

 private:
  void DeclareOwn(Flags& flags) override {
    const Flag pod = pod_.Declare(flags, "A pending pod, or a gang or job");
    const Flag nodes = flags
                           .Add("--free-nodes", "N", &free_nodes_,
                                "Instead of starting a pod, free all the cards of this many nodes")
                           .AtLeast(1)
                           .Excludes(pod);
    flags.RequireAny({pod, nodes});
    flags.Add("--model", "NAME", &model_, "Count only nodes whose card model has this name in it")
        .Needs(nodes);
    flags
        .Add("--within", "LABEL", &within_,
             "Free nodes that share one value of this label, such as a rack")
        .Needs(nodes);
    flags.Add(
        "--script", "FILE", &script_file_,
        "Also write a shell script that makes the moves through the Eviction API, with kubectl");
  }

  absl::Status Ask(const Client& client) override {
    std::vector<FlagPath> inputs;
    for (const std::string& file : files()) inputs.push_back({"-f", file});
    if (absl::Status status = CheckOutputPaths({{"--script", script_file_}}, inputs, common());
        !status.ok())
      return status;
    v1::DefragRequest request;
    request.set_model(model_);
    request.set_within(within_);
    request.set_free_nodes(free_nodes_);
    if (pod_.name) {
      absl::StatusOr<v1::PodRef> ref = pod_.ToRef();
      if (!ref.ok()) return ref.status();
      *request.mutable_pod_ref() = *std::move(ref);
    }
    const absl::StatusOr<v1::DefragResponse> plan = client.Defrag(request);
    if (absl::Status shown = Show(plan, FormatDefrag); !shown.ok() || !script_file_) return shown;
    const absl::StatusOr<std::string> script = EvictionScript(*plan);
    absl::Status written = script.ok() ? WriteFile(*script_file_, *script) : script.status();
    if (written.ok()) PrintDiagnostic(absl::StrCat("to evict these pods, run: sh ", *script_file_));
    return written;
  }

  PodArgument pod_;
  int free_nodes_ = 0;
  std::string model_;
  std::string within_;
  std::optional<std::string> script_file_;
};

}  // namespace

std::unique_ptr<Command> MakeDefragCommand() { return std::make_unique<DefragCommand>(); }

}  // namespace berth
