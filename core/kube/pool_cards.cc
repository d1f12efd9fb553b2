#include "core/kube/pool_cards.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "core/kube/vendors.h"
#include "core/model/object_key.h"

namespace berth {
namespace {

// DRA sets no limit on the shares of a device.
constexpr int32_t kUnlimitedSlots = 1 << 20;

std::optional<VendorId> VendorOf(std::string_view driver, absl::Span<const v1::Vendor> vendors) {
  std::optional<VendorId> by_prefix;
  for (size_t id = 0; id < vendors.size(); ++id) {
    for (std::string_view name : vendors[id].dra_drivers()) {
      if (name == driver) return id;
      if (!by_prefix && absl::ConsumeSuffix(&name, "*") && driver.starts_with(name)) by_prefix = id;
    }
  }
  return by_prefix;
}

int64_t InMib(int64_t millis) {
  return std::min<int64_t>(millis / kMillisPerUnit >> 20, kMaxDeviceMemoryMib);
}

int32_t FindCapacity(const PoolDevice& device, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find_if(device.capacities, [&](const DeviceCapacity& other) {
      return other.name == name || other.alias == name;
    });
    if (found != device.capacities.end()) return found - device.capacities.begin();
  }
  return PoolDevice::kNone;
}

// Works out one card from the devices that are its parts.
class CardBuilder {
 public:
  CardBuilder(const Pool& pool, std::vector<PoolDevice*> parts)
      : pool_(pool), parts_(std::move(parts)) {}

  Pool::Card Build(const CounterSets& sets, DeviceKind kind, Names& names) && {
    const PoolDevice& first = *parts_.front();
    for (PoolDevice* part : parts_) {
      part->memory = FindCapacity(*part, {"memory"});
      part->cores = FindCapacity(*part, {"cores", "compute", "shares"});
      part->whole.slots = 1;
      if (part->memory != PoolDevice::kNone)
        part->whole.memory_mib = InMib(part->capacities[part->memory].value);
      kind.capacity.memory_mib += part->whole.memory_mib;
      kind.capacity.slots += 1;
      kind.shared |= part->is_shared();
    }
    if (!first.counters.empty()) {
      CutBy(sets.at(first.object->consumes_counters(0).counter_set()), kind);
    } else if (parts_.size() == 1 && (!kind.shared || first.cores != PoolDevice::kNone)) {
      kind.capacity.cores = parts_.front()->whole.cores = kWholePercent;
    }
    kind.capacity.memory_mib = std::min<int64_t>(kind.capacity.memory_mib, kMaxDeviceMemoryMib);
    if (kind.shared) kind.capacity.slots = kUnlimitedSlots;
    kind.model = Text({"productName", "model"});
    return {first.scope->node,
            {.id = Text({"parentUUID", "uuid"}),
             .kind = names.InternKind(std::move(kind)),
             .numa = NumaNode(),
             .state = State()},
            static_cast<int32_t>(parts_.size())};
  }

 private:
  using Counters = CounterSets::mapped_type;

  // The first of these attributes that any part has.
  std::string Text(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      for (const PoolDevice* part : parts_) {
        if (std::string text = TextOf(*part, name); !text.empty()) return text;
      }
    }
    return "";
  }

  std::string TextOf(const PoolDevice& device, std::string_view name) const {
    const v1::DeviceAttribute* value =
        FindAttribute(*device.object, pool_.driver, absl::StrCat(pool_.driver, "/", name));
    return value == nullptr ? "" : value->string();
  }

  int32_t NumaNode() const {
    const v1::DeviceAttribute* value =
        FindAttribute(*parts_.front()->object, pool_.driver, "resource.kubernetes.io/numaNode");
    return value == nullptr ? 0 : std::clamp<int64_t>(value->int_(), 0, kMaxNumaNode);
  }

  DeviceState State() const {
    if (!pool_.fault.empty()) return DeviceState::kUnadvertised;
    const auto is_tainted = [](const PoolDevice* part) { return !part->taints.empty(); };
    return std::ranges::all_of(parts_, is_tainted) ? DeviceState::kUnhealthy
                                                   : DeviceState::kInService;
  }

  // The counters that stand for one slice each, in order. None if there are too many.
  std::vector<int32_t> ListSlices(const Counters& set) const {
    std::vector<std::tuple<size_t, std::string_view, int32_t>> found;
    for (const auto& [name, counter] : set) {
      if (absl::StrContainsIgnoreCase(name, "slice") && pool_.counters[counter] == kMillisPerUnit)
        found.emplace_back(name.size(), name, counter);
    }
    if (found.size() > kMaxSlices) return {};
    std::ranges::sort(found);
    const auto counters = std::views::elements<2>(found);
    return {counters.begin(), counters.end()};
  }

  // The parts overlap, and the set says how. Without its memory, cores measure their sizes.
  void CutBy(const Counters& set, DeviceKind& kind) {
    const std::vector<int32_t> slices = ListSlices(set);
    const auto memory = set.find("memory");
    const int32_t of_memory = memory == set.end() ? PoolDevice::kNone : memory->second;
    kind.capacity.memory_mib =
        of_memory == PoolDevice::kNone ? 0 : InMib(pool_.counters[of_memory]);
    kind.capacity.slices = SliceRange(0, static_cast<int>(slices.size()));
    for (PoolDevice* part : parts_) {
      double largest_part = 0;
      for (const auto& [counter, amount] : part->counters) {
        if (counter == of_memory) part->whole.memory_mib = InMib(amount);
        const auto slice = std::ranges::find(slices, counter);
        if (slice != slices.end() && amount > 0)
          part->whole.slices |= 1 << (slice - slices.begin());
        if (amount > 0)
          largest_part =
              std::max(largest_part, std::min(1.0 * amount / pool_.counters[counter], 1.0));
      }
      if (!slices.empty()) largest_part = 1.0 * std::popcount(part->whole.slices) / slices.size();
      if (of_memory != PoolDevice::kNone) continue;
      kind.capacity.memory_mib = std::max(kind.capacity.memory_mib, part->whole.memory_mib);
      kind.capacity.cores = kWholePercent;
      part->whole.cores = static_cast<int32_t>(kWholePercent * largest_part);
    }
    if (!slices.empty()) kind.profiles = ListProfiles();
  }

  Profiles ListProfiles() const {
    absl::btree_map<std::tuple<int64_t, int32_t, int>, Profile> by_size;
    for (const PoolDevice* part : parts_) {
      const Share& share = part->whole;
      if (share.slices == 0) continue;
      Profile& profile = by_size[{share.memory_mib, share.cores, std::popcount(share.slices)}];
      if (profile.placements.empty()) profile.name = TextOf(*part, "profile");
      profile.share = {share.memory_mib, share.cores, share.slots};
      if (std::ranges::count(profile.placements, share.slices) == 0)
        profile.placements.push_back(share.slices);
    }
    std::vector<Profile> profiles;
    profiles.reserve(by_size.size());
    for (auto& [size, profile] : by_size) {
      if (profile.name.empty()) profile.name = absl::StrCat(std::get<2>(size), " slices");
      std::ranges::sort(profile.placements);
      profiles.push_back(std::move(profile));
    }
    return Profiles(std::move(profiles));
  }

  const Pool& pool_;
  const std::vector<PoolDevice*> parts_;
};

// What the parts of one card have in common: a counter set, a parent, or else the device's name.
std::pair<int, std::string> CardOf(const PoolDevice& device, const Pool& pool) {
  if (!device.counters.empty()) return {0, device.object->consumes_counters(0).counter_set()};
  const v1::DeviceAttribute* parent =
      FindAttribute(*device.object, pool.driver, pool.driver + "/parentUUID");
  return parent != nullptr ? std::pair(1, parent->string()) : std::pair(2, device.name());
}

}  // namespace

void FindCards(const CounterSets& sets, Catalog& catalog, Pool& pool) {
  const std::optional<VendorId> vendor = VendorOf(pool.driver, catalog.settings.vendors);
  if (!vendor) return;
  absl::flat_hash_map<std::pair<std::string_view, std::pair<int, std::string>>, size_t> positions;
  std::vector<std::pair<std::string, std::vector<PoolDevice*>>> cards;
  for (PoolDevice& device : pool.devices) {
    const auto card = CardOf(device, pool);
    if (device.scope->node.empty() || (card.first == 0 && !sets.contains(card.second))) continue;
    device.card = positions.try_emplace({device.scope->node, card}, cards.size()).first->second;
    if (device.card == std::ssize(cards)) cards.emplace_back().first = card.second;
    cards[device.card].second.push_back(&device);
  }
  const DeviceKind kind{.vendor = *vendor,
                        .hardware = HardwareOf(*vendor, catalog.settings.vendors),
                        .driver = pool.driver};
  for (auto& [name, parts] : cards) {
    Pool::Card card = CardBuilder(pool, std::move(parts)).Build(sets, kind, catalog.names);
    if (card.device.id.empty()) card.device.id = absl::StrCat(NameOfKey(pool.key), "/", name);
    pool.cards.push_back(std::move(card));
  }
}

void AddPools(std::vector<std::shared_ptr<const Pool>> pools, Node& node) {
  std::ranges::sort(pools, {}, [](const std::shared_ptr<const Pool>& pool) {
    return std::tuple(pool->has_binding_conditions, NamespaceOfKey(pool->key),
                      NameOfKey(pool->key));
  });
  int32_t index = 0;
  for (std::shared_ptr<const Pool>& pool : pools) {
    absl::flat_hash_set<const NodeScope*> scopes;
    for (const std::shared_ptr<const NodeScope>& scope : pool->scopes) {
      if (scope->Includes(node)) scopes.insert(scope.get());
    }
    if (scopes.empty()) continue;
    PoolView& view = node.pools.emplace_back(std::move(pool));
    for (int32_t i = 0; i < std::ssize(view.pool->devices); ++i) {
      if (scopes.contains(view.pool->devices[i].scope.get())) view.devices.push_back(i);
    }
    for (const Pool::Card& card : view.pool->cards) {
      const bool is_here = card.node == node.name && node.devices.size() < kMaxDevicesPerNode;
      view.cards.push_back(is_here ? static_cast<int32_t>(node.devices.size()) : PoolDevice::kNone);
      if (!is_here) continue;
      Device& device = node.devices.emplace_back(card.device);
      device.index = device.minor = index++;
    }
  }
}

}  // namespace berth
