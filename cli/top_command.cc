#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/query_command.h"
#include "cli/top_tables.h"
#include "core/model/suggestion.h"

namespace berth {
namespace {

absl::Status NotReady() {
  return absl::FailedPreconditionError(
      "the server has not received the whole cluster yet; ask the leader, or wait until it has "
      "caught up");
}

absl::Status UnknownNode(const std::string& name, const Client& client) {
  v1::InventoryRequest request;
  request.set_brief(true);
  const absl::StatusOr<v1::InventoryResponse> all = client.Inventory(request);
  if (!all.ok()) return all.status();
  std::vector<std::string_view> names;
  for (const v1::NodeInventory& node : all->nodes()) names.push_back(node.name());
  return absl::NotFoundError(absl::StrCat("node ", name, " is unknown", DidYouMean(name, names)));
}

class TopCommand final : public QueryCommand {
 public:
  Help Describe() const override {
    return {
        "top",
        "Show each node and card with its pods, or the usage by queue, namespace or model",
        {"berth top -f examples/", "berth top a100-1 -f examples/",
         "berth top --by queue --server 127.0.0.1:50051", "berth top --pending -f snapshot.json"}};
  }

 private:
  void DeclareOwn(Flags& flags) override {
    const Flag nodes = flags.Add("NODE", "...", &nodes_, "Show only these nodes");
    const Flag by =
        flags.Add("--by", "VIEW", &view_, "card (the default), node, queue, namespace or model")
            .OneOf({"card", "node", "queue", "namespace", "model"});
    flags.AddSwitch("--pending", pending_, "List the pending pods and their reasons instead")
        .Excludes(by)
        .Excludes(nodes);
  }

  absl::Status Ask(const Client& client) override {
    return !pending_ && (view_ == "card" || view_ == "node") ? ShowInventory(client)
                                                             : ShowOverview(client);
  }

  template <typename Response>
  absl::Status ShowWithBars(const absl::StatusOr<Response>& answer,
                            std::string (*format)(const Response&)) const {
    if (answer.ok() && !answer->ready()) return NotReady();
    return Show(answer, [&](const Response& response) {
      return WantsColor() ? ColorBars(format(response)) : format(response);
    });
  }

  absl::Status ShowInventory(const Client& client) const {
    v1::InventoryRequest request;
    request.set_brief(true);
    request.set_page_size(std::numeric_limits<uint32_t>::max());
    request.mutable_nodes()->Assign(nodes_.begin(), nodes_.end());
    const absl::StatusOr<v1::InventoryResponse> inventory = client.Inventory(request);
    for (const std::string& name : nodes_) {
      if (!inventory.ok() || !inventory->ready()) break;
      if (std::ranges::count(inventory->nodes(), name, &v1::NodeInventory::name) == 0)
        return UnknownNode(name, client);
    }
    return ShowWithBars(inventory, view_ == "card" ? FormatCards : FormatNodes);
  }

  absl::Status ShowOverview(const Client& client) const {
    if (!nodes_.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--by ", view_, " sums up all nodes; name none, or use --by node"));
    }
    v1::OverviewRequest request;
    request.set_with_teams(view_ == "queue" || view_ == "namespace");
    request.set_run_round(pending_);
    if (pending_) request.set_max_pending_pods(std::numeric_limits<uint32_t>::max());
    const absl::StatusOr<v1::OverviewResponse> overview = client.Overview(request);
    if (pending_) return ShowWithBars(overview, FormatPending);
    if (view_ == "model") return ShowWithBars(overview, FormatModels);
    return ShowWithBars(overview, view_ == "queue" ? FormatQueues : FormatNamespaces);
  }

  std::vector<std::string> nodes_;
  std::string view_ = "card";
  bool pending_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeTopCommand() { return std::make_unique<TopCommand>(); }

}  // namespace berth
