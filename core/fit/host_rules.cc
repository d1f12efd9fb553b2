#include "core/fit/host_rules.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "berth/v1/refusal.pb.h"
#include "core/ledger/usage.h"
#include "core/model/card_demand.h"
#include "core/model/pool.h"
#include "core/model/resources.h"

namespace berth {
namespace {

using v1::Obstacle;

bool LeavesReserves(const Request& request, absl::Span<const HostReserve> reserves,
                    const NodeInfo& info, Obstacles* obstacles) {
  if (std::ranges::any_of(reserves, [&](const HostReserve& reserve) {
        return request.launch.Get(*reserve.resource) > 0;
      })) {
    return true;
  }
  const auto leaves = [&](std::string_view name, int64_t wanted, int64_t free, double kept) {
    const double spare = std::floor(free - kept);
    if (kept == 0 || wanted <= spare) return true;
    if (obstacles != nullptr) {
      obstacles->Add({Obstacle::CODE_RESOURCE_KEPT, info.name(), "", name, wanted,
                      static_cast<int64_t>(std::max(spare, 0.0))});
    }
    return false;
  };
  const NodeLoad& load = info.load();
  return std::ranges::all_of(reserves, [&](const HostReserve& reserve) {
    const double idle = UsageOf(load, *reserve.resource).idle;
    return leaves(kCpu, request.launch.cpu_millis, load.free_cpu_millis(),
                  idle * reserve.cpu_millis) &&
           leaves(kMemory, request.launch.memory_bytes, load.free_memory_bytes(),
                  idle * reserve.memory_bytes);
  });
}

}  // namespace

bool HostHasRoom(const Request& request, absl::Span<const HostReserve> reserves,
                 const NodeInfo& info, Obstacles* obstacles) {
  const Resources& wanted = request.launch;
  const Resources& total = info.load().allocatable;
  const Resources& used = info.load().used;
  bool fits = true;
  const auto check = [&](std::string_view name, int64_t amount, int64_t limit, int64_t taken) {
    if (amount == 0 || amount <= limit - taken) return;
    fits = false;
    if (obstacles != nullptr) {
      obstacles->Add({Obstacle::CODE_RESOURCE_SHORT, info.name(), "", name, amount, limit - taken,
                      amount <= limit});
    }
  };
  check(kCpu, wanted.cpu_millis, total.cpu_millis, used.cpu_millis);
  check(kMemory, wanted.memory_bytes, total.memory_bytes, used.memory_bytes);
  check(kPods, wanted.pods, total.pods, used.pods);
  for (const auto& [resource, amount] : wanted.others()) {
    const std::optional<int64_t> limit = total.Find(*resource);
    if (!limit && resource->BelongsToVendor()) continue;
    if (!request.claims.empty() && IsServedByDra(request, *resource, info.node())) continue;
    check(resource->name, amount, limit.value_or(0), used.Get(*resource));
  }
  return fits && (reserves.empty() || LeavesReserves(request, reserves, info, obstacles));
}

Headroom LeastHeadroom(const Request& request) {
  Headroom least{request.launch.cpu_millis, request.launch.memory_bytes};
  for (const CardDemand& demand : request.cards) {
    if (demand.certainty != CardDemand::Certainty::kRoom) continue;
    least.vendors |= Headroom::BitOf(demand.vendor);
    if (demand.IsWholeCard()) {
      least.idle_cards = std::max<int32_t>(least.idle_cards, demand.count);
    } else if (demand.memory_mib > 0) {
      least.card_memory_mib = std::max(least.card_memory_mib, demand.memory_mib);
    } else {
      least.card_memory_percent =
          std::max<int32_t>(least.card_memory_percent, demand.memory_percent);
    }
  }
  return least;
}

}  // namespace berth
