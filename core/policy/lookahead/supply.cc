#include "core/policy/lookahead/supply.h"

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"

namespace berth {
namespace {

struct Tally {
  size_t kind = 0;
  int32_t cards = 0;
  int32_t idle_cards = 0;
};

void MergeEqual(std::vector<Supply::Room>& rooms) {
  absl::flat_hash_map<std::tuple<int32_t, int64_t, int64_t>, size_t> positions;
  std::vector<Supply::Room> merged;
  for (const Supply::Room& room : rooms) {
    const auto [position, is_new] =
        positions.try_emplace({room.idle_cards, room.cpu_millis, room.memory_bytes}, merged.size());
    if (is_new) {
      merged.push_back(room);
    } else {
      merged[position->second].nodes += room.nodes;
    }
  }
  rooms = std::move(merged);
}

}  // namespace

Supply Supply::Of(const Ledger& ledger) {
  Supply supply;
  absl::flat_hash_map<const DeviceKind*, size_t> positions;
  for (NodeId id = 0; id < ledger.id_limit(); ++id) {
    const NodeBooks& books = ledger.books(id);
    if (books.node().cordoned || !books.fault().empty()) continue;
    const NodeLoad& load = books.load();
    absl::InlinedVector<Tally, 2> tallies;
    for (size_t i = 0; i < load.devices.size(); ++i) {
      const DeviceLoad& device = load.devices[i];
      if (device.service != Service::kInService) continue;
      const auto [position, is_new] = positions.try_emplace(device.kind, supply.kinds.size());
      if (is_new) supply.kinds.push_back({books.node().devices[i].kind});
      auto* tally = std::ranges::find(tallies, position->second, &Tally::kind);
      if (tally == tallies.end()) tally = &tallies.emplace_back(Tally{position->second});
      ++tally->cards;
      if (!device.open()) continue;
      if (device.idle()) ++tally->idle_cards;
      supply.kinds[tally->kind].free_cards += 1 - device.kind->FractionTaken(device.used());
    }
    for (const auto& [position, cards, idle_cards] : tallies) {
      Kind& kind = supply.kinds[position];
      kind.cards += cards;
      if (idle_cards > 1) {
        kind.rooms.push_back({idle_cards, load.free_cpu_millis(), load.free_memory_bytes(), 1});
      }
      if (cards > 1) {
        kind.whole_nodes.push_back(
            {cards, load.allocatable.cpu_millis, load.allocatable.memory_bytes, 1});
      }
    }
  }
  for (Kind& kind : supply.kinds) {
    MergeEqual(kind.rooms);
    MergeEqual(kind.whole_nodes);
    supply.free_cards += kind.free_cards;
  }
  return supply;
}

}  // namespace berth
