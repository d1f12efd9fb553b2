#include "core/fit/card_rules.h"

#include <algorithm>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/model/model_name.h"

namespace berth {
namespace {

using v1::Obstacle;

// A label has hyphens where the model's name has spaces.
bool LabelContains(std::string_view label, std::string_view part) {
  const auto as_in_label = [](char c) { return c == ' ' ? '-' : absl::ascii_tolower(c); };
  return !std::ranges::search(label, part, {}, as_in_label, as_in_label).empty();
}

std::string ListProfiles(const DeviceKind& kind) {
  return absl::StrJoin(kind.profiles.list(), ", ", [](std::string* out, const Profile& profile) {
    absl::StrAppend(out, profile.name);
    if (profile.share.memory_mib > 0)
      absl::StrAppend(out, " of ", profile.share.memory_mib, " MiB");
  });
}

std::string DescribeKind(const DeviceKind& kind, const CardFilter& filter) {
  std::string text = kind.model.empty() ? "an unknown one" : kind.model;
  if (filter.modes && !kind.mode.empty() && !absl::c_linear_search(*filter.modes, kind.mode)) {
    absl::StrAppend(&text, " in mode ", kind.mode, ", not ", absl::StrJoin(*filter.modes, " or "));
  }
  return text;
}

int32_t InPercent(int32_t cores, const DeviceKind& kind) {
  const int32_t total = kind.capacity.cores;
  const bool counts_units = total > 0 && (kind.counts_compute_units || total < kWholePercent);
  return counts_units ? int64_t{cores} * kWholePercent / total : cores;
}

}  // namespace

bool Allows(const CardFilter& filter, const DeviceKind& kind, std::string_view vendor) {
  const auto in_model = [&](std::string_view part) {
    if (!kind.plain) return absl::StrContainsIgnoreCase(kind.model, part);
    return LabelContains(kind.product.empty() ? kind.model : kind.product, part);
  };
  const auto is_model = [&](std::string_view name) {
    return SameModel(name, kind.model, vendor) ||
           (!kind.product.empty() && SameModel(name, kind.product, vendor));
  };
  return (!filter.use_types || std::ranges::any_of(*filter.use_types, in_model)) &&
         std::ranges::none_of(filter.no_use_types, in_model) &&
         (!filter.models || std::ranges::any_of(*filter.models, is_model)) &&
         (!filter.modes || kind.mode.empty() || absl::c_linear_search(*filter.modes, kind.mode));
}

FitCode CheckKind(const CardDemand& demand, const CardFilter* filter, const DeviceKind& kind,
                  std::string_view vendor) {
  if (filter != nullptr && !Allows(*filter, kind, vendor)) return Obstacle::CODE_CARD_TYPE_MISMATCH;
  if (demand.IsCountedAs(kind) && demand.CouldGetOneCardTwice(kind))
    return Obstacle::CODE_CARD_REPLICATED;
  if (!demand.CanAskFor(kind)) return Obstacle::CODE_NO_CARDS;
  if (kind.is_dra()) return kPasses;
  if (demand.privileged && kind.shared) return Obstacle::CODE_CARD_PRIVILEGED;
  const absl::Span<const Profile> profiles = kind.profiles.list();
  if (!profiles.empty() && std::ranges::none_of(profiles, [&](const Profile& profile) {
        return demand.Accepts(profile, kind);
      })) {
    return Obstacle::CODE_CARD_NO_PROFILE;
  }
  if (!kind.plain) return kPasses;
  const bool picks_cards =
      filter != nullptr && (filter->NamesIds() || (filter->numa_bind && demand.count > 1));
  return demand.undivided && !picks_cards ? kPasses : Obstacle::CODE_CARD_PLAIN;
}

FitCode CheckId(const CardFilter& filter, std::string_view id) {
  const bool allowed = (!filter.use_ids || absl::c_linear_search(*filter.use_ids, id)) &&
                       !absl::c_linear_search(filter.no_use_ids, id);
  return allowed ? kPasses : Obstacle::CODE_CARD_ID_MISMATCH;
}

std::optional<int> FindConflictingDie(const NodeLoad& load, int device, bool exclusive) {
  const Interconnect* interconnect = load.interconnect.get();
  if (interconnect == nullptr || interconnect->places[device].card == Interconnect::kNoCard)
    return std::nullopt;
  for (int other = 0; other < std::ssize(load.devices); ++other) {
    const DeviceLoad& die = load.devices[other];
    if (interconnect->places[other].card == interconnect->places[device].card &&
        (die.exclusive || (exclusive && !die.idle()))) {
      return other;
    }
  }
  return std::nullopt;
}

bool Permits(const SharingRule& rule, const PodMeta& meta) {
  return (!rule.avoid || !Matches(*rule.avoid, meta)) &&
         (!rule.only || Matches(*rule.only, meta)) && (!rule.peers || !Matches(*rule.peers, meta));
}

const Pod* FindSharingConflict(const Pod& pod, absl::Span<const Resident> residents) {
  const auto permits = [](const Pod& host, const Pod& guest) {
    const SharingRule* rule = host.request->sharing.get();
    return rule == nullptr || Permits(*rule, guest.meta);
  };
  for (const Resident& resident : residents) {
    if (!permits(pod, *resident.pod) || !permits(*resident.pod, pod)) return resident.pod;
  }
  return nullptr;
}

void AddFailure(FitCode code, const Pod& pod, const CardDemand& demand, const NodeInfo& info,
                int device, Obstacles& obstacles) {
  const DeviceLoad& load = info.load().devices[device];
  const DeviceKind& kind = *load.kind;
  const absl::Span<const Resident> residents = info.residents(device);
  const Share share = demand.ShareOf(kind);
  FitFailure failure{code, info.name(), info.node().devices[device].shown_id()};
  failure.departures_help =
      CheckRoom(demand, false, kind.capacity, kind.capacity, share) == kPasses;
  std::string text;
  switch (code) {
    case Obstacle::CODE_CARD_LAYOUT:
      failure.subject = kind.profiles.Of(share)->name;
      [[fallthrough]];
    case Obstacle::CODE_CARD_MEMORY_SHORT:
      failure.wanted = share.memory_mib;
      failure.free = load.free.memory_mib;
      break;
    case Obstacle::CODE_CARD_CORES_SHORT:
      failure.wanted = kind.counts_compute_units ? demand.cores : InPercent(share.cores, kind);
      failure.free = InPercent(load.free.cores, kind);
      break;
    case Obstacle::CODE_CARD_IN_USE:
    case Obstacle::CODE_CARD_SLOTS_FULL:
      break;
    case Obstacle::CODE_CARD_EXCLUSIVE:
      if (!load.exclusive) device = FindConflictingDie(info.load(), device, false).value_or(device);
      failure.subject =
          std::ranges::find(info.residents(device), true, &Resident::exclusive)->pod->key;
      break;
    case Obstacle::CODE_CARD_TENANCY:
      failure.subject = std::ranges::find_if(residents, [&](const Resident& resident) {
                          return (resident.share.classes & demand.refused_classes) != 0;
                        })->pod->key;
      break;
    case Obstacle::CODE_CARD_NO_PROFILE:
      failure.subject = text = ListProfiles(kind);
      failure.departures_help = false;
      break;
    case Obstacle::CODE_CARD_SHARING_REFUSED:
      failure.subject = FindSharingConflict(pod, residents)->key;
      break;
    case Obstacle::CODE_CARD_UNACCOUNTED:
      failure.subject = info.FirstUnaccounted(kind.vendor).key;
      break;
    case Obstacle::CODE_CARD_TYPE_MISMATCH:
      failure.subject = text = DescribeKind(kind, *pod.request->FilterFor(kind.vendor));
      [[fallthrough]];
    default:
      failure.departures_help = false;
  }
  obstacles.Add(failure);
}

}  // namespace berth
