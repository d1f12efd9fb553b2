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
#include "core/kube/json_reader.h"
#include "core/kube/vendors/codecs.h"
#include "core/model/device.h"

namespace berth {
namespace {

constexpr int64_t kMaxSlots = 1'000'000;
constexpr int64_t kMaxCores = 1'000'000;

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

absl::Status ReadProfile(JsonValue value, RegisteredProfile& out) {
  return ForEachMember(value, [&](std::string_view key, JsonValue member) {
    if (key == "placements") return ReadJsonArray(member, "placement", ReadJson, out.placements);
    return ReadJsonField(key, member, "name", out.name, "memoryMB", out.memory_mib, "core",
                         out.cores, "sliceCount", out.size);
  });
}

absl::Status ReadDevice(JsonValue value, RegisteredDevice& out) {
  return ForEachMember(value, [&](std::string_view key, JsonValue member) {
    if (key == "migProfiles") return ReadJsonArray(member, "profile", ReadProfile, out.profiles);
    if (key == "custominfo" && !member.is_null()) {
      return ReadTexts(member,
                       [&](auto name, auto text) { out.custominfo[name] = std::move(text); });
    }
    return ReadJsonField(key, member, "id", out.id, "index", out.index, "count", out.count,
                         "devmem", out.devmem, "devcore", out.devcore, "type", out.type, "numa",
                         out.numa, "mode", out.mode, "health", out.health);
  });
}

absl::Status ReadHamiEntry(CommaFields fields, size_t /*position*/, RegisteredDevice& device) {
  if (fields.size() == 7) fields.insert(fields.end(), {"0", "hami-core"});
  if (fields.size() == 9) return ReadCommaFields(fields, device);
  return Malformed("has ", fields.size(), " fields, not the 7 or 9 of ",
                   "id,count,devmem,devcore,type,numa,health[,index,mode]");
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

}  // namespace

absl::Status ReadCommaFields(const CommaFields& fields, RegisteredDevice& device) {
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

DeviceList ParseCommaForm(std::string_view text, EntryReader read_entry) {
  std::vector<RegisteredDevice> devices;
  for (const std::string_view entry : absl::StrSplit(text, ':', absl::SkipWhitespace())) {
    const size_t position = devices.size();
    if (absl::Status read =
            read_entry(absl::StrSplit(entry, ','), position, devices.emplace_back());
        !read.ok()) {
      return Within(absl::StrCat("device ", position), read);
    }
  }
  return devices;
}

DeviceList ParseDeviceList(std::string_view text, const v1::Vendor& vendor, std::string_view node) {
  switch (vendor.inventory_form()) {
    case v1::Vendor::INVENTORY_FORM_METAX:
      return Checked(ReadMetaxInventory(text), vendor);
    case v1::Vendor::INVENTORY_FORM_ENFLAME:
      return Checked(ReadEnflameInventory(text, node), vendor);
    case v1::Vendor::INVENTORY_FORM_VOLCANO:
      return Checked(ReadVolcanoInventory(text), vendor);
    default:
      const bool is_json = text.starts_with('[') || text.starts_with('{') || text == "null";
      return Checked(is_json ? ParseJsonArray(text, "device", ReadDevice)
                             : ParseCommaForm(text, ReadHamiEntry),
                     vendor);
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
    if (absl::Status cut = AddNeuronProfiles(device); !cut.ok()) return cut;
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
