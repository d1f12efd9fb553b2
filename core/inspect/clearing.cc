#include "core/inspect/clearing.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/fit/fitter.h"
#include "core/policy/best_fit.h"

namespace berth {
namespace {

// The order in which to let pods stay. Those on crowded cards come first, card by card, since such
// a card is the dearest to empty. Then the small ones, of which the most can stay.
std::vector<const Allocation*> ListCandidates(const NodeInfo& info,
                                              absl::FunctionRef<bool(const Pod&)> may_go) {
  absl::flat_hash_map<const Pod*, std::pair<int, int>> crowds;
  for (int card = 0; std::cmp_less(card, info.load().devices.size()); ++card) {
    const absl::Span<const Resident> residents = info.residents(card);
    const bool can_be_emptied =
        std::ranges::all_of(residents, [&](const Resident& r) { return may_go(*r.pod); });
    const int crowd = can_be_emptied ? residents.size() : kMaxGangSize;
    for (const Resident& resident : residents) {
      crowds[resident.pod] = std::max(crowds[resident.pod], std::pair(crowd, card));
    }
  }
  using Key = std::tuple<int, size_t, int, int64_t, std::string_view>;
  std::vector<std::pair<Key, const Allocation*>> keyed;
  for (const auto& [pod, allocation] : info.allocations()) {
    if (!may_go(*pod)) continue;
    const auto [crowd, card] = crowds[pod];
    keyed.emplace_back(Key(-crowd, allocation.device_shares.size(), card,
                           pod->request->launch.cpu_millis, pod->key),
                       &allocation);
  }
  std::ranges::sort(keyed);
  std::vector<const Allocation*> candidates;
  candidates.reserve(keyed.size());
  for (const auto& [key, allocation] : keyed) candidates.push_back(allocation);
  return candidates;
}

class ClearingSearch {
 public:
  ClearingSearch(Fitter& fitter, NodeInfo info, std::vector<const Allocation*> candidates,
                 ClearingLimits limits)
      : fitter_(fitter),
        copy_(std::move(info)),
        candidates_(std::move(candidates)),
        limits_(limits) {}

  Clearings Run() && {
    for (const Allocation* allocation : candidates_) copy_.Remove(*allocation->pod);
    if (Fits()) Decide(0);
    std::ranges::stable_sort(found_, {}, &Positions::size);
    found_.resize(std::min(found_.size(), limits_.sets));
    for (const Positions& positions : found_) {
      std::vector<const Pod*>& set = result_.sets.emplace_back();
      for (const size_t position : positions) set.push_back(candidates_[position]->pod.get());
    }
    return std::move(result_);
  }

 private:
  // Rising positions among the candidates.
  using Positions = std::vector<size_t>;

  bool Fits() { return fitter_.Fit(copy_, nullptr) != nullptr; }

  // Staying is tried before going, so a set is found before any that contains it.
  bool IsWorthGoingOn() const {
    const auto no_larger = std::ranges::count_if(
        found_, [&](const Positions& set) { return set.size() <= gone_.size(); });
    return std::cmp_less(no_larger, limits_.sets) &&
           std::ranges::none_of(
               found_, [&](const Positions& set) { return std::ranges::includes(gone_, set); });
  }

  // The pod fits with `gone_`, and the candidates from `next` on, all off the copy.
  void Decide(size_t next) {
    if (next == candidates_.size()) {
      found_.push_back(gone_);
      return;
    }
    if (++result_.steps > limits_.steps + std::ssize(candidates_)) {
      result_.is_complete = false;
      return;
    }
    copy_.Add(*candidates_[next]);
    if (Fits()) Decide(next + 1);
    if (!result_.is_complete) return;
    copy_.Remove(*candidates_[next]->pod);
    gone_.push_back(next);
    if (IsWorthGoingOn()) Decide(next + 1);
    gone_.pop_back();
  }

  Fitter& fitter_;
  NodeInfo copy_;
  const std::vector<const Allocation*> candidates_;
  const ClearingLimits limits_;
  Positions gone_;
  std::vector<Positions> found_;
  Clearings result_;
};

}  // namespace

Clearings FindClearings(const Pod& pod, const Quota& quota_left, const NodeInfo& info,
                        const Settings& settings, absl::FunctionRef<bool(const Pod&)> may_go,
                        ClearingLimits limits) {
  // Lookahead keeps sums by node, which a changed copy would spoil.
  const BestFitCard any_card;
  Fitter fitter(settings, pod, quota_left, any_card);
  if (fitter.Fit(info, nullptr) != nullptr) return {.sets = {{}}};
  std::vector<const Allocation*> candidates = ListCandidates(info, may_go);
  if (candidates.empty()) return {};
  return ClearingSearch(fitter, info, std::move(candidates), limits).Run();
}

}  // namespace berth
