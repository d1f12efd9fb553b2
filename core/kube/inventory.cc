#include "core/kube/inventory.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/kube/annotations.h"
#include "core/kube/device_kinds.h"
#include "core/kube/device_lists.h"
#include "core/kube/handshake.h"
#include "core/kube/interconnect_reader.h"
#include "core/kube/plain_cards.h"
#include "core/kube/pool_cards.h"
#include "core/kube/resource_list.h"
#include "core/kube/vendors.h"
#include "core/kube/vendors/static_mig.h"
#include "core/model/pool.h"

namespace berth {
namespace {

absl::flat_hash_set<std::string> DisabledIds(const v1::Vendor& vendor, const Labels& annotations) {
  absl::flat_hash_set<std::string> ids;
  const auto add = [&](std::string_view key) {
    for (std::string& id : SplitList(FindNonBlank(annotations, key).value_or(""))) {
      ids.insert(std::move(id));
    }
  };
  add(vendor.no_use_id_annotation());
  std::ranges::for_each(vendor.more_no_use_id_annotations(), add);
  std::ranges::for_each(vendor.disable_annotations(), add);
  return ids;
}

// Whether the node shows signs of HAMi. Its cards may then be shared or chosen by id, so the
// allocatable count cannot be read as plain cards.
bool HasHamiKey(const v1::Vendor& vendor, int64_t advertised, const Labels& annotations,
                const Labels& labels) {
  // Some releases of HAMi's scheduler left a handshake on every node, even one without its plugin.
  const bool count_is_confirmed =
      labels.Find(vendor.count_resource() + ".count") == absl::StrCat(advertised);
  const auto is_hami_key = [&](const Labels::Entry& entry) {
    return entry.first.starts_with("hami.io/") &&
           !(count_is_confirmed && entry.first.starts_with("hami.io/node-handshake"));
  };
  return std::ranges::any_of(annotations, is_hami_key) ||
         std::ranges::any_of(labels, is_hami_key) ||
         annotations.Find(vendor.inventory_annotation()) ||
         !DisabledIds(vendor, annotations).empty();
}

class InventoryReader {
 public:
  InventoryReader(const Labels& annotations, const Resources& capacity,
                  std::vector<std::shared_ptr<const Pool>> pools, Catalog& catalog, Node& node)
      : annotations_(annotations),
        capacity_(capacity),
        pools_(std::move(pools)),
        catalog_(catalog),
        node_(node) {}

  // On failure it adds no device, and the message starts with the field at fault.
  absl::Status Add(VendorId id) {
    const v1::Vendor& vendor = catalog_.settings.vendors[id];
    if (vendor.has_counted()) return AddCounted(id);
    const std::optional<std::string_view> list =
        FindNonBlank(annotations_, vendor.inventory_annotation());
    if (list) {
      absl::Status listed = AddListed(ParseDeviceList(*list, vendor, node_.name), id,
                                      AnnotationField(vendor.inventory_annotation()));
      return listed.ok() && vendor.plain_cards() ? AddPlain(id, true) : listed;
    }
    const int64_t advertised = AmountOf(node_.allocatable, vendor.count_resource()).value_or(0);
    const std::optional<int64_t> total = AmountOf(capacity_, vendor.count_resource());
    if (!total && vendor.plain_slice_prefix().empty()) return absl::OkStatus();
    const bool is_plain =
        vendor.plain_cards() &&
        !HasHamiKey(vendor, std::max(advertised, total.value_or(0)), annotations_, node_.labels);
    if (advertised > 0 && !is_plain) node_.unregistered_vendors.push_back(id);
    return vendor.plain_cards() ? AddPlain(id, !is_plain) : absl::OkStatus();
  }

  void AddDraCards() {
    const size_t first = node_.devices.size();
    AddPools(std::move(pools_), node_);
    for (Device& card : absl::MakeSpan(node_.devices).subspan(first)) {
      if (DisabledIds(catalog_.settings.vendors[card.kind->vendor], annotations_).contains(card.id))
        card.state = DeviceState::kDisabled;
      // Neither knows what the other has given out.
      for (Device& other : node_.devices) {
        if (other.id == card.id && other.kind->driver != card.kind->driver)
          other.state = card.state = DeviceState::kDisabled;
      }
    }
  }

  void Finish() && {
    if (std::optional<Interconnect> interconnect = std::move(interconnect_).Finish(node_)) {
      node_.interconnect = catalog_.names.interconnects.Intern(*std::move(interconnect));
    }
  }

 private:
  // The resource that a node has for as long as the vendor's device plugin runs.
  static const std::string& LivenessResource(const v1::Vendor& vendor) {
    return vendor.counted().by_cores() ? vendor.cores_resource() : vendor.count_resource();
  }

  absl::Status CheckRoomFor(int64_t count) const {
    if (count + std::ssize(node_.devices) <= kMaxDevicesPerNode) return absl::OkStatus();
    return Malformed(count, " is over the limit of ", kMaxDevicesPerNode, " cards a node");
  }

  absl::Status AddCounted(VendorId id) {
    const v1::Vendor& vendor = catalog_.settings.vendors[id];
    const auto total = [&](std::string_view name) { return AmountOf(capacity_, name).value_or(0); };
    if (total(LivenessResource(vendor)) == 0) return absl::OkStatus();
    const Capacity capacity{total(vendor.count_resource()), total(vendor.memory_resource()),
                            total(vendor.cores_resource())};
    return AddListed(CountDevices(capacity, vendor, node_.name), id,
                     absl::StrCat("status.capacity[", LivenessResource(vendor), "]"));
  }

  // Whether DRA or another vendor's device plugin offers the same cards.
  bool IsOfferedOtherwise(VendorId id) const {
    const std::vector<v1::Vendor>& vendors = catalog_.settings.vendors;
    const auto is_its = [&](const Pool::Card& card) { return card.device.kind->hardware == id; };
    return std::ranges::any_of(
               pools_,
               [&](const auto& pool) { return std::ranges::any_of(pool->cards, is_its); }) ||
           std::ranges::any_of(vendors, [&](const v1::Vendor& other) {
             return other.same_cards_as() == vendors[id].name() &&
                    FindNonBlank(annotations_, other.inventory_annotation());
           });
  }

  absl::Status AddPlain(VendorId id, bool has_hami_key) {
    const bool has_resource =
        std::ranges::any_of(capacity_.others(), [&](const Resources::Entry& entry) {
          const v1::Vendor& vendor = catalog_.settings.vendors[id];
          return entry.first->name == vendor.count_resource() ||
                 CountsParts(entry.first->name, vendor);
        });
    if (!has_resource) return absl::OkStatus();
    absl::StatusOr<std::vector<Device>> devices = ReadPlainCards(
        id, node_, capacity_, {!has_hami_key, !has_hami_key && !IsOfferedOtherwise(id)}, catalog_);
    if (!devices.ok()) return devices.status();
    if (const absl::Status room = CheckRoomFor(std::ssize(*devices)); !room.ok())
      return Within("status.allocatable", room);
    std::ranges::move(*devices, std::back_inserter(node_.devices));
    return absl::OkStatus();
  }

  absl::Status AddLinks(const std::vector<RegisteredDevice>& devices, VendorId id) {
    const v1::Vendor& vendor = catalog_.settings.vendors[id];
    const auto read = [&](std::string_view key, auto add) {
      const auto text = FindNonBlank(annotations_, key);
      return text ? Within(AnnotationField(key), add(*text)) : absl::OkStatus();
    };
    absl::Status status = read(vendor.link_losses_annotation(), [&](std::string_view json) {
      return interconnect_.AddRatings(json, id, &Interconnect::SetRating::loss);
    });
    status.Update(read(vendor.link_scores_annotation(), [&](std::string_view json) {
      return interconnect_.AddRatings(json, id, &Interconnect::SetRating::score);
    }));
    if (!status.ok()) return status;
    return read(vendor.links_annotation(), [&](std::string_view json) {
      return interconnect_.AddScores(json, devices, node_.devices.size());
    });
  }

  void AddToGroup(RegisteredDevice& device, const v1::Vendor& vendor) {
    if (vendor.group_key().empty()) return;
    const std::string group = device.custominfo[vendor.group_key()];
    const bool is_die = vendor.groups_are_dies();
    if (group.empty() || (is_die && device.custominfo["DeviceStrategy"] != "die")) return;
    interconnect_.AddToGroup(node_.devices.size(), absl::StrCat(vendor.name(), ":", group), is_die);
  }

  absl::Status AddListed(DeviceList devices, VendorId id, std::string_view field) {
    const v1::Vendor& vendor = catalog_.settings.vendors[id];
    const absl::Status listed =
        devices.ok() ? CheckRoomFor(std::ssize(*devices)) : devices.status();
    if (!listed.ok()) return Within(field, listed);
    std::ranges::stable_sort(*devices, {}, &RegisteredDevice::index);
    if (absl::Status linked = AddLinks(*devices, id); !linked.ok()) return linked;

    const auto disabled = DisabledIds(vendor, annotations_);
    // A manifest written for `plan` may leave the resource out. On a live node, which has an open
    // handshake, a missing resource means that the plugin is down.
    const std::optional<int64_t> advertised = AmountOf(node_.allocatable, LivenessResource(vendor));
    const bool plugin_is_down =
        advertised ? *advertised == 0 : HandshakeIsOpen(annotations_, vendor);
    for (RegisteredDevice& device : *devices) {
      const Interned<DeviceKind> kind = catalog_.names.InternKind(
          KindOf(device, id, catalog_.settings.vendors, node_.labels, annotations_));
      DeviceState state = DeviceState::kInService;
      if (device.mode == "mig" && !kind->instanced) state = DeviceState::kPartitioned;
      if (plugin_is_down) state = DeviceState::kUnadvertised;
      if (!device.health) state = DeviceState::kUnhealthy;
      if (disabled.contains(device.id)) state = DeviceState::kDisabled;
      AddToGroup(device, vendor);
      Device& added = node_.devices.emplace_back();
      added = {std::move(device.id), kind, static_cast<int32_t>(device.index),
               static_cast<int32_t>(std::max<int64_t>(device.numa, 0)), state};
      const auto minor = device.custominfo.find("minor");
      if (minor == device.custominfo.end() || !absl::SimpleAtoi(minor->second, &added.minor)) {
        added.minor = added.index;
      }
    }
    return absl::OkStatus();
  }

  const Labels& annotations_;
  const Resources& capacity_;
  std::vector<std::shared_ptr<const Pool>> pools_;
  Catalog& catalog_;
  Node& node_;
  InterconnectReader interconnect_;
};

}  // namespace

void ReadInventory(const Labels& annotations, const Resources& capacity,
                   std::vector<std::shared_ptr<const Pool>> pools, Catalog& catalog, Faults& faults,
                   Node& node) {
  InventoryReader reader(annotations, capacity, std::move(pools), catalog, node);
  for (size_t id = 0; id < catalog.settings.vendors.size(); ++id) {
    const absl::Status added = reader.Add(id);
    if (added.ok()) continue;
    const std::string problem =
        absl::StrCat(added.message(), "; restart the device plugin, which rewrites it");
    faults.Add("", problem);
    node.vendor_faults.emplace_back(id, absl::StrCat("node ", node.name, ": ", problem));
  }
  reader.AddDraCards();
  std::move(reader).Finish();
}

}  // namespace berth
