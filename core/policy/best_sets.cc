#include "core/policy/best_sets.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/model/share.h"

namespace berth {
namespace {

// Enough to try every set of up to 16 cards. After that many steps, the best set found so far is
// used.
constexpr int kMaxSteps = 1 << 16;
constexpr size_t kMaxTies = 8;
constexpr size_t kMaxResults = 1 << 14;

CardSet WithoutFirst(CardSet cards) { return cards & (cards - 1); }

class Search {
 public:
  Search(const Interconnect& interconnect, const BestSets::Query& query)
      : interconnect_(interconnect), query_(query) {
    for (CardSet rest = query.among; rest != 0; rest = WithoutFirst(rest)) {
      const int card = std::countr_zero(rest);
      for (CardSet others = query.among; others != 0; others = WithoutFirst(others)) {
        const int other = std::countr_zero(others);
        best_link_ = std::max<int64_t>(best_link_, interconnect.Link(card, other));
        if (interconnect.places[other].twin == interconnect.places[card].twin &&
            IsIdle(other) == IsIdle(card)) {
          twins_[card] |= Only(other);
        }
      }
    }
  }

  BestSets::Result Run() && {
    Extend(0, query_.among, 0);
    return std::move(best_);
  }

 private:
  bool IsIdle(int card) const { return Includes(query_.idle, Only(card)); }

  int64_t LinksTo(int card, CardSet others) const {
    int64_t sum = 0;
    for (; others != 0; others = WithoutFirst(others)) {
      sum += interconnect_.Link(card, std::countr_zero(others));
    }
    return sum;
  }

  void Weigh(CardSet set, int64_t within) {
    const CardSet left = query_.idle & ~set;
    BestSets::Merit merit{within, 0, 0};
    if (query_.wiring != nullptr) {
      std::get<1>(merit) = query_.wiring->Worth(IndexesAt(interconnect_, left));
    }
    for (CardSet rest = left; rest != 0; rest = WithoutFirst(rest)) {
      std::get<2>(merit) += LinksTo(std::countr_zero(rest), rest);
    }
    if (merit > best_.merit) {
      best_.merit = merit;
      best_.sets.clear();
    }
    if (merit == best_.merit && best_.sets.size() < kMaxTies) best_.sets.push_back(set);
  }

  void Extend(CardSet set, CardSet spare, int64_t within) {
    const int count = query_.count;
    const int size = std::popcount(set);
    const int links_to_come = (count * (count - 1) - size * (size - 1)) / 2;
    if (within + links_to_come * best_link_ < std::get<0>(best_.merit)) return;
    if (query_.wiring != nullptr && count > 1 &&
        !query_.wiring->CanComplete(count, IndexesAt(interconnect_, set),
                                    IndexesAt(interconnect_, spare))) {
      return;
    }
    if (size == count) {
      Weigh(set, within);
      return;
    }
    while (size + std::popcount(spare) >= count && ++steps_ <= kMaxSteps) {
      const int card = std::countr_zero(spare);
      Extend(set | Only(card), WithoutFirst(spare), within + LinksTo(card, set));
      // Sets that skip this card skip its twins too, as they would be equivalent to sets already
      // tried.
      spare &= ~twins_[card];
    }
  }

  const Interconnect& interconnect_;
  const BestSets::Query& query_;
  std::array<CardSet, kMaxCardsInSet> twins_{};
  int64_t best_link_ = 0;
  BestSets::Result best_;
  int steps_ = 0;
};

}  // namespace

CardSet IndexesAt(const Interconnect& interconnect, CardSet positions) {
  CardSet indexes = 0;
  for (; positions != 0; positions = WithoutFirst(positions)) {
    indexes |= Only(interconnect.places[std::countr_zero(positions)].index);
  }
  return indexes;
}

const BestSets::Result& BestSets::Find(const Interned<Interconnect>& interconnect,
                                       const Query& query) {
  if (results_.size() >= kMaxResults) {
    results_.clear();
    interconnects_.clear();
  }
  const auto [entry, is_new] = results_.try_emplace(
      {interconnect.get(), query.among, query.idle, query.count, query.wiring});
  if (is_new) {
    interconnects_.try_emplace(interconnect.get(), interconnect);
    entry->second = Search(*interconnect, query).Run();
  }
  return entry->second;
}

}  // namespace berth
