#include "core/kube/pool_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "core/kube/annotations.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/claim_reader.h"
#include "core/kube/node_constraints.h"
#include "core/kube/pool_cards.h"
#include "core/model/object_key.h"

namespace berth {
namespace {

// Kubernetes' own limits.
constexpr int kMaxDevicesPerSlice = 128;
constexpr size_t kMaxCapacities = 32;

bool Refuses(const Taint& taint) {
  return taint.effect == "NoSchedule" || taint.effect == "NoExecute";
}

Taint ToTaint(const v1::Taint& object) { return {object.key(), object.value(), object.effect()}; }

// A protobuf map has no order.
std::vector<std::string_view> SortedKeys(const auto& map) {
  std::vector<std::string_view> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(key);
  std::ranges::sort(keys);
  return keys;
}

class PoolReader {
 public:
  PoolReader(absl::Span<const DeviceTaintRule* const> rules, Pool& pool)
      : rules_(rules), pool_(pool) {}

  CounterSets Read() && {
    for (const auto& slice : pool_.slices) ReadCounterSets(*slice);
    for (const auto& slice : pool_.slices) ReadDevices(*slice);
    const int64_t expected = pool_.slices.front()->spec().pool().resource_slice_count();
    // The counter sets that seem to be missing may be in a slice that is still to come.
    if (std::ssize(pool_.slices) != expected && (expected > 0 || !faults_.any())) {
      pool_.fault = absl::StrCat("pool ", pool_.key, ": has ", pool_.slices.size(),
                                 " ResourceSlices of generation ",
                                 pool_.slices.front()->spec().pool().generation(),
                                 ", and spec.pool.resourceSliceCount is ", expected,
                                 "; if that lasts, restart its driver");
    } else {
      pool_.fault = faults_.Describe("pool " + pool_.key);
    }
    return std::move(sets_);
  }

 private:
  void Fault(std::string_view field, const auto&... problem) {
    faults_.Add(absl::StrCat(path_, field), absl::StrCat(problem...));
  }

  void Unsupported(std::string_view field) {
    Fault(field, "is not supported; turn it off in the driver");
  }

  int64_t Millis(const google::protobuf::StringValue& text, std::string_view group,
                 std::string_view name) {
    return ReadMillis(
        text.value(), [&] { return absl::StrCat(path_, group, "[", name, "]"); }, faults_);
  }

  void Enter(const v1::ResourceSlice& slice, std::string_view list = "", int position = 0) {
    path_ = absl::StrCat("ResourceSlice ", slice.metadata().name(), ": spec.");
    if (!list.empty()) absl::StrAppend(&path_, list, "[", position, "].");
  }

  void ReadCounterSets(const v1::ResourceSlice& slice) {
    for (int i = 0; i < slice.spec().shared_counters_size(); ++i) {
      Enter(slice, "sharedCounters", i);
      const v1::CounterSet& set = slice.spec().shared_counters(i);
      const auto [entry, is_new] = sets_.try_emplace(set.name());
      if (!is_new) Fault("name", Quoted(set.name()), " is in the pool twice; rename one");
      for (const std::string_view name : SortedKeys(set.counters())) {
        entry->second[name] = static_cast<int32_t>(pool_.counters.size());
        pool_.counters.push_back(Millis(set.counters().at(name).value(), "counters", name));
      }
    }
  }

  // `object` is a slice's spec or a device. Null if it names no nodes.
  std::shared_ptr<const NodeScope> ReadScope(const auto& object) {
    const int ways = (object.node_name().empty() ? 0 : 1) + (object.has_node_selector() ? 1 : 0) +
                     (object.all_nodes() ? 1 : 0);
    NodeScope scope{object.node_name()};
    if (ways != 1) {
      Fault("nodeName", "one of nodeName, nodeSelector and allNodes is needed; write just one");
      if (ways == 0) return nullptr;
    }
    if (object.has_node_selector()) {
      scope.terms = ReadNodeSelector(object.node_selector(),
                                     path_ + "nodeSelector.nodeSelectorTerms", faults_);
      if (object.node_selector().node_selector_terms_size() != 1)
        Fault("nodeSelector.nodeSelectorTerms", "must have one term; merge them");
    }
    const auto is_same = [&](const std::shared_ptr<const NodeScope>& other) {
      return other->node == scope.node && other->terms == scope.terms;
    };
    const auto known = std::ranges::find_if(pool_.scopes, is_same);
    if (known != pool_.scopes.end()) return *known;
    pool_.is_wide = !pool_.scopes.empty() || scope.node.empty();
    return pool_.scopes.emplace_back(std::make_shared<NodeScope>(std::move(scope)));
  }

  void ReadDevices(const v1::ResourceSlice& slice) {
    const v1::ResourceSliceSpec& spec = slice.spec();
    Enter(slice);
    const auto& annotations = slice.metadata().annotations();
    if (const auto why = annotations.find(kUnreadableAnnotation); why != annotations.end())
      faults_.Add("ResourceSlice " + slice.metadata().name(), why->second);
    if (spec.driver().empty()) Fault("driver", "is missing; name the driver");
    if (!spec.skip_node_operations().empty()) Unsupported("skipNodeOperations");
    if (spec.devices_size() > kMaxDevicesPerSlice)
      Fault("devices", "has over ", kMaxDevicesPerSlice, " entries; split the slice");
    const std::shared_ptr<const NodeScope> common =
        spec.per_device_node_selection() ? nullptr : ReadScope(spec);
    for (int i = 0; i < std::min(spec.devices_size(), kMaxDevicesPerSlice); ++i) {
      Enter(slice, "devices", i);
      const v1::Device& object = spec.devices(i);
      auto scope = spec.per_device_node_selection() ? ReadScope(object) : common;
      if (scope == nullptr) continue;
      if (object.name().empty() ||
          !pool_.positions.try_emplace(object.name(), pool_.devices.size()).second) {
        Fault("name", Quoted(object.name()), " is empty or in the pool twice; rename the device");
        continue;
      }
      pool_.devices.push_back(ReadDevice(object));
      pool_.devices.back().scope = std::move(scope);
    }
  }

  PoolDevice ReadDevice(const v1::Device& object) {
    PoolDevice device{.object = &object,
                      .first_capacity = static_cast<int32_t>(pool_.counters.size())};
    pool_.has_binding_conditions |= !object.binding_conditions().empty();
    if (!object.node_allocatable_resources().empty()) Unsupported("nodeAllocatableResources");
    for (const v1::Taint& taint : object.taints()) device.taints.push_back(ToTaint(taint));
    for (const DeviceTaintRule* rule : rules_) {
      if (!rule->selector->has_device() || rule->selector->device() == object.name())
        device.taints.push_back(rule->taint);
    }
    std::erase_if(device.taints, std::not_fn(Refuses));
    if (object.capacity().size() > kMaxCapacities)
      Fault("capacity", "has over ", kMaxCapacities, " entries; remove some");
    for (const std::string_view name : SortedKeys(object.capacity())) {
      device.capacities.push_back(ReadCapacity(name, object.capacity().at(name)));
      pool_.counters.push_back(device.capacities.back().value);
    }
    for (const v1::DeviceCounterConsumption& use : object.consumes_counters())
      ReadConsumption(use, device);
    return device;
  }

  DeviceCapacity ReadCapacity(std::string_view name, const v1::DeviceCapacity& object) {
    const auto read = [&](const auto& text) { return Millis(text, "capacity", name); };
    DeviceCapacity capacity{.name = std::string(name), .value = read(object.value())};
    const std::string domain = pool_.driver + "/";
    capacity.alias = absl::StrContains(name, '/') ? std::string(absl::StripPrefix(name, domain))
                                                  : absl::StrCat(domain, name);
    const v1::CapacityRequestPolicy& policy = object.request_policy();
    capacity.by_default = policy.has_default_() ? read(policy.default_()) : capacity.value;
    for (const auto& text : policy.valid_values()) capacity.valid_values.push_back(read(text));
    std::ranges::sort(capacity.valid_values);
    const v1::CapacityRequestPolicyRange& range = policy.valid_range();
    if (range.has_min()) capacity.min = read(range.min());
    if (range.has_max()) capacity.max = read(range.max());
    if (range.has_step()) capacity.step = std::max<int64_t>(read(range.step()), 1);
    return capacity;
  }

  void ReadConsumption(const v1::DeviceCounterConsumption& use, PoolDevice& device) {
    if (!use.compatibility_groups().empty()) Unsupported("consumesCounters.compatibilityGroups");
    const auto set = sets_.find(use.counter_set());
    if (set == sets_.end()) {
      Fault("consumesCounters", "the pool has no counter set ", Quoted(use.counter_set()),
            "; add it to sharedCounters");
      return;
    }
    for (const std::string_view name : SortedKeys(use.counters())) {
      const auto counter = set->second.find(name);
      const auto is_same = [&](const auto& drawn) { return drawn.first == counter->second; };
      if (counter == set->second.end() || std::ranges::any_of(device.counters, is_same)) {
        Fault("consumesCounters", Quoted(name), " is named twice, or is not in set ",
              Quoted(use.counter_set()), "; name each of its counters once at most");
        continue;
      }
      device.counters.emplace_back(
          counter->second, Millis(use.counters().at(name).value(), "consumesCounters", name));
    }
  }

  absl::Span<const DeviceTaintRule* const> rules_;
  Pool& pool_;
  CounterSets sets_;
  Faults faults_;
  // Of the object that is being read.
  std::string path_;
};

size_t TypeHashOf(const PoolDevice& device, const Pool& pool) {
  size_t hash = absl::HashOf(device.is_shared(), pool.is_wide, device.whole.memory_mib,
                             device.whole.cores, device.counters.empty());
  if (device.card != PoolDevice::kNone) {
    const Pool::Card& card = pool.cards[device.card];
    hash = absl::HashOf(hash, card.device.kind, card.device_count);
  }
  for (const DeviceCapacity& c : device.capacities)
    hash = absl::HashOf(hash, c.name, c.alias, c.value, c.by_default, c.valid_values, c.min, c.max,
                        c.step);
  return hash;
}

}  // namespace

bool DeviceTaintRule::MayTaint(std::string_view pool_key) const {
  return selector != nullptr &&
         (!selector->has_driver() || selector->driver() == NamespaceOfKey(pool_key)) &&
         (!selector->has_pool() || selector->pool() == NameOfKey(pool_key));
}

DeviceTaintRule ReadTaintRule(const v1::DeviceTaintRule& object) {
  DeviceTaintRule rule{.taint = ToTaint(object.spec().taint())};
  if (object.spec().has_device_selector())
    rule.selector = std::make_shared<v1::DeviceTaintSelector>(object.spec().device_selector());
  return rule;
}

std::string PoolKeyOf(const v1::ResourceSlice& slice) {
  return absl::StrCat(slice.spec().driver(), "/", slice.spec().pool().name());
}

Pool ReadPool(absl::Span<const std::shared_ptr<const v1::ResourceSlice>> slices,
              absl::Span<const DeviceTaintRule* const> rules, Catalog& catalog) {
  const auto generation_of = [](const auto& slice) { return slice->spec().pool().generation(); };
  const int64_t latest = generation_of(std::ranges::max(slices, {}, generation_of));
  Pool pool{.key = PoolKeyOf(*slices.front()), .driver = slices.front()->spec().driver()};
  std::ranges::copy_if(slices, std::back_inserter(pool.slices),
                       [&](const auto& slice) { return generation_of(slice) == latest; });
  FindCards(PoolReader(rules, pool).Read(), catalog, pool);
  for (PoolDevice& device : pool.devices) device.type_hash = TypeHashOf(device, pool);
  return pool;
}

}  // namespace berth
