#include "core/kube/plain_cards.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/kube/faults.h"
#include "core/kube/resource_list.h"
#include "core/kube/vendors.h"
#include "core/kube/vendors/static_mig.h"

namespace berth {
namespace {

constexpr int32_t kMibPerGb = 1024;

int64_t DivideUp(int64_t total, int64_t divisor) { return (total + divisor - 1) / divisor; }

// What a node has of one resource. Its units are cards or slices, and each gives the kubelet
// `replicas` devices.
struct Stock {
  Interned<Resource> resource;
  // Unset for cards.
  std::optional<MigProfile> profile;
  std::string sharing;
  int64_t replicas = 1;
  int64_t units = 0;
  int64_t allocatable = 0;
  // Of one slice, or 0 if unknown.
  int64_t memory_mib = 0;
  // The devices that have been listed so far.
  int64_t listed = 0;
};

// One card or slice.
struct Unit {
  Stock* stock = nullptr;
  SlicePlace place;
};

// The labels are those of NVIDIA's GPU feature discovery. It describes each resource under keys
// that start with the resource's name, such as nvidia.com/gpu.count.
class PlainReader {
 public:
  PlainReader(VendorId id, const Node& node, const Resources& capacity, PlainSources sources,
              Catalog& catalog)
      : id_(id),
        vendor_(catalog.settings.vendors[id]),
        node_(node),
        capacity_(capacity),
        sources_(sources),
        catalog_(catalog) {}

  absl::StatusOr<std::vector<Device>> Read() && {
    ReadModel();
    int64_t devices = 0;
    for (const auto& [resource, amount] : capacity_.others()) {
      const bool is_count = resource->name == vendor_.count_resource();
      if (is_count ? !sources_.count_resource : !CountsParts(resource->name, vendor_)) continue;
      const Stock& stock = stocks_.emplace_back(ReadStock(resource));
      devices += stock.units * stock.replicas;
      if (devices > kMaxDevicesPerNode) {
        return Malformed("status.allocatable[", resource->name, "]: ", devices,
                         " is over the limit of ", kMaxDevicesPerNode, " cards a node",
                         stock.replicas > 1 ? "; configure fewer replicas" : "");
      }
    }
    FitStocksToCount();
    for (const Unit& unit : LayOut(kMaxDevicesPerNode - devices)) AddDevices(unit);
    return std::move(devices_);
  }

 private:
  // Labels only refine the node's own figures, so a malformed one is ignored.
  int64_t Number(std::string_view key, int64_t most) const {
    int64_t number = 0;
    const bool is_read = absl::SimpleAtoi(node_.labels.Find(key).value_or(""), &number);
    return is_read && number > 0 && number <= most ? number : 0;
  }
  int64_t CountOf(std::string_view resource) const {
    return Number(absl::StrCat(resource, ".count"), kMaxDevicesPerNode);
  }
  bool has_parts() const { return !vendor_.plain_slice_prefix().empty(); }

  void ReadModel() {
    product_ = model_ = node_.labels.Find(vendor_.plain_model_label()).value_or("");
    card_mib_ = Number(vendor_.plain_memory_label(), kMaxDeviceMemoryMib);
    if (!has_parts()) return;
    absl::ConsumeSuffix(&model_, "-SHARED");
    constexpr std::string_view kMig = "-MIG-";
    if (const size_t mig = model_.find(kMig); mig != std::string_view::npos) {
      single_profile_ = MigProfile::Parse(model_.substr(mig + kMig.size()));
      model_ = model_.substr(0, mig);
    }
    // With the strategy `single`, the labels of cards describe slices.
    card_gb_ = card_mib_ > 0 && !single_profile_ ? DivideUp(card_mib_, kMibPerGb)
                                                 : MemoryGbOfModel(model_);
    if (single_profile_) card_mib_ = int64_t{card_gb_} * kMibPerGb;
  }

  int64_t TotalOf(std::string_view resource) const {
    const int64_t allocatable = AmountOf(node_.allocatable, resource).value_or(0);
    if (!sources_.missing_cards) return allocatable;
    return std::max(allocatable, AmountOf(capacity_, resource).value_or(0));
  }

  // Old releases have no label for replicas.
  int64_t ReplicasOf(std::string_view base, int64_t total, bool is_shared) const {
    const int64_t stated = Number(absl::StrCat(base, ".replicas"), kMaxDevicesPerNode);
    if (stated > 0) return stated;
    if (const int64_t count = CountOf(base); count > 0 && (is_shared || total % count == 0))
      return DivideUp(total, count);
    return is_shared ? total : 1;
  }

  Stock ReadStock(const Interned<Resource>& resource) const {
    const std::string& name = resource->name;
    const int64_t total = TotalOf(name);
    Stock stock{
        .resource = resource, .units = total, .allocatable = node_.allocatable.Get(*resource)};
    if (!has_parts()) return stock;
    const std::string_view base = absl::StripSuffix(name, kSharedSuffix);
    const bool is_of_cards = base == vendor_.count_resource();
    stock.profile = is_of_cards ? single_profile_ : ProfileOfResource(name, vendor_);
    // Once replicas have a name of their own, the labels describe them.
    if (TotalOf(absl::StrCat(name, kSharedSuffix)) > 0) return stock;

    const bool is_shared = base != name || (is_of_cards && product_.ends_with("-SHARED"));
    stock.replicas = std::max<int64_t>(ReplicasOf(base, total, is_shared), 1);
    stock.sharing = node_.labels.Find(absl::StrCat(base, ".sharing-strategy")).value_or("");
    stock.units = DivideUp(total, stock.replicas);
    if (!stock.profile) return stock;
    stock.memory_mib = Number(absl::StrCat(base, ".memory"), kMaxDeviceMemoryMib);
    if (sources_.missing_cards && (total > 0 || base == name))
      stock.units = std::max(stock.units, CountOf(base));
    return stock;
  }

  // The cards that the label counts, cut or not, or 0 if it does not.
  int64_t LabelledCards() const {
    const bool is_counted = has_parts() && sources_.missing_cards && !single_profile_;
    return is_counted ? CountOf(vendor_.count_resource()) : 0;
  }

  // After a change of layout the kubelet keeps the old resources in its capacity for a while. And
  // it has never heard of whole cards if the plugin has offered only slices.
  void FitStocksToCount() {
    const int64_t labelled = LabelledCards();
    if (labelled == 0 || stocks_.empty()) return;
    std::vector<const MigProfile*> slices;
    int64_t excess = -labelled;
    for (Stock& stock : stocks_) {
      if (!stock.profile) {
        excess += stock.units;
      } else if (stock.allocatable == 0 &&
                 CountOf(absl::StripSuffix(stock.resource->name, kSharedSuffix)) == 0) {
        stock.units = 0;
      } else {
        slices.insert(slices.end(), stock.units, &*stock.profile);
      }
    }
    excess += LeastCardsFor(slices, card_gb_);
    for (Stock& stock : stocks_) {
      if (stock.profile || stock.allocatable > 0) continue;
      const int64_t gone = std::clamp<int64_t>(excess, 0, stock.units);
      stock.units -= gone;
      excess -= gone;
    }
    const auto is_of_slices = [](const Stock& stock) { return stock.profile.has_value(); };
    if (sources_.count_resource && std::ranges::all_of(stocks_, is_of_slices))
      stocks_.push_back({.resource = catalog_.names.ResourceNamed(vendor_.count_resource())});
  }

  // By card, with the sliced cards first. At most `room` devices are added for missing cards.
  std::vector<Unit> LayOut(int64_t room) {
    std::vector<Unit> units;
    std::vector<const MigProfile*> slices;
    int64_t whole = 0;
    Stock* largest = nullptr;
    for (Stock& stock : stocks_) {
      if (stock.profile) {
        units.insert(units.end(), stock.units, {&stock});
        slices.insert(slices.end(), stock.units, &*stock.profile);
        continue;
      }
      whole += stock.units;
      if (largest == nullptr || stock.units > largest->units) largest = &stock;
    }
    const int64_t labelled = LabelledCards();
    const std::vector<SlicePlace> places = LayOutSlices(slices, card_gb_, labelled - whole);
    int32_t cards = 0;
    for (size_t i = 0; i < places.size(); ++i) {
      units[i].place = places[i];
      cards = std::max(cards, places[i].card + 1);
    }
    std::ranges::stable_sort(units, {}, [](const Unit& unit) { return unit.place.card; });
    if (largest != nullptr)
      largest->units += std::clamp<int64_t>(labelled - whole - cards, 0, room / largest->replicas);
    for (Stock& stock : stocks_) {
      for (int64_t i = 0; !stock.profile && i < stock.units; ++i)
        units.push_back({&stock, {cards++, 1}});
    }
    return units;
  }

  static std::string NameOfPart(const Stock& stock) {
    std::string name = stock.profile ? stock.profile->name : "";
    if (stock.replicas == 1) return name;
    if (!name.empty()) name += " ";
    if (stock.sharing == "mps") name += "MPS ";
    if (stock.sharing == "time-slicing") name += "time-sliced ";
    return name + "replica";
  }

  DeviceKind KindOf(const Unit& unit) const {
    const Stock& stock = *unit.stock;
    DeviceKind kind{.vendor = id_,
                    .model = std::string(model_),
                    .plain = true,
                    .capacity = {card_mib_, kWholePercent, 1},
                    .hardware = HardwareOf(id_, catalog_.settings.vendors)};
    if (product_ != model_) kind.product = product_;
    if (!stock.resource->BelongsToVendor()) kind.resource = stock.resource;
    if (!stock.profile && stock.replicas == 1) return kind;

    kind.part = {NameOfPart(stock), stock.replicas > 1, unit.place.of_card / stock.replicas,
                 card_mib_};
    if (stock.profile) {
      const auto named =
          static_cast<int64_t>(stock.profile->of_slice * stock.profile->memory_gb * kMibPerGb);
      kind.capacity.memory_mib = stock.memory_mib > 0 ? stock.memory_mib : named;
    }
    kind.capacity.memory_mib /= stock.replicas;
    kind.capacity.cores = std::max(static_cast<int32_t>(kWholePercent * kind.part->of_card), 1);
    return kind;
  }

  void AddDevices(const Unit& unit) {
    Stock& stock = *unit.stock;
    const Interned<DeviceKind> kind = catalog_.names.InternKind(KindOf(unit));
    // The kubelet leaves a device that its plugin reports as unhealthy out of the allocatable.
    const DeviceState if_missing =
        stock.allocatable > 0 ? DeviceState::kUnhealthy : DeviceState::kUnadvertised;
    for (int64_t i = 0; i < stock.replicas; ++i) {
      devices_.push_back(
          {.id = absl::StrCat(node_.name, "-", absl::AsciiStrToLower(vendor_.name()), "-",
                              devices_.size()),
           .kind = kind,
           .index = unit.place.card,
           .state = stock.listed++ < stock.allocatable ? DeviceState::kInService : if_missing});
    }
  }

  const VendorId id_;
  const v1::Vendor& vendor_;
  const Node& node_;
  const Resources& capacity_;
  const PlainSources sources_;
  Catalog& catalog_;

  // The model's label, and that without its marks of slices and replicas.
  std::string_view product_;
  std::string_view model_;
  // Set if the count resource counts slices.
  std::optional<MigProfile> single_profile_;
  // These two are 0 if unknown.
  int64_t card_mib_ = 0;
  int32_t card_gb_ = 0;
  std::vector<Stock> stocks_;
  std::vector<Device> devices_;
};

}  // namespace

absl::StatusOr<std::vector<Device>> ReadPlainCards(VendorId id, const Node& node,
                                                   const Resources& capacity, PlainSources sources,
                                                   Catalog& catalog) {
  return PlainReader(id, node, capacity, sources, catalog).Read();
}

}  // namespace berth
