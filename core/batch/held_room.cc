#include "core/batch/held_room.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/fit/fitter.h"
#include "core/fit/node_rules.h"

namespace berth {
namespace {

// On an emptied copy of a node, prefers the cards that are really the freest.
class FreestNow final : public CardPolicy {
 public:
  explicit FreestNow(const NodeBooks& real) : real_(real) {}

  void Rank(const NodeBooks& /*books*/, const CardDemand& /*demand*/,
            absl::Span<Candidate> candidates) const override {
    for (Candidate& candidate : candidates) {
      const DeviceLoad& device = real_.load().devices[candidate.device];
      candidate.rank =
          -static_cast<int64_t>(kMillisPerCard * device.kind->FractionTaken(device.used()));
    }
  }

 private:
  const NodeBooks& real_;
};

std::shared_ptr<const Pod> StandInFor(const Pod& pod) {
  auto stand_in = std::make_shared<Pod>(pod);
  stand_in->reserved = true;
  // Held room is not in use, so it must not make its queue look like a borrower.
  stand_in->batch.queue.clear();
  return stand_in;
}

NodeBooks CopyWithOnly(const NodeBooks& real, absl::FunctionRef<bool(const Pod&)> stays) {
  NodeBooks copy(real.id(), real.name());
  copy.SetNode(real.node());
  for (const auto& [pod, booking] : real.bookings()) {
    if (stays(*pod)) copy.Add(booking);
  }
  return copy;
}

// Fills each node in turn, as it would be with only the pods that stay.
std::optional<std::vector<Placed>> SeatOnCopies(const Context& context, const Unit& unit,
                                                const std::vector<NodeId>& nodes,
                                                absl::FunctionRef<bool(const Pod&)> stays) {
  const Quota no_quota;
  Shortfall shortfall = unit.shortfall;
  std::vector<const Member*> left = unit.candidates;
  std::vector<Placed> places;
  for (const NodeId node : nodes) {
    const NodeBooks& real = context.ledger.books(node);
    const FreestNow policy(real);
    std::optional<NodeBooks> copy;
    const Request* misfit = nullptr;
    std::erase_if(left, [&](const Member* member) {
      const Pod& pod = *member->pod;
      if (pod.request.get() == misfit || shortfall.missing() <= 0 || !shortfall.Needs(pod))
        return false;
      const Assignment* assignment = nullptr;
      Fitter fitter(context.settings, pod, no_quota, policy);
      if (NodeAdmits(*pod.request, real, nullptr) && !member->RulesOut(real)) {
        if (!copy) copy = CopyWithOnly(real, stays);
        assignment = fitter.Fit(*copy, nullptr);
      }
      if (assignment == nullptr) {
        misfit = pod.request.get();
        return false;
      }
      places.push_back({node, MakeBooking(StandInFor(pod), *copy, *assignment)});
      copy->Add(places.back().booking);
      shortfall.Count(pod, 1);
      return true;
    });
    if (shortfall.missing() <= 0) return places;
  }
  return std::nullopt;
}

absl::Time OpenUntil(const Context& context, const Unit& unit, const std::vector<Placed>& places) {
  std::vector<NodeId> nodes;
  absl::Time last_due = context.now;
  for (const Placed& place : places) {
    if (!nodes.empty() && nodes.back() == place.node) continue;
    nodes.push_back(place.node);
    for (const auto& [pod, booking] : context.ledger.books(place.node).bookings()) {
      if (pod->batch.due != absl::InfiniteFuture()) last_due = std::max(last_due, pod->batch.due);
    }
  }
  const auto has_no_limit = [](const Pod& pod) { return !pod.batch.max_runtime; };
  return SeatOnCopies(context, unit, nodes, has_no_limit) ? last_due : absl::InfiniteFuture();
}

}  // namespace

std::optional<HeldRoom> PlanHeldRoom(const Context& context, const Unit& unit,
                                     const std::vector<const Domain*>& domains) {
  const Ledger& ledger = context.ledger;
  const Pod& first = *unit.claimant.pod;
  const auto stays = [&](const Pod& pod) {
    return pod.batch.permanent || (!first.batch.gang.empty() && pod.batch.gang == first.batch.gang);
  };
  for (const Domain* domain : domains) {
    std::vector<NodeId> nodes =
        domain != nullptr ? *domain : std::vector<NodeId>(ledger.id_limit());
    if (domain == nullptr) std::iota(nodes.begin(), nodes.end(), 0);
    std::ranges::stable_sort(nodes, std::greater(), [&](NodeId node) {
      return std::tuple(ledger.headroom(node).free_card_millis, ledger.headroom(node).cpu_millis);
    });
    std::optional<std::vector<Placed>> places = SeatOnCopies(context, unit, nodes, stays);
    if (!places) continue;
    const absl::Time open_until = OpenUntil(context, unit, *places);
    return HeldRoom{first.batch.gang.empty() ? first.key : first.batch.gang, unit.claimant.priority,
                    *std::move(places), open_until};
  }
  return std::nullopt;
}

}  // namespace berth
