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

  // Whether to try cut `a` before `b`, given the `free` slices. The smaller profile comes first,
  // and then the cut that leaves the most profiles possible.
  bool Prefers(const Share& a, const Share& b, Slices free) const {
    if (a.memory_mib != b.memory_mib) return a.memory_mib < b.memory_mib;
    return kind->profiles.Prospects(free & ~a.slices) > kind->profiles.Prospects(free & ~b.slices);
  }

  // The cut to try first. It fits in `free` if any cut does.
  const Share& BestCut(Slices free) const;

  const DeviceKind* kind = nullptr;
  FitCode code = kPasses;
  Share share;
  // On a card with slices, each profile and placement that the container could get. A cut that
  // contains an earlier one is left out, as the earlier one fits whenever it does.
  std::vector<Share> cuts;
};

}  // namespace berth

#endif  // BERTH_CORE_FIT_SIZING_H_
