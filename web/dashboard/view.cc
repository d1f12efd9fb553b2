#include "web/dashboard/view.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace berth {
namespace {

constexpr int kNodesPerPage = 12;
constexpr int kListedPendingPods = 50;
constexpr int kOutOfService = -1;
constexpr int kFull = 100;

class Search {
 public:
  explicit Search(std::string_view text)
      : words_(absl::StrSplit(absl::AsciiStrToLower(text), ' ', absl::SkipEmpty())) {}

  bool empty() const { return words_.empty(); }

  bool Finds(std::initializer_list<std::string_view> facts) const {
    const std::string text = absl::AsciiStrToLower(absl::StrJoin(facts, " "));
    return std::ranges::all_of(
        words_, [&](const std::string& word) { return absl::StrContains(text, word); });
  }

 private:
  std::vector<std::string> words_;
};

std::string NameOf(const v1::PodRef& pod) {
  return absl::StrCat(pod.namespace_(), "/", pod.name());
}

// Only an idle card is at 0, and only a card with nothing left at 100.
int PercentFull(const v1::DeviceInventory& card) {
  if (card.state() != v1::DeviceInventory::STATE_IN_SERVICE) return kOutOfService;
  const v1::DeviceAmounts& used = card.used();
  const v1::DeviceAmounts& capacity = card.capacity();
  if (used.slots() == 0) return 0;
  const auto percent = [](int64_t part, int64_t whole) {
    if (whole == 0) return 0;
    const int64_t rounded_down = std::min<int64_t>(kFull * part / whole, 999);
    return static_cast<int>(part > whole ? std::max<int64_t>(rounded_down, kFull + 1)
                                         : rounded_down);
  };
  const int of_slots = percent(used.slots(), capacity.slots());
  const bool slots_decide = of_slots >= kFull || (capacity.memory_mib() == 0 && used.cores() == 0);
  return std::max({1, percent(used.memory_mib(), capacity.memory_mib()),
                   percent(used.cores(), capacity.cores()), slots_decide ? of_slots : 0});
}

// The words of the map's legend, and the state's own name.
std::string Condition(const v1::DeviceInventory& card) {
  const int percent = PercentFull(card);
  if (percent == kOutOfService) {
    return absl::StrCat("out of service ", v1::DeviceInventory::State_Name(card.state()));
  }
  if (percent > kFull) return "overbooked";
  if (percent == kFull) return "full";
  return percent == 0 ? "idle" : "";
}

bool FindsCard(const Search& search, const v1::NodeInventory& node,
               const v1::DeviceInventory& card) {
  std::string residents;
  for (const v1::Resident& resident : card.residents()) {
    absl::StrAppend(&residents, NameOf(resident.pod()), " ", resident.queue(), " ",
                    resident.priority_class_name(), " ", resident.profile(), " ");
  }
  return search.Finds({node.name(), node.cordoned() ? "cordoned" : "", card.id(), card.vendor(),
                       card.model(), card.driver(), absl::StrJoin(card.claims(), " "),
                       Condition(card), residents});
}

std::string ModelsOf(const v1::NodeInventory& node) {
  absl::btree_set<std::string_view> models;
  for (const v1::DeviceInventory& card : node.devices()) models.insert(card.model());
  return absl::StrJoin(models, " + ");
}

v1::MapNode ToMapNode(const v1::NodeInventory& node, const Search& search) {
  v1::MapNode drawn;
  drawn.set_name(node.name());
  for (const v1::DeviceInventory& card : node.devices()) {
    drawn.add_percents(PercentFull(card));
    if (!search.empty()) drawn.add_matches(FindsCard(search, node, card));
  }
  return drawn;
}

void AddMap(absl::btree_map<std::string, v1::MapGroup> groups, v1::DashboardView& view) {
  for (auto& [model, group] : groups) {
    group.set_model(model);
    *view.add_map() = std::move(group);
  }
  std::stable_sort(view.mutable_map()->pointer_begin(), view.mutable_map()->pointer_end(),
                   [](const v1::MapGroup* a, const v1::MapGroup* b) {
                     return a->nodes_size() > b->nodes_size();
                   });
}

void AddPage(const std::vector<const v1::NodeInventory*>& found, const Search& search,
             int first_node, v1::DashboardView& view) {
  const int count = static_cast<int>(found.size());
  const int last_page = std::max(0, count - 1) / kNodesPerPage * kNodesPerPage;
  view.set_matching_nodes(count);
  view.set_page_size(kNodesPerPage);
  view.set_first_node(std::clamp(first_node, 0, last_page));
  for (int i = view.first_node(); i < count && view.nodes_size() < kNodesPerPage; ++i) {
    v1::ListedNode& listed = *view.add_nodes();
    *listed.mutable_node() = *found[i];
    *listed.mutable_matches() = ToMapNode(*found[i], search).matches();
  }
}

v1::OverviewResponse Narrowed(const v1::OverviewResponse& overview, const Search& search) {
  v1::OverviewResponse narrowed = overview;
  narrowed.clear_queues();
  narrowed.clear_pending_pods();
  for (const v1::QueueUse& queue : overview.queues()) {
    if (search.Finds({queue.name(), queue.parent()})) *narrowed.add_queues() = queue;
  }
  for (const v1::PendingPod& pod : overview.pending_pods()) {
    if (narrowed.pending_pods_size() == kListedPendingPods) break;
    if (search.Finds({NameOf(pod.pod()), pod.queue(), pod.gang(), pod.reason()})) {
      *narrowed.add_pending_pods() = pod;
    }
  }
  return narrowed;
}

}  // namespace

v1::DashboardView MakeView(const v1::OverviewResponse& overview,
                           const v1::InventoryResponse& inventory, std::string_view search,
                           int first_node) {
  const Search words(search);
  v1::DashboardView view;
  *view.mutable_overview() = Narrowed(overview, words);
  absl::btree_map<std::string, v1::MapGroup> groups;
  std::vector<const v1::NodeInventory*> found;
  for (const v1::NodeInventory& node : inventory.nodes()) {
    if (node.devices().empty()) {
      // It may be a node whose cards could not be read.
      if (!node.problems().empty() && words.Finds({node.name()})) found.push_back(&node);
      continue;
    }
    v1::MapNode drawn = ToMapNode(node, words);
    const int cards =
        words.empty() ? node.devices_size() : std::ranges::count(drawn.matches(), true);
    view.set_matching_cards(view.matching_cards() + cards);
    if (cards > 0) found.push_back(&node);
    *groups[ModelsOf(node)].add_nodes() = std::move(drawn);
  }
  AddMap(std::move(groups), view);
  AddPage(found, words, first_node, view);
  return view;
}

}  // namespace berth
