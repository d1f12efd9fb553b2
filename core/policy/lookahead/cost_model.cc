#include "core/policy/lookahead/cost_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/policy/lookahead/supply.h"
namespace berth {
namespace {

// A stranded card counts for more than fragmentation, since a pod that still fits on its node
// leaves even less CPU and memory for the next.
constexpr double kStrandingWeight = 2;

// In a cluster where pods finish, keeping new pods off the emptier nodes lets those nodes empty out
// for large pods.
constexpr double kDrainWeight = 0.3;

// These only break ties. They favour the fullest card and node, and keep pods without cards from
// using the CPU of nodes with free cards.
constexpr double kTightNodeWeight = 0.002;
constexpr double kTightCardWeight = 1e-4;
constexpr double kTightHostWeight = 1e-7;
constexpr double kCpuBesideCardsWeight = 1e-5;
constexpr double kSmallCardWeight = 1e-6;

// A claim that takes a DRA card whole leaves the rest of it unused, so the smallest should serve.
double SizeCost(const DeviceKind& kind) {
  if (!kind.is_dra() || kind.shared) return 0;
  return kSmallCardWeight * std::log2(1 + kind.capacity.memory_mib);
}

// The part of the fragmentation that `share` is not charged for when it is first on an idle card,
// since any card would end up with that much. It shrinks as churn grows.
double UnavoidableWaste(const Forecast& forecast, FragmentationTable& fragmentation,
                        const DeviceKind& kind, const Share& free, const Share& share) {
  if (free.slots != kind.capacity.slots) return 0;
  return std::max(1 - forecast.histogram().churn(), 0.0) *
         fragmentation.Unavoidable(free, free - share);
}

}  // namespace

CostModel::CostModel(const Ledger& ledger, std::shared_ptr<Forecast> forecast,
                     const PriceList& prices, std::vector<ReachPrice> reach_prices)
    : ledger_(ledger),
      forecast_(std::move(forecast)),
      tight_node_weight_(kTightNodeWeight + kDrainWeight * forecast_->histogram().churn()),
      reach_prices_(std::move(reach_prices)) {
  for (const auto& [kind, of_kind] : prices) {
    kinds_[kind.get()] = std::make_unique<KindCosts>(&forecast_->For(kind), of_kind);
  }
}

CostModel::CostModel(const Ledger& ledger, std::shared_ptr<Forecast> forecast,
                     std::vector<ReachPrice> reach_prices)
    : CostModel(ledger, std::move(forecast), {}, std::move(reach_prices)) {
  const Supply supply = Supply::Of(ledger);
  auto prices = SetPrices(*forecast_, supply);
  for (const Supply::Kind& offered : supply.kinds) {
    kinds_[offered.kind.get()] = std::make_unique<KindCosts>(&forecast_->For(offered.kind),
                                                             std::move(prices[offered.kind.get()]));
  }
}

CostModel::PriceList CostModel::prices() const {
  PriceList prices;
  for (const auto& [kind, costs] : kinds_)
    prices.emplace_back(costs->forecast->kind, costs->prices);
  return prices;
}

void CostModel::Count(Cards& cards, const Share& free, int sign) {
  FragmentationTable& fragmentation = cards.costs->forecast->fragmentation;
  cards.worth += sign * fragmentation.Worth(free);
  cards.waste += sign * fragmentation.Waste(free);
  if (free.slots == cards.kind->capacity.slots) cards.idle += sign;
}

double CostModel::CostOf(const Cards& cards, int64_t cpu_millis, int64_t memory_bytes) const {
  const auto& [forecast, prices] = *cards.costs;
  const double stranded =
      forecast->stranding.Stranded(cards.worth - cards.waste, cpu_millis, memory_bytes);
  return cards.waste + kStrandingWeight * stranded - prices.per_card * cards.worth -
         prices.OfRoom(cards.idle, cpu_millis, memory_bytes) +
         tight_node_weight_ * std::sqrt(std::max(cards.worth, 0.0));
}

const CostModel::NodeSummary& CostModel::SummaryOf(const NodeInfo& info) {
  if (std::cmp_greater_equal(info.id(), summaries_.size())) summaries_.resize(ledger_.id_limit());
  NodeSummary& summary = summaries_[info.id()];
  if (summary.revision != ledger_.revision(info.id())) Summarise(info, summary);
  return summary;
}

void CostModel::Summarise(const NodeInfo& info, NodeSummary& summary) {
  summary.revision = ledger_.revision(info.id());
  summary.cards.clear();
  summary.cost = 0;
  const NodeLoad& load = info.load();
  for (size_t i = 0; i < load.devices.size(); ++i) {
    const DeviceLoad& device = load.devices[i];
    if (!device.open() || device.free.memory_mib < 0 || device.free.cores < 0) continue;
    auto* cards = std::ranges::find(summary.cards, device.kind, &Cards::kind);
    if (cards == summary.cards.end()) {
      std::unique_ptr<KindCosts>& costs = kinds_[device.kind];
      if (costs == nullptr) {
        costs = std::make_unique<KindCosts>(&forecast_->For(info.node().devices[i].kind));
      }
      cards = &summary.cards.emplace_back(Cards{device.kind, costs.get()});
    }
    Count(*cards, device.free, 1);
  }
  for (const Cards& cards : summary.cards) {
    summary.cost += CostOf(cards, load.free_cpu_millis(), load.free_memory_bytes());
  }
}

double CostModel::NodeCostRise(const NodeInfo& info, const Resources& host,
                               const Assignment& assignment) {
  const NodeSummary& before = SummaryOf(info);
  const NodeLoad& load = info.load();
  const int64_t cpu_millis = load.free_cpu_millis() - host.cpu_millis;
  const int64_t memory_bytes = load.free_memory_bytes() - host.memory_bytes;
  double cost = 0;
  bool has_usable_cards = false;
  for (Cards cards : before.cards) {
    for (const auto& [position, share] : assignment.charges) {
      const DeviceLoad& device = load.devices[position];
      if (device.kind != cards.kind) continue;
      Count(cards, device.free, -1);
      Count(cards, device.free - share, 1);
      cost += SizeCost(*device.kind);
      cost -= UnavoidableWaste(*forecast_, cards.costs->forecast->fragmentation, *device.kind,
                               device.free, share);
    }
    cost += CostOf(cards, cpu_millis, memory_bytes);
    has_usable_cards |= cards.worth - cards.waste > 0.01;
  }
  if (assignment.charges.empty()) {
    const double cores_left = cpu_millis / 1000.0;
    cost += kTightHostWeight * std::sqrt(std::max(cores_left, 0.0));
    if (has_usable_cards) cost += kCpuBesideCardsWeight;
  }
  return cost - before.cost;
}

// No other term falls when a node only loses CPU and memory.
double CostModel::MostCpuLeftWithin(double rise) {
  return 1000 * std::pow(rise / kTightHostWeight, 2);
}

double CostModel::MostFallWith(int64_t cpu_millis) {
  return kTightHostWeight * std::sqrt(cpu_millis / 1000.0);
}

double CostModel::NodePrice(NodeId node) {
  if (std::cmp_greater_equal(node, node_prices_.size())) node_prices_.resize(ledger_.id_limit());
  auto& [revision, price] = node_prices_[node];
  if (std::exchange(revision, ledger_.node_revision()) != ledger_.node_revision())
    price = PriceOn(ledger_.info(node).node(), reach_prices_);
  return price;
}

double CostModel::CardCostRise(const NodeInfo& info, int device, const Share& free,
                               const Share& share) {
  const NodeLoad& load = info.load();
  const DeviceKind* kind = load.devices[device].kind;
  const Cards& cards = *std::ranges::find(SummaryOf(info).cards, kind, &Cards::kind);
  const auto& [forecast, prices] = *cards.costs;
  FragmentationTable& fragmentation = forecast->fragmentation;
  const double unavoidable = UnavoidableWaste(*forecast_, fragmentation, *kind, free, share);
  return fragmentation.Waste(free - share) - fragmentation.Waste(free) - unavoidable +
         prices.per_card * fragmentation.Worth(share) +
         kTightCardWeight * fragmentation.Worth(free) + SizeCost(*kind);
}

}  // namespace berth
