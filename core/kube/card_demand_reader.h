#ifndef BERTH_CORE_KUBE_CARD_DEMAND_READER_H_
#define BERTH_CORE_KUBE_CARD_DEMAND_READER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "core/kube/catalog.h"
#include "core/kube/faults.h"
#include "core/model/card_demand.h"
#include "core/model/resources.h"

namespace berth {

// A limit that admission sets. `resource` points into the vendor's description.
struct LimitEdit {
  int32_t container = 0;
  std::string_view resource;
  int64_t amount = 0;
};

// One container's resources, and what is needed to read its demands from them.
struct ContainerLimits {
  int32_t position = 0;
  ContainerRole role = ContainerRole::kApp;
  // The pod's annotations.
  const Labels& annotations;
  // Gives the path of the field in which the container names a resource.
  absl::FunctionRef<std::string(std::string_view resource)> path_of;
  // The reader changes these as admission would, since the kubelet will count the changed amounts.
  Resources& amounts;
  // Unless it is null, those changes are appended to it.
  std::vector<LimitEdit>* edits = nullptr;
};

// A demand while it is being read, with the steps that the vendors' codecs share.
struct DemandDraft {
  const v1::Vendor& vendor;
  const ContainerLimits& ask;
  Catalog& catalog;
  Faults& faults;
  // The container's limits for the vendor's resources, as written.
  std::optional<int64_t> count, memory, percent, cores;
  CardDemand demand;

  void Fault(std::string_view resource, const auto&... problem) const {
    faults.Add(ask.path_of(resource), absl::StrCat(problem...));
  }
  // Has admission set a limit. `Rewrite` also changes the amount that the node is charged.
  void NoteEdit(const std::string& resource, int64_t amount) const;
  void Rewrite(const std::string& resource, int64_t amount) const;
  // These check the amount against the vendor's description.
  void SetCount(int64_t devices, std::string_view resource);
  int32_t Cores(int32_t by_default) const;
  // Zero if the container names no amount.
  int32_t MemoryMib() const;
};

// What the container needs of one vendor's cards, after the defaults and rounding of HAMi's
// webhook. A container that the webhook has edited already gives the same demand.
std::optional<CardDemand> ReadCardDemand(VendorId id, const ContainerLimits& ask, Catalog& catalog,
                                         Faults& faults);

// What the container needs, if the extended resource counts slices or replicas of plain cards.
std::optional<CardDemand> ReadPartDemand(const Resources::Entry& limit, const ContainerLimits& ask,
                                         Catalog& catalog, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_CARD_DEMAND_READER_H_
