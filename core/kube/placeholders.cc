#include "core/kube/placeholders.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/kube/json_annotations.h"
#include "core/kube/soft_split.h"
#include "re2/re2.h"

namespace berth {
namespace {

// One seat, with what the node and the pod say of it.
struct Held {
  const DeviceShare* device_share;
  const Device* device;
  // The size that the container named, or zero.
  int32_t size;

  const Profile& profile() const {
    static const auto& none = *new Profile();
    const Profile* profile = device->kind->profiles.Of(device_share->share);
    return profile == nullptr ? none : *profile;
  }
};

struct Facts : GrantFacts {
  std::vector<Held> held;
};

// A member of a JSON object, after a comma. Go leaves out a zero.
std::string UnlessZero(std::string_view key, int64_t value) {
  return value == 0 ? "" : absl::StrCat(",\"", key, "\":", value);
}

std::string InBrackets(const std::vector<std::string>& items) {
  return absl::StrCat("[", absl::StrJoin(items, ","), "]");
}

std::string LastIndexes(const Facts& facts) {
  std::vector<int32_t> indexes;
  for (const Held& held : facts.held) {
    if (held.device_share->container == facts.held.back().device_share->container) {
      indexes.push_back(held.device->index);
    }
  }
  return absl::StrJoin(indexes, ",");
}

std::string AscendTemplates(const Facts& facts) {
  const bool is_soft = WantsSoftSplit(facts.allocation.pod->meta.annotations, facts.vendor);
  const auto& sizes = facts.vendor.memory_sizes().sizes();
  std::vector<std::string> items;
  items.reserve(facts.held.size());
  for (const Held& held : facts.held) {
    const Share& share = held.device_share->share;
    const auto size = std::ranges::find(sizes, share.memory_mib, &v1::MemorySize::memory);
    const bool is_named = !is_soft && size != sizes.end() && !size->name().empty();
    items.push_back(absl::StrCat(R"({"UUID":)", JsonString(held.device->id),
                                 is_named ? R"(,"temp":)" + JsonString(size->name()) : "",
                                 UnlessZero("memory", share.memory_mib),
                                 UnlessZero("core", share.cores), "}"));
  }
  return InBrackets(items);
}

std::string MetaxShares(const Facts& facts) {
  std::vector<std::vector<std::string>> by_container(facts.allocation.pod->containers.size());
  for (const Held& held : facts.held) {
    by_container[held.device_share->container].push_back(
        absl::StrCat(R"({"uuid":)", JsonString(held.device->id),
                     UnlessZero("compute", held.device_share->share.cores),
                     UnlessZero("vRam", held.device_share->share.memory_mib), "}"));
  }
  std::vector<std::string> lists(by_container.size());
  std::ranges::transform(by_container, lists.begin(), InBrackets);
  return InBrackets(lists);
}

std::string EnflameProfiles(const Facts& facts) {
  absl::btree_map<std::string, std::string> by_name;
  for (const Held& held : facts.held) {
    const Profile& profile = held.profile();
    by_name[JsonString(facts.allocation.pod->containers[held.device_share->container].name)] =
        absl::StrCat(R"({"allocated":false,"request":)", profile.size, R"(,"profileID":)",
                     JsonString(profile.id), R"(,"profileName":)", JsonString(profile.name), "}");
  }
  return absl::StrCat("{", absl::StrJoin(by_name, ",", absl::PairFormatter(":")), "}");
}

// Devices for a container that counts those, and otherwise cores, numbered across the node.
std::string NeuronIds(const Facts& facts) {
  std::vector<int32_t> ids;
  for (const auto& [device_share, device, size] : facts.held) {
    if (size == 0) ids.push_back(device->index);
    const int first = device->index * device->kind->capacity.cores;
    for (int i = 0; i < size; ++i)
      ids.push_back(first + std::countr_zero(device_share->share.slices) + i);
  }
  return absl::StrJoin(ids, ",");
}

std::string SlicedResource(const Facts& facts) {
  const bool is_used = std::ranges::any_of(facts.held, [](const Held& h) { return h.size > 0; });
  return is_used ? facts.vendor.cores_resource() : "";
}

using Placeholder = std::pair<std::string_view, std::string (*)(const Facts&)>;

constexpr Placeholder kPlaceholders[] = {
    {"{node}", [](const Facts& f) { return f.node.name; }},
    {"{seconds}", [](const Facts& f) { return absl::StrCat(absl::ToUnixSeconds(f.granted)); }},
    {"{nanoseconds}", [](const Facts& f) { return absl::StrCat(absl::ToUnixNanos(f.granted)); }},
    {"{index}", [](const Facts& f) { return absl::StrCat(f.held[0].device->index); }},
    {"{minor}", [](const Facts& f) { return absl::StrCat(f.held[0].device->minor); }},
    {"{cores}", [](const Facts& f) { return absl::StrCat(f.held[0].device_share->share.cores); }},
    {"{memory}",
     [](const Facts& f) {
       return absl::StrCat(f.held[0].device_share->share.memory_mib / f.vendor.memory_factor());
     }},
    {"{size}", [](const Facts& f) { return absl::StrCat(f.held[0].profile().size); }},
    {"{last_indexes}", LastIndexes},
    {"{sliced_resource}", SlicedResource},
    {"{ascend_templates}", AscendTemplates},
    {"{metax_shares}", MetaxShares},
    {"{enflame_profiles}", EnflameProfiles},
    {"{neuron_ids}", NeuronIds}};

}  // namespace

std::string FillPlaceholders(std::string_view pattern, const GrantFacts& facts) {
  Facts known{facts};
  for (const DeviceShare& device_share : facts.allocation.device_shares) {
    if (device_share.vendor != facts.id) continue;
    const Device* device = FindDevice(facts.node, device_share);
    // The card has gone, so its plugin will fail the pod whatever is written.
    if (device == nullptr) return "";
    const CardDemand* demand =
        facts.allocation.pod->request->DemandOf(device_share.container, device_share.vendor);
    known.held.push_back({&device_share, device, demand == nullptr ? 0 : demand->size});
  }
  std::vector<std::pair<std::string_view, std::string>> values;
  for (const auto& [word, fill] : kPlaceholders) {
    if (absl::StrContains(pattern, word)) values.emplace_back(word, fill(known));
  }
  return absl::StrReplaceAll(pattern, values);
}

std::optional<std::string> FindUnknownPlaceholder(std::string_view pattern) {
  static constexpr LazyRE2 kWord = {R"((\{\w+\}))"};
  std::string word;
  while (RE2::FindAndConsume(&pattern, *kWord, &word)) {
    if (std::ranges::count(kPlaceholders, word, &Placeholder::first) == 0) return word;
  }
  return std::nullopt;
}

}  // namespace berth
