#ifndef BERTH_CORE_FIT_SIZING_H_
#define BERTH_CORE_FIT_SIZING_H_

#include <string_view>
#include <vector>

#include "core/fit/card_rules.h"
#include "core/model/request.h"

namespace berth {

// What one container would take of any card of one kind.
struct Sizing {
  static Sizing Of(const CardDemand& demand, const CardFilter* filter, const DeviceKind& kind,
                   std::string_view vendor);

  // Whether cut `a` is to be tried before `b`, where `free` is free: the smaller profile, and then
  // the one that keeps the most possible.
  bool Prefers(const Share& a, const Share& b, Slices free) const {
    if (a.memory_mib != b.memory_mib) return a.memory_mib < b.memory_mib;
    return kind->profiles.Prospects(free & ~a.slices) > kind->profiles.Prospects(free & ~b.slices);
  }

  // The cut to try first. It lies outside `free` only if all do.
  const Share& BestCut(Slices free) const;

  const DeviceKind* kind = nullptr;
  FitCode code = kPasses;
  Share share;
  // On a card with slices, the places where it could lie. None includes an earlier one, as that
  // would never be needed.
  std::vector<Share> cuts;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_SIZING_H_
