#include "core/kube/inventory.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/kube/annotations.h"
#include "core/kube/handshake.h"
#include "core/kube/json_annotations.h"

namespace berth {
namespace {

constexpr int64_t kMaxSlots = 1'000'000;
constexpr int64_t kMaxCores = 1'000'000;
constexpr int64_t kMaxLinkScore = 1'000'000;
constexpr std::string_view kInventoryRemedy = "; restart the device plugin, which rewrites it";

absl::Status DeviceFault(size_t position, std::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat("device ", position, ": ", problem));
}

// The form that older plugins and several vendors write.
absl::StatusOr<std::vector<RegisteredDevice>> ParseCommaForm(std::string_view text) {
  std::vector<RegisteredDevice> devices;
  for (const std::string_view entry : absl::StrSplit(text, ':', absl::SkipWhitespace())) {
    std::vector<std::string_view> fields = absl::StrSplit(entry, ',');
    if (fields.size() == 7) fields.insert(fields.end(), {"0", "hami-core"});
    if (fields.size() != 9) {
      return DeviceFault(devices.size(),
                         absl::StrCat("has ", fields.size(), " fields, not the 7 or 9 of ",
                                      "id,count,devmem,devcore,type,numa,health[,index,mode]"));
    }
    RegisteredDevice device{.id = std::string(absl::StripAsciiWhitespace(fields[0])),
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
      return DeviceFault(devices.size(),
                         absl::StrCat(Quoted(name), ": ", Quoted(value), " is not a whole number"));
    }
    if (!absl::SimpleAtob(fields[6], &device.health)) {
      return DeviceFault(devices.size(),
                         absl::StrCat("\"health\": ", Quoted(fields[6]), " is not true or false"));
    }
    devices.push_back(std::move(device));
  }
  return devices;
}

absl::Status Check(const std::vector<RegisteredDevice>& devices) {
  absl::flat_hash_set<std::string_view> ids;
  for (const RegisteredDevice& device : devices) {
    const size_t position = ids.size();
    if (device.id.empty() || device.id.find_first_of(",:;") != std::string::npos) {
      return DeviceFault(position, "\"id\" is missing, or has a comma, colon or semicolon");
    }
    if (!ids.insert(device.id).second) {
      return DeviceFault(position, absl::StrCat("\"id\": ", Quoted(device.id), " is listed twice"));
    }
    // A plugin may be unable to read the sizes of a card that has failed.
    const int64_t least = device.health ? 1 : 0;
    const std::tuple<std::string_view, int64_t, int64_t, int64_t> ranges[] = {
        {"count", device.count, least, kMaxSlots},
        {"devmem", device.devmem, least, kMaxDeviceMemoryMib},
        {"devcore", device.devcore, 0, kMaxCores},
        {"numa", device.numa, -1, kMaxNumaNode},
        {"index", device.index, 0, kMaxSlots}};
    for (const auto& [name, value, low, high] : ranges) {
      if (value >= low && value <= high) continue;
      return DeviceFault(position,
                         absl::StrCat(Quoted(name), " is ", value == 0 ? "missing or " : "", value,
                                      ", not from ", low, " to ", high));
    }
  }
  return absl::OkStatus();
}

absl::flat_hash_set<std::string> DisabledIds(const v1::Vendor& vendor, const Labels& annotations) {
  absl::flat_hash_set<std::string> ids;
  for (const std::string& key : vendor.disable_annotations()) {
    for (std::string& id : SplitList(annotations.Find(key).value_or(""))) ids.insert(std::move(id));
  }
  return ids;
}

absl::Status AddRegistered(std::string_view text, VendorId vendor, const Labels& annotations,
                           Catalog& catalog, Node& node) {
  const bool is_json = text.starts_with('[') || text.starts_with('{') || text == "null";
  auto devices = is_json ? ParseDeviceArray(text) : ParseCommaForm(text);
  if (!devices.ok()) return devices.status();
  if (node.devices.size() + devices->size() > kMaxDevicesPerNode) {
    return absl::InvalidArgumentError(absl::StrCat("has over ", kMaxDevicesPerNode, " devices"));
  }
  if (absl::Status checked = Check(*devices); !checked.ok()) return checked;

  const auto disabled = DisabledIds(catalog.settings.vendors[vendor], annotations);
  // A manifest that someone wrote for `plan` may leave the count out, but a live node that has been
  // asked for a sign of life does not.
  const v1::Vendor& description = catalog.settings.vendors[vendor];
  const std::optional<int64_t> advertised =
      node.allocatable.Find(*catalog.names.ResourceNamed(description.count_resource()));
  const bool plugin_is_down =
      advertised ? *advertised == 0 : HandshakeIsOpen(annotations, description);
  std::ranges::stable_sort(*devices, {}, &RegisteredDevice::index);
  for (RegisteredDevice& device : *devices) {
    Service service = device.mode == "mig" ? Service::kPartitioned : Service::kInService;
    if (plugin_is_down) service = Service::kUnadvertised;
    if (!device.health) service = Service::kUnhealthy;
    if (disabled.contains(device.id)) service = Service::kDisabled;
    const Share capacity{device.devmem, static_cast<int32_t>(device.devcore),
                         static_cast<int32_t>(device.count)};
    node.devices.push_back({std::move(device.id),
                            catalog.names.kinds.Intern({vendor, std::move(device.type),
                                                        std::move(device.mode), false, capacity}),
                            static_cast<int32_t>(device.index),
                            static_cast<int32_t>(std::max<int64_t>(device.numa, 0)), service});
  }
  return absl::OkStatus();
}

void AddPlain(int64_t count, VendorId id, Catalog& catalog, Faults& faults, Node& node) {
  const v1::Vendor& vendor = catalog.settings.vendors[id];
  if (std::cmp_greater(count, kMaxDevicesPerNode - node.devices.size())) {
    faults.Add(absl::StrCat("status.allocatable[", vendor.count_resource(), "]"),
               absl::StrCat(count, " is over the limit of ", kMaxDevicesPerNode, " cards a node"));
    return;
  }
  // The size is only shown, so a label that is not one does no harm.
  int32_t memory_mib = 0;
  if (!absl::SimpleAtoi(node.labels.Find(vendor.plain_memory_label()).value_or(""), &memory_mib) ||
      memory_mib < 0 || memory_mib > kMaxDeviceMemoryMib) {
    memory_mib = 0;
  }
  const Interned<DeviceKind> kind = catalog.names.kinds.Intern(
      {.vendor = id,
       .model = std::string(node.labels.Find(vendor.plain_model_label()).value_or("")),
       .plain = true,
       .capacity = {memory_mib, kWholePercent, 1}});
  const std::string prefix =
      absl::StrCat(node.name, "-", absl::AsciiStrToLower(vendor.name()), "-");
  for (int32_t index = 0; index < count; ++index) {
    node.devices.push_back({absl::StrCat(prefix, index), kind, index});
  }
}

absl::Status AddLinks(std::string_view text, VendorId vendor, Node& node) {
  const auto links = ParseLinkArray(text);
  if (!links.ok()) return links.status();
  const size_t count = node.devices.size();
  absl::flat_hash_map<std::string_view, size_t> positions;
  for (size_t i = 0; i < count; ++i) {
    if (node.devices[i].kind->vendor == vendor) positions[node.devices[i].id] = i;
  }
  node.links.resize(count * count);
  for (const auto& [uuid, scores] : *links) {
    for (const auto& [other, score] : scores) {
      if (uuid == other || !positions.contains(uuid) || !positions.contains(other)) continue;
      const size_t from = positions[uuid];
      const size_t to = positions[other];
      node.links[from * count + to] = node.links[to * count + from] =
          std::clamp<int64_t>(score, 0, kMaxLinkScore);
    }
  }
  return absl::OkStatus();
}

// On such a node a card may be shared, or chosen by id, whatever the allocatable count suggests.
bool BearsHamiKey(const v1::Vendor& vendor, const Labels& annotations, const Labels& labels) {
  const auto is_hami_key = [](const Labels::Entry& entry) {
    return entry.first.starts_with("hami.io/");
  };
  return std::ranges::any_of(annotations, is_hami_key) ||
         std::ranges::any_of(labels, is_hami_key) ||
         annotations.Find(vendor.inventory_annotation()) ||
         !DisabledIds(vendor, annotations).empty();
}

}  // namespace

void ReadInventory(const Labels& annotations, Catalog& catalog, Faults& faults, Node& node) {
  const std::vector<v1::Vendor>& vendors = catalog.settings.vendors;
  const auto report = [&](std::string_view key, const absl::Status& status) {
    if (!status.ok())
      faults.Add(AnnotationField(key), absl::StrCat(status.message(), kInventoryRemedy));
  };
  for (size_t id = 0; id < vendors.size(); ++id) {
    const v1::Vendor& vendor = vendors[id];
    const int64_t advertised =
        node.allocatable.Get(*catalog.names.ResourceNamed(vendor.count_resource()));
    if (const auto text = FindNonBlank(annotations, vendor.inventory_annotation())) {
      report(vendor.inventory_annotation(), AddRegistered(*text, id, annotations, catalog, node));
    } else if (advertised == 0) {
      continue;
    } else if (vendor.plain_cards() && !BearsHamiKey(vendor, annotations, node.labels)) {
      AddPlain(advertised, id, catalog, faults, node);
    } else {
      node.unregistered_vendors.push_back(id);
    }
  }
  for (size_t id = 0; id < vendors.size(); ++id) {
    const std::string& key = vendors[id].links_annotation();
    if (const auto text = FindNonBlank(annotations, key)) report(key, AddLinks(*text, id, node));
  }
}

}  // namespace berth
