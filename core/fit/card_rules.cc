#include "core/fit/card_rules.h"

#include <algorithm>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace berth {
namespace {

using v1::Obstacle;

std::string ModelKey(std::string_view model, std::string_view vendor) {
  std::string key;
  for (std::string_view word : absl::StrSplit(model, absl::ByAnyChar(" -_"), absl::SkipEmpty())) {
    const bool is_brand =
        absl::EqualsIgnoreCase(word, vendor) || absl::EqualsIgnoreCase(word, "Tesla");
    if (!key.empty() || !is_brand) absl::StrAppend(&key, word, " ");
  }
  absl::AsciiStrToLower(&key);
  return key;
}

bool Allows(const CardFilter& filter, const DeviceKind& kind, std::string_view vendor) {
  const auto in_model = [&](std::string_view part) {
    return absl::StrContainsIgnoreCase(kind.model, part);
  };
  const auto is_model = [&](std::string_view name) { return SameModel(name, kind.model, vendor); };
  return (!filter.use_types || std::ranges::any_of(*filter.use_types, in_model)) &&
         std::ranges::none_of(filter.no_use_types, in_model) &&
         (!filter.models || std::ranges::any_of(*filter.models, is_model)) &&
         (!filter.modes || kind.mode.empty() || absl::c_linear_search(*filter.modes, kind.mode));
}

}  // namespace

bool SameModel(std::string_view a, std::string_view b, std::string_view vendor) {
  return a == b || ModelKey(a, vendor) == ModelKey(b, vendor);
}

Verdict CheckKind(const CardDemand& demand, const CardFilter* filter, const DeviceKind& kind,
                  std::string_view vendor) {
  if (filter != nullptr && !Allows(*filter, kind, vendor)) return Obstacle::CODE_CARD_TYPE_MISMATCH;
  if (!kind.plain) return kPasses;
  const bool picks_cards =
      filter != nullptr && (filter->NamesIds() || (filter->numa_bind && demand.count > 1));
  return demand.IsWholeCard() && !picks_cards ? kPasses : Obstacle::CODE_CARD_PLAIN;
}

Verdict CheckId(const CardFilter& filter, std::string_view id) {
  const bool allowed = (!filter.use_ids || absl::c_linear_search(*filter.use_ids, id)) &&
                       !absl::c_linear_search(filter.no_use_ids, id);
  return allowed ? kPasses : Obstacle::CODE_CARD_ID_MISMATCH;
}

bool Permits(const SharingRule& rule, const Traits& traits) {
  return (!rule.avoid || !Matches(*rule.avoid, traits)) &&
         (!rule.only || Matches(*rule.only, traits));
}

const Pod* FindUnwelcome(const Pod& pod, absl::Span<const Resident> residents) {
  const auto permits = [](const Pod& host, const Pod& guest) {
    const SharingRule* rule = host.request->sharing.get();
    return rule == nullptr || Permits(*rule, guest.traits);
  };
  for (const Resident& resident : residents) {
    if (!permits(pod, *resident.pod) || !permits(*resident.pod, pod)) return resident.pod;
  }
  return nullptr;
}

Miss DescribeMiss(Verdict verdict, const Pod& pod, const CardDemand& demand, const NodeBooks& books,
                  int device) {
  const DeviceLoad& load = books.load().devices[device];
  const DeviceKind& kind = *load.kind;
  const absl::Span<const Resident> residents = books.residents(device);
  const Share share = demand.ShareOf(kind);
  Miss miss{verdict, books.name(), books.node().devices[device].id};
  miss.departures_help = CheckRoom(demand, false, kind.capacity, kind.capacity, share) == kPasses;
  switch (verdict) {
    case Obstacle::CODE_CARD_MEMORY_SHORT:
      miss.wanted = share.memory_mib;
      miss.free = load.free.memory_mib;
      break;
    case Obstacle::CODE_CARD_CORES_SHORT:
      miss.wanted = share.cores;
      miss.free = load.free.cores;
      break;
    case Obstacle::CODE_CARD_IN_USE:
    case Obstacle::CODE_CARD_SLOTS_FULL:
      break;
    case Obstacle::CODE_CARD_EXCLUSIVE:
      miss.subject = std::ranges::find(residents, true, &Resident::exclusive)->pod->key;
      break;
    case Obstacle::CODE_CARD_SHARING_REFUSED:
      miss.subject = FindUnwelcome(pod, residents)->key;
      break;
    case Obstacle::CODE_CARD_UNACCOUNTED:
      miss.subject =
          std::ranges::find(books.unaccounted(), kind.vendor, &Unaccounted::vendor)->pod->key;
      break;
    case Obstacle::CODE_CARD_TYPE_MISMATCH:
      miss.subject = kind.model.empty() ? std::string_view("an unknown one") : kind.model;
      [[fallthrough]];
    default:
      miss.departures_help = false;
  }
  return miss;
}

}  // namespace berth
