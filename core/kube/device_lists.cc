#include "core/kube/device_lists.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/kube/faults.h"
#include "core/kube/json_annotations.h"
#include "core/model/device.h"

namespace berth {
namespace {

constexpr int64_t kMaxSlots = 1'000'000;
constexpr int64_t kMaxCores = 1'000'000;
constexpr int64_t kMaxProfiles = 64;

absl::Status Malformed(const auto&... problem) {
  return absl::InvalidArgumentError(absl::StrCat(problem...));
}

struct Range {
  std::string_view name;
  int64_t value;
  int64_t low;
  int64_t high;
};

absl::Status CheckRanges(std::initializer_list<Range> ranges) {
  for (const auto& [name, value, low, high] : ranges) {
    if (value >= low && value <= high) continue;
    return Malformed(Quoted(name), " is ", value == 0 ? "missing or " : "", value, ", not from ",
                     low, " to ", high);
  }
  return absl::OkStatus();
}

// HAMi's fields, in its order.
absl::Status ReadFields(const std::vector<std::string_view>& fields, RegisteredDevice& device) {
  device = {.id = std::string(absl::StripAsciiWhitespace(fields[0])),
            .type = std::string(fields[4]),
            .mode = std::string(fields[8])};
  const std::tuple<std::string_view, std::string_view, int64_t*> numbers[] = {
      {"count", fields[1], &device.count},
      {"devmem", fields[2], &device.devmem},
      {"devcore", fields[3], &device.devcore},
      {"numa", fields[5], &device.numa},
      {"index", fields[7], &device.index}};
  for (const auto& [name, value, number] : numbers) {
    if (absl::SimpleAtoi(value, number)) continue;
    return Malformed(Quoted(name), ": ", Quoted(value), " is not a whole number");
  }
  if (absl::SimpleAtob(fields[6], &device.health)) return absl::OkStatus();
  return Malformed("\"health\": ", Quoted(fields[6]), " is not true or false");
}

absl::Status ReadEntry(std::string_view entry, bool is_volcano, size_t position,
                       RegisteredDevice& device) {
  std::vector<std::string_view> fields = absl::StrSplit(entry, ',');
  if (is_volcano) {
    if (fields.size() < 6) {
      return Malformed("has ", fields.size(), " fields, not the 6 of ",
                       "id,count,devmem,type,health,mode");
    }
    return ReadFields({fields[0], fields[1], fields[2], "100", fields[3], "0", fields[4],
                       absl::StrCat(position), fields[5] == "mig" ? "mig" : "hami-core"},
                      device);
  }
  if (fields.size() == 7) fields.insert(fields.end(), {"0", "hami-core"});
  if (fields.size() == 9) return ReadFields(fields, device);
  return Malformed("has ", fields.size(), " fields, not the 7 or 9 of ",
                   "id,count,devmem,devcore,type,numa,health[,index,mode]");
}

DeviceList ParseCommaForm(std::string_view text, bool is_volcano) {
  std::vector<RegisteredDevice> devices;
  for (const std::string_view entry : absl::StrSplit(text, ':', absl::SkipWhitespace())) {
    const size_t position = devices.size();
    if (absl::Status read = ReadEntry(entry, is_volcano, position, devices.emplace_back());
        !read.ok()) {
      return Within(absl::StrCat("device ", position), read);
    }
  }
  return devices;
}

// A profile's name gives its slices and its GiB, as in 3g.20gb.
absl::StatusOr<std::vector<RegisteredProfile>> ReadEnflameProfiles(const EnflameCapacity& drs) {
  std::vector<RegisteredProfile> profiles;
  int64_t largest = 1;
  for (const auto& [name, id] : drs.profiles) {
    const std::string lower = absl::AsciiStrToLower(name);
    const std::vector<std::string_view> parts = absl::StrSplit(lower, '.');
    int32_t size = 0;
    int32_t gib = 0;
    if (parts.size() < 2 || !absl::SimpleAtoi(absl::StripSuffix(parts[0], "g"), &size) ||
        !absl::SimpleAtoi(absl::StripSuffix(parts[1], "gb"), &gib) || size < 1) {
      return Malformed("\"profiles\": ", Quoted(name), " is not a name such as 3g.20gb");
    }
    profiles.push_back({name, id, int64_t{gib} * 1024, 0, size, size});
    largest = std::max<int64_t>(largest, size);
  }
  if (profiles.empty()) return Malformed("\"profiles\" is missing or empty");
  for (RegisteredProfile& profile : profiles) {
    profile.cores = (kWholePercent * profile.size + largest - 1) / largest;
  }
  return profiles;
}

DeviceList ParseEnflameForm(std::string_view text, std::string_view node) {
  const absl::StatusOr<EnflameCapacity> drs = ParseEnflameCapacity(text);
  if (!drs.ok()) return drs.status();
  const auto profiles = ReadEnflameProfiles(*drs);
  if (!profiles.ok()) return profiles.status();
  if (drs->devices.size() > kMaxDevicesPerNode || profiles->size() > kMaxProfiles) {
    return Malformed("has over ", kMaxDevicesPerNode, " devices or ", kMaxProfiles, " profiles");
  }
  std::vector<RegisteredDevice> devices;
  for (const auto& [index, minor, capacity] : drs->devices) {
    RegisteredDevice device{
        .devmem = std::ranges::max(*profiles, {}, &RegisteredProfile::memory_mib).memory_mib,
        .devcore = kWholePercent,
        .health = true,
        .profiles = *profiles};
    if (!absl::SimpleAtoi(capacity, &device.count) || device.count < 1) {
      return Malformed("device ", devices.size(), ": \"capacity\": ", Quoted(capacity),
                       " is not a whole number above 0");
    }
    if (!absl::SimpleAtoi(index, &device.index)) device.index = std::ssize(devices);
    device.id = absl::StrCat(node, "-enflame-drs-", device.index);
    device.custominfo["minor"] = absl::StripAsciiWhitespace(minor);
    devices.push_back(std::move(device));
  }
  return devices;
}

absl::Status Check(const RegisteredProfile& profile, bool needs_placements) {
  if (profile.name.empty()) return Malformed("\"name\" is missing");
  if (needs_placements && profile.placements.empty()) return Malformed("\"placements\" is missing");
  for (const auto& [start, size] : profile.placements) {
    absl::Status placed = CheckRanges({{"start", start, 0, kMaxSlices - 1}});
    if (placed.ok()) placed = CheckRanges({{"size", size, 1, kMaxSlices - start}});
    if (!placed.ok()) return Within("\"placements\"", placed);
  }
  return CheckRanges({{"memoryMB", profile.memory_mib, 1, kMaxDeviceMemoryMib},
                      {"core", profile.cores, 0, kMaxCores},
                      {"sliceCount", profile.size, 0, kMaxSlots},
                      {"placements", std::ssize(profile.placements), 0, kMaxProfiles}});
}

absl::Status Check(const RegisteredDevice& device, const v1::Vendor& vendor) {
  if (device.id.empty() || device.id.find_first_of(",:;") != std::string::npos) {
    return Malformed("\"id\" is missing, or has a comma, colon or semicolon");
  }
  for (const RegisteredProfile& profile : device.profiles) {
    if (vendor.has_counted()) break;
    const absl::Status sound =
        Check(profile, vendor.inventory_form() != v1::Vendor::INVENTORY_FORM_ENFLAME);
    if (!sound.ok()) return Within(absl::StrCat("profile ", Quoted(profile.name)), sound);
  }
  // A plugin may be unable to read the sizes of a card that has failed.
  const int64_t least = device.health ? 1 : 0;
  const bool has_memory = !vendor.slots_only() && vendor.sliced_by() != v1::Vendor::SLICED_BY_CORES;
  const bool is_wired = vendor.wiring() != v1::Vendor::WIRING_UNSPECIFIED;
  return CheckRanges({{"count", device.count, least, kMaxSlots},
                      {"devmem", device.devmem, has_memory ? least : 0, kMaxDeviceMemoryMib},
                      {"devcore", device.devcore, vendor.scales_cores() ? least : 0, kMaxCores},
                      {"numa", device.numa, -1, kMaxNumaNode},
                      {"index", device.index, 0, is_wired ? kMaxCardsInSet - 1 : kMaxSlots},
                      {"migProfiles", std::ssize(device.profiles), 0, kMaxProfiles}});
}

DeviceList Checked(DeviceList devices, const v1::Vendor& vendor) {
  if (!devices.ok()) return devices;
  absl::flat_hash_set<std::string_view> ids;
  absl::flat_hash_set<int64_t> indexes;
  for (const RegisteredDevice& device : *devices) {
    const size_t position = ids.size();
    absl::Status sound = Check(device, vendor);
    if (sound.ok() && !ids.insert(device.id).second) {
      sound = Malformed("\"id\": ", Quoted(device.id), " is listed twice");
    }
    if (sound.ok() && vendor.wiring() != v1::Vendor::WIRING_UNSPECIFIED &&
        !indexes.insert(device.index).second) {
      sound = Malformed("\"index\": ", device.index, " is listed twice");
    }
    if (!sound.ok()) return Within(absl::StrCat("device ", position), sound);
  }
  return devices;
}

// One core, two neighbours, or all of them.
std::vector<RegisteredProfile> CoreProfiles(int64_t cores) {
  std::vector<RegisteredProfile> profiles;
  for (const int64_t size : {int64_t{1}, int64_t{2}, cores}) {
    if (size > cores || (!profiles.empty() && size <= profiles.back().size)) continue;
    RegisteredProfile& profile = profiles.emplace_back();
    profile = {.name = absl::StrCat(size, "-core"), .cores = size, .size = size};
    for (int64_t start = 0; start + size <= cores; start += size) {
      profile.placements.push_back({start, size});
    }
  }
  return profiles;
}

}  // namespace

DeviceList ParseDeviceList(std::string_view text, const v1::Vendor& vendor, std::string_view node) {
  switch (vendor.inventory_form()) {
    case v1::Vendor::INVENTORY_FORM_METAX:
      return Checked(ParseMetaxArray(text), vendor);
    case v1::Vendor::INVENTORY_FORM_ENFLAME:
      return Checked(ParseEnflameForm(text, node), vendor);
    case v1::Vendor::INVENTORY_FORM_VOLCANO:
      return Checked(ParseCommaForm(text, true), vendor);
    default:
      const bool is_json = text.starts_with('[') || text.starts_with('{') || text == "null";
      return Checked(is_json ? ParseDeviceArray(text) : ParseCommaForm(text, false), vendor);
  }
}

DeviceList CountDevices(const Capacity& capacity, const v1::Vendor& vendor, std::string_view node) {
  const v1::CountedDevices& counted = vendor.counted();
  const int64_t count = counted.by_cores()
                            ? (capacity.cores + counted.cores() - 1) / counted.cores()
                            : capacity.count;
  if (count > kMaxDevicesPerNode) {
    return Malformed("makes ", count, " devices, over the limit of ", kMaxDevicesPerNode);
  }
  RegisteredDevice device{.count = counted.slots(),
                          .devmem = counted.memory_mib(),
                          .devcore = counted.cores() > 0 ? counted.cores() : capacity.cores / count,
                          .health = true};
  if (device.devmem == 0) {
    const double each = counted.by_cores() ? 1.0 * capacity.memory * vendor.memory_factor() *
                                                 counted.cores() / capacity.cores
                                           : 1.0 * capacity.memory * vendor.memory_factor() / count;
    device.devmem = static_cast<int64_t>(std::min<double>(each, kUnlimited));
    if (device.devmem == 0 && !vendor.memory_resource().empty()) {
      return Malformed("comes with no ", vendor.memory_resource());
    }
  }
  if (vendor.sliced_by() == v1::Vendor::SLICED_BY_CORES) {
    // A node that advertises no cores still has whole devices.
    device.count = device.devcore = std::max<int64_t>(device.devcore, 1);
    if (device.devcore > kMaxSlices) {
      return Malformed("makes ", device.devcore, " cores a device, over the limit of ", kMaxSlices);
    }
    device.profiles = CoreProfiles(device.devcore);
  }
  std::vector<RegisteredDevice> devices(count, device);
  for (int64_t index = 0; index < count; ++index) {
    devices[index].id = absl::StrCat(node, "-", counted.word(), "-", index);
    devices[index].index = index;
    devices[index].numa = vendor.wiring() == v1::Vendor::WIRING_WINGS && index >= count / 2 ? 1 : 0;
  }
  return Checked(std::move(devices), vendor);
}

}  // namespace berth
