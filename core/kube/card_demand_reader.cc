#include "core/kube/card_demand_reader.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/annotations.h"
#include "core/kube/service_class_reader.h"
#include "core/kube/soft_split.h"
#include "core/kube/vendors.h"
#include "core/model/service_class.h"

namespace berth {
namespace {

constexpr int64_t kBytesPerMib = 1 << 20;
// The most cores that a request takes of one sliced device.
constexpr int64_t kCoresPerDevice = 2;

class DemandReader {
 public:
  DemandReader(VendorId id, const ContainerAsk& ask, Catalog& catalog, Faults& faults)
      : vendor_(catalog.settings.vendors[id]),
        ask_(ask),
        catalog_(catalog),
        faults_(faults),
        count_(Given(vendor_.count_resource())),
        memory_(Given(vendor_.memory_resource())),
        percent_(Given(vendor_.memory_percentage_resource())),
        cores_(Given(vendor_.cores_resource())),
        demand_{.container = ask.position,
                .role = ask.role,
                .vendor = id,
                .hardware = HardwareOf(id, catalog.settings.vendors)} {}

  std::optional<CardDemand> Read() && {
    if (vendor_.app_containers_only() && ask_.role != ContainerRole::kApp) return std::nullopt;
    const bool is_sliced = vendor_.sliced_by() != v1::Vendor::SLICED_BY_UNSPECIFIED;
    if (!(is_sliced ? ReadSlices() : ReadShares())) return std::nullopt;
    if (vendor_.scales_cores()) demand_.billed_cores = demand_.cores;
    ReadServiceClass(ask_.annotations, vendor_, faults_, demand_);
    return demand_;
  }

 private:
  std::optional<int64_t> Given(std::string_view name) const {
    for (const auto& [resource, amount] : ask_.amounts.others()) {
      if (resource->name == name) return amount;
    }
    return std::nullopt;
  }

  void Fault(std::string_view resource, const auto&... problem) {
    faults_.Add(ask_.path_of(resource), absl::StrCat(problem...));
  }

  void NoteEdit(const std::string& resource, int64_t amount) const {
    if (ask_.edits == nullptr || resource.empty() || Given(resource) == amount) return;
    ask_.edits->push_back({ask_.position, resource, amount});
  }

  void Rewrite(const std::string& resource, int64_t amount) {
    NoteEdit(resource, amount);
    if (!resource.empty()) ask_.amounts.Set(catalog_.names.ResourceNamed(resource), amount);
  }

  void SetCount(int64_t count, std::string_view resource) {
    if (count > kMaxDevicesPerNode) {
      Fault(resource, count, " is more cards than a node may have; write at most ",
            kMaxDevicesPerNode);
    } else if (!vendor_.counts().empty() && !absl::c_linear_search(vendor_.counts(), count)) {
      Fault(resource, count, " devices cannot be connected; write one of ",
            absl::StrJoin(vendor_.counts(), ", "));
    } else if (vendor_.counts_in_pairs() && count == 1) {
      count = 2;
      Rewrite(vendor_.count_resource(), count);
    } else if (vendor_.counts_in_pairs() && count % 2 != 0) {
      Fault(resource, count,
            " is odd, and these devices come in pairs; write 1, 2, 4, 6 and so on");
    }
    demand_.count = std::min<int64_t>(count, kMaxDevicesPerNode);
  }

  // Zero if the container names no amount.
  int32_t MemoryMib() {
    const int64_t memory = memory_.value_or(0);
    const int64_t unit_bytes = vendor_.memory_factor() * kBytesPerMib;
    if (vendor_.memory_may_be_bytes() && memory >= kBytesPerMib &&
        memory / kBytesPerMib <= kMaxDeviceMemoryMib) {
      return memory / kBytesPerMib;
    }
    if (memory <= kMaxDeviceMemoryMib / vendor_.memory_factor()) {
      return memory * vendor_.memory_factor();
    }
    Fault(vendor_.memory_resource(), memory, " is too large, as this field counts units of ",
          vendor_.memory_factor(), " MiB and not bytes; for ", FormatAmount(kMemory, memory),
          " write ", (memory + unit_bytes - 1) / unit_bytes);
    return 0;
  }

  int32_t Cores(int32_t by_default) {
    if (cores_ && (*cores_ < vendor_.least_cores() ||
                   (vendor_.has_most_cores() && *cores_ > vendor_.most_cores()))) {
      Fault(vendor_.cores_resource(), *cores_, " is out of range; write ", vendor_.least_cores(),
            " to ", vendor_.has_most_cores() ? vendor_.most_cores() : kWholePercent);
    }
    return std::min<int64_t>(cores_.value_or(by_default), kWholePercent);
  }

  void TakeWholeCores() {
    demand_.cores = vendor_.whole_cores();
    Rewrite(vendor_.cores_resource(), int64_t{demand_.count} * demand_.cores);
  }

  bool ReadShares() {
    if (!count_ && (memory_ || percent_ || cores_) && vendor_.default_count() > 0) {
      count_ = vendor_.default_count();
      Rewrite(vendor_.count_resource(), *count_);
    }
    if (count_.value_or(0) == 0) return false;
    SetCount(*count_, vendor_.count_resource());
    if (vendor_.slots_only()) {
      demand_.memory_percent = 0;
      demand_.undivided = true;
      return true;
    }
    if (demand_.count > 1 && vendor_.has_whole_cores()) {
      TakeWholeCores();
    } else {
      ReadCores();
    }
    if (vendor_.has_memory_sizes()) {
      ReadFixedSize();
    } else {
      ReadAnyAmount();
    }
    return true;
  }

  void ReadCores() {
    const bool wants_all_memory = percent_ ? percent_ == kWholePercent : !memory_;
    const bool takes_all_cores = !cores_ && wants_all_memory && !vendor_.has_memory_sizes() &&
                                 vendor_.whole_memory_takes_all_cores();
    demand_.cores = takes_all_cores ? kWholePercent : Cores(vendor_.default_cores());
    if (takes_all_cores) NoteEdit(vendor_.cores_resource(), kWholePercent);
  }

  void ReadAnyAmount() {
    if (percent_ > kWholePercent) {
      Fault(vendor_.memory_percentage_resource(), *percent_, " is out of range; write 1 to 100");
    }
    const int32_t memory_mib = MemoryMib();
    if (percent_ > 0 && (memory_mib == 0 || vendor_.percentage_wins())) {
      demand_.memory_percent = std::min<int64_t>(*percent_, kWholePercent);
    } else {
      demand_.memory_mib = memory_mib > 0 ? memory_mib : vendor_.default_memory_mib();
    }
    demand_.undivided = demand_.IsWholeCard();
  }

  int64_t InUnits(int64_t memory_mib) const {
    return (memory_mib + vendor_.memory_factor() - 1) / vendor_.memory_factor();
  }

  // The position of the size that the container gets.
  int ChooseSize() {
    const v1::MemorySizes& rule = vendor_.memory_sizes();
    const int whole = rule.sizes_size() - 1;
    if (demand_.count > 1 && rule.several() == v1::MemorySizes::SEVERAL_RAISED) return whole;
    // Admission writes whole units, which may be a little more than the size.
    const int64_t asked = InUnits(MemoryMib());
    if (asked == 0) return whole;
    for (int i = 0; i <= whole; ++i) {
      const int64_t size = InUnits(rule.sizes(i).memory());
      if (rule.exact() ? asked == size : asked <= size) return i;
    }
    if (asked > InUnits(rule.most_mib())) {
      Fault(vendor_.memory_resource(), asked,
            " is not a size that the device can be split in; write ",
            rule.exact() ? "one of " : "up to one of ",
            absl::StrJoin(rule.sizes(), ", ", [&](std::string* out, const v1::MemorySize& size) {
              absl::StrAppend(out, InUnits(size.memory()));
            }));
    }
    return whole;
  }

  void ReadFixedSize() {
    const v1::MemorySizes& rule = vendor_.memory_sizes();
    const int32_t whole_mib = rule.sizes().rbegin()->memory();
    const bool is_soft = WantsSoftSplit(ask_.annotations, vendor_);
    if (is_soft && memory_ > 0) {
      demand_.memory_mib = MemoryMib();
      return;
    }
    if (!is_soft && !rule.soft_pod_annotation().empty() && demand_.cores > 0) {
      Fault(vendor_.cores_resource(), "needs soft splitting; remove it, or annotate the pod with ",
            rule.soft_pod_annotation(), ": ", kSoftMode);
    }
    const int size = ChooseSize();
    demand_.memory_mib = rule.sizes(size).memory();
    demand_.undivided = demand_.memory_mib == whole_mib && !is_soft;
    // A pair is what one device has become.
    if (rule.several() == v1::MemorySizes::SEVERAL_REFUSED && demand_.memory_mib < whole_mib &&
        demand_.count > (vendor_.counts_in_pairs() ? 2 : 1)) {
      Fault(vendor_.memory_resource(), "is a part of a device, and several devices are given only ",
            "whole; write ", InUnits(whole_mib), ", or ask for one device");
    }
    if (memory_.value_or(0) == 0 && vendor_.has_whole_cores()) TakeWholeCores();
    if (memory_ || rule.always_written()) {
      const bool is_sum = rule.several() == v1::MemorySizes::SEVERAL_RAISED;
      Rewrite(vendor_.memory_resource(),
              InUnits(demand_.memory_mib) * (is_sum ? demand_.count : 1));
    }
    if (rule.equal_parts()) {
      demand_.cores = int64_t{kWholePercent} * demand_.memory_mib / whole_mib;
      demand_.tenants = kFirstSize << size;
      demand_.refuses = kEverySize & ~demand_.tenants;
    }
  }

  bool ReadSlices() {
    const bool by_cores = vendor_.sliced_by() == v1::Vendor::SLICED_BY_CORES;
    if (count_ > 0 && by_cores) {
      SetCount(*count_, vendor_.count_resource());
      demand_.cores = kWholePercent;
      return true;
    }
    if (count_ > 0) {
      demand_.size = std::min<int64_t>(*count_, kMaxDeviceMemoryMib);
    } else if (memory_.value_or(0) == 0 && cores_.value_or(0) == 0) {
      return false;
    } else if (by_cores) {
      ReadCoreSlices(cores_.value_or(1));
      return true;
    } else {
      demand_.memory_mib = MemoryMib();
      demand_.cores = Cores(0);
    }
    demand_.memory_percent = 0;
    return true;
  }

  void ReadCoreSlices(int64_t cores) {
    demand_.billed_cores = demand_.size = std::min(cores, kCoresPerDevice);
    if (cores <= kCoresPerDevice) {
      demand_.memory_percent = 0;
      return;
    }
    if (cores % kCoresPerDevice != 0) {
      Fault(vendor_.cores_resource(), cores, " cores do not fill whole devices; write 1, or a ",
            "multiple of ", kCoresPerDevice);
    }
    SetCount(cores / kCoresPerDevice, vendor_.cores_resource());
    demand_.cores = kWholePercent;
  }

  const v1::Vendor& vendor_;
  const ContainerAsk& ask_;
  Catalog& catalog_;
  Faults& faults_;
  std::optional<int64_t> count_;
  const std::optional<int64_t> memory_;
  const std::optional<int64_t> percent_;
  const std::optional<int64_t> cores_;
  CardDemand demand_;
};

}  // namespace

std::optional<CardDemand> ReadCardDemand(VendorId vendor, const ContainerAsk& ask, Catalog& catalog,
                                         Faults& faults) {
  return DemandReader(vendor, ask, catalog, faults).Read();
}

}  // namespace berth
