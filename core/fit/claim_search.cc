#include "core/fit/claim_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "absl/numeric/int128.h"
#include "absl/types/span.h"
#include "core/fit/fitter.h"

namespace berth {
namespace {

// Each outweighs a card policy's rank, and the ones before it.
constexpr int64_t kOnUsableCard = 4 * kMaxCardRank;
constexpr int64_t kBindsAtOnce = 4 * kOnUsableCard;
constexpr int64_t kAsPlanned = 4 * kBindsAtOnce;

// The plan may have had a reason to pass over an earlier alternative, such as a queue's limit.
size_t PlannedAmong(absl::Span<const DeviceRequest> alternatives, int32_t claim,
                    const Allocation& planned) {
  for (const ClaimUse& use : planned.claims) {
    for (size_t i = 0; use.position == claim && i < alternatives.size(); ++i) {
      if (std::ranges::count(use.claim->results, alternatives[i].name, &DeviceResult::request) > 0)
        return i;
    }
  }
  return 0;
}

// For a device that no card policy knows: the less is left of it, the better it fits.
int64_t Tightness(const Offers& offers, const Option& option) {
  const Offer& offer = offers[option.offer];
  double left = 0;
  for (size_t i = 0; i < offer.device->capacities.size(); ++i) {
    const absl::int128 free = offers.Free(offer, offer.device->first_capacity + i);
    left += std::log2(1 + std::max(static_cast<double>(free), 0.0));
  }
  return -std::llround(1000 * left);
}

}  // namespace

ClaimSearch::ClaimSearch(const Settings& settings, const Pod& pod, const CardPolicy& policy,
                         ClaimContext context)
    : settings_(settings), pod_(pod), policy_(policy), context_(std::move(context)) {
  FirstAlternatives firsts(*pod.request, context_.combination);
  for (int32_t claim = 0; claim < std::ssize(pod.request->claims); ++claim) {
    if (std::ranges::count(context_.joined, claim, &ClaimUse::position) > 0) continue;
    const ClaimSpec& spec = *pod.request->claims[claim];
    // A probe has only a shape.
    is_wide_ |= pod.claims.empty() || pod.claims[claim].is_wide;
    std::vector<int32_t> attributes;
    attributes.reserve(spec.constraints.size());
    for (const DeviceConstraint& constraint : spec.constraints) {
      attributes.push_back(std::ranges::find(attributes_, constraint.attribute) -
                           attributes_.begin());
      if (attributes.back() == std::ssize(attributes_)) attributes_.push_back(constraint.attribute);
    }
    for (const std::vector<DeviceRequest>& alternatives : spec.requests) {
      Step& step = steps_.emplace_back(Step{claim, steps_.size(), &spec, {}, attributes});
      has_admin_access_ |= alternatives.front().admin_access;
      const size_t first = context_.planned != nullptr
                               ? PlannedAmong(alternatives, claim, *context_.planned)
                               : firsts.Next(alternatives.size());
      for (const DeviceRequest& request : absl::MakeSpan(alternatives).subspan(first))
        step.alternatives.push_back({&request, context_.ledger->SelectionOf(request.selectors)});
    }
  }
}

bool ClaimSearch::Fit(const NodeInfo& info, Assignment& assignment, Obstacles* obstacles) {
  info_ = &info;
  if (!CanJoin(obstacles) || !ListOptions(obstacles)) return false;
  states_.clear();
  bool fits = Search(0);
  // With no pick taken back, it has tried all there is.
  const bool may_fit = !fits && backtracks_left_ < 0;
  backtracks_left_ = 0;
  if (may_fit && MayMeetConstraints() && MayHaveEnoughDevices()) {
    ClassifyOffers();
    fits = Search(kMaxBacktracks) || (backtracks_left_ < 0 && SearchLargestFirst());
  }
  if (fits) Record(assignment);
  if (!std::ranges::is_sorted(steps_, {}, &Step::order))
    std::ranges::sort(steps_, {}, &Step::order);
  if (!fits && obstacles != nullptr) Explain(*obstacles);
  return fits;
}

bool ClaimSearch::Search(int backtracks) {
  picks_.clear();
  dead_ends_.clear();
  backtracks_left_ = backtracks;
  return Place(0);
}

// Small requests can take the only places that a large one has, long before its turn comes.
bool ClaimSearch::SearchLargestFirst() {
  const auto size_of = [&](const Step& step) -> int64_t {
    const std::vector<Option>& options = step.alternatives.front().options;
    if (!step.is_active || options.empty()) return 0;
    return offers_[options.front().offer].device->ShareOf(options.front().amounts).memory_mib;
  };
  std::vector<int64_t> largest(pod_.request->claims.size());
  for (const Step& step : steps_)
    largest[step.claim] = std::max(largest[step.claim], size_of(step));
  // The steps of one claim stay together.
  std::ranges::sort(steps_, {}, [&](const Step& step) {
    return std::tuple(-largest[step.claim], step.claim, -size_of(step), step.order);
  });
  return !std::ranges::is_sorted(steps_, {}, &Step::order) && Search(kMaxBacktracks);
}

// Meets the requests from the step at `position` on.
bool ClaimSearch::Place(size_t position) {
  if (position == steps_.size()) return true;
  const Step& step = steps_[position];
  if (!step.is_active) return Place(position + 1);
  if (!states_.empty() && (!dead_ends_.insert(StateAt(position)).second || !EachHasRoom(position)))
    return false;
  const int64_t room = kMaxClaimDevices - std::ranges::count(picks_, step.claim, [](const Pick& p) {
                         return p.step->claim;
                       });
  for (const Alternative& alternative : step.alternatives) {
    if (alternative.needed <= std::min(room, std::ssize(alternative.options)) &&
        Choose(position, alternative, Rank(step, alternative), alternative.needed))
      return true;
    if (alternative.failed_on != nullptr || backtracks_left_ < 0) break;
  }
  return false;
}

// Takes `missing` more of `rest` for the alternative, and then goes on to the next step.
bool ClaimSearch::Choose(size_t position, const Alternative& alternative,
                         absl::Span<const Option* const> rest, int32_t missing) {
  if (missing == 0) return Place(position + 1);
  const Step& step = steps_[position];
  absl::InlinedVector<size_t, 8> tried;
  for (size_t i = 0; i + missing <= rest.size(); ++i) {
    if (!MayPick(step, *alternative.request, *rest[i])) continue;
    if (!states_.empty()) {
      if (std::ranges::count(tried, states_[rest[i]->offer]) > 0) continue;
      tried.push_back(states_[rest[i]->offer]);
    }
    const Pick pick{&step, &alternative, rest[i]};
    Count(pick, 1);
    if (Choose(position, alternative, rest.subspan(i + 1), missing - 1)) return true;
    Count(pick, -1);
    if (--backtracks_left_ < 0) return false;
  }
  return false;
}

bool ClaimSearch::MayPick(const Step& step, const DeviceRequest& request,
                          const Option& option) const {
  if (!request.admin_access && !offers_.HasRoom(option)) return false;
  const bool is_shared = offers_[option.offer].device->is_shared();
  return std::ranges::all_of(picks_, [&](const Pick& pick) {
    const bool is_same_claim = pick.step->claim == step.claim;
    // Admin access lets a device be in a second claim, but not twice in one.
    if (pick.option->offer == option.offer && !is_shared &&
        (is_same_claim || !request.admin_access))
      return false;
    uint32_t bits =
        is_same_claim ? request.constraints & pick.alternative->request->constraints : 0;
    for (; bits != 0; bits &= bits - 1) {
      const int i = std::countr_zero(bits);
      const bool is_equal = ValueOf(step, i, option.offer) == ValueOf(step, i, pick.option->offer);
      if (is_equal == step.spec->constraints[i].is_distinct) return false;
    }
    return true;
  });
}

void ClaimSearch::Count(const Pick& pick, int sign) {
  if (sign > 0) {
    picks_.push_back(pick);
  } else {
    picks_.pop_back();
  }
  const bool is_admin = pick.alternative->request->admin_access;
  if (!is_admin) offers_.Pick(*pick.option, sign);
  if (states_.empty()) return;
  const int32_t claim = has_admin_access_ ? pick.step->claim : 0;
  states_[pick.option->offer] += sign * absl::HashOf(pick.option->amounts, is_admin, claim);
}

// The option as a card policy sees it, after the picks so far. Nothing unless the card's load says
// that it fits, which for a device that does fit is rare: the load is only a summary.
std::optional<Candidate> ClaimSearch::AsCandidate(const Option& option) const {
  const Offer& offer = offers_[option.offer];
  if (offer.card == PoolDevice::kNone) return std::nullopt;
  const DeviceLoad& load = info_->load().devices[offer.card];
  Candidate candidate{offer.card, offer.device->ShareOf(option.amounts), load.free};
  for (const Pick& pick : picks_) {
    const Offer& other = offers_[pick.option->offer];
    if (other.card == offer.card && !pick.alternative->request->admin_access)
      candidate.free -= other.device->ShareOf(pick.option->amounts);
  }
  const bool fits = load.open() && HasRoomForCut(candidate.free, candidate.share) &&
                    candidate.share.cores <= candidate.free.cores;
  return fits ? std::optional(candidate) : std::nullopt;
}

bool ClaimSearch::IsPlanned(int32_t claim, const Pool& pool, const PoolDevice& device) const {
  const auto has_it = [&](const ClaimUse& use) {
    return use.position == claim && std::ranges::any_of(use.claim->results, [&](const auto& r) {
             return r.device == device.name() && r.pool == pool.key;
           });
  };
  return context_.planned != nullptr && std::ranges::any_of(context_.planned->claims, has_it);
}

int64_t ClaimSearch::BonusOf(const Step& step, const Offer& offer) const {
  return (IsPlanned(step.claim, offer.pool(), *offer.device) ? kAsPlanned : 0) +
         (offer.device->object->binding_conditions().empty() ? kBindsAtOnce : 0);
}

ClaimSearch::Options ClaimSearch::Rank(const Step& step, const Alternative& alternative) {
  absl::InlinedVector<std::pair<int64_t, const Option*>, 16> ranked;
  absl::InlinedVector<Candidate, 16> candidates;
  absl::InlinedVector<size_t, 16> positions;
  const bool has_choice = std::ssize(alternative.options) > alternative.needed;
  for (const Option& option : alternative.options) {
    if (!MayPick(step, *alternative.request, option)) continue;
    int64_t& rank = ranked.emplace_back(0, &option).first;
    if (!has_choice) continue;
    rank = BonusOf(step, offers_[option.offer]);
    if (const std::optional<Candidate> candidate = AsCandidate(option)) {
      candidates.push_back(*candidate);
      positions.push_back(ranked.size() - 1);
    } else {
      rank += Tightness(offers_, option);
    }
  }
  if (!candidates.empty()) {
    const VendorId vendor = info_->load().devices[candidates.front().device].kind->vendor;
    policy_.Rank(*info_, {.vendor = vendor}, absl::MakeSpan(candidates));
    for (size_t i = 0; i < candidates.size(); ++i)
      ranked[positions[i]].first += kOnUsableCard + candidates[i].rank;
  }
  // Ties go to the device that is listed first.
  std::ranges::sort(ranked, {},
                    [](const auto& entry) { return std::pair(-entry.first, entry.second); });
  Options options;
  for (const auto& [rank, option] : ranked) options.push_back(option);
  return options;
}

void ClaimSearch::Record(Assignment& assignment) {
  assignment.joined = context_.joined;
  assignment.devices.clear();
  assignment.fallbacks = 0;
  // Each is charged on top of those before it, so they are put back one by one.
  absl::InlinedVector<Pick, 8> picks(picks_.begin(), picks_.end());
  const auto order_of = [](const Pick& pick) { return pick.step->order; };
  if (!std::ranges::is_sorted(picks, {}, order_of)) std::ranges::stable_sort(picks, {}, order_of);
  picks_.clear();
  for (const Pick& pick : picks) {
    const Offer& offer = offers_[pick.option->offer];
    const DeviceRequest& request = *pick.alternative->request;
    assignment.devices.push_back(
        {pick.step->claim, &request, &offer.pool(), offer.device, pick.option->amounts});
    if (picks_.empty() || picks_.back().step != pick.step)
      assignment.fallbacks += pick.alternative - pick.step->alternatives.data();
    const std::optional<Candidate> card =
        request.admin_access ? std::nullopt : AsCandidate(*pick.option);
    picks_.push_back(pick);
    if (!card) continue;
    auto* charge = std::ranges::find(assignment.charges, card->device, &Assignment::Charge::device);
    if (charge == assignment.charges.end()) charge = &assignment.charges.emplace_back(card->device);
    charge->share += card->share;
  }
}

}  // namespace berth
