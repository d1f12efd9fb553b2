#ifndef BERTH_CORE_POLICY_LOOKAHEAD_SUPPLY_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_SUPPLY_H_

#include <cstdint>
#include <vector>

#include "core/ledger/ledger.h"
#include "core/model/device.h"

namespace berth {

// What the cluster has left, by kind of card.
struct Supply {
  // What some nodes each have free.
  struct Room {
    int32_t idle_cards = 0;
    int64_t cpu_millis = 0;
    int64_t memory_bytes = 0;
    int32_t nodes = 0;
  };

  struct Kind {
    Interned<DeviceKind> kind;
    double cards = 0;
    double free_cards = 0;
    // Of the nodes with several idle cards.
    std::vector<Room> rooms;
    // One for each size of node with several cards: the most that is free on those whose cards are
    // all idle. DaemonSets use some of every node, so that is less than its allocatable.
    std::vector<Room> whole_nodes;
    // The most cards, CPU and memory that any one node has.
    Room largest;
  };

  // Visits every node.
  static Supply Of(const Ledger& ledger);

  // In the order of the nodes.
  std::vector<Kind> kinds;
  double free_cards = 0;
  // On all nodes, with cards or without.
  double free_cpu_millis = 0;
  double free_memory_bytes = 0;
};

}  // namespace berth

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_SUPPLY_H_
