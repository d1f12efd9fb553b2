#include "cli/top_tables.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/inspection_text.h"
#include "cli/plan_table.h"
#include "cli/text.h"
#include "core/model/resources.h"

namespace berth {
namespace {

using Teams = google::protobuf::RepeatedPtrField<v1::TeamUse>;

constexpr std::string_view kFull = "█";
constexpr std::string_view kEmpty = "░";
constexpr int kBarLength = 10;
constexpr double kBytesPerGib = 1 << 30;

// A usage bar. It looks empty only at zero, and full only when all is used.
std::string Bar(double used, double total) {
  int cells = used > 0 ? kBarLength : 0;
  if (used > 0 && used < total)
    cells = std::clamp<int>(std::lround(kBarLength * used / total), 1, kBarLength - 1);
  std::string bar;
  for (int i = 0; i < kBarLength; ++i) bar += i < cells ? kFull : kEmpty;
  return bar;
}

std::string Gauge(double used, double total, std::string_view unit = "") {
  return absl::StrCat(Bar(used, total), " ", Decimal(used), "/", Decimal(total), unit);
}

// The usage of cpu in cores, or of memory in GiB.
std::string HostGauge(const v1::NodeInventory& node, std::string_view resource) {
  const auto use = std::ranges::find(node.resources(), resource, &v1::ResourceUse::name);
  if (use == node.resources().end()) return "";
  if (resource == "cpu") return Gauge(use->used() / 1000.0, use->allocatable() / 1000.0);
  return Gauge(std::round(use->used() / kBytesPerGib),
               std::round(use->allocatable() / kBytesPerGib), " GiB");
}

std::string NotesOn(const v1::DeviceInventory& card) {
  const v1::DeviceAmounts& used = card.used();
  const v1::DeviceAmounts& capacity = card.capacity();
  const bool is_overbooked = used.memory_mib() > capacity.memory_mib() ||
                             used.cores() > capacity.cores() || used.slots() > capacity.slots();
  const bool serves = card.state() == v1::DeviceInventory::STATE_IN_SERVICE;
  return absl::StrCat(is_overbooked ? "OVERBOOKED " : "",
                      serves ? "" : WordsOf(v1::DeviceInventory::State_Name(card.state())));
}

std::string NameOf(const v1::DeviceInventory& card) {
  if (!card.plain()) return card.id();
  return absl::StrCat("(", card.parts().empty() ? "plain" : card.parts(), ")");
}

// Percent, unless the vendor counts compute in units of its own.
std::string_view CoreUnit(const v1::DeviceInventory& card) {
  return card.capacity().cores() == 100 ? "%" : "";
}

TableRow ResidentRow(const v1::Resident& resident, const v1::DeviceInventory& card) {
  const std::string_view state = resident.bound() ? "" : "granted";
  return {absl::StrCat("    ", FullName(resident.pod())),
          resident.has_profile()
              ? absl::StrCat(ContainerOf(resident), " (", resident.profile(), ")")
              : ContainerOf(resident),
          resident.memory_mib() > 0 ? absl::StrCat(resident.memory_mib(), " MiB") : "all",
          resident.cores() > 0 ? absl::StrCat(resident.cores(), CoreUnit(card)) : "-",
          std::string(resident.reserved() ? "reserved" : state)};
}

TableRow PodlessClaimRow(const std::string& claim) {
  return {"    " + claim, "(claim with no pod)"};
}

void AddDriverRows(const v1::DriverInventory& driver, std::vector<TableRow>& rows) {
  rows.push_back({"  " + driver.driver(),
                  absl::StrCat(driver.in_use(), " of ", driver.devices(), " in use"), "", "",
                  driver.overbooked() > 0 ? absl::StrCat(driver.overbooked(), " overbooked") : ""});
  for (const std::string& claim : driver.claims_without_pod())
    rows.push_back(PodlessClaimRow(claim));
}

std::string ListProblems(const v1::InventoryResponse& inventory) {
  std::string lines;
  for (const std::string& problem : inventory.problems()) lines += Line(1, problem);
  for (const v1::NodeInventory& node : inventory.nodes()) {
    for (const std::string& problem : node.problems()) lines += Line(1, problem);
  }
  return Section("Problems", lines);
}

bool IsIdle(const v1::DeviceInventory& card) {
  return card.residents().empty() && card.claims().empty() &&
         card.state() == v1::DeviceInventory::STATE_IN_SERVICE;
}

std::string Summary(const v1::InventoryResponse& inventory) {
  int64_t cards = 0;
  int64_t idle = 0;
  for (const v1::NodeInventory& node : inventory.nodes()) {
    cards += node.devices_size();
    idle += std::ranges::count_if(node.devices(), IsIdle);
  }
  return absl::StrCat(Counted(inventory.nodes_size(), "node"), " with ", Counted(cards, "card"),
                      ", ", idle, " idle.\n");
}

double CountCards(const v1::OverviewResponse& overview) {
  double cards = 0;
  for (const v1::ModelUse& model : overview.models()) cards += model.cards();
  return cards;
}

std::string FormatTeams(const std::string& title, const Teams& teams,
                        const v1::OverviewResponse& overview) {
  if (teams.empty()) return "No pod uses or requests a card.\n";
  std::vector<TableRow> rows = {
      {title, "PODS", "CARDS USED", "CARD MEMORY", "PENDING", "CARDS WANTED", "LONGEST WAIT"}};
  const double cards = CountCards(overview);
  for (const v1::TeamUse& team : teams) {
    rows.push_back(
        {team.name().empty() ? "(none)" : team.name(), absl::StrCat(team.pods()),
         Gauge(team.cards(), cards), absl::StrCat(team.memory_mib(), " MiB"),
         absl::StrCat(team.pending_pods()), Decimal(team.pending_cards()),
         team.has_oldest_pending_time() ? Age(team.oldest_pending_time(), overview.time()) : "-"});
  }
  return FormatTable(rows);
}

std::string QueueAmount(const v1::QueueResource& resource, double amount) {
  if (resource.name() == "cpu") return Decimal(amount / 1000);
  return CountsBytes(resource.name()) ? Decimal(amount / kBytesPerGib) + "Gi" : Decimal(amount);
}

void AddQueueRows(const v1::QueueUse& queue, std::vector<TableRow>& rows) {
  TableRow row = {
      queue.parent().empty() ? queue.name() : absl::StrCat(queue.parent(), "/", queue.name()),
      absl::StrCat(
          Bar(queue.share(), 1), " ",
          queue.share() < 1000 ? Decimal(std::round(100 * queue.share())) + "%" : "all borrowed")};
  const size_t before = rows.size();
  for (const v1::QueueResource& resource : queue.resources()) {
    const bool is_of_devices = resource.counts_cards() || resource.counts_model() ||
                               absl::StrContains(resource.name(), "deviceclass/");
    if (!is_of_devices && !resource.has_capability() && resource.guarantee() == 0) continue;
    row.insert(
        row.end(),
        {resource.name(), QueueAmount(resource, resource.used()),
         QueueAmount(resource, resource.deserved()), QueueAmount(resource, resource.guarantee()),
         resource.has_capability() ? QueueAmount(resource, resource.capability()) : "-",
         QueueAmount(resource, resource.pending())});
    rows.push_back(std::exchange(row, {"", ""}));
  }
  if (rows.size() == before) rows.push_back(std::move(row));
}

std::string CauseOf(const auto& pending) {
  if (pending.invalid()) return "invalid";
  return pending.code() == v1::Obstacle::CODE_UNSPECIFIED
             ? "would start"
             : WordsOf(v1::Obstacle::Code_Name(pending.code()));
}

}  // namespace

std::string FormatCards(const v1::InventoryResponse& inventory) {
  std::vector<TableRow> rows = {{"NODE, CARD, POD", "MODEL, CONTAINER", "MEMORY", "CORES"}};
  for (const v1::NodeInventory& node : inventory.nodes()) {
    rows.push_back({node.name(), "", HostGauge(node, "memory"), HostGauge(node, "cpu") + " cpu",
                    node.cordoned() ? "cordoned" : ""});
    for (const v1::DeviceInventory& card : node.devices()) {
      rows.push_back({"  " + NameOf(card), card.model(),
                      card.capacity().memory_mib() > 0
                          ? Gauge(card.used().memory_mib(), card.capacity().memory_mib(), " MiB")
                          : "unknown",
                      card.capacity().cores() > 0 || card.driver().empty()
                          ? Gauge(card.used().cores(), card.capacity().cores(), CoreUnit(card))
                          : "-",
                      NotesOn(card)});
      for (const v1::Resident& resident : card.residents())
        rows.push_back(ResidentRow(resident, card));
      if (!card.residents().empty()) continue;
      for (const std::string& claim : card.claims()) rows.push_back(PodlessClaimRow(claim));
    }
    for (const v1::DriverInventory& other : node.other_devices()) AddDriverRows(other, rows);
  }
  return absl::StrCat(FormatTable(rows), "\n", ListProblems(inventory), Summary(inventory));
}

std::string FormatNodes(const v1::InventoryResponse& inventory) {
  std::vector<TableRow> rows = {{"NODE", "MODEL", "CARDS", "IDLE", "CARD MEMORY", "CPU", "MEMORY"}};
  for (const v1::NodeInventory& node : inventory.nodes()) {
    double used_mib = 0;
    double total_mib = 0;
    std::string model = node.devices().empty() ? "-" : node.devices(0).model();
    for (const v1::DeviceInventory& card : node.devices()) {
      used_mib += card.used().memory_mib();
      total_mib += card.capacity().memory_mib();
      if (card.model() != model) model = "several";
    }
    rows.push_back({node.name(), model, absl::StrCat(node.devices_size()),
                    absl::StrCat(std::ranges::count_if(node.devices(), IsIdle)),
                    total_mib > 0 ? Gauge(used_mib, total_mib, " MiB") : "-",
                    HostGauge(node, "cpu"), HostGauge(node, "memory"),
                    node.cordoned() ? "cordoned" : ""});
  }
  return absl::StrCat(FormatTable(rows), "\n", ListProblems(inventory), Summary(inventory));
}

std::string FormatModels(const v1::OverviewResponse& overview) {
  if (overview.models().empty()) return "No node has cards.\n";
  std::vector<TableRow> rows = {{"VENDOR", "MODEL", "CARDS USED", "IDLE", "RESERVED", "STRANDED",
                                 "OUT OF SERVICE", "OVERBOOKED"}};
  for (const v1::ModelUse& use : overview.models()) {
    rows.push_back({use.vendor(), use.model().empty() ? "(unknown)" : use.model(),
                    Gauge(use.used_cards(), use.cards()), absl::StrCat(use.idle()),
                    Decimal(use.reserved_cards()), Decimal(use.stranded_cards()),
                    absl::StrCat(use.out_of_service()), absl::StrCat(use.overbooked())});
  }
  const std::string stranded = ListStranded(overview.stranded());
  return absl::StrCat(FormatTable(rows), stranded.empty() ? "" : "\nStranded cards:\n", stranded);
}

std::string FormatQueues(const v1::OverviewResponse& overview) {
  std::string teams = FormatTeams("QUEUE", overview.use_by_queue(), overview);
  if (overview.queues().empty()) return teams;
  std::vector<TableRow> rows = {
      {"QUEUE", "OF ITS SHARE", "RESOURCE", "USED", "DESERVED", "GUARANTEE", "LIMIT", "WANTED"}};
  std::string closed;
  for (const v1::QueueUse& queue : overview.queues()) {
    AddQueueRows(queue, rows);
    if (!queue.closed_because().empty()) closed += Line(1, queue.closed_because());
  }
  return absl::StrCat(FormatTable(rows), "\n", Section("Closed", closed), teams);
}

std::string FormatNamespaces(const v1::OverviewResponse& overview) {
  return FormatTeams("NAMESPACE", overview.use_by_namespace(), overview);
}

std::string FormatPending(const v1::OverviewResponse& overview) {
  if (overview.pending_pods().empty()) return "No pod is waiting for a node.\n";
  std::vector<TableRow> rows = {{"POD", "QUEUE", "PRIORITY", "AGE", "REASON"}};
  // The members of a gang that wait for one kind of reason share the row of the first.
  const auto key_of = [](const v1::PendingPod& pod) {
    return std::tuple(std::string_view(pod.gang()), pod.code(), pod.invalid());
  };
  absl::flat_hash_map<std::tuple<std::string_view, v1::Obstacle::Code, bool>, int> members;
  for (const v1::PendingPod& pod : overview.pending_pods()) ++members[key_of(pod)];
  for (const v1::PendingPod& pod : overview.pending_pods()) {
    const int count = pod.gang().empty() ? 1 : std::exchange(members[key_of(pod)], 0);
    if (count == 0) continue;
    const std::string name =
        count == 1 ? FullName(pod.pod()) : absl::StrCat(pod.gang(), " (", count, " pods)");
    rows.push_back({name, pod.queue(), absl::StrCat(pod.priority()),
                    pod.has_creation_time() ? Age(pod.creation_time(), overview.time()) : "-",
                    absl::StrCat(pod.reason(),
                                 pod.unchecked().empty() ? "" : "; unchecked: ", pod.unchecked())});
  }
  std::vector<TableRow> counts;
  for (const v1::PendingCount& count : overview.pending_counts())
    counts.push_back({absl::StrCat(count.pods()), CauseOf(count)});
  return absl::StrCat(FormatTable(rows), "\nPods by their main reason:\n",
                      Indented(FormatTable(counts)));
}

std::string ColorBars(std::string_view text) {
  constexpr std::string_view kCyan = "\x1b[36m";
  constexpr std::string_view kPlain = "\x1b[0m";
  const std::string colored =
      absl::StrReplaceAll(text, {{kFull, absl::StrCat(kCyan, kFull, kPlain)}});
  return absl::StrReplaceAll(colored, {{absl::StrCat(kPlain, kCyan), ""}});
}

}  // namespace berth
