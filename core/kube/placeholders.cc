#include "core/kube/placeholders.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/kube/vendors/codecs.h"
#include "re2/re2.h"

namespace berth {
namespace {

std::string LastIndexes(const GrantFacts& facts) {
  std::vector<int32_t> indexes;
  for (const GrantedShare& granted : facts.shares) {
    if (granted.container == facts.shares.back().container) {
      indexes.push_back(granted.device->index);
    }
  }
  return absl::StrJoin(indexes, ",");
}

using Placeholder = std::pair<std::string_view, std::string (*)(const GrantFacts&)>;

constexpr Placeholder kPlaceholders[] = {
    {"{node}", [](const GrantFacts& f) { return f.node.name; }},
    {"{seconds}", [](const GrantFacts& f) { return absl::StrCat(absl::ToUnixSeconds(f.granted)); }},
    {"{nanoseconds}",
     [](const GrantFacts& f) { return absl::StrCat(absl::ToUnixNanos(f.granted)); }},
    {"{index}", [](const GrantFacts& f) { return absl::StrCat(f.shares[0].device->index); }},
    {"{minor}", [](const GrantFacts& f) { return absl::StrCat(f.shares[0].device->minor); }},
    {"{cores}", [](const GrantFacts& f) { return absl::StrCat(f.shares[0].share.cores); }},
    {"{memory}",
     [](const GrantFacts& f) {
       return absl::StrCat(f.shares[0].share.memory_mib / f.vendor.memory_factor());
     }},
    {"{size}", [](const GrantFacts& f) { return absl::StrCat(f.shares[0].profile->size); }},
    {"{last_indexes}", LastIndexes},
    {"{sliced_resource}", WriteNeuronResource},
    {"{ascend_templates}", WriteAscendTemplates},
    {"{metax_shares}", WriteMetaxShares},
    {"{enflame_profiles}", WriteEnflameProfiles},
    {"{neuron_ids}", WriteNeuronIds}};

}  // namespace

std::string FillPlaceholders(std::string_view pattern, GrantFacts facts) {
  static const auto& no_profile = *new Profile();
  for (const DeviceShare& device_share : facts.allocation.device_shares) {
    if (device_share.vendor != facts.id) continue;
    const Device* device = FindDevice(facts.node, device_share);
    // The card has gone, so its plugin will fail the pod whatever is written.
    if (device == nullptr) return "";
    const CardDemand* demand =
        facts.allocation.pod->request->DemandOf(device_share.container, device_share.vendor);
    const Profile* profile = device->kind->profiles.Of(device_share.share);
    facts.shares.push_back({device_share.container, device_share.share, device,
                            profile == nullptr ? &no_profile : profile,
                            demand == nullptr ? 0 : demand->size});
  }
  std::vector<std::pair<std::string_view, std::string>> values;
  for (const auto& [word, fill] : kPlaceholders) {
    if (absl::StrContains(pattern, word)) values.emplace_back(word, fill(facts));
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
