#include "core/inspect/stranding.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/fit/assignment.h"
#include "core/fit/card_rules.h"
#include "core/fit/cluster_rules.h"
#include "core/fit/host_rules.h"
#include "core/fit/sizing.h"
#include "core/model/interned.h"
#include "core/model/node_rules.h"
#include "core/model/quota.h"
#include "core/model/resources.h"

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
  return a.cards.front().vendor == b.cards.front().vendor &&
         a.cards.front().resource == b.cards.front().resource && a.card_filters == b.card_filters &&
         a.node_selector == b.node_selector && a.affinity == b.affinity &&
         a.tolerations == b.tolerations;
}

Shape OneCardOf(const Shape& shape) {
  Request request = *shape;
  request.launch = {};
  for (const auto& [resource, amount] : shape->launch.others()) {
    if (resource->role == Resource::Role::kDeviceCount) request.launch.Set(resource, 1);
  }
  for (CardDemand& demand : request.cards) {
    demand.count = 1;
    if (demand.resource.get() != nullptr) request.launch.Set(demand.resource, 1);
  }
  for (Interned<ClaimSpec>& claim : request.claims) {
    ClaimSpec spec = *claim;
    for (std::vector<DeviceRequest>& alternatives : spec.requests) {
      for (DeviceRequest& alternative : alternatives) alternative.count = 1;
    }
    claim = Interner<ClaimSpec>().Intern(std::move(spec));
  }
  return Interner<Request>().Intern(std::move(request));
}

}  // namespace

bool WouldSuit(const DeviceKind& kind, const CardDemand& demand, const Request& request,
               const Settings& settings) {
  if (demand.vendor != kind.vendor) return false;
  const Sizing sizing = Sizing::Of(demand, request.FilterFor(kind.vendor), kind,
                                   settings.vendors[kind.vendor].name());
  return sizing.code == kPasses && sizing.share.memory_mib <= kind.capacity.memory_mib;
}

std::vector<Shape> ProbesFor(const WorkloadHistogram& histogram) {
  std::vector<WorkloadHistogram::Entry> entries(histogram.entries().begin(),
                                                histogram.entries().end());
  std::erase_if(entries,
                [](const WorkloadHistogram::Entry& entry) { return entry.shape->cards.empty(); });
  std::ranges::stable_sort(entries, std::greater(), &WorkloadHistogram::Entry::weight);
  std::vector<Shape> probes;
  for (const WorkloadHistogram::Entry& entry : entries) {
    if (probes.size() == kMaxProbes) break;
    const auto is_alike = [&](const Shape& probe) {
      return GoesToSamePlaces(*probe, *entry.shape);
    };
    if (probes.size() < kCommonShapes || std::ranges::none_of(probes, is_alike)) {
      probes.push_back(entry.shape);
    }
  }
  return probes;
}

void StrandingCheck::CandidateRecorder::Rank(const NodeInfo& /*info*/, const CardDemand& /*demand*/,
                                             absl::Span<Candidate> candidates) const {
  for (const Candidate& candidate : candidates) devices_seen.push_back(candidate.device);
}

StrandingCheck::Probe::Probe(const Settings& settings, const Ledger& ledger, const Shape& shape,
                             const CardPolicy& policy)
    : pod{.request = shape},
      one_card_pod{.request = OneCardOf(shape)},
      whole(settings, Quota(), ClusterRules(), {&ledger}, pod, policy),
      one_card(settings, Quota(), ClusterRules(), {&ledger}, one_card_pod, policy) {}

StrandingCheck::StrandingCheck(const Settings& settings, const Ledger& ledger,
                               const std::vector<Shape>& probes)
    : settings_(settings) {
  for (const Shape& shape : probes) probes_.emplace_back(settings, ledger, shape, recorder_);
}

// Call only for a node that has a suitable card.
StrandingCheck::Cause StrandingCheck::ClassifyNode(const Probe& probe, const NodeInfo& info) const {
  if (probe.whole.CheckRoom(info) != nullptr) return kUsable;
  if (HostHasRoom(*probe.pod.request, settings_.reserves, info, nullptr))
    return Stranded::CAUSE_SCATTERED;
  const Resources& wanted = probe.pod.request->launch;
  if (wanted.cpu_millis > info.load().free_cpu_millis()) return Stranded::CAUSE_CPU;
  if (wanted.memory_bytes > info.load().free_memory_bytes()) return Stranded::CAUSE_MEMORY;
  const bool has_cards =
      std::ranges::all_of(probe.pod.request->cards, [&](const CardDemand& demand) {
        return demand.count <=
               std::ranges::count_if(info.load().devices, [](const DeviceLoad& card) {
                 return card.open() && FreePartOf(card) > 0;
               });
      });
  return has_cards ? Stranded::CAUSE_OTHER_RESOURCE : Stranded::CAUSE_SCATTERED;
}

void StrandingCheck::Try(const Probe& probe, const NodeInfo& info, Causes& causes) {
  if (!NodeAdmits(*probe.pod.request, info, nullptr)) return;
  for (size_t i = 0; i < causes.size(); ++i) {
    const auto suits = [&](const CardDemand& demand) {
      return WouldSuit(*info.load().devices[i].kind, demand, *probe.pod.request, settings_);
    };
    if (causes[i] == Stranded::CAUSE_MISMATCH &&
        std::ranges::any_of(probe.pod.request->cards, suits)) {
      causes[i] = Stranded::CAUSE_SLIVER;
    }
  }
  recorder_.devices_seen.clear();
  const Assignment* assignment = probe.one_card.CheckRoom(info);
  if (assignment == nullptr) return;
  // A policy is not asked when there is no choice.
  auto suitable = recorder_.devices_seen;
  for (const Assignment::Charge& charge : assignment->charges) suitable.push_back(charge.device);
  const Cause cause = ClassifyNode(probe, info);
  for (const int32_t card : suitable) Improve(causes[card], cause);
}

StrandingCheck::Causes StrandingCheck::Classify(const NodeInfo& info) {
  const bool takes_no_pods = info.node().cordoned || !info.node().fault.empty();
  Causes causes;
  for (const DeviceLoad& card : info.load().devices) {
    Cause& cause = causes.emplace_back(kUsable);
    if (FreePartOf(card) <= 0) continue;
    if (card.state != DeviceState::kInService) {
      cause = Stranded::CAUSE_OUT_OF_SERVICE;
    } else if (takes_no_pods) {
      cause = Stranded::CAUSE_NODE_CLOSED;
    } else if (!probes_.empty()) {
      cause = Stranded::CAUSE_MISMATCH;
    }
  }
  const auto is_settled = [](Cause cause) {
    return cause == kUsable || cause == Stranded::CAUSE_OUT_OF_SERVICE;
  };
  for (const Probe& probe : probes_) {
    if (takes_no_pods || std::ranges::all_of(causes, is_settled)) break;
    Try(probe, info, causes);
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
