#include "core/cache/learnt.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "core/cache/pod_updates.h"
#include "core/cache/stored_object.h"
#include "core/kube/faults.h"
#include "core/kube/node_constraints.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/device.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/policy/lookahead/cost_model.h"
#include "core/policy/lookahead/learner.h"
#include "core/policy/lookahead/prices.h"
#include "core/policy/lookahead/scarce_nodes.h"
#include "core/policy/lookahead/workload_histogram.h"

namespace berth {
namespace {

// Far above anything that a learner reaches, and far below overflow.
constexpr double kLargest = 1e12;
constexpr double kLeastDiscount = 1e-4;
constexpr int kMaxEntries = 2048;

void SavePrices(const Prices& prices, v1::LearntPrices& out) {
  out.set_per_card(prices.per_card);
  for (const Prices::Threshold& threshold : prices.thresholds) {
    v1::LearntPrices::Threshold& saved = *out.add_thresholds();
    saved.set_idle_cards(threshold.idle_cards);
    saved.set_cpu_millis(threshold.cpu_millis);
    saved.set_memory_bytes(threshold.memory_bytes);
    saved.set_price(threshold.price);
  }
}

// Names each kind by its first card. A kind with no card left needs no price.
void SavePrices(CostModel::PriceList unsaved, const Ledger& ledger, v1::Learnt& out) {
  for (NodeId id = 0; id < ledger.id_limit() && !unsaved.empty(); ++id) {
    const NodeInfo& info = ledger.info(id);
    for (const Device& device : info.node().devices) {
      const auto found =
          std::ranges::find(unsaved, device.kind, &CostModel::PriceList::value_type::first);
      if (found == unsaved.end()) continue;
      v1::LearntPrices& saved = *out.add_prices();
      saved.set_node(info.name());
      saved.set_device(device.id);
      SavePrices(found->second, saved);
      unsaved.erase(found);
    }
  }
}

void SaveReach(const Shape& reach, double amount, v1::LearntReach& out) {
  WriteNodeConstraints(*reach, *out.mutable_nodes());
  out.set_amount(amount);
}

class LearntReader {
 public:
  LearntReader(const v1::Learnt& learnt, ClusterState& cluster)
      : learnt_(learnt), cluster_(cluster) {}

  absl::Status Load() && {
    for (const v1::Pod& object : learnt_.shapes()) pods_.push_back(ParsePod(object, cluster_));
    LearnerState loaded;
    loaded.histogram.Edit() = ReadHistogram("mix", learnt_.mix());
    loaded.pricing = std::make_shared<const Pricing>(
        Pricing{ReadHistogram("forecast", learnt_.forecast()),
                InRange("impatience", learnt_.impatience(), kLeastDiscount, 1), ReadPrices(),
                InRange("pricedFree", learnt_.priced_free()),
                InRange("pricedClustered", learnt_.priced_clustered()),
                ReadReaches<ReachPrice>("reachPrices", learnt_.reach_prices())});
    for (const auto& [reach, cards] :
         ReadReaches<WorkloadHistogram::Entry>("reaches", learnt_.reaches())) {
      if (cards > 0) loaded.reaches.Edit().Observe(reach, cards);
    }
    loaded.next_histogram_check =
        loaded.histogram->arrivals() +
        static_cast<uint64_t>(InRange("arrivalsToCheck", learnt_.arrivals_to_check()));
    loaded.next_room_check =
        cluster_.ledger.changes() +
        static_cast<uint64_t>(InRange("changesToCheck", learnt_.changes_to_check()));
    loaded.rack_label.Edit() = learnt_.rack_label();
    loaded.rack_arrivals_left = learnt_.rack_arrivals_left();
    if (faults_.any()) return absl::InvalidArgumentError(faults_.Describe("header.learnt"));

    cluster_.learnt = std::move(loaded);
    for (size_t i = 0; i < pods_.size(); ++i)
      NoteShape(pods_[i], Store(learnt_.shapes(i), pods_[i]), cluster_);
    return absl::OkStatus();
  }

 private:
  double InRange(std::string_view field, double value, double least = 0, double most = kLargest) {
    if (value >= least && value <= most) return value;
    faults_.Add(field, absl::StrCat(value, " is not from ", least, " to ", most,
                                    "; take the snapshot again, or remove header.learnt"));
    return least;
  }

  WorkloadHistogram ReadHistogram(std::string_view field, const v1::LearntMix& saved) {
    const auto part = [&](std::string_view name) { return absl::StrCat(field, ".", name); };
    InRange(part("entries (their number)"), saved.entries_size(), 0, kMaxEntries);
    std::vector<WorkloadHistogram::Entry> entries;
    double heaviest = 0;
    for (const v1::LearntMix::Entry& entry : saved.entries()) {
      InRange(part("entries.shape"), entry.shape(), 0, std::ssize(pods_) - 1);
      heaviest = std::max(heaviest, InRange(part("entries.weight"), entry.weight()));
      if (faults_.any()) return {};
      // Other settings may refuse a pod that the snapshot's own took.
      const Pod& pod = pods_[entry.shape()];
      if (pod.fault.empty() && entry.weight() > 0) entries.push_back({pod.request, entry.weight()});
    }
    return WorkloadHistogram(entries, InRange(part("totalWeight"), saved.total_weight(), heaviest),
                             InRange(part("churn"), saved.churn()));
  }

  template <typename Entry>
  std::vector<Entry> ReadReaches(std::string_view field,
                                 const google::protobuf::RepeatedPtrField<v1::LearntReach>& saved) {
    InRange(absl::StrCat(field, " (their number)"), saved.size(), 0, kMaxEntries);
    std::vector<Entry> entries;
    for (const v1::LearntReach& entry : saved) {
      Request reach;
      // It may have come from a malformed volume or class, which has its own report.
      Faults faults;
      ReadNodeConstraints(entry.nodes(), faults, reach);
      if (faults.any()) continue;
      entries.push_back({cluster_.catalog.names.shapes.Intern(std::move(reach)),
                         InRange(absl::StrCat(field, ".amount"), entry.amount())});
    }
    return entries;
  }

  CostModel::PriceList ReadPrices() {
    CostModel::PriceList list;
    for (const v1::LearntPrices& saved : learnt_.prices()) {
      const std::optional<NodeId> node = cluster_.ledger.FindPresent(saved.node());
      if (!node) continue;
      const std::vector<Device>& devices = cluster_.ledger.info(*node).node().devices;
      const auto device = std::ranges::find(devices, saved.device(), &Device::id);
      if (device == devices.end()) continue;
      Prices prices{InRange("prices.perCard", saved.per_card())};
      for (const v1::LearntPrices::Threshold& threshold : saved.thresholds()) {
        prices.thresholds.push_back({threshold.idle_cards(), threshold.cpu_millis(),
                                     threshold.memory_bytes(),
                                     InRange("prices.thresholds.price", threshold.price())});
      }
      list.emplace_back(device->kind, std::move(prices));
    }
    return list;
  }

  const v1::Learnt& learnt_;
  ClusterState& cluster_;
  std::vector<Pod> pods_;
  Faults faults_;
};

}  // namespace

v1::Learnt SaveLearnt(const ClusterState& state) {
  const auto& [histogram, reaches, pricing, next_histogram_check, next_room_check, rack_label,
               rack_arrivals_left] = state.learnt;
  v1::Learnt learnt;
  absl::flat_hash_map<Shape, size_t> positions;
  const auto save = [&](const WorkloadHistogram& saved, v1::LearntMix& out) {
    out.set_total_weight(saved.total_weight());
    out.set_churn(saved.raw_churn());
    for (const auto& [shape, weight] : saved.entries()) {
      const auto example = state.shape_examples->find(shape);
      if (example == state.shape_examples->end()) continue;
      const auto [position, is_new] = positions.try_emplace(shape, learnt.shapes_size());
      if (is_new) *learnt.add_shapes() = StoredPod(example->second);
      v1::LearntMix::Entry& entry = *out.add_entries();
      entry.set_shape(position->second);
      entry.set_weight(weight);
    }
  };
  save(*histogram, *learnt.mutable_mix());
  save(pricing->histogram, *learnt.mutable_forecast());
  SavePrices(pricing->prices, state.ledger, learnt);
  for (const auto& [reach, cards] : reaches->entries())
    SaveReach(reach, cards, *learnt.add_reaches());
  for (const auto& [reach, per_card] : pricing->reach_prices)
    SaveReach(reach, per_card, *learnt.add_reach_prices());
  learnt.set_rack_label(*rack_label);
  learnt.set_rack_arrivals_left(rack_arrivals_left);
  learnt.set_impatience(pricing->discount);
  learnt.set_priced_free(pricing->free);
  learnt.set_priced_clustered(pricing->clustered);
  learnt.set_arrivals_to_check(next_histogram_check -
                               std::min(next_histogram_check, histogram->arrivals()));
  learnt.set_changes_to_check(next_room_check - std::min(next_room_check, state.ledger.changes()));
  return learnt;
}

absl::Status LoadLearnt(const v1::Learnt& learnt, ClusterState& state) {
  return LearntReader(learnt, state).Load();
}

}  // namespace berth
