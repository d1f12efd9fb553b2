#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/inspection_text.h"
#include "cli/plan_table.h"
#include "cli/query_command.h"
#include "cli/text.h"

namespace berth {
namespace {

std::string FormatDrain(const v1::DrainResponse& answer) {
  if (answer.moves().empty()) return "No pod is affected.\n";
  const auto count = [&](v1::Move::Outcome outcome) {
    return std::ranges::count(answer.moves(), outcome, &v1::Move::outcome);
  };
  std::string summary =
      absl::StrCat(Counted(answer.moves_size(), "pod"), ": ", count(v1::Move::OUTCOME_MOVES),
                   " would move, ", count(v1::Move::OUTCOME_NO_ROOM), " would find no room");
  const auto mention = [&](v1::Move::Outcome outcome, std::string_view fate) {
    if (count(outcome) > 0) absl::StrAppend(&summary, ", ", count(outcome), " ", fate);
  };
  mention(v1::Move::OUTCOME_LOST, "would be lost");
  mention(v1::Move::OUTCOME_STAYS, "would stay");
  mention(v1::Move::OUTCOME_LEAVING, "leaving already");
  return absl::StrCat(FormatMoves(answer.moves()),
                      Section("The moved pods would preempt", ListEvictions(answer.evictions())),
                      summary, ". Nothing was changed.\n");
}

class DrainCommand final : public QueryCommand {
 public:
  Help Describe() const override {
    return {"drain",
            "Show which pods would have to move if nodes or cards were removed, and where to",
            {"berth drain a10-1 -f examples/", "berth drain --device GPU-a100-0 -f examples/",
             "berth drain node-1 node-2 --server 127.0.0.1:50051 -o json"}};
  }

 private:
  void DeclareOwn(Flags& flags) override {
    flags.RequireAny(
        {flags.Add("NODE", "...", &nodes_, "Nodes to remove"),
         flags.Add("--device", "UUID", &devices_, "A card to remove. May be repeated")});
  }

  absl::Status Ask(const Client& client) override {
    v1::DrainRequest request;
    request.mutable_nodes()->Assign(nodes_.begin(), nodes_.end());
    request.mutable_devices()->Assign(devices_.begin(), devices_.end());
    return Show(client.Drain(request), FormatDrain);
  }

  std::vector<std::string> nodes_;
  std::vector<std::string> devices_;
};

}  // namespace

std::unique_ptr<Command> MakeDrainCommand() { return std::make_unique<DrainCommand>(); }

}  // namespace berth
