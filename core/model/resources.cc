#include "core/model/resources.h"

#include <algorithm>
#include <array>
#include <functional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

std::string FormatBytes(int64_t bytes) {
  struct Unit {
    int64_t size;
    std::string_view suffix;
  };
  static constexpr std::array<Unit, 8> kUnits = {{{int64_t{1} << 40, "Ti"},
                                                  {1'000'000'000'000, "T"},
                                                  {1 << 30, "Gi"},
                                                  {1'000'000'000, "G"},
                                                  {1 << 20, "Mi"},
                                                  {1'000'000, "M"},
                                                  {1 << 10, "Ki"},
                                                  {1000, "k"}}};
  for (const auto [size, suffix] : kUnits) {
    if (bytes >= size && bytes % size == 0) return absl::StrCat(bytes / size, suffix);
  }
  return absl::StrCat(bytes);
}

}  // namespace

Resources::Entries::iterator Resources::FindOrAdd(const Interned<Resource>& resource) {
  if (auto* found = std::ranges::find(others_, resource, &Entry::first); found != others_.end()) {
    return found;
  }
  auto* after = std::ranges::find_if(
      others_, [&](const Entry& entry) { return entry.first->name > resource->name; });
  return others_.emplace(after, resource, 0);
}

void Resources::Set(const Interned<Resource>& resource, int64_t amount) {
  switch (resource->role) {
    case Resource::Role::kCpu:
      cpu_millis = amount;
      break;
    case Resource::Role::kMemory:
      memory_bytes = amount;
      break;
    case Resource::Role::kPods:
      pods = amount;
      break;
    default:
      FindOrAdd(resource)->second = amount;
  }
}

template <typename Operation>
void Resources::Combine(const Resources& other, Operation operation) {
  cpu_millis = operation(cpu_millis, other.cpu_millis);
  memory_bytes = operation(memory_bytes, other.memory_bytes);
  pods = operation(pods, other.pods);
  for (const auto& [resource, amount] : other.others_) {
    auto* entry = FindOrAdd(resource);
    entry->second = operation(entry->second, amount);
    if (entry->second == 0) others_.erase(entry);
  }
}

Resources& Resources::operator+=(const Resources& other) {
  // Unsigned, so that even an absurd sum is undone exactly by the matching subtraction.
  Combine(other, [](uint64_t a, uint64_t b) { return static_cast<int64_t>(a + b); });
  return *this;
}

Resources& Resources::operator-=(const Resources& other) {
  Combine(other, [](uint64_t a, uint64_t b) { return static_cast<int64_t>(a - b); });
  return *this;
}

void Resources::RaiseTo(const Resources& other) {
  Combine(other, [](int64_t a, int64_t b) { return std::max(a, b); });
}

bool IsExtendedResource(std::string_view name) {
  return absl::StrContains(name, '/') && !absl::StrContains(name, "kubernetes.io/");
}

bool CountsBytes(std::string_view resource) {
  return resource == kMemory || resource == "ephemeral-storage" ||
         resource.starts_with("hugepages-") || resource.starts_with("memory.deviceclass/");
}

std::string FormatAmount(std::string_view resource, int64_t amount) {
  if (resource == kCpu) {
    return amount % 1000 == 0 ? absl::StrCat(amount / 1000) : absl::StrCat(amount, "m");
  }
  return CountsBytes(resource) ? FormatBytes(amount) : absl::StrCat(amount);
}

}  // namespace berth
