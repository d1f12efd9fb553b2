#include "core/kube/card_demand_reader.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/annotations.h"
#include "core/kube/resource_list.h"
#include "core/kube/vendors.h"
#include "core/kube/vendors/codecs.h"
#include "core/kube/vendors/static_mig.h"

namespace berth {
namespace {

constexpr int64_t kBytesPerMib = 1 << 20;

void TakeWholeCores(DemandDraft& draft) {
  draft.demand.cores = draft.vendor.whole_cores();
  draft.Rewrite(draft.vendor.cores_resource(), int64_t{draft.demand.count} * draft.demand.cores);
}

void ReadCores(DemandDraft& draft) {
  const bool wants_all_memory = draft.percent ? draft.percent == kWholePercent : !draft.memory;
  const bool takes_all_cores = !draft.cores && wants_all_memory &&
                               !draft.vendor.has_memory_sizes() &&
                               draft.vendor.whole_memory_takes_all_cores();
  draft.demand.cores = takes_all_cores ? kWholePercent : draft.Cores(draft.vendor.default_cores());
  if (takes_all_cores) draft.NoteEdit(draft.vendor.cores_resource(), kWholePercent);
}

void ReadAnyAmount(DemandDraft& draft) {
  if (draft.percent > kWholePercent) {
    draft.Fault(draft.vendor.memory_percentage_resource(), *draft.percent,
                " is out of range; write 1 to 100");
  }
  const int32_t memory_mib = draft.MemoryMib();
  if (draft.percent > 0 && (memory_mib == 0 || draft.vendor.percentage_wins())) {
    draft.demand.memory_percent = std::min<int64_t>(*draft.percent, kWholePercent);
  } else {
    draft.demand.memory_mib = memory_mib > 0 ? memory_mib : draft.vendor.default_memory_mib();
  }
  draft.demand.undivided = draft.demand.IsWholeCard();
}

int64_t InUnits(int64_t memory_mib, const DemandDraft& draft) {
  return (memory_mib + draft.vendor.memory_factor() - 1) / draft.vendor.memory_factor();
}

// The position of the size that the container gets.
int ChooseSize(DemandDraft& draft) {
  const v1::MemorySizes& rule = draft.vendor.memory_sizes();
  const int whole = rule.sizes_size() - 1;
  if (draft.demand.count > 1 && rule.several() == v1::MemorySizes::SEVERAL_RAISED) return whole;
  // Admission writes whole units, which may be a little more than the size.
  const int64_t asked = InUnits(draft.MemoryMib(), draft);
  if (asked == 0) return whole;
  for (int i = 0; i <= whole; ++i) {
    const int64_t size = InUnits(rule.sizes(i).memory(), draft);
    if (rule.exact() ? asked == size : asked <= size) return i;
  }
  if (asked > InUnits(rule.most_mib(), draft)) {
    draft.Fault(
        draft.vendor.memory_resource(), asked,
        " is not a size that the device can be split in; write ",
        rule.exact() ? "one of " : "up to one of ",
        absl::StrJoin(rule.sizes(), ", ", [&](std::string* out, const v1::MemorySize& size) {
          absl::StrAppend(out, InUnits(size.memory(), draft));
        }));
  }
  return whole;
}

void ReadFixedSize(DemandDraft& draft) {
  const v1::MemorySizes& rule = draft.vendor.memory_sizes();
  const int32_t whole_mib = rule.sizes().rbegin()->memory();
  if (ReadAscendSoftSplit(draft)) return;
  const int size = ChooseSize(draft);
  draft.demand.memory_mib = rule.sizes(size).memory();
  draft.demand.undivided =
      draft.demand.memory_mib == whole_mib && !WantsSoftSplit(draft.ask.annotations, draft.vendor);
  // Where devices come in pairs, a count of 1 has been raised to 2 by now.
  if (rule.several() == v1::MemorySizes::SEVERAL_REFUSED && draft.demand.memory_mib < whole_mib &&
      draft.demand.count > (draft.vendor.counts_in_pairs() ? 2 : 1)) {
    draft.Fault(draft.vendor.memory_resource(),
                "is a part of a device, and several devices are given only ", "whole; write ",
                InUnits(whole_mib, draft), ", or ask for one device");
  }
  if (draft.memory.value_or(0) == 0 && draft.vendor.has_whole_cores()) TakeWholeCores(draft);
  if (draft.memory || rule.always_written()) {
    const bool is_sum = rule.several() == v1::MemorySizes::SEVERAL_RAISED;
    draft.Rewrite(draft.vendor.memory_resource(),
                  InUnits(draft.demand.memory_mib, draft) * (is_sum ? draft.demand.count : 1));
  }
  if (rule.equal_parts()) {
    draft.demand.cores = int64_t{kWholePercent} * draft.demand.memory_mib / whole_mib;
    draft.demand.classes = kFirstSizeClass << size;
    draft.demand.refused_classes = kEverySizeClass & ~draft.demand.classes;
  }
}

bool ReadShares(DemandDraft& draft) {
  if (!draft.count && (draft.memory || draft.percent || draft.cores) &&
      draft.vendor.default_count() > 0) {
    draft.count = draft.vendor.default_count();
    draft.Rewrite(draft.vendor.count_resource(), *draft.count);
  }
  if (draft.count.value_or(0) == 0) return false;
  draft.SetCount(*draft.count, draft.vendor.count_resource());
  if (draft.vendor.slots_only()) {
    draft.demand.memory_percent = 0;
    draft.demand.undivided = true;
    return true;
  }
  if (draft.demand.count > 1 && draft.vendor.has_whole_cores()) {
    TakeWholeCores(draft);
  } else {
    ReadCores(draft);
  }
  if (draft.vendor.has_memory_sizes()) {
    ReadFixedSize(draft);
  } else {
    ReadAnyAmount(draft);
  }
  return true;
}

// Returns whether the container asks for any of the vendor's cards.
bool ReadAmounts(DemandDraft& draft) {
  const v1::Vendor::SlicedBy sliced_by = draft.vendor.sliced_by();
  if (sliced_by == v1::Vendor::SLICED_BY_UNSPECIFIED) return ReadShares(draft);
  if (draft.count <= 0 && draft.memory <= 0 && draft.cores <= 0) return false;
  if (sliced_by == v1::Vendor::SLICED_BY_CORES) {
    ReadNeuronDemand(draft);
  } else {
    ReadEnflameDemand(draft);
  }
  return true;
}

}  // namespace

void DemandDraft::NoteEdit(const std::string& resource, int64_t amount) const {
  if (ask.edits == nullptr || resource.empty() || AmountOf(ask.amounts, resource) == amount) return;
  ask.edits->push_back({ask.position, resource, amount});
}

void DemandDraft::Rewrite(const std::string& resource, int64_t amount) const {
  NoteEdit(resource, amount);
  if (!resource.empty()) ask.amounts.Set(catalog.names.ResourceNamed(resource), amount);
}

void DemandDraft::SetCount(int64_t devices, std::string_view resource) {
  if (devices > kMaxDevicesPerNode) {
    Fault(resource, devices, " is more cards than a node may have; write at most ",
          kMaxDevicesPerNode);
  } else if (!vendor.counts().empty() && !absl::c_linear_search(vendor.counts(), devices)) {
    Fault(resource, devices, " devices cannot be connected; write one of ",
          absl::StrJoin(vendor.counts(), ", "));
  } else if (vendor.counts_in_pairs()) {
    devices = CountAscendPairs(devices, resource, *this);
  }
  demand.count = std::min<int64_t>(devices, kMaxDevicesPerNode);
}

int32_t DemandDraft::MemoryMib() const {
  const int64_t amount = memory.value_or(0);
  const int64_t unit_bytes = vendor.memory_factor() * kBytesPerMib;
  if (const auto mib = MetaxBytesInMib(amount, vendor); mib && *mib <= kMaxDeviceMemoryMib)
    return *mib;
  if (amount <= kMaxDeviceMemoryMib / vendor.memory_factor()) {
    return amount * vendor.memory_factor();
  }
  Fault(vendor.memory_resource(), amount, " is too large, as this field counts units of ",
        vendor.memory_factor(), " MiB and not bytes; for ", FormatAmount(kMemory, amount),
        " write ", (amount + unit_bytes - 1) / unit_bytes);
  return 0;
}

int32_t DemandDraft::Cores(int32_t by_default) const {
  if (cores && (*cores < vendor.least_cores() ||
                (vendor.has_most_cores() && *cores > vendor.most_cores()))) {
    Fault(vendor.cores_resource(), *cores, " is out of range; write ", vendor.least_cores(), " to ",
          vendor.has_most_cores() ? vendor.most_cores() : kWholePercent);
  }
  return std::min<int64_t>(cores.value_or(by_default), kWholePercent);
}

std::optional<CardDemand> ReadCardDemand(VendorId id, const ContainerLimits& ask, Catalog& catalog,
                                         Faults& faults) {
  const v1::Vendor& vendor = catalog.settings.vendors[id];
  if (vendor.app_containers_only() && ask.role != ContainerRole::kApp) return std::nullopt;
  DemandDraft draft{.vendor = vendor,
                    .ask = ask,
                    .catalog = catalog,
                    .faults = faults,
                    .count = AmountOf(ask.amounts, vendor.count_resource()),
                    .memory = AmountOf(ask.amounts, vendor.memory_resource()),
                    .percent = AmountOf(ask.amounts, vendor.memory_percentage_resource()),
                    .cores = AmountOf(ask.amounts, vendor.cores_resource()),
                    .demand = {.container = ask.position,
                               .role = ask.role,
                               .vendor = id,
                               .hardware = HardwareOf(id, catalog.settings.vendors)}};
  if (!ReadAmounts(draft)) return std::nullopt;
  if (vendor.scales_cores()) draft.demand.quota_cores = draft.demand.cores;
  ReadMetaxClasses(draft);
  return draft.demand;
}

std::optional<CardDemand> ReadPartDemand(const Resources::Entry& limit, const ContainerLimits& ask,
                                         Catalog& catalog, Faults& faults) {
  const std::vector<v1::Vendor>& vendors = catalog.settings.vendors;
  const auto vendor = std::ranges::find_if(
      vendors, [&](const v1::Vendor& other) { return CountsParts(limit.first->name, other); });
  if (vendor == vendors.end() || limit.second == 0) return std::nullopt;
  const auto id = static_cast<VendorId>(vendor - vendors.begin());
  DemandDraft draft{.vendor = *vendor,
                    .ask = ask,
                    .catalog = catalog,
                    .faults = faults,
                    .demand = {.container = ask.position,
                               .role = ask.role,
                               .vendor = id,
                               .cores = kWholePercent,
                               .hardware = HardwareOf(id, vendors),
                               .undivided = true,
                               .resource = limit.first}};
  draft.SetCount(limit.second, limit.first->name);
  return draft.demand;
}

}  // namespace berth
