#include "core/batch/card_choices.h"

#include <algorithm>
#include <utility>

namespace berth {
namespace {

class CardChoices {
 public:
  CardChoices(const Pod& pod, const NodeLoad& load, bool is_symmetric)
      : demands_(pod.request->cards), load_(load), is_symmetric_(is_symmetric) {}

  std::vector<NodeCopies::Cards> List() && {
    Choose(0, 0, 0);
    return std::move(all_);
  }

 private:
  void Choose(size_t position, int32_t from, int32_t taken) {
    if (position == demands_.size()) {
      all_.push_back(chosen_);
      return;
    }
    const CardDemand& demand = demands_[position];
    // One card may hold several of a container's instances, so fewer cards are a choice too.
    if (taken == demand.count || (taken > 0 && load_.devices[from - 1].kind->instanced))
      Choose(position + 1, 0, 0);
    for (int32_t card = from; taken < demand.count && card < std::ssize(load_.devices); ++card) {
      const DeviceLoad& device = load_.devices[card];
      if (all_.size() >= kMaxCardChoices) return;
      if (!device.open() || device.kind->vendor != demand.vendor || Repeats(from, card)) continue;
      chosen_.emplace_back(demand.container, card);
      Choose(position, card + 1, taken + 1);
      chosen_.pop_back();
    }
  }

  bool Repeats(int32_t from, int32_t card) const {
    const auto is_untouched = [&](int32_t other) {
      return std::ranges::count(chosen_, other, &std::pair<int32_t, int32_t>::second) == 0;
    };
    for (int32_t other = from; is_symmetric_ && other < card; ++other) {
      if (load_.devices[other] == load_.devices[card] && is_untouched(other) && is_untouched(card))
        return true;
    }
    return false;
  }

  absl::Span<const CardDemand> demands_;
  const NodeLoad& load_;
  bool is_symmetric_;
  NodeCopies::Cards chosen_;
  std::vector<NodeCopies::Cards> all_;
};

}  // namespace

std::vector<NodeCopies::Cards> ListCardChoices(const Pod& pod, const NodeLoad& load,
                                               bool is_symmetric) {
  return CardChoices(pod, load, is_symmetric).List();
}

}  // namespace berth
