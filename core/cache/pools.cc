#include "core/cache/pools.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "core/cache/selectors.h"
#include "core/cache/stored_object.h"
#include "core/cache/usage_history.h"
#include "core/kube/node_reader.h"
#include "core/kube/pool_reader.h"
#include "google/protobuf/util/message_differencer.h"

namespace berth {
namespace {

// A device keeps its id, and so its verdicts, while it stays as it is. Adds the ids of the others
// to `dropped`, and returns whether any device got a new one.
bool AssignIds(const Pool* before, Pool* after, DraState& dra, std::vector<int32_t>& dropped) {
  absl::flat_hash_set<int32_t> kept;
  bool has_new = false;
  for (PoolDevice& device :
       after == nullptr ? absl::Span<PoolDevice>() : absl::MakeSpan(after->devices)) {
    const PoolDevice* old = before == nullptr ? nullptr : before->Find(device.name());
    if (old != nullptr &&
        (old->object == device.object ||
         google::protobuf::util::MessageDifferencer::Equals(*old->object, *device.object))) {
      device.id = old->id;
      kept.insert(old->id);
      continue;
    }
    has_new = true;
    if (dra.free_device_ids->empty()) dra.free_device_ids.Edit().push_back(dra.device_ids++);
    device.id = dra.free_device_ids->back();
    dra.free_device_ids.Edit().pop_back();
  }
  if (before == nullptr) return has_new;
  for (const PoolDevice& device : before->devices) {
    if (!kept.contains(device.id)) dropped.push_back(device.id);
  }
  return has_new;
}

// Adds the names in its scopes to `nodes`. "" stands for any node.
void IndexByNode(const Pool* pool, int sign, DraState& dra, absl::btree_set<std::string>& nodes) {
  if (pool == nullptr) return;
  for (const std::shared_ptr<const NodeScope>& scope : pool->scopes) {
    nodes.insert(scope->node);
    absl::btree_set<std::string>& keys = dra.pools_by_node.Edit(scope->node);
    keys.erase(pool->key);
    if (sign > 0) keys.insert(pool->key);
    if (keys.empty()) dra.pools_by_node.Erase(scope->node);
  }
}

// Null if no slice names it.
std::shared_ptr<Pool> Build(const std::string& key, ClusterState& state) {
  const auto* slices = state.dra.slices.Find(key);
  if (slices == nullptr) return nullptr;
  std::vector<const DeviceTaintRule*> rules;
  for (const auto& [name, rule] : *state.dra.taint_rules) {
    if (rule.MayTaint(key)) rules.push_back(&rule);
  }
  const auto objects = std::views::values(*slices);
  return std::make_shared<Pool>(
      ReadPool(std::vector(objects.begin(), objects.end()), rules, state.catalog));
}

void RereadNodes(const absl::btree_set<std::string>& names, ClusterState& state) {
  const auto& sent = state.SentOf("Node");
  const std::vector<std::string> nodes =
      names.contains("") ? sent.SortedKeys([](const SentObject&) { return true; })
                         : std::vector(names.begin(), names.end());
  for (const std::string& name : nodes) {
    const std::optional<NodeId> id = state.ledger.FindPresent(name);
    if (!id) continue;
    const v1::Node object = StoredNode(sent.Find(name)->stored);
    Faults faults;
    NoteUnreadable(object.metadata(), faults);
    state.ledger.SetNode(ReadNode(object, PoolsNear(name, state.dra), state.catalog, faults));
    state.usage.Edit().RecountNode(*id, state);
  }
}

}  // namespace

void UpdateSlice(const std::string& name, const v1::ResourceSlice* object, Faults& /*faults*/,
                 ClusterState& state) {
  DraState& dra = state.dra;
  if (const std::string* key = dra.pool_of_slice.Find(name)) {
    dra.outdated_pools.Edit().insert(*key);
    dra.slices.Edit(*key).erase(name);
    if (dra.slices.Find(*key)->empty()) dra.slices.Erase(*key);
    dra.pool_of_slice.Erase(name);
  }
  if (object == nullptr) return;
  const std::string key = dra.pool_of_slice.Edit(name) = PoolKeyOf(*object);
  dra.slices.Edit(key)[name] = std::make_shared<v1::ResourceSlice>(*object);
  dra.outdated_pools.Edit().insert(key);
}

void UpdateTaintRule(const std::string& name, const v1::DeviceTaintRule* object, Faults& /*faults*/,
                     ClusterState& state) {
  DraState& dra = state.dra;
  const DeviceTaintRule before = std::exchange(
      dra.taint_rules.Edit()[name], object == nullptr ? DeviceTaintRule() : ReadTaintRule(*object));
  const DeviceTaintRule& after = dra.taint_rules->at(name);
  dra.pools.ForEach([&](const std::string& key, const auto& /*pool*/) {
    if (before.MayTaint(key) || after.MayTaint(key)) dra.outdated_pools.Edit().insert(key);
  });
  if (object == nullptr) dra.taint_rules.Edit().erase(name);
}

bool RebuildPools(ClusterState& state) {
  DraState& dra = state.dra;
  if (dra.outdated_pools->empty()) return false;
  absl::btree_set<std::string> nodes;
  std::vector<int32_t> dropped;
  bool has_new_devices = false;
  for (const std::string& key : std::exchange(dra.outdated_pools.Edit(), {})) {
    const std::shared_ptr<Pool> after = Build(key, state);
    const std::shared_ptr<const Pool> before = std::exchange(dra.pools.Edit(key), after);
    if (after == nullptr) dra.pools.Erase(key);
    has_new_devices |= AssignIds(before.get(), after.get(), dra, dropped);
    IndexByNode(before.get(), -1, dra, nodes);
    IndexByNode(after.get(), 1, dra, nodes);
    state.ledger.SetPool(key, after);
  }
  ++dra.pools_version;
  ForgetDevices(dropped, state);
  if (has_new_devices) EvaluateAllAgain(dra);
  RereadNodes(nodes, state);
  return true;
}

std::vector<std::shared_ptr<const Pool>> PoolsNear(std::string_view node, const DraState& dra) {
  std::vector<std::shared_ptr<const Pool>> pools;
  for (const std::string_view name : {node, std::string_view()}) {
    const absl::btree_set<std::string>* keys = dra.pools_by_node.Find(name);
    if (keys == nullptr) continue;
    for (const std::string& key : *keys) pools.push_back(*dra.pools.Find(key));
  }
  std::ranges::sort(pools);
  pools.erase(std::ranges::unique(pools).begin(), pools.end());
  return pools;
}

}  // namespace berth
