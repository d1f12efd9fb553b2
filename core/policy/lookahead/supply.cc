#include "core/policy/lookahead/supply.h"

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>

#include "absl/base/prefetch.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"

namespace berth {
namespace {

struct Tally {
  size_t kind = 0;
  int32_t cards = 0;
  int32_t idle_cards = 0;
};

void Widen(Supply::Room& widest, const Supply::Room& room) {
  widest.idle_cards = std::max(widest.idle_cards, room.idle_cards);
  widest.cpu_millis = std::max(widest.cpu_millis, room.cpu_millis);
  widest.memory_bytes = std::max(widest.memory_bytes, room.memory_bytes);
  ++widest.nodes;
}

using RoomKey = std::tuple<int32_t, int64_t, int64_t>;

// Merges rooms with equal keys into the largest of them.
class RoomMerger {
 public:
  void Add(const RoomKey& key, const Supply::Room& room) {
    const auto [position, is_new] = positions_.try_emplace(key, rooms_.size());
    if (is_new) rooms_.emplace_back();
    Widen(rooms_[position->second], room);
  }

  std::vector<Supply::Room> Take() && { return std::move(rooms_); }

 private:
  absl::flat_hash_map<RoomKey, size_t> positions_;
  std::vector<Supply::Room> rooms_;
};

struct KindMergers {
  RoomMerger rooms;
  RoomMerger whole_nodes;
};

void AddNode(const NodeLoad& load, const Tally& tally, Supply::Kind& kind, KindMergers& mergers) {
  const Resources& total = load.allocatable;
  kind.cards += tally.cards;
  Widen(kind.largest, {tally.cards, total.cpu_millis, total.memory_bytes});
  if (tally.idle_cards < 2) return;
  const Supply::Room room{tally.idle_cards, load.free_cpu_millis(), load.free_memory_bytes()};
  mergers.rooms.Add({room.idle_cards, room.cpu_millis, room.memory_bytes}, room);
  if (tally.idle_cards == tally.cards) {
    // Nodes of one size differ by a few KiB.
    mergers.whole_nodes.Add({tally.cards, total.cpu_millis, total.memory_bytes >> 30}, room);
  }
}

// The nodes are scattered in memory, and each points to its devices.
void PrefetchAfter(NodeId id, const Ledger& ledger) {
  constexpr NodeId kLead = 4;
  if (id + 2 * kLead >= ledger.id_limit()) return;
  const NodeInfo& far = ledger.info(id + 2 * kLead);
  absl::PrefetchToLocalCache(&far.load().devices);
  far.PrefetchId();
  const NodeInfo& near = ledger.info(id + kLead);
  near.Prefetch();
  absl::PrefetchToLocalCache(&near.node().fault);
  absl::PrefetchToLocalCache(&near.node().cordoned);
}

}  // namespace

Supply Supply::Of(const Ledger& ledger) {
  Supply supply;
  std::vector<KindMergers> mergers;
  absl::flat_hash_map<const DeviceKind*, size_t> positions;
  for (NodeId id = 0; id < ledger.id_limit(); ++id) {
    PrefetchAfter(id, ledger);
    const NodeInfo& info = ledger.info(id);
    if (info.node().cordoned || !info.node().fault.empty()) continue;
    const NodeLoad& load = info.load();
    supply.free_cpu_millis += std::max<int64_t>(load.free_cpu_millis(), 0);
    supply.free_memory_bytes += std::max<int64_t>(load.free_memory_bytes(), 0);
    absl::InlinedVector<Tally, 2> tallies;
    for (size_t i = 0; i < load.devices.size(); ++i) {
      const DeviceLoad& device = load.devices[i];
      if (device.state != DeviceState::kInService) continue;
      const auto [position, is_new] = positions.try_emplace(device.kind, supply.kinds.size());
      if (is_new) supply.kinds.push_back({info.node().devices[i].kind});
      auto* tally = std::ranges::find(tallies, position->second, &Tally::kind);
      if (tally == tallies.end()) tally = &tallies.emplace_back(Tally{position->second});
      ++tally->cards;
      if (!device.open()) continue;
      if (device.idle()) ++tally->idle_cards;
      supply.kinds[tally->kind].free_cards += 1 - device.kind->FractionTaken(device.used());
    }
    mergers.resize(supply.kinds.size());
    for (const Tally& tally : tallies)
      AddNode(load, tally, supply.kinds[tally.kind], mergers[tally.kind]);
  }
  for (size_t i = 0; i < supply.kinds.size(); ++i) {
    supply.kinds[i].rooms = std::move(mergers[i].rooms).Take();
    supply.kinds[i].whole_nodes = std::move(mergers[i].whole_nodes).Take();
    supply.free_cards += supply.kinds[i].free_cards;
  }
  return supply;
}

}  // namespace berth
