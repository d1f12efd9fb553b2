#include "core/model/wiring.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/model/share.h"

namespace berth {
namespace {

bool Completes(CardSet legal, CardSet chosen, CardSet spare) {
  return Includes(legal, chosen) && Includes(chosen | spare, legal);
}

CardSet Run(int start, int count) { return ~CardSet{0} >> (kMaxCardsInSet - count) << start; }

bool CompletesRun(int count, int step, CardSet chosen, CardSet spare) {
  const int end = std::bit_width(chosen | spare);
  for (int start = 0; start + count <= end; start += step) {
    if (Completes(Run(start, count), chosen, spare)) return true;
  }
  return false;
}

class Pairs final : public Wiring {
 public:
  bool CanComplete(int count, CardSet chosen, CardSet spare) const override {
    const CardSet begun = (chosen | chosen >> 1) & kFirstOfEach;
    const CardSet whole = WholePairs(chosen | spare);
    return count % 2 == 0 && Includes(whole, begun) && 2 * std::popcount(begun) <= count &&
           2 * std::popcount(whole) >= count;
  }
  int Worth(CardSet idle) const override { return std::popcount(WholePairs(idle)); }
  std::string_view Describe() const override { return "1, or whole pairs"; }

 private:
  static constexpr CardSet kFirstOfEach = 0x5555'5555'5555'5555;

  static CardSet WholePairs(CardSet cards) { return cards & cards >> 1 & kFirstOfEach; }
};

class Wings : public Wiring {
 public:
  bool CanComplete(int count, CardSet chosen, CardSet spare) const override {
    const auto completes = [&](CardSet legal) { return Completes(legal, chosen, spare); };
    const auto in_wing = [&](CardSet wing) {
      return Includes(wing, chosen) && std::popcount((chosen | spare) & wing) >= count;
    };
    if (count == 8) return completes(kLeft | kRight);
    if (count != 2 && count != 4) return false;
    // A set that spans both wings must use the same positions in each.
    const CardSet begun = (chosen | chosen >> 4) & kLeft;
    const CardSet across = Across(chosen | spare);
    return in_wing(kLeft) || in_wing(kRight) ||
           (Includes(kLeft | kRight, chosen) && Includes(across, begun) &&
            2 * std::popcount(begun) <= count && 2 * std::popcount(across) >= count);
  }

  // A wing counts for the pairs and the set of four that it still has. Sets that span the wings
  // only break ties.
  int Worth(CardSet idle) const override {
    constexpr std::array<int, 5> kOfWing = {0, 0, 4, 4, 12};
    return kOfWing[std::popcount(idle & kLeft)] + kOfWing[std::popcount(idle & kRight)] +
           std::popcount(Across(idle)) / 2;
  }

  int Link(int a, int b) const override {
    if (a >= 8 || b >= 8) return 0;
    if (a / 4 == b / 4) return 100;
    return a % 4 == b % 4 ? 20 : 0;
  }

  std::string_view Describe() const override {
    return "1, 2 or 4 in one wing or in the same places of both, or all 8";
  }

 private:
  static constexpr CardSet kLeft = 0x0f;
  static constexpr CardSet kRight = 0xf0;

  static CardSet Across(CardSet cards) { return cards & cards >> 4 & kLeft; }
};

class PreferredWings final : public Wings {
 public:
  bool CanComplete(int count, CardSet chosen, CardSet spare) const override {
    return std::popcount(chosen | spare) >= count;
  }

  std::string_view Describe() const override { return "any 1, 2, 4 or 8"; }
};

class Line final : public Wiring {
 public:
  bool CanComplete(int count, CardSet chosen, CardSet spare) const override {
    return CompletesRun(count, 1, chosen, spare);
  }

  // The number of runs of two or more.
  int Worth(CardSet idle) const override {
    int runs = 0;
    for (idle &= idle >> 1; idle != 0; idle &= idle >> 1) runs += std::popcount(idle);
    return runs;
  }

  std::string_view Describe() const override { return "any number of consecutive devices"; }
};

class Blocks final : public Wiring {
 public:
  bool CanComplete(int count, CardSet chosen, CardSet spare) const override {
    return std::ranges::count(kSizes, count) > 0 && CompletesRun(count, count, chosen, spare);
  }

  int Worth(CardSet idle) const override {
    int blocks = 0;
    const int end = std::bit_width(idle);
    for (const int size : kSizes) {
      for (int start = 0; start + size <= end; start += size) {
        blocks += Includes(idle, Run(start, size)) ? 1 : 0;
      }
    }
    return blocks;
  }

  std::string_view Describe() const override {
    return "1, or 4, 8 or 16 consecutive devices from a multiple of that number";
  }

 private:
  static constexpr std::array<int, 3> kSizes = {4, 8, 16};
};

template <typename Geometry>
const Wiring& The() {
  static const auto& wiring = *new Geometry();
  return wiring;
}

}  // namespace

const Wiring& PairWiring() { return The<Pairs>(); }
const Wiring& WingWiring() { return The<Wings>(); }
const Wiring& PreferredWingWiring() { return The<PreferredWings>(); }
const Wiring& LineWiring() { return The<Line>(); }
const Wiring& BlockWiring() { return The<Blocks>(); }

}  // namespace berth
