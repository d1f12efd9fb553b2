#include "core/kube/catalog.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_reader.h"
#include "core/kube/faults.h"
#include "core/kube/policy_names.h"
#include "core/kube/vendors.h"
#include "core/kube/workloads/kinds.h"

namespace berth {
namespace {

constexpr int32_t kDefaultStrategyWeight = 10;
constexpr int32_t kMaxStrategyWeight = 1'000'000;

template <typename Value>
Value NonNegativeOrOne(const google::protobuf::Map<std::string, Value>& map,
                       const std::string& key) {
  const auto found = map.find(key);
  return found != map.end() && found->second >= 0 ? found->second : 1;
}

int32_t CheckedWeight(int32_t weight, std::string_view key, Faults& faults) {
  if (weight > kMaxStrategyWeight) {
    faults.Add(absl::StrCat("resourceStrategyFit.", key),
               absl::StrCat(weight, " is too large; write at most ", kMaxStrategyWeight));
  }
  return weight;
}

std::vector<StrategyRule> ReadRules(const v1::ResourceStrategyFit& block, Faults& faults) {
  if (block.resources().empty()) return {{std::string(kCpu)}, {std::string(kMemory)}};
  std::vector<StrategyRule> rules;
  const absl::btree_map<std::string, v1::ResourceRule> by_name(block.resources().begin(),
                                                               block.resources().end());
  for (const auto& [pattern, rule] : by_name) {
    const std::string field = absl::StrCat("resourceStrategyFit.resources[", pattern, "]");
    std::string_view name = pattern;
    const bool is_prefix = absl::ConsumeSuffix(&name, "*");
    if (name.empty() || name.find('*') != std::string_view::npos) {
      faults.Add(field, "is not a name or a prefix; write one such as cpu or example.com/*");
    }
    const bool most =
        !rule.type().empty() && ParseStrategyType(rule.type(), field + ".type", faults);
    rules.push_back({std::string(name), is_prefix, most, std::max(rule.weight(), 1)});
  }
  std::ranges::stable_sort(rules, {}, [](const StrategyRule& rule) {
    return std::tuple(rule.is_prefix, -static_cast<int64_t>(rule.name.size()));
  });
  return rules;
}

StrategySettings ReadStrategy(const v1::ResourceStrategyFit& block, Names& names, Faults& faults) {
  StrategySettings strategy{.weight = kDefaultStrategyWeight, .rules = ReadRules(block, faults)};
  if (block.has_resource_strategy_fit_weight() && block.resource_strategy_fit_weight() >= 0) {
    strategy.weight =
        CheckedWeight(block.resource_strategy_fit_weight(), "resourceStrategyFitWeight", faults);
  }
  if (!block.sra().enable()) return strategy;
  strategy.scarcity_weight = CheckedWeight(std::max(block.sra().weight(), 0), "sra.weight", faults);
  for (const std::string& name : SplitList(block.sra().resources())) {
    strategy.scarce.push_back(
        {names.ResourceNamed(name), NonNegativeOrOne(block.sra().resource_weight(), name)});
  }
  return strategy;
}

std::vector<HostReserve> ReadReserves(const v1::Proportional& block, Names& names, Faults& faults) {
  std::vector<HostReserve> reserves;
  if (!block.enable()) return reserves;
  const auto ratio = [&](const std::string& key) {
    const double value = NonNegativeOrOne(block.resource_proportion(), key);
    if (!std::isfinite(value)) {
      faults.Add(absl::StrCat("resourceStrategyFit.proportional.resourceProportion[", key, "]"),
                 "is infinite; write a number");
    }
    return value;
  };
  for (const std::string& name : SplitList(block.resources())) {
    reserves.push_back(
        {names.ResourceNamed(name), 1e3 * ratio(name + ".cpu"), 1e9 * ratio(name + ".memory")});
  }
  return reserves;
}

absl::Duration ReadDuration(const google::protobuf::Duration& duration, std::string_view key,
                            Faults& faults) {
  const absl::Duration value =
      absl::Seconds(duration.seconds()) + absl::Nanoseconds(duration.nanos());
  if (value <= absl::ZeroDuration() || value > absl::Hours(24 * 365)) {
    faults.Add(key, "is out of range; write a duration above zero and up to a year, such as 5m");
  }
  return value;
}

}  // namespace

absl::StatusOr<Catalog> Catalog::FromConfig(const v1::Config& config) {
  Faults faults;
  Settings settings{.vendors = ResolveVendors(config, faults)};
  Names names(settings.vendors);
  settings.strategy = ReadStrategy(config.resource_strategy_fit(), names, faults);
  settings.reserves = ReadReserves(config.resource_strategy_fit().proportional(), names, faults);

  const bool strategy_scores =
      settings.strategy.weight > 0 || settings.strategy.scarcity_weight > 0;
  if (!config.node_policy().empty()) {
    settings.node_policy = ParseNodePolicy(config.node_policy(), "nodePolicy", faults);
  } else if (config.has_resource_strategy_fit() && strategy_scores) {
    settings.node_policy = NodePolicyChoice::Kind::kResourceStrategy;
  }
  if (!config.card_policy().empty()) {
    settings.card_policy = ParseCardPolicy(config.card_policy(), "cardPolicy", faults);
  }
  const auto duration = [&](bool is_set, const google::protobuf::Duration& value,
                            std::string_view key, int default_minutes) {
    return is_set ? ReadDuration(value, key, faults) : absl::Minutes(default_minutes);
  };
  settings.grant_lease = duration(config.has_grant_lease(), config.grant_lease(), "grantLease", 5);
  settings.bind_grace = duration(config.has_bind_grace(), config.bind_grace(), "bindGrace", 2);
  settings.hold_room_after =
      duration(config.has_hold_room_after(), config.hold_room_after(), "holdRoomAfter", 5);
  settings.gang_start_timeout =
      duration(config.has_gang_start_timeout(), config.gang_start_timeout(), "gangStartTimeout", 5);
  settings.usage_half_life = duration(config.has_usage_half_life(), config.usage_half_life(),
                                      "usageHalfLife", 7 * 24 * 60);
  settings.preemption = !config.has_preemption() || config.preemption();
  settings.preempt_foreign_pods = config.preempt_foreign_pods();
  settings.evict_empty_requests = config.evict_empty_requests();
  settings.moves_per_minute = config.has_moves_per_minute() ? config.moves_per_minute() : 10;
  if (!std::isfinite(settings.moves_per_minute) || settings.moves_per_minute < 0)
    faults.Add("movesPerMinute", "is out of range; write a number of zero or more");
  const absl::btree_map<std::string, v1::QueueSpec> queues(config.queues().begin(),
                                                           config.queues().end());
  for (const auto& [name, spec] : queues) {
    Faults own;
    const QueueSpec& queue = settings.queues.emplace_back(ReadQueue(name, spec, "", names, own));
    if (own.any()) faults.Add("queues", queue.fault);
  }
  CheckWorkloadKinds(config, faults);
  if (faults.any()) return absl::InvalidArgumentError(faults.Describe("configuration"));
  return Catalog{std::move(settings), std::move(names)};
}

}  // namespace berth
