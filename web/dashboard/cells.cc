#include "web/dashboard/cells.h"

#include <algorithm>
#include <cstdint>

#include "absl/base/no_destructor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace berth {
namespace {

using Card = v1::DeviceInventory;

constexpr int kFull = 100;
constexpr int kMostShown = 999;

constexpr std::string_view kIdleState = "idle";
constexpr std::string_view kFullState = "full";
constexpr std::string_view kOverbookedState = "overbooked";
constexpr std::string_view kCordonedState = "cordoned";
constexpr std::string_view kOutOfServiceState = "out of service";

bool IsInService(const Card& card) { return card.state() == Card::STATE_IN_SERVICE; }

int Percent(int64_t part, int64_t whole) {
  if (whole == 0) return 0;
  const int rounded_down = static_cast<int>(std::min<int64_t>(kFull * part / whole, kMostShown));
  return part > whole ? std::max(rounded_down, kFull + 1) : rounded_down;
}

// Only an idle card is at 0, and only a card with nothing left at 100.
int PercentFull(const Card& card) {
  const v1::DeviceAmounts& used = card.used();
  const v1::DeviceAmounts& capacity = card.capacity();
  if (used.slots() == 0) return 0;
  const int of_slots = Percent(used.slots(), capacity.slots());
  const bool slots_decide = of_slots >= kFull || (capacity.memory_mib() == 0 && used.cores() == 0);
  return std::max({1, Percent(used.memory_mib(), capacity.memory_mib()),
                   Percent(used.cores(), capacity.cores()), slots_decide ? of_slots : 0});
}

// The API's reasons to be out of service come first, each at its number.
std::vector<std::string> ListStates() {
  std::vector<std::string> states(Card::State_ARRAYSIZE);
  for (int state = Card::STATE_IN_SERVICE + 1; state < Card::State_ARRAYSIZE; ++state) {
    states[state] = absl::AsciiStrToLower(
        absl::StrReplaceAll(Card::State_Name(state), {{"STATE_", ""}, {"_", " "}}));
  }
  for (const std::string_view state :
       {kIdleState, kFullState, kOverbookedState, kCordonedState, kOutOfServiceState})
    states.emplace_back(state);
  return states;
}

}  // namespace

v1::MapNode CellsOf(const v1::NodeInventory& node) {
  v1::MapNode cells;
  cells.set_name(node.name());
  for (const Card& card : node.devices()) {
    if (!IsInService(card)) cells.add_out_of_service(cells.percents_size());
    cells.add_percents(PercentFull(card));
  }
  return cells;
}

absl::Span<const std::string> AllStates() {
  static const absl::NoDestructor<std::vector<std::string>> kStates(ListStates());
  return *kStates;
}

std::vector<std::string_view> StatesOf(const v1::NodeInventory& node, const Card* card) {
  std::vector<std::string_view> states;
  if (node.cordoned()) states.push_back(kCordonedState);
  if (card == nullptr) return states;
  const int percent = PercentFull(*card);
  if (percent > kFull) states.push_back(kOverbookedState);
  if (!IsInService(*card)) {
    states.push_back(kOutOfServiceState);
    if (Card::State_IsValid(card->state())) states.push_back(AllStates()[card->state()]);
  } else if (percent == 0 || percent == kFull) {
    states.push_back(percent == 0 ? kIdleState : kFullState);
  }
  return states;
}

}  // namespace berth
