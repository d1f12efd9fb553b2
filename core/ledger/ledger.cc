#include "core/ledger/ledger.h"

#include <algorithm>
#include <iterator>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/log/absl_check.h"
#include "core/model/batch.h"
#include "core/model/node_rules.h"
#include "core/model/share.h"

namespace berth {
namespace {

// A namespace's labels, with the one that the API server gives to all.
struct NamespaceLabels {
  std::optional<std::string_view> Find(std::string_view key) const {
    if (key == "kubernetes.io/metadata.name") return name;
    return sent == nullptr ? std::nullopt : sent->Find(key);
  }

  std::string_view name;
  const Labels* sent;
};

Headroom HeadroomOf(const NodeInfo& info) {
  Headroom room{.has_reservations = !info.reservations().empty()};
  if (!info.present()) return room;
  room.unrestricted = info.unrestricted();
  // A pod that asks for none of a resource fits even where that is overcommitted.
  room.cpu_millis = std::max<int64_t>(info.load().free_cpu_millis(), 0);
  room.memory_bytes = std::max<int64_t>(info.load().free_memory_bytes(), 0);
  for (const DeviceLoad& device : info.load().devices) {
    if (!device.open() || device.free.memory_mib < 0) continue;
    room.vendors |= Headroom::BitOf(device.kind->vendor);
    // A plain card's size may be unknown.
    const auto free_mib =
        device.kind->plain ? kMaxDeviceMemoryMib : static_cast<int32_t>(device.free.memory_mib);
    room.card_memory_mib = std::max(room.card_memory_mib, free_mib);
    if (device.idle()) {
      ++room.idle_cards;
      room.card_memory_percent = kWholePercent;
      room.free_card_millis += kMillisPerCard * device.kind->cards();
    } else if (free_mib > 0) {
      // A percentage rounds down to whole MiB, so it fits if it is below `free_mib + 1`.
      const double percent = 100.0 * (free_mib + 1) / device.kind->capacity.memory_mib;
      room.card_memory_percent =
          std::max<double>(room.card_memory_percent, std::min(percent, 100.0));
      room.free_card_millis += kMillisPerCard * (1 - device.kind->FractionTaken(device.used()));
    }
  }
  return room;
}

}  // namespace

bool HasItsLike(absl::Span<const Interned<DeviceKind>> kinds, const DeviceKind& kind) {
  return std::ranges::any_of(kinds, [&](const Interned<DeviceKind>& known) {
    return known.get() == &kind ||
           (!kind.is_dra() && !known->is_dra() && known->vendor == kind.vendor &&
            known->model_resource == kind.model_resource && known->plain == kind.plain &&
            known->capacity == kind.capacity && known->profiles == kind.profiles &&
            known->part == kind.part && known->resource == kind.resource);
  });
}

std::optional<NodeId> Ledger::FindPresent(std::string_view name) const {
  const auto found = ids_by_name_->find(name);
  if (found == ids_by_name_->end() || !info(found->second).present()) return std::nullopt;
  return found->second;
}

void Ledger::ForEachChanged(std::optional<Revision>& seen,
                            absl::FunctionRef<void(NodeId)> visit) const {
  if (const auto changes = seen ? ChangesSince(*seen) : std::nullopt) {
    for (const Change& change : *changes) {
      if (change.is_latest) visit(change.node);
    }
  } else {
    for (NodeId node = 0; node < id_limit(); ++node) visit(node);
  }
  seen = revision();
}

std::optional<absl::Span<const Change>> Ledger::ChangesSince(Revision revision) const {
  if (revision < nodes_->forgotten) return std::nullopt;
  return absl::MakeConstSpan(nodes_->log).subspan(revision - nodes_->forgotten);
}

bool Ledger::HasRoomForNode(std::string_view name) const {
  return ids_by_name_->size() < kMaxNodes || ids_by_name_->contains(name);
}

void Ledger::SetNode(Node node) {
  const NodeId id = IdFor(node.name);
  // Most updates are heartbeats, which must not make the index score the node again.
  if (info(id).known() && info(id).node() == node) return;
  if (kinds_->size() >= forget_kinds_at_) {
    kinds_.Edit().clear();
    for (const CopyOnWrite<NodeInfo>& other : nodes_->infos) NoteKinds(other->node());
    forget_kinds_at_ = std::max(forget_kinds_at_, 2 * kinds_->size());
  }
  NoteKinds(node);
  Replace(id, std::move(node));
}

void Ledger::NoteKinds(const Node& node) {
  for (const Device& device : node.devices) {
    if (!HasItsLike(*kinds_, *device.kind)) kinds_.Edit().push_back(device.kind);
  }
}

std::shared_ptr<const NodeColumns::Kinds> Ledger::KindsFor(
    const Request& request, absl::FunctionRef<bool(const DeviceKind&)> allows) const {
  return columns_->GetKinds(request, [&] {
    NodeColumns::Kinds kinds;
    absl::flat_hash_set<const DeviceKind*> seen;
    for (const CopyOnWrite<NodeInfo>& info : nodes_->infos) {
      for (const Device& device : info->node().devices) {
        if (seen.contains(device.kind.get())) continue;
        if (!CouldEverAdmit(request, info->node())) break;
        seen.insert(device.kind.get());
        if (allows(*device.kind) && !HasItsLike(kinds, *device.kind)) kinds.push_back(device.kind);
      }
    }
    return kinds;
  });
}

void Ledger::Replace(NodeId id, std::optional<Node> node) {
  const Node& before = info(id).node();
  if (!node || !info(id).known() || node->labels != before.labels ||
      node->taints != before.taints || node->soft_taints != before.soft_taints ||
      !std::ranges::equal(node->devices, before.devices, {}, &Device::kind, &Device::kind)) {
    columns_ = std::make_shared<NodeColumns>();
  }
  soft_taints_ += (node ? std::ssize(node->soft_taints) : 0) - std::ssize(before.soft_taints);
  queues_.CountNode(info(id), -1);
  quotas_.CountClosedCards(info(id), -1);
  CountPools(id, -1);
  Edit(id).SetNode(std::move(node));
  CountPools(id, 1);
  quotas_.CountClosedCards(info(id), 1);
  queues_.CountNode(info(id), 1);
  RecordChange(id);
  node_revision_ = revision();
  ++committed_;
}

void Ledger::CountQueues() {
  if (queues_.counting()) return;
  queues_.StartCounting();
  for (NodeId id = 0; id < id_limit(); ++id) queues_.CountNode(info(id), 1);
}

void Ledger::RemoveNode(std::string_view name) {
  const auto found = ids_by_name_->find(name);
  if (found == ids_by_name_->end() || !info(found->second).known()) return;
  const NodeId id = found->second;
  Replace(id, std::nullopt);
  FreeIfUnused(id);
}

void Ledger::SetNamespace(const std::string& name, std::optional<Labels> labels) {
  ++object_changes_;
  if (labels) {
    namespaces_.Edit(name) = *std::move(labels);
  } else {
    namespaces_.Erase(name);
  }
}

bool Ledger::Selects(const PodSelector& selector, const Pod& pod) const {
  const std::string_view name = pod.namespace_name();
  const bool is_in_namespaces =
      std::ranges::binary_search(selector.namespaces, name) ||
      (selector.namespace_labels &&
       Matches(*selector.namespace_labels, NamespaceLabels{name, namespaces_.Find(name)}));
  return is_in_namespaces && Matches(selector.labels, pod.meta.labels);
}

std::shared_ptr<const NodeColumn> Ledger::Column(
    const NodeColumns::Key& key, absl::FunctionRef<int32_t(const Node&)> value_of) const {
  return columns_->Get(key, [&] {
    NodeColumn column;
    column.values.reserve(id_limit());
    for (NodeId id = 0; id < id_limit(); ++id) {
      column.values.push_back(info(id).known() ? value_of(info(id).node()) : NodeColumn::kNone);
      column.limit = std::max(column.limit, column.values.back() + 1);
    }
    return column;
  });
}

std::shared_ptr<const NodeColumn> Ledger::DomainsOf(const std::string& key) const {
  absl::flat_hash_map<std::string_view, int32_t> numbers;
  return Column(key, [&](const Node& node) {
    const std::optional<std::string_view> value = node.labels.Find(key);
    return value ? numbers.try_emplace(*value, numbers.size()).first->second : NodeColumn::kNone;
  });
}

std::shared_ptr<const NodeColumn> Ledger::TraitsFor(const Shape& shape) const {
  return Column(shape, [&](const Node& node) { return NodeTraits::Of(*shape, node).Pack(); });
}

std::shared_ptr<const NodeColumn> Ledger::PreferredNodeWeights(
    const Interned<PodConstraints>& constraints) const {
  return Column(constraints, [&](const Node& node) {
    int32_t sum = 0;
    for (const auto& [term, weight] : constraints->preferred_nodes)
      sum += Meets(node, term) ? weight : 0;
    return sum;
  });
}

NodeId Ledger::IdFor(std::string_view name) {
  if (auto found = ids_by_name_->find(name); found != ids_by_name_->end()) return found->second;
  ABSL_CHECK(HasRoomForNode(name));
  Nodes& nodes = nodes_.Edit();
  NodeId id = id_limit();
  if (nodes.free_ids.empty()) {
    nodes.infos.emplace_back(NodeInfo(id, std::string(name)));
    nodes.headroom.emplace_back();
    nodes.revisions.emplace_back();
  } else {
    id = nodes.free_ids.extract(nodes.free_ids.begin()).value();
    Edit(id) = NodeInfo(id, std::string(name));
  }
  ids_by_name_.Edit().emplace(name, id);
  return id;
}

void Ledger::CountClosedCards(NodeId id, int sign) {
  if (info(id).closing_pods().empty()) return;
  quotas_.CountClosedCards(info(id), sign);
  queues_.CountClosedCards(info(id), sign);
}

void Ledger::Add(NodeId id, Allocation allocation) {
  CountClosedCards(id, -1);
  if (const SharingRule* rule = allocation.pod->request->sharing.get())
    sharing_terms_.Count(*rule, 1);
  quotas_.Count(allocation, 1);
  queues_.Count(allocation, info(id), 1);
  pods_.Count(allocation, id, 1);
  volumes_.Count(allocation, info(id), 1);
  const std::vector<ClaimUse> claims = allocation.claims;
  const ClaimIndex::User user{id, allocation.occupant()};
  Edit(id).Add(std::move(allocation));
  for (const ClaimUse& use : claims) CountClaim(use.claim, user, 1);
  CountClosedCards(id, 1);
  RecordChange(id);
}

Allocation Ledger::Remove(NodeId id, Occupant occupant) {
  if (const SharingRule* rule = occupant.pod->request->sharing.get())
    sharing_terms_.Count(*rule, -1);
  CountClosedCards(id, -1);
  Allocation allocation = Edit(id).Remove(occupant);
  for (const ClaimUse& use : allocation.claims)
    CountClaim(use.claim, ClaimIndex::User{id, occupant}, -1);
  quotas_.Count(allocation, -1);
  queues_.Count(allocation, info(id), -1);
  pods_.Count(allocation, id, -1);
  volumes_.Count(allocation, info(id), -1);
  CountClosedCards(id, 1);
  RecordChange(id);
  return allocation;
}

void Ledger::FreeIfUnused(NodeId id) {
  if (info(id).known() || !info(id).allocations().empty() || !info(id).reservations().empty())
    return;
  if (nodes_.Edit().free_ids.insert(id).second) ids_by_name_.Edit().erase(info(id).name());
}

void Ledger::RecordChange(NodeId id) {
  auto& [infos, headroom, revisions, free_ids, log, forgotten] = nodes_.Edit();
  headroom[id] = HeadroomOf(info(id));
  const size_t kept = 2 * headroom.size() + 64;
  if (log.size() >= 2 * kept) {
    forgotten += log.size() - kept;
    log.erase(log.begin(), log.end() - kept);
  }
  if (revisions[id] > forgotten) log[revisions[id] - forgotten - 1].is_latest = false;
  log.push_back({headroom[id], id});
  revisions[id] = revision();
}

}  // namespace berth
