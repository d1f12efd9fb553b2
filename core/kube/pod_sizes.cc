#include "core/kube/pod_sizes.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/kube/card_demand_reader.h"
#include "core/kube/resource_list.h"

namespace berth {
namespace {

// Sums and refusals take time by the square of this.
constexpr size_t kMaxResourceKinds = 128;

using Statuses = google::protobuf::RepeatedPtrField<v1::ContainerStatus>;

const v1::ContainerStatus* FindStatus(const Statuses& statuses, std::string_view name) {
  const auto found = std::ranges::find(statuses, name, &v1::ContainerStatus::name);
  return found == statuses.end() ? nullptr : &*found;
}

bool HasSucceeded(const v1::ContainerStatus* status) {
  return status != nullptr && status->state().has_terminated() &&
         status->state().terminated().exit_code() == 0;
}

bool ResizeIsInfeasible(const v1::PodStatus& status) {
  return std::ranges::any_of(status.conditions(), [](const v1::PodCondition& condition) {
    return condition.type() == "PodResizePending" && condition.reason() == "Infeasible";
  });
}

bool IsPodLevel(std::string_view resource) {
  return resource == kCpu || resource == kMemory || resource.starts_with("hugepages-");
}

// Any node takes a pod that asks for none of a resource, and must not be set aside for it.
ResourceList WithoutUnusedExtendedResources(const ResourceList& list) {
  ResourceList used;
  for (const auto& [name, amount] : list) {
    if (amount.value() != "0" || !absl::StrContains(name, '/')) used[name] = amount;
  }
  return used;
}

class SizeReader {
 public:
  SizeReader(const v1::Pod& object, const Labels& annotations, Catalog& catalog,
             Faults& size_faults, Faults& card_faults, std::vector<LimitEdit>* edits)
      : object_(object),
        annotations_(annotations),
        catalog_(catalog),
        faults_(size_faults),
        card_faults_(card_faults),
        edits_(edits) {}

  PodSizes Read() && {
    const v1::PodSpec& spec = object_.spec();
    if (spec.containers().empty()) faults_.Add("spec.containers", "is empty; give at least one");
    if (spec.containers_size() + spec.init_containers_size() > kMaxContainers) {
      faults_.Add("spec.containers", absl::StrCat("has over ", kMaxContainers, "; remove some"));
      return {};
    }
    sizes_.init_finished = true;
    sizes_.containers.reserve(spec.containers_size() + spec.init_containers_size());
    for (int i = 0; i < spec.init_containers_size(); ++i) {
      const v1::Container& container = spec.init_containers(i);
      const bool is_sidecar = container.restart_policy() == "Always";
      AddContainer(container, is_sidecar ? ContainerRole::kSidecar : ContainerRole::kInit, i);
    }
    for (int i = 0; i < spec.containers_size(); ++i) {
      AddContainer(spec.containers(i), ContainerRole::kApp, i);
    }
    if (spec.has_resources()) ApplyPodLevel(spec.resources());

    Resources overhead;
    Read(spec.overhead(), [] { return std::string("spec.overhead"); }, overhead);
    CheckSeats();
    for (Resources* size : {&sizes_.host.launch, &sizes_.host.steady}) {
      *size += overhead;
      size->pods = 1;
    }
    return std::move(sizes_);
  }

 private:
  void Read(const ResourceList& list, FieldPath path, Resources& amounts,
            const ResourceList* requests = nullptr) {
    std::optional<ResourceList> shortened;
    if (list.size() > kMaxResourceKinds) shortened = WithoutUnusedExtendedResources(list);
    const ResourceList& used = shortened ? *shortened : list;
    if (HasTooManyResources(used.size(), path)) return;
    ReadResourceList(used, path, Excess::kIsFault, catalog_.names, faults_, amounts, requests);
  }

  bool HasTooManyResources(size_t count, FieldPath path) {
    if (count <= kMaxResourceKinds) return false;
    faults_.Add(path(), absl::StrCat("takes the pod over ", kMaxResourceKinds,
                                     " kinds of resource; remove some"));
    return true;
  }

  void CheckSeats() {
    int seats = 0;
    for (const CardDemand& demand : sizes_.cards) seats += demand.count;
    if (seats <= kMaxSeats) return;
    card_faults_.Add("spec.containers",
                     absl::StrCat("ask for ", seats, " cards in all; ask for at most ", kMaxSeats));
  }

  void AddDemands(const ContainerAsk& ask) {
    absl::InlinedVector<VendorId, 4> named;
    for (const auto& [resource, amount] : ask.amounts.others()) {
      if (resource->BelongsToVendor() && !absl::c_linear_search(named, resource->vendor)) {
        named.push_back(resource->vendor);
      }
    }
    std::ranges::sort(named);
    for (const VendorId vendor : named) {
      const std::optional<CardDemand> demand = ReadCardDemand(vendor, ask, catalog_, card_faults_);
      if (!demand) continue;
      if (std::ranges::any_of(sizes_.cards, [&](const CardDemand& other) {
            return other.hardware == demand->hardware && other.vendor != vendor;
          })) {
        card_faults_.Add(ask.path_of(catalog_.settings.vendors[vendor].count_resource()),
                         "is a second name for cards that the pod asks for already; use one name");
      }
      sizes_.cards.push_back(*demand);
    }
  }

  void AddContainer(const v1::Container& container, ContainerRole role, int position) {
    const bool is_app = role == ContainerRole::kApp;
    const auto path = [&](std::string_view field) {
      return [=] {
        return absl::StrCat(is_app ? "spec.containers[" : "spec.initContainers[", position, "].",
                            field);
      };
    };
    Resources amounts;
    Read(container.resources().limits(), path("resources.limits"), amounts,
         &container.resources().requests());
    const Resources limits = amounts;
    Read(container.resources().requests(), path("resources.requests"), amounts);
    // The API server holds an extended resource's request to its limit, and HAMi reads the limit.
    for (const auto& [resource, limit] : limits.others()) {
      if (resource->BelongsToVendor()) amounts.Set(resource, limit);
    }

    const auto path_of = [&](std::string_view resource) {
      const bool is_limit = container.resources().limits().contains(resource);
      return absl::StrCat(path(is_limit ? "resources.limits" : "resources.requests")(), "[",
                          resource, "]");
    };
    AddDemands({static_cast<int32_t>(sizes_.containers.size()), role, annotations_, path_of,
                amounts, edits_});

    const v1::ContainerStatus* status = FindStatus(
        is_app ? object_.status().container_statuses() : object_.status().init_container_statuses(),
        container.name());
    if (role == ContainerRole::kInit) {
      sizes_.init_finished &= HasSucceeded(status);
    } else if (status != nullptr && status->has_resources()) {
      ApplyResize(*status, amounts);
    }
    if (!HasTooManyResources(sizes_.host.launch.others().size(), path("resources"))) {
      sizes_.host.Add(role, amounts);
    }
    sizes_.containers.push_back({container.name(), role});
  }

  // During a resize the container counts as the larger of what it has and what it wants.
  void ApplyResize(const v1::ContainerStatus& status, Resources& amounts) {
    if (ResizeIsInfeasible(object_.status())) {
      // Only these two can be resized.
      amounts.cpu_millis = 0;
      amounts.memory_bytes = 0;
    }
    const auto path = [&] { return absl::StrCat("status of container ", status.name()); };
    for (const ResourceList* list :
         {&status.resources().requests(), &status.allocated_resources()}) {
      Resources held;
      Read(*list, path, held);
      amounts.RaiseTo(held);
    }
  }

  bool AnyContainerNames(const std::string& resource) const {
    const auto names_it = [&](const v1::Container& container) {
      return container.resources().requests().contains(resource) ||
             container.resources().limits().contains(resource);
    };
    return std::ranges::any_of(object_.spec().containers(), names_it) ||
           std::ranges::any_of(object_.spec().init_containers(), names_it);
  }

  void ApplyPodLevel(const v1::ResourceRequirements& pod_level) {
    // The API server defaults a missing request to what the containers ask, else to the limit.
    // Huge pages cannot be overcommitted, so they always default to the limit.
    ResourceList from_limits;
    for (const auto& [name, limit] : pod_level.limits()) {
      if (IsPodLevel(name) && (name.starts_with("hugepages-") || !AnyContainerNames(name))) {
        from_limits[name] = limit;
      }
    }
    ResourceList requests;
    for (const auto& [name, request] : pod_level.requests()) {
      if (IsPodLevel(name)) requests[name] = request;
    }
    for (Resources* size : {&sizes_.host.launch, &sizes_.host.steady}) {
      Resources replaced = std::exchange(*size, {});
      Read(from_limits, [] { return std::string("spec.resources.limits"); }, replaced);
      Read(requests, [] { return std::string("spec.resources.requests"); }, replaced);
      // Adding drops the entries that are zero.
      *size += replaced;
    }
  }

  const v1::Pod& object_;
  const Labels& annotations_;
  Catalog& catalog_;
  Faults& faults_;
  Faults& card_faults_;
  std::vector<LimitEdit>* edits_;
  PodSizes sizes_;
};

}  // namespace

PodSizes ReadPodSizes(const v1::Pod& object, const Labels& annotations, Catalog& catalog,
                      Faults& size_faults, Faults& card_faults, std::vector<LimitEdit>* edits) {
  return SizeReader(object, annotations, catalog, size_faults, card_faults, edits).Read();
}

}  // namespace berth
