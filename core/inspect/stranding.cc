#include "core/inspect/stranding.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/fit/node_rules.h"
#include "core/inspect/suitability.h"

namespace berth {
namespace {

using v1::Stranded;

constexpr size_t kCommonShapes = 16;
constexpr size_t kMaxProbes = 32;
constexpr Stranded::Cause kUsable = Stranded::CAUSE_UNSPECIFIED;

// How far a card with this cause is from being used.
int Remoteness(Stranded::Cause cause) {
  switch (cause) {
    case kUsable:
      return 0;
    case Stranded::CAUSE_CPU:
    case Stranded::CAUSE_MEMORY:
    case Stranded::CAUSE_OTHER_RESOURCE:
      return 1;
    case Stranded::CAUSE_SCATTERED:
      return 2;
    case Stranded::CAUSE_SLIVER:
      return 3;
    default:
      return 4;
  }
}

void Improve(Stranded::Cause& cause, Stranded::Cause other) {
  if (cause != Stranded::CAUSE_OUT_OF_SERVICE && Remoteness(other) < Remoteness(cause))
    cause = other;
}

bool GoesToSamePlaces(const Request& a, const Request& b) {
  return a.cards.front().vendor == b.cards.front().vendor && a.card_filters == b.card_filters &&
         a.node_selector == b.node_selector && a.affinity == b.affinity &&
         a.tolerations == b.tolerations;
}

}  // namespace

Probe::Probe(const Pod& like) : whole(like), one_card(like) {
  Request request = *like.request;
  request.launch = {};
  for (const auto& [resource, amount] : like.request->launch.others()) {
    if (resource->role == Resource::Role::kDeviceCount) request.launch.Set(resource, 1);
  }
  for (CardDemand& demand : request.cards) demand.count = 1;
  one_card.request = Interner<Request>().Intern(std::move(request));
}

std::vector<Probe> ProbesFor(const Mix& mix) {
  std::vector<Mix::Entry> entries(mix.entries().begin(), mix.entries().end());
  std::erase_if(entries, [](const Mix::Entry& entry) { return entry.shape->cards.empty(); });
  std::ranges::stable_sort(entries, std::greater(), &Mix::Entry::weight);
  std::vector<Probe> probes;
  for (const Mix::Entry& entry : entries) {
    if (probes.size() == kMaxProbes) break;
    const auto is_alike = [&](const Probe& probe) {
      return GoesToSamePlaces(*probe.whole.request, *entry.shape);
    };
    if (probes.size() < kCommonShapes || std::ranges::none_of(probes, is_alike)) {
      probes.emplace_back(Pod{.request = entry.shape});
    }
  }
  return probes;
}

void StrandingJudge::Witness::Rank(const NodeInfo& /*info*/, const CardDemand& /*demand*/,
                                   absl::Span<Candidate> candidates) const {
  for (const Candidate& candidate : candidates) offered.push_back(candidate.device);
}

StrandingJudge::StrandingJudge(const Settings& settings, absl::Span<const Probe> probes)
    : settings_(settings) {
  for (const Probe& probe : probes) fitters_.emplace_back(settings, probe, no_quota_, witness_);
}

bool StrandingJudge::AcceptsKind(const Request& request, const DeviceKind& kind) const {
  return std::ranges::any_of(request.cards, [&](const CardDemand& demand) {
    return WouldSuit(kind, demand, request, settings_);
  });
}

// For a node on which some card would do.
StrandingJudge::Cause StrandingJudge::JudgeNode(Fitters& fitters, const NodeInfo& info) const {
  if (fitters.whole.Fit(info, nullptr) != nullptr) return kUsable;
  if (HostHasRoom(fitters.request, settings_.reserves, info, nullptr))
    return Stranded::CAUSE_SCATTERED;
  const Resources& wanted = fitters.request.launch;
  if (wanted.cpu_millis > info.load().free_cpu_millis()) return Stranded::CAUSE_CPU;
  if (wanted.memory_bytes > info.load().free_memory_bytes()) return Stranded::CAUSE_MEMORY;
  const bool has_cards = std::ranges::all_of(fitters.request.cards, [&](const CardDemand& demand) {
    return demand.count <= std::ranges::count_if(info.load().devices, [](const DeviceLoad& card) {
             return card.open() && FreePartOf(card) > 0;
           });
  });
  return has_cards ? Stranded::CAUSE_OTHER_RESOURCE : Stranded::CAUSE_SCATTERED;
}

void StrandingJudge::Try(Fitters& fitters, const NodeInfo& info, Causes& causes) {
  if (!NodeAdmits(fitters.request, info, nullptr)) return;
  for (size_t i = 0; i < causes.size(); ++i) {
    if (causes[i] == Stranded::CAUSE_MISMATCH &&
        AcceptsKind(fitters.request, *info.load().devices[i].kind)) {
      causes[i] = Stranded::CAUSE_SLIVER;
    }
  }
  witness_.offered.clear();
  const Assignment* assignment = fitters.one_card.Fit(info, nullptr);
  if (assignment == nullptr) return;
  // A policy is not asked when there is no choice.
  auto suitable = witness_.offered;
  for (const Assignment::Pick& pick : assignment->picks) suitable.push_back(pick.device);
  const Cause cause = JudgeNode(fitters, info);
  for (const int32_t card : suitable) Improve(causes[card], cause);
}

StrandingJudge::Causes StrandingJudge::Judge(const NodeInfo& info) {
  const bool is_closed = info.node().cordoned || !info.fault().empty();
  Causes causes;
  for (const DeviceLoad& card : info.load().devices) {
    Cause& cause = causes.emplace_back(kUsable);
    if (FreePartOf(card) <= 0) continue;
    if (card.state != DeviceState::kInService) {
      cause = Stranded::CAUSE_OUT_OF_SERVICE;
    } else if (is_closed) {
      cause = Stranded::CAUSE_NODE_CLOSED;
    } else if (!fitters_.empty()) {
      cause = Stranded::CAUSE_MISMATCH;
    }
  }
  const auto is_settled = [](Cause cause) {
    return cause == kUsable || cause == Stranded::CAUSE_OUT_OF_SERVICE;
  };
  for (Fitters& fitters : fitters_) {
    if (is_closed || std::ranges::all_of(causes, is_settled)) break;
    Try(fitters, info, causes);
  }
  return causes;
}

google::protobuf::RepeatedPtrField<Stranded> StrandedCards::ToField() const {
  google::protobuf::RepeatedPtrField<Stranded> field;
  for (int cause = kUsable + 1; cause < Stranded::Cause_ARRAYSIZE; ++cause) {
    if (by_cause_[cause] <= 0) continue;
    Stranded& entry = *field.Add();
    entry.set_cause(static_cast<Stranded::Cause>(cause));
    entry.set_cards(by_cause_[cause]);
  }
  std::stable_sort(field.pointer_begin(), field.pointer_end(),
                   [](const Stranded* a, const Stranded* b) { return a->cards() > b->cards(); });
  return field;
}

}  // namespace berth
