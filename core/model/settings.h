#ifndef BERTH_CORE_MODEL_SETTINGS_H_
#define BERTH_CORE_MODEL_SETTINGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "berth/v1/config.pb.h"
#include "core/model/batch.h"
#include "core/model/interned.h"
#include "core/model/policy_choice.h"
#include "core/model/resources.h"

namespace berth {

// How the resources with one name, or one prefix, count in a resource strategy.
struct StrategyRule {
  std::string name;
  bool is_prefix = false;
  bool most_allocated = false;
  int32_t weight = 1;
};

// A resource that pods should leave to others.
struct ScarceResource {
  Interned<Resource> resource;
  int32_t weight = 1;
};

struct StrategySettings {
  int32_t weight = 0;
  // The first match applies.
  std::vector<StrategyRule> rules;
  int32_t scarcity_weight = 0;
  std::vector<ScarceResource> scarce;
};

// What a node keeps free for each idle unit of an accelerator.
struct HostReserve {
  Interned<Resource> resource;
  double cpu_millis = 0;
  double memory_bytes = 0;
};

// The configuration, checked and with its defaults filled in.
struct Settings {
  // By VendorId.
  std::vector<v1::Vendor> vendors;
  NodePolicyChoice::Kind node_policy = NodePolicyChoice::Kind::kLookahead;
  CardPolicyChoice card_policy;
  StrategySettings strategy;
  std::vector<HostReserve> reserves;
  absl::Duration grant_lease;
  absl::Duration bind_grace;
  std::vector<QueueSpec> queues;
  bool preemption = true;
  bool preempt_foreign_pods = false;
  bool evict_empty_requests = false;
  double moves_per_minute = 0;
  absl::Duration hold_room_after;
  absl::Duration gang_start_timeout;
  absl::Duration usage_half_life;
};

}  // namespace berth

#endif  // BERTH_CORE_MODEL_SETTINGS_H_
