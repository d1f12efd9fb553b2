#include "core/policy/lookahead/prices.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <utility>
namespace berth {
namespace {

// The price, per card, of a place for a large pod once the pods expected would fill all the places.
constexpr double kRoomPrice = 0.3;
// Standard deviations of arrivals that are allowed for beyond their mean.
constexpr double kSafetyMargin = 5;

// The prior for pods that need a whole node, which applies even if none has been seen:
// `kPriorArrivals` such pods in a sample of all arrivals so far plus `kPriorSample`. Such a pod
// takes `kPriorHostPart` of the node's CPU and memory.
constexpr double kPriorArrivals = 0.7;
constexpr double kPriorSample = 100;
constexpr double kPriorHostPart = 0.98;

// If CPU or memory will run out before cards do, the cost of stranding draws pods to the largest
// nodes. To keep those for pods that fit nowhere else, these are added to the prior and to the cap
// on pressure.
constexpr double kPriorArrivalsInShortage = 30;
constexpr double kPressureInShortage = 9;

// These bound the time to price a node. The most demanded shapes and commonest nodes are kept.
constexpr size_t kMaxLargeShapes = 32;
constexpr size_t kMaxPriors = 16;
constexpr int32_t kMaxPlacesPerNode = 8;

// A shape of the histogram, and the kinds of card that it can use.
struct Demand {
  const Request* request = nullptr;
  double frequency = 0;
  // The cards that it takes, averaged over the cards that it can use.
  double cards = 0;
  // The most whole cards that it takes, on any one kind.
  int32_t whole_cards = 0;
  // Positions in the supply.
  std::vector<size_t> kinds;
};

struct LargeShape {
  int32_t cards = 0;
  int64_t cpu_millis = 0;
  int64_t memory_bytes = 0;
  double frequency = 0;
  std::vector<size_t> kinds;
};

std::vector<Demand> ListDemands(Forecast& forecast, const Supply& supply) {
  std::vector<const Forecast::ForKind*> forecasts;
  forecasts.reserve(supply.kinds.size());
  for (const Supply::Kind& kind : supply.kinds) forecasts.push_back(&forecast.For(kind.kind));

  const WorkloadHistogram& histogram = forecast.histogram();
  std::vector<Demand> demands;
  for (size_t entry = 0; entry < histogram.entries().size(); ++entry) {
    Demand demand{histogram.entries()[entry].shape.get(),
                  histogram.entries()[entry].weight / histogram.total_weight()};
    double usable_cards = 0;
    for (size_t kind = 0; kind < forecasts.size(); ++kind) {
      const double taken = forecasts[kind]->cards_taken[entry];
      if (taken == 0) continue;
      demand.kinds.push_back(kind);
      demand.whole_cards = std::max(demand.whole_cards, forecasts[kind]->whole_cards[entry]);
      demand.cards += taken * supply.kinds[kind].cards;
      usable_cards += supply.kinds[kind].cards;
    }
    if (demand.kinds.empty()) continue;
    demand.cards /= usable_cards;
    demands.push_back(std::move(demand));
  }
  return demands;
}

std::vector<LargeShape> ListLargeShapes(const std::vector<Demand>& demands) {
  std::vector<LargeShape> shapes;
  for (const Demand& demand : demands) {
    if (demand.whole_cards < 2) continue;
    const Resources& host = demand.request->launch;
    shapes.push_back(
        {demand.whole_cards, host.cpu_millis, host.memory_bytes, demand.frequency, demand.kinds});
  }
  std::ranges::stable_sort(shapes, std::greater(),
                           [](const LargeShape& shape) { return shape.frequency * shape.cards; });
  if (shapes.size() > kMaxLargeShapes) shapes.resize(kMaxLargeShapes);
  return shapes;
}

// From 0, where the CPU and memory left would outlast the cards, to 1 where they surely run out
// first.
double HostShortage(const WorkloadHistogram& histogram, double arrivals_to_fill,
                    const Supply& supply) {
  constexpr double kBegins = 0.95;
  constexpr double kIsSure = 1.15;
  double cpu_millis = 0;
  double memory_bytes = 0;
  for (const auto& [shape, weight] : histogram.entries()) {
    const double arrivals = weight / histogram.total_weight() * arrivals_to_fill;
    cpu_millis += arrivals * shape->launch.cpu_millis;
    memory_bytes += arrivals * shape->launch.memory_bytes;
  }
  const double demand = std::max(cpu_millis / (supply.free_cpu_millis + 1),
                                 memory_bytes / (supply.free_memory_bytes + 1));
  return std::clamp((demand - kBegins) / (kIsSure - kBegins), 0.0, 1.0);
}

void AddPriors(const Supply& supply, double frequency, std::vector<LargeShape>& shapes) {
  std::vector<Supply::Room> nodes;
  std::vector<size_t> every_kind;
  for (const Supply::Kind& kind : supply.kinds) {
    nodes.insert(nodes.end(), kind.whole_nodes.begin(), kind.whole_nodes.end());
    every_kind.push_back(every_kind.size());
  }
  std::ranges::stable_sort(nodes, std::greater(), &Supply::Room::nodes);
  if (nodes.size() > kMaxPriors) nodes.resize(kMaxPriors);
  for (const Supply::Room& node : nodes) {
    shapes.push_back({node.idle_cards, static_cast<int64_t>(kPriorHostPart * node.cpu_millis),
                      static_cast<int64_t>(kPriorHostPart * node.memory_bytes), frequency,
                      every_kind});
  }
}

int32_t PlacesIn(const Supply::Room& room, const LargeShape& shape) {
  int32_t places = 0;
  while ((places + 1) * shape.cards <= room.idle_cards && places < kMaxPlacesPerNode &&
         (places + 1) * shape.cpu_millis <= room.cpu_millis &&
         (places + 1) * shape.memory_bytes <= room.memory_bytes) {
    ++places;
  }
  return places;
}

void PriceRoom(const LargeShape& shape, double arrivals_to_fill, double most_pressure,
               const Supply& supply, std::vector<Prices>& prices) {
  double places = 0;
  for (const size_t kind : shape.kinds) {
    for (const Supply::Room& room : supply.kinds[kind].rooms) {
      places += room.nodes * PlacesIn(room, shape);
    }
  }
  const double expected = shape.frequency * arrivals_to_fill;
  const double pressure = std::min(
      (expected + kSafetyMargin * std::sqrt(expected)) / std::max(places, 1.0), most_pressure);
  const double price = kRoomPrice * shape.cards * pressure * pressure * pressure;
  for (const size_t kind : shape.kinds) {
    const int32_t most = PlacesIn(supply.kinds[kind].largest, shape);
    for (int32_t n = 1; n <= most; ++n) {
      prices[kind].thresholds.push_back(
          {n * shape.cards, n * shape.cpu_millis, n * shape.memory_bytes, price});
    }
  }
}

}  // namespace

absl::flat_hash_map<const DeviceKind*, Prices> SetPrices(Forecast& forecast, const Supply& supply) {
  const std::vector<Demand> demands = ListDemands(forecast, supply);
  double cards_per_arrival = 0;
  for (const Demand& demand : demands) cards_per_arrival += demand.frequency * demand.cards;
  const double arrivals_to_fill = supply.free_cards / (demands.empty() ? 1 : cards_per_arrival);

  std::vector<Prices> prices(supply.kinds.size());
  for (const Demand& demand : demands) {
    if (demand.kinds.size() == supply.kinds.size()) continue;
    double left = 1e-3;
    for (const size_t kind : demand.kinds) left += supply.kinds[kind].free_cards;
    for (const size_t kind : demand.kinds) {
      prices[kind].per_card += demand.frequency * demand.cards * arrivals_to_fill / left;
    }
  }

  std::vector<LargeShape> shapes = ListLargeShapes(demands);
  const double shortage = HostShortage(forecast.histogram(), arrivals_to_fill, supply);
  const double unseen = kPriorArrivals + kPriorArrivalsInShortage * shortage;
  AddPriors(supply, unseen / (forecast.histogram().total_weight() + kPriorSample), shapes);
  for (const LargeShape& shape : shapes)
    PriceRoom(shape, arrivals_to_fill, 1 + kPressureInShortage * shortage, supply, prices);

  absl::flat_hash_map<const DeviceKind*, Prices> by_kind;
  for (size_t kind = 0; kind < prices.size(); ++kind) {
    prices[kind].per_card = PriceOfScarcity(prices[kind].per_card);
    std::ranges::stable_sort(prices[kind].thresholds, {}, &Prices::Threshold::idle_cards);
    by_kind[supply.kinds[kind].kind.get()] = std::move(prices[kind]);
  }
  return by_kind;
}

}  // namespace berth
