#include <memory>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/inspection_text.h"
#include "cli/plan_table.h"
#include "cli/query_command.h"
#include "cli/text.h"
#include "google/protobuf/util/time_util.h"

namespace berth {
namespace {

using v1::ExplainResponse;
using v1::Obstacle;

constexpr int kListedNeighbours = 10;

std::string Members(const v1::GangSize& size) {
  return absl::StrCat(size.pending(), " pending, ", size.assigned(), " placed",
                      size.minimum() > 0 ? absl::StrCat("; it needs ", size.minimum()) : "");
}

std::string Facts(const ExplainResponse& answer) {
  std::vector<TableRow> rows;
  if (answer.has_pod()) rows.push_back({"Pod:", FullName(answer.pod())});
  if (answer.state() != ExplainResponse::STATE_UNSPECIFIED)
    rows.push_back({"State:", WordsOf(ExplainResponse::State_Name(answer.state()))});
  if (!answer.request().empty()) {
    rows.push_back({"Asks for:", answer.request()});
    rows.push_back({"Priority:", absl::StrCat(answer.priority())});
  }
  if (!answer.queue().empty()) rows.push_back({"Queue:", answer.queue()});
  if (!answer.gang().empty()) rows.push_back({"Gang:", answer.gang()});
  if (answer.has_gang_size()) rows.push_back({"Members:", Members(answer.gang_size())});
  if (answer.has_place_in_line()) {
    const v1::PlaceInLine& line = answer.place_in_line();
    rows.push_back({"In line:", absl::StrCat(line.place(), " of ", Counted(line.jobs(), "job"),
                                             " waiting in its queue")});
  }
  rows.push_back({"Why:", answer.reason()});
  AddUnchecked(answer.unchecked(), rows);
  return FormatTable(rows) + "\n";
}

std::string Amount(const Obstacle& obstacle, int64_t amount) {
  if (obstacle.wanted() == 0) return "";
  if (obstacle.code() == Obstacle::CODE_CARD_MEMORY_SHORT) return absl::StrCat(amount, " MiB");
  if (obstacle.code() == Obstacle::CODE_CARD_CORES_SHORT) return absl::StrCat(amount, "%");
  if (obstacle.code() == Obstacle::CODE_SPREAD_SKEW) return absl::StrCat("skew ", amount);
  if (obstacle.subject() == "cpu") return Decimal(amount / 1000.0);
  const bool is_bytes =
      obstacle.code() == Obstacle::CODE_STORAGE_SHORT || obstacle.subject() == "memory";
  return is_bytes ? Decimal(amount / static_cast<double>(1 << 30)) + "Gi" : absl::StrCat(amount);
}

std::string Obstacles(const ExplainResponse& answer) {
  std::vector<TableRow> rows = {{"RULE", "RULES OUT", "WANTED", "FREE", "NEAREST", "ABOUT"}};
  for (const Obstacle& obstacle : answer.obstacles()) {
    // A reason about a gang or a queue has no node, and is already on the line "Why".
    if (obstacle.node().empty()) continue;
    const bool is_quota = obstacle.code() == Obstacle::CODE_QUOTA_SHORT;
    const std::string rule = WordsOf(Obstacle::Code_Name(obstacle.code()));
    rows.push_back(
        {rule,
         is_quota ? "" : Counted(obstacle.count(), rule.starts_with("card ") ? "card" : "node"),
         Amount(obstacle, obstacle.wanted()), Amount(obstacle, obstacle.free()),
         absl::StrCat(obstacle.node(), " ", obstacle.device()), obstacle.subject()});
  }
  return rows.size() == 1 ? "" : Indented(FormatTable(rows));
}

std::string Neighbours(const google::protobuf::RepeatedPtrField<v1::Neighbour>& neighbours,
                       int most) {
  std::vector<TableRow> rows;
  for (const v1::Neighbour& other : neighbours | std::views::take(most)) {
    rows.push_back({FullName(other.pod()) + (other.reserved() ? " (reserved)" : ""),
                    absl::StrCat("priority ", other.priority()),
                    other.queue().empty() ? "" : "queue " + other.queue(), other.request()});
  }
  const int more = neighbours.size() - most;
  return Indented(FormatTable(rows)) +
         (more > 0 ? Line(1, absl::StrCat("and ", more, " more")) : "");
}

std::string NearMisses(const ExplainResponse& answer) {
  std::string lines;
  for (const v1::NearMiss& miss : answer.near_misses()) {
    // The reason of a domain names it.
    const std::string node = miss.domain().empty() ? miss.node() + ": " : "";
    absl::StrAppend(&lines, Line(1, node + miss.reason()),
                    Indented(Neighbours(miss.in_the_way(), kListedNeighbours)));
  }
  return lines;
}

std::string Remedies(const ExplainResponse& answer) {
  std::string lines;
  for (const v1::Remedy& remedy : answer.remedies())
    lines += Line(1, absl::StrCat(remedy.change(), " (for node ", remedy.node(), ")"));
  return lines;
}

std::string Cards(const v1::Position& position) {
  std::vector<TableRow> rows;
  for (const v1::DeviceShare& share : position.devices()) {
    rows.push_back({CardOf(share), ContainerOf(share),
                    share.memory_mib() > 0 ? absl::StrCat(share.memory_mib(), " MiB") : "all",
                    share.cores() > 0 ? absl::StrCat(share.cores(), "%") : ""});
  }
  return Indented(FormatTable(rows));
}

std::string PastEviction(const ExplainResponse& answer) {
  if (!answer.has_eviction()) return "";
  const v1::PastEviction& past = answer.eviction();
  google::protobuf::Timestamp second;
  second.set_seconds(past.time().seconds());
  std::vector<TableRow> rows = {
      {"When:", absl::StrCat(google::protobuf::util::TimeUtil::ToString(second), ", ",
                             Age(past.time(), answer.time()), " ago")},
      {"From:", past.node()},
      {"Rule:", WordsOf(v1::Eviction::Rule_Name(past.eviction().rule()))}};
  if (answer.state() != ExplainResponse::STATE_EVICTED)
    rows.push_back({"Why:", past.eviction().reason()});
  const bool is_earlier_pod = past.eviction().uid() != answer.pod().uid();
  return Section(is_earlier_pod ? "An earlier pod of this name was evicted" : "Evicted",
                 Indented(FormatTable(rows)));
}

std::string FormatExplanation(const ExplainResponse& answer) {
  const v1::Position& position = answer.position();
  const bool has_room = answer.has_position() || answer.fitting_nodes() > 0;
  std::string text = absl::StrCat(
      Facts(answer), PastEviction(answer), Section("Cards", Cards(position)),
      Section("Other pods on these cards",
              Neighbours(position.neighbours(), position.neighbours_size())),
      Section("Best other nodes", position.alternatives().empty()
                                      ? ""
                                      : Line(1, absl::StrJoin(position.alternatives(), ", "))),
      Section(has_room ? "What rules out other nodes" : "What rules it out", Obstacles(answer)),
      Section("What comes nearest, and the pods in the way", NearMisses(answer)),
      Section("Any one of these would start it", Remedies(answer)));
  text.pop_back();
  return text;
}

class ExplainCommand final : public QueryCommand {
 public:
  Help Describe() const override {
    return {"explain",
            "Say why a pod or job is pending, why it is on its node, or why it was evicted",
            {"berth explain data/ocr-backlog -f examples/",
             "berth explain research/train -f examples/batch",
             "berth explain chat-0 -n serving --server 127.0.0.1:50051 -o json"}};
  }

 private:
  void DeclareOwn(Flags& flags) override {
    pod_.Declare(flags,
                 "A pending, running or recently evicted pod, or a gang, PodGroup or workload")
        .Required();
  }

  absl::Status Ask(const Client& client) override {
    absl::StatusOr<v1::PodRef> ref = pod_.ToRef();
    if (!ref.ok()) return ref.status();
    v1::ExplainRequest request;
    *request.mutable_pod_ref() = *std::move(ref);
    return Show(client.Explain(request), FormatExplanation);
  }

  PodArgument pod_;
};

}  // namespace

std::unique_ptr<Command> MakeExplainCommand() { return std::make_unique<ExplainCommand>(); }

}  // namespace berth
