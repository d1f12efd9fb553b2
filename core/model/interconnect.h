#ifndef BERTH_CORE_MODEL_INTERCONNECT_H_
#define BERTH_CORE_MODEL_INTERCONNECT_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "core/model/resources.h"

namespace berth {

// How the devices of one node stand to each other, by their positions. Nodes that are built alike
// share one.
struct Interconnect {
  static constexpr int32_t kNoCard = -1;

  struct Place {
    int32_t index = 0;
    // For a die, the position of the first on its card.
    int32_t card = kNoCard;
    // The first position whose device could stand in for this one in every set.
    int32_t twin = 0;
    // Its links are measured scores, which a pod that names a card policy has not asked to follow.
    bool scored = false;

    bool operator==(const Place&) const = default;

    template <typename H>
    friend H AbslHashValue(H state, const Place& place) {
      return H::combine(std::move(state), place.index, place.card, place.twin, place.scored);
    }
  };

  // What a node says of the best set of some number of devices that it has left.
  struct Offer {
    int32_t count = 0;
    int32_t loss = 0;
    int32_t score = 0;

    bool operator==(const Offer&) const = default;

    template <typename H>
    friend H AbslHashValue(H state, const Offer& offer) {
      return H::combine(std::move(state), offer.count, offer.loss, offer.score);
    }
  };

  std::vector<Place> places;
  // Row by row, on the scale of HAMi's NVIDIA scores. Empty on a node of over `kMaxCardsInSet`.
  std::vector<int32_t> links;
  std::vector<Offer> offers;
  // The vendor that the offers are of.
  VendorId offering = 0;

  int32_t Link(int from, int to) const { return links[from * places.size() + to]; }

  bool operator==(const Interconnect&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Interconnect& interconnect) {
    return H::combine(std::move(state), interconnect.places, interconnect.links,
                      interconnect.offers);
  }
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_INTERCONNECT_H_
