#include "core/fit/node_rules.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/ledger/usage.h"

namespace berth {
namespace {

using v1::Obstacle;

bool Tolerates(const Request& request, const Taint& taint) {
  return std::ranges::any_of(request.tolerations, [&](const Toleration& toleration) {
    return (toleration.key.empty() || toleration.key == taint.key) &&
           (toleration.effect.empty() || toleration.effect == taint.effect) &&
           (!toleration.value || *toleration.value == taint.value);
  });
}

bool Selects(const Request& request, const Node& node) {
  if (!Matches(request.node_selector, node.labels)) return false;
  return !request.affinity || std::ranges::any_of(*request.affinity, [&](const AffinityTerm& term) {
    return Matches(term.on_labels, node.labels) &&
           std::ranges::all_of(term.on_name,
                               [&](const Requirement& test) { return test.Accepts(node.name); });
  });
}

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

bool CouldEverAdmit(const Request& request, const Node& node) {
  return Selects(request, node) && std::ranges::all_of(node.taints, [&](const Taint& taint) {
           // Kubernetes sets these for as long as a node is cordoned, not ready or under pressure.
           return taint.key.starts_with("node.kubernetes.io/") || Tolerates(request, taint);
         });
}

bool NodeAdmits(const Request& request, const NodeInfo& info, Obstacles* obstacles) {
  static const auto& cordon = *new Taint{"node.kubernetes.io/unschedulable", "", "NoSchedule"};
  const auto refuse = [&](Obstacle::Code code, std::string_view subject = "") {
    if (obstacles != nullptr) obstacles->Add({code, info.name(), "", subject});
    return false;
  };
  const Node& node = info.node();
  if (!info.present()) return false;
  if (!info.node().fault.empty()) return refuse(Obstacle::CODE_NODE_SET_ASIDE, info.node().fault);
  if (!Selects(request, node)) return refuse(Obstacle::CODE_NODE_NOT_SELECTED);
  if (node.cordoned && !Tolerates(request, cordon)) return refuse(Obstacle::CODE_NODE_CORDONED);
  for (const Taint& taint : node.taints) {
    if (Tolerates(request, taint)) continue;
    if (obstacles == nullptr) return false;
    return refuse(
        Obstacle::CODE_NODE_TAINTED,
        absl::StrCat(taint.key, taint.value.empty() ? "" : "=", taint.value, ":", taint.effect));
  }
  return true;
}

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
    check(resource->name, amount, limit.value_or(0), used.Get(*resource));
  }
  return fits && (reserves.empty() || LeavesReserves(request, reserves, info, obstacles));
}

Headroom LeastHeadroom(const Request& request) {
  Headroom least{request.launch.cpu_millis, request.launch.memory_bytes};
  for (const CardDemand& demand : request.cards) {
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
