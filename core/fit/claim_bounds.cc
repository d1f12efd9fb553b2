#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "absl/numeric/int128.h"
#include "absl/types/span.h"
#include "core/fit/claim_search.h"

namespace berth {
namespace {

bool Applies(int constraint, const DeviceRequest& request) {
  return (request.constraints >> constraint & 1) != 0;
}

// Gives each request different devices, and each device to as many requests as it has room for.
class Matching {
 public:
  Matching(absl::Span<const absl::Span<const Option>> options, std::vector<int64_t> room)
      : options_(options), room_(std::move(room)), holders_(room_.size()) {}

  bool GiveOneMoreTo(size_t request) {
    is_visited_.assign(room_.size(), false);
    return Augment(request);
  }

 private:
  bool Augment(size_t request) {
    for (const bool may_displace : {false, true}) {
      for (const Option& option : options_[request]) {
        auto& holders = holders_[option.offer];
        if (is_visited_[option.offer] || std::ranges::count(holders, request) > 0) continue;
        if (std::ssize(holders) < room_[option.offer]) {
          holders.push_back(request);
          return true;
        }
        if (may_displace && Displace(option.offer, request)) return true;
      }
    }
    return false;
  }

  bool Displace(int32_t offer, size_t request) {
    is_visited_[offer] = true;
    auto& holders = holders_[offer];
    auto* const moved = std::ranges::find_if(holders, [&](size_t other) { return Augment(other); });
    if (moved != holders.end()) *moved = request;
    return moved != holders.end();
  }

  absl::Span<const absl::Span<const Option>> options_;
  std::vector<int64_t> room_;
  std::vector<absl::InlinedVector<size_t, 1>> holders_;
  std::vector<bool> is_visited_;
};

// How many shares the device could give if each were as small as this one.
int64_t RoomFor(const Offers& offers, const Option& option) {
  const Offer& offer = offers[option.offer];
  absl::int128 room = offer.device->is_shared() ? kUnlimited : 1;
  int32_t counter = offer.device->first_capacity;
  for (const int64_t amount : option.amounts) {
    if (amount > 0) room = std::min(room, offers.Free(offer, counter) / amount);
    ++counter;
  }
  return static_cast<int64_t>(room);
}

}  // namespace

// `steps` are those of one claim. It drops the options whose value some request has too few of.
bool ClaimSearch::MeetsConstraint(absl::Span<Step> steps, int constraint) {
  const bool is_distinct = steps.front().spec->constraints[constraint].is_distinct;
  absl::flat_hash_set<size_t> values;
  int64_t devices = 0;
  for (const Step& step : steps) {
    const Alternative* only = step.only();
    if (only == nullptr || !Applies(constraint, *only->request)) continue;
    devices += only->needed;
    absl::flat_hash_map<size_t, int32_t> counts;
    for (const Option& option : only->options) ++counts[ValueOf(step, constraint, option.offer)];
    for (const auto& [value, count] : counts) values.insert(value);
    for (Step& other : is_distinct ? absl::Span<Step>() : steps) {
      for (Alternative& alternative : other.alternatives) {
        if (!Applies(constraint, *alternative.request)) continue;
        std::erase_if(alternative.options, [&](const Option& option) {
          return counts[ValueOf(step, constraint, option.offer)] < only->needed;
        });
      }
    }
  }
  return !is_distinct || devices <= std::ssize(values);
}

bool ClaimSearch::MayMeetConstraints() {
  for (absl::Span<Step> rest = absl::MakeSpan(steps_); !rest.empty();) {
    const ClaimSpec& spec = *rest.front().spec;
    for (int constraint = 0; constraint < std::ssize(spec.constraints); ++constraint) {
      if (!MeetsConstraint(rest.first(spec.requests.size()), constraint)) return false;
    }
    rest.remove_prefix(spec.requests.size());
  }
  return true;
}

bool ClaimSearch::MayHaveEnoughDevices() const {
  std::vector<absl::Span<const Option>> options;
  std::vector<int32_t> needed;
  // For each device, the least that any request takes of each of its capacities.
  std::vector<std::optional<Option>> least(offers_.size());
  for (const Step& step : steps_) {
    const Alternative* only = step.only();
    if (only == nullptr) continue;
    options.emplace_back(only->options);
    needed.push_back(only->needed);
    for (const Option& option : only->options) {
      CapacityAmounts& amounts =
          (least[option.offer] ? *least[option.offer] : least[option.offer].emplace(option))
              .amounts;
      for (size_t i = 0; i < amounts.size(); ++i)
        amounts[i] = std::min(amounts[i], option.amounts[i]);
    }
  }
  std::vector<int64_t> room;
  room.reserve(least.size());
  for (const std::optional<Option>& option : least)
    room.push_back(option ? RoomFor(offers_, *option) : 0);
  Matching matching(options, std::move(room));
  for (size_t request = 0; request < options.size(); ++request) {
    for (int32_t i = 0; i < needed[request]; ++i) {
      if (!matching.GiveOneMoreTo(request)) return false;
    }
  }
  return true;
}

// Whether each step from `position` on could be met by itself, after the picks so far.
bool ClaimSearch::EachHasRoom(size_t position) const {
  return std::ranges::all_of(absl::MakeSpan(steps_).subspan(position), [&](const Step& step) {
    return !step.is_active || std::ranges::any_of(step.alternatives, [&](const Alternative& a) {
      int32_t missing = a.needed;
      return std::ranges::any_of(a.options, [&](const Option& option) {
        return MayPick(step, *a.request, option) && --missing == 0;
      });
    });
  });
}

void ClaimSearch::ClassifyOffers() {
  states_.assign(offers_.size(), 0);
  for (int32_t i = 0; i < offers_.size(); ++i) {
    const Offer& offer = offers_[i];
    size_t& state = states_[i];
    // What it draws on ties it to certain other devices.
    state = absl::HashOf(offer.device->is_shared(), offer.device->counters.empty() ? -1 : i);
    for (size_t c = 0; c < offer.device->capacities.size(); ++c)
      state = absl::HashOf(state, offers_.Free(offer, offer.device->first_capacity + c));
    for (size_t a = 0; a < attributes_.size(); ++a)
      state = absl::HashOf(state, values_[a * offers_.size() + i]);
  }
  for (const Step& step : steps_) {
    for (const Alternative& alternative : step.alternatives) {
      if (!step.is_active) continue;
      for (const auto& [offer, amounts] : alternative.options)
        states_[offer] = absl::HashOf(states_[offer], &alternative, amounts);
    }
  }
}

// A hash of all that decides whether the steps from `position` on can be met.
size_t ClaimSearch::StateAt(size_t position) const {
  const int32_t claim = steps_[position].claim;
  uint32_t open = 0;
  for (size_t i = position; i < steps_.size() && steps_[i].claim == claim; ++i) {
    for (const Alternative& alternative : steps_[i].alternatives)
      open |= alternative.request->constraints;
  }
  size_t state = absl::HashOf(position);
  for (const size_t device : states_) state += absl::HashOf(device);
  for (const Pick& pick : picks_) {
    if (pick.step->claim != claim) continue;
    const uint32_t bits = open & pick.alternative->request->constraints;
    state += absl::HashOf(bits, bits == 0 ? 0 : states_[pick.option->offer]);
  }
  return state;
}

}  // namespace berth
