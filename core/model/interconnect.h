#ifndef BERTH_CORE_MODEL_INTERCONNECT_H_
#define BERTH_CORE_MODEL_INTERCONNECT_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "core/model/resources.h"

namespace berth {

// How the devices of one node are connected, by their positions in `Node::devices`. Nodes with the
// same connections share one.
struct Interconnect {
  static constexpr int32_t kNoCard = -1;

  struct Place {
    int32_t index = 0;
    // If the device is one die of a card, the position of that card's first die.
    int32_t card = kNoCard;
    // The first device that has the same links to all others as this one, so that the two are
    // interchangeable.
    int32_t twin = 0;
    // Its links come from measured scores. Those apply only under the card policies lookahead and
    // topology-aware.
    bool scored = false;

    bool operator==(const Place&) const = default;

    template <typename H>
    friend H AbslHashValue(H state, const Place& place) {
      return H::combine(std::move(state), place.index, place.card, place.twin, place.scored);
    }
  };

  // A node's own rating of the best set of `count` devices that it has free: what taking the set
  // would cost the node in links, and how well the set is linked.
  struct SetRating {
    int32_t count = 0;
    int32_t loss = 0;
    int32_t score = 0;

    bool operator==(const SetRating&) const = default;

    template <typename H>
    friend H AbslHashValue(H state, const SetRating& rating) {
      return H::combine(std::move(state), rating.count, rating.loss, rating.score);
    }
  };

  std::vector<Place> places;
  // A matrix of link scores, row by row, on the scale of HAMi's NVIDIA scores. Empty on a node with
  // more than `kMaxCardsInSet` devices.
  std::vector<int32_t> links;
  std::vector<SetRating> ratings;
  // The vendor whose devices `ratings` describes.
  VendorId rated_vendor = 0;

  int32_t Link(int from, int to) const { return links[from * places.size() + to]; }

  bool operator==(const Interconnect&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Interconnect& interconnect) {
    return H::combine(std::move(state), interconnect.places, interconnect.links,
                      interconnect.ratings);
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_INTERCONNECT_H_
