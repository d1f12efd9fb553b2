#include "core/inspect/learnt.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/cluster/stored_object.h"
#include "core/kube/faults.h"

namespace berth {
namespace {

// Far above anything that a learner reaches, and far below overflow.
constexpr double kLargest = 1e12;
constexpr double kLeastImpatience = 1e-4;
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
void SavePrices(Outlook::PriceList unsaved, const Ledger& ledger, v1::Learnt& out) {
  for (NodeId id = 0; id < ledger.id_limit() && !unsaved.empty(); ++id) {
    const NodeInfo& info = ledger.info(id);
    for (const Device& device : info.node().devices) {
      const auto found =
          std::ranges::find(unsaved, device.kind, &Outlook::PriceList::value_type::first);
      if (found == unsaved.end()) continue;
      v1::LearntPrices& saved = *out.add_prices();
      saved.set_node(info.name());
      saved.set_device(device.id);
      SavePrices(found->second, saved);
      unsaved.erase(found);
    }
  }
}

class LearntReader {
 public:
  LearntReader(const v1::Learnt& learnt, Cluster& cluster) : learnt_(learnt), cluster_(cluster) {}

  absl::Status Resume() && {
    for (const v1::Pod& object : learnt_.shapes()) pods_.push_back(cluster_.Read(object));
    Learner::Memory memory{
        ReadMix("mix", learnt_.mix()),
        std::make_shared<Forecast>(
            cluster_.settings(), ReadMix("forecast", learnt_.forecast()),
            InRange("impatience", learnt_.impatience(), kLeastImpatience, 1)),
        ReadPrices(),
        InRange("pricedFree", learnt_.priced_free()),
        InRange("pricedClustered", learnt_.priced_clustered()),
        static_cast<uint64_t>(InRange("arrivalsToCheck", learnt_.arrivals_to_check())),
        static_cast<uint64_t>(InRange("changesToCheck", learnt_.changes_to_check()))};
    if (faults_.any()) return absl::InvalidArgumentError(faults_.Describe("header.learnt"));
    cluster_.placer().learner().Resume(std::move(memory));
    for (size_t i = 0; i < pods_.size(); ++i) {
      if (!pods_[i].fault.empty()) continue;
      cluster_.pods().examples().Add(pods_[i].request, Store(learnt_.shapes(i), pods_[i]));
    }
    return absl::OkStatus();
  }

 private:
  double InRange(std::string_view field, double value, double least = 0, double most = kLargest) {
    if (value >= least && value <= most) return value;
    faults_.Add(field, absl::StrCat(value, " is not from ", least, " to ", most,
                                    "; take the snapshot again, or remove header.learnt"));
    return least;
  }

  Mix ReadMix(std::string_view field, const v1::LearntMix& saved) {
    const auto part = [&](std::string_view name) { return absl::StrCat(field, ".", name); };
    InRange(part("entries (their number)"), saved.entries_size(), 0, kMaxEntries);
    std::vector<Mix::Entry> entries;
    double heaviest = 0;
    for (const v1::LearntMix::Entry& entry : saved.entries()) {
      InRange(part("entries.shape"), entry.shape(), 0, std::ssize(pods_) - 1);
      heaviest = std::max(heaviest, InRange(part("entries.weight"), entry.weight()));
      if (faults_.any()) return {};
      // Other settings may refuse a pod that the snapshot's own took.
      const Pod& pod = pods_[entry.shape()];
      if (pod.fault.empty() && entry.weight() > 0) entries.push_back({pod.request, entry.weight()});
    }
    return Mix(entries, InRange(part("totalWeight"), saved.total_weight(), heaviest),
               InRange(part("churn"), saved.churn()));
  }

  Outlook::PriceList ReadPrices() {
    Outlook::PriceList list;
    for (const v1::LearntPrices& saved : learnt_.prices()) {
      const std::optional<NodeId> node = cluster_.ledger().FindPresent(saved.node());
      if (!node) continue;
      const std::vector<Device>& devices = cluster_.ledger().info(*node).node().devices;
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
  Cluster& cluster_;
  std::vector<Pod> pods_;
  Faults faults_;
};

}  // namespace

SavedLearning::SavedLearning(const Cluster& cluster) {
  Learner::Memory memory = cluster.placer().learner().Recall();
  absl::flat_hash_map<Shape, size_t> positions;
  const auto save = [&](const Mix& mix, v1::LearntMix& out) {
    out.set_total_weight(mix.total_weight());
    out.set_churn(mix.raw_churn());
    for (const auto& [shape, weight] : mix.entries()) {
      StoredObject example = cluster.pods().examples().Find(shape);
      if (example == nullptr) continue;
      const auto [position, is_new] = positions.try_emplace(shape, shapes_.size());
      if (is_new) shapes_.push_back(std::move(example));
      v1::LearntMix::Entry& entry = *out.add_entries();
      entry.set_shape(position->second);
      entry.set_weight(weight);
    }
  };
  save(memory.mix, *learnt_.mutable_mix());
  save(memory.forecast->mix(), *learnt_.mutable_forecast());
  SavePrices(std::move(memory.prices), cluster.ledger(), learnt_);
  learnt_.set_impatience(memory.forecast->impatience());
  learnt_.set_priced_free(memory.priced_free);
  learnt_.set_priced_clustered(memory.priced_clustered);
  learnt_.set_arrivals_to_check(memory.arrivals_to_check);
  learnt_.set_changes_to_check(memory.changes_to_check);
}

v1::Learnt SavedLearning::ToMessage() const {
  v1::Learnt learnt = learnt_;
  for (const StoredObject& stored : shapes_) *learnt.add_shapes() = StoredPod(stored);
  return learnt;
}

absl::Status ResumeLearning(const v1::Learnt& learnt, Cluster& cluster) {
  return LearntReader(learnt, cluster).Resume();
}

}  // namespace berth
