#include "core/policy/lookahead/host_stranding.h"

#include <algorithm>

namespace berth {
namespace {

// With this many cards left on a node, the host ratio of its next pods is taken to be halfway
// between that of a single pod and the mean.
constexpr double kCardsAtHalfPooling = 4;

}  // namespace

HostStranding::HostStranding(std::vector<HostRatio> ratios)
    : cpu_(Summarise(ratios, &HostRatio::cpu_millis)),
      memory_(Summarise(ratios, &HostRatio::memory_bytes)) {}

HostStranding::Distribution HostStranding::Summarise(std::vector<HostRatio>& ratios,
                                                     double HostRatio::* amount) {
  std::ranges::stable_sort(ratios, {}, amount);
  double total = 0;
  for (const HostRatio& ratio : ratios) total += ratio.weight;
  Distribution distribution;
  double start = 0;
  for (const HostRatio& ratio : ratios) {
    const double end = start + kQuantiles * ratio.weight / total;
    for (size_t slice = start; slice < kQuantiles && slice < end; ++slice) {
      const double overlap = std::min(end, slice + 1.0) - std::max<double>(start, slice);
      distribution.quantiles[slice] += overlap * ratio.*amount;
    }
    distribution.mean += ratio.weight / total * ratio.*amount;
    start = end;
  }
  return distribution;
}

double HostStranding::Stranded(double cards, int64_t cpu_millis, int64_t memory_bytes) const {
  if (cards <= 0) return 0;
  const double own = 1 / (1 + cards / kCardsAtHalfPooling);
  // The tiny term keeps a division finite when pods ask for none of a resource.
  const double pooled_cpu = (1 - own) * cpu_.mean + 1e-9;
  const double pooled_memory = (1 - own) * memory_.mean + 1e-9;
  const double cpu = std::max<double>(cpu_millis, 1e-3);
  const double memory = std::max<double>(memory_bytes, 1e-3);
  double stranded = 0;
  for (size_t i = kQuantiles; i-- > 0;) {
    const double cpu_per_card = own * cpu_.quantiles[i] + pooled_cpu;
    const double memory_per_card = own * memory_.quantiles[i] + pooled_memory;
    if (cards * cpu_per_card <= cpu && cards * memory_per_card <= memory) break;
    stranded += cards - std::min(cpu / cpu_per_card, memory / memory_per_card);
  }
  return stranded / kQuantiles;
}

}  // namespace berth
