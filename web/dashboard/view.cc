#include "web/dashboard/view.h"

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "web/dashboard/cells.h"
#include "web/dashboard/pod_name.h"
#include "web/dashboard/queue_tree.h"
#include "web/dashboard/search.h"

namespace berth {
namespace {

constexpr int kNodesPerPage = 12;
constexpr int kPendingPodsPerPage = 50;
// A label such as the host's name would make a group of each node.
constexpr size_t kMostGroupsOffered = 1000;

v1::ListPage PageOf(size_t total, int size, int number) {
  v1::ListPage page;
  page.set_total(static_cast<int>(total));
  page.set_number(std::clamp(number, 1, std::max(1, (page.total() + size - 1) / size)));
  page.set_begin((page.number() - 1) * size);
  page.set_end(std::min(page.begin() + size, page.total()));
  return page;
}

std::string ModelsOf(const v1::NodeInventory& node) {
  absl::btree_set<std::string_view> models;
  for (const v1::DeviceInventory& card : node.devices()) models.insert(card.model());
  return absl::StrJoin(models, " + ");
}

// Each node's group, or null for its models.
const Membership::ByNode* FindGroups(const Membership& membership, std::string_view group) {
  static const absl::NoDestructor<Membership::ByNode> kNone;
  const bool is_label = absl::ConsumePrefix(&group, "label:");
  if (!is_label && group != "rack") return nullptr;
  if (!is_label && !membership.hyper_nodes.empty()) return &membership.hyper_nodes;
  const Search rack("rack");
  for (const auto& [key, values] : membership.node_labels) {
    if (is_label ? key == group : rack.Finds({key})) return &values;
  }
  return kNone.get();
}

void OfferLabels(const Membership& membership, v1::DashboardView& view) {
  for (const auto& [key, by_node] : membership.node_labels) {
    absl::btree_set<std::string_view> values;
    for (const auto& [node, value] : by_node) values.insert(value);
    if (values.size() <= kMostGroupsOffered) view.add_node_labels(key);
  }
}

// The engine lists no queue unless one is described, though every pod is then in `default`.
v1::QueueUse UndescribedQueue(const v1::OverviewResponse& overview) {
  v1::QueueUse queue;
  queue.set_name("default");
  for (const v1::PendingPod& pod : overview.pending_pods()) {
    if (pod.queue() == queue.name()) queue.set_pending_pods(queue.pending_pods() + 1);
  }
  return queue;
}

class ViewBuilder {
 public:
  ViewBuilder(const v1::OverviewResponse& overview, const Membership* membership,
              const ViewRequest& request)
      : overview_(overview),
        request_(request),
        search_(request.search, AllStates()),
        groups_(membership == nullptr ? nullptr : FindGroups(*membership, request.group)),
        queues_(overview) {
    if (membership != nullptr) OfferLabels(*membership, view_);
  }

  v1::DashboardView Run(const v1::InventoryResponse& inventory) && {
    *view_.mutable_overview() = overview_;
    ListQueues();
    ListPendingPods();
    ListNodes(inventory);
    return std::move(view_);
  }

 private:
  using Names = std::vector<std::string_view>;

  void ListQueues() {
    view_.mutable_overview()->clear_queues();
    // A queue has no state, so it may be named like one.
    const Search search(request_.search);
    const auto list = [&](const v1::QueueUse& queue) {
      Names names;
      queues_.AddWithAncestors(queue.name(), names);
      if (search.Finds(names)) *view_.mutable_overview()->add_queues() = queue;
    };
    for (const v1::QueueUse& queue : overview_.queues()) list(queue);
    if (overview_.queues().empty() && overview_.ready()) list(UndescribedQueue(overview_));
  }

  void ListPendingPods() {
    std::vector<const v1::PendingPod*> found;
    for (const v1::PendingPod& pod : overview_.pending_pods()) {
      const std::string name = PodName(pod.pod());
      Names names = {name, pod.gang()};
      queues_.AddWithAncestors(pod.queue(), names);
      if (search_.Finds(names, {pod.reason()})) found.push_back(&pod);
    }
    const v1::ListPage& page = *view_.mutable_pending_page() =
        PageOf(found.size(), kPendingPodsPerPage, request_.pending_page);
    view_.set_searched_pending_pods(overview_.pending_pods_size());
    view_.mutable_overview()->clear_pending_pods();
    for (int i = page.begin(); i < page.end(); ++i)
      *view_.mutable_overview()->add_pending_pods() = *found[i];
  }

  // Empty if the map is grouped by model.
  std::string_view GroupOf(const v1::NodeInventory& node) const {
    if (groups_ == nullptr) return "";
    const auto found = groups_->find(node.name());
    return found == groups_->end() ? std::string_view() : found->second;
  }

  bool FindsCard(const v1::NodeInventory& node, const v1::DeviceInventory& card) const {
    Names names = {node.name(),   GroupOf(node), card.id(),
                   card.vendor(), card.model(),  card.driver()};
    names.insert(names.end(), card.claims().begin(), card.claims().end());
    std::vector<std::string> pods;
    for (const v1::Resident& resident : card.residents()) {
      pods.push_back(PodName(resident.pod()));
      names.insert(names.end(),
                   {resident.gang(), resident.priority_class_name(), resident.profile()});
      queues_.AddWithAncestors(resident.queue(), names);
    }
    names.insert(names.end(), pods.begin(), pods.end());
    return search_.Finds(names, StatesOf(node, &card));
  }

  // Unless it is sought, it is listed only if it may have cards that could not be read.
  bool FindsCardless(const v1::NodeInventory& node) const {
    if (search_.empty()) return !node.problems().empty();
    return search_.Finds({node.name(), GroupOf(node)}, StatesOf(node, nullptr));
  }

  v1::MapNode SearchedCellsOf(const v1::NodeInventory& node) const {
    v1::MapNode cells = CellsOf(node);
    if (search_.empty()) return cells;
    for (const v1::DeviceInventory& card : node.devices()) cells.add_matches(FindsCard(node, card));
    return cells;
  }

  void ListNodes(const v1::InventoryResponse& inventory) {
    absl::btree_map<std::string, v1::MapGroup> map;
    std::vector<const v1::NodeInventory*> found;
    for (const v1::NodeInventory& node : inventory.nodes()) {
      if (node.devices().empty()) {
        if (FindsCardless(node)) found.push_back(&node);
        continue;
      }
      v1::MapNode cells = SearchedCellsOf(node);
      const int cards =
          search_.empty() ? node.devices_size() : std::ranges::count(cells.matches(), true);
      view_.set_matching_cards(view_.matching_cards() + cards);
      if (cards > 0) found.push_back(&node);
      *map[groups_ == nullptr ? ModelsOf(node) : std::string(GroupOf(node))].add_nodes() =
          std::move(cells);
    }
    AddMap(std::move(map));
    const v1::ListPage& page = *view_.mutable_node_page() =
        PageOf(found.size(), kNodesPerPage, request_.node_page);
    for (int i = page.begin(); i < page.end(); ++i) {
      v1::ListedNode& listed = *view_.add_nodes();
      *listed.mutable_node() = *found[i];
      *listed.mutable_cells() = SearchedCellsOf(*found[i]);
    }
  }

  // Models go by size. Other groups go by name, with the nodes that are in none last.
  void AddMap(absl::btree_map<std::string, v1::MapGroup> map) {
    for (auto& [name, group] : map) {
      group.set_name(name);
      *view_.add_map() = std::move(group);
    }
    std::stable_sort(view_.mutable_map()->pointer_begin(), view_.mutable_map()->pointer_end(),
                     [&](const v1::MapGroup* a, const v1::MapGroup* b) {
                       return groups_ == nullptr ? a->nodes_size() > b->nodes_size()
                                                 : !a->name().empty() && b->name().empty();
                     });
  }

  const v1::OverviewResponse& overview_;
  const ViewRequest& request_;
  const Search search_;
  const Membership::ByNode* const groups_;
  const QueueTree queues_;
  v1::DashboardView view_;
};

}  // namespace

v1::DashboardView MakeView(const v1::OverviewResponse& overview,
                           const v1::InventoryResponse& inventory, const Membership* membership,
                           const ViewRequest& request) {
  return ViewBuilder(overview, membership, request).Run(inventory);
}

}  // namespace berth
