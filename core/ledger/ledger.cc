#include "core/ledger/ledger.h"

#include <algorithm>
#include <utility>

#include "absl/log/absl_check.h"

namespace berth {
namespace {

Headroom HeadroomOf(const NodeInfo& info) {
  Headroom room;
  if (!info.present()) return room;
  room.unrestricted = info.fault().empty() && !info.node().cordoned && info.node().taints.empty();
  // A pod that asks for none of a resource fits even where it is overbooked.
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
      room.free_card_millis += kMillisPerCard;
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

std::optional<NodeId> Ledger::FindPresent(std::string_view name) const {
  const auto found = ids_by_name_.find(name);
  if (found == ids_by_name_.end() || !info(found->second).present()) return std::nullopt;
  return found->second;
}

std::optional<absl::Span<const Change>> Ledger::ChangesSince(Revision revision) const {
  if (revision < forgotten_) return std::nullopt;
  return absl::MakeConstSpan(log_).subspan(revision - forgotten_);
}

bool Ledger::CanHold(std::string_view name) const {
  return ids_by_name_.size() < kMaxNodes || ids_by_name_.contains(name);
}

void Ledger::SetNode(Node node) {
  const NodeId id = IdFor(node.name);
  // Most updates are heartbeats, which must not cost every shape a visit.
  if (info(id).present() && info(id).node() == node) return;
  if (kinds_.size() >= forget_kinds_at_) {
    kinds_.clear();
    for (const std::unique_ptr<NodeInfo>& other : info_) NoteKinds(other->node());
    forget_kinds_at_ = std::max(forget_kinds_at_, 2 * kinds_.size());
  }
  NoteKinds(node);
  Replace(id, std::move(node));
}

void Ledger::NoteKinds(const Node& node) {
  for (const Device& device : node.devices) {
    const DeviceKind& kind = *device.kind;
    const auto is_same_size = [&](const Interned<DeviceKind>& known) {
      return known.get() == &kind ||
             (known->vendor == kind.vendor && known->plain == kind.plain &&
              known->capacity == kind.capacity && known->profiles == kind.profiles);
    };
    if (std::ranges::none_of(kinds_, is_same_size)) kinds_.push_back(device.kind);
  }
}

void Ledger::Replace(NodeId id, std::optional<Node> node) {
  queues_.CountNode(info(id), -1);
  quotas_.CountClosedCards(info(id), -1);
  info_[id]->SetNode(std::move(node));
  quotas_.CountClosedCards(info(id), 1);
  queues_.CountNode(info(id), 1);
  RecordChange(id);
  node_revision_ = revision();
}

void Ledger::CountQueues() {
  if (queues_.counting()) return;
  queues_.StartCounting();
  for (NodeId id = 0; id < id_limit(); ++id) queues_.CountNode(info(id), 1);
}

void Ledger::RemoveNode(std::string_view name) {
  const std::optional<NodeId> id = FindPresent(name);
  if (!id) return;
  Replace(*id, std::nullopt);
  FreeIfUnused(*id);
}

NodeId Ledger::IdFor(std::string_view name) {
  if (auto found = ids_by_name_.find(name); found != ids_by_name_.end()) return found->second;
  ABSL_CHECK(CanHold(name));
  NodeId id = id_limit();
  if (free_ids_.empty()) {
    info_.push_back(std::make_unique<NodeInfo>(id, std::string(name)));
    headroom_.emplace_back();
    revisions_.emplace_back();
  } else {
    id = free_ids_.extract(free_ids_.begin()).value();
    *info_[id] = NodeInfo(id, std::string(name));
  }
  ids_by_name_.emplace(name, id);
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
  info_[id]->Add(std::move(allocation));
  CountClosedCards(id, 1);
  RecordChange(id);
}

Allocation Ledger::Remove(NodeId id, const Pod& pod) {
  if (const SharingRule* rule = pod.request->sharing.get()) sharing_terms_.Count(*rule, -1);
  CountClosedCards(id, -1);
  Allocation allocation = info_[id]->Remove(pod);
  quotas_.Count(allocation, -1);
  queues_.Count(allocation, info(id), -1);
  CountClosedCards(id, 1);
  RecordChange(id);
  return allocation;
}

void Ledger::FreeIfUnused(NodeId id) {
  if (info(id).present() || !info(id).allocations().empty()) return;
  if (free_ids_.insert(id).second) ids_by_name_.erase(info(id).name());
}

void Ledger::RecordChange(NodeId id) {
  headroom_[id] = HeadroomOf(info(id));
  const size_t kept = 2 * headroom_.size() + 64;
  if (log_.size() >= 2 * kept) {
    forgotten_ += log_.size() - kept;
    log_.erase(log_.begin(), log_.end() - kept);
  }
  if (revisions_[id] > forgotten_) log_[revisions_[id] - forgotten_ - 1].is_latest = false;
  log_.push_back({headroom_[id], id});
  revisions_[id] = revision();
}

}  // namespace berth
