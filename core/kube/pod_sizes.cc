#include "core/kube/pod_sizes.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/kube/card_demand_reader.h"
#include "core/kube/resource_list.h"

namespace berth {
namespace {

// Bounds the time for sums and refusals, which grows with the square of this.
constexpr size_t kMaxResourceKinds = 128;

using Statuses = google::protobuf::RepeatedPtrField<v1::ContainerStatus>;

// Finds a container's status by its name.
class StatusIndex {
 public:
  explicit StatusIndex(const v1::PodStatus& status) {
    for (const Statuses* list : {&status.init_container_statuses(), &status.container_statuses()}) {
      for (const v1::ContainerStatus& entry : *list) sorted_.push_back(&entry);
    }
    std::ranges::sort(sorted_, {}, NameOf);
  }

  bool empty() const { return sorted_.empty(); }

  const v1::ContainerStatus* Find(std::string_view name) const {
    const auto* const found = std::ranges::lower_bound(sorted_, name, {}, NameOf);
    return found != sorted_.end() && NameOf(*found) == name ? *found : nullptr;
  }

 private:
  static std::string_view NameOf(const v1::ContainerStatus* status) { return status->name(); }

  absl::InlinedVector<const v1::ContainerStatus*, 4> sorted_;
};

bool HasSucceeded(const v1::ContainerStatus* status) {
  return status != nullptr && status->state().has_terminated() &&
         status->state().terminated().exit_code() == 0;
}

bool HasPendingResize(const v1::PodStatus& status, std::string_view reason) {
  return std::ranges::any_of(status.conditions(), [&](const v1::PodCondition& condition) {
    return condition.type() == "PodResizePending" && condition.reason() == reason;
  });
}

bool IsPodLevel(std::string_view resource) {
  return resource == kCpu || resource == kMemory || resource.starts_with("hugepages-");
}

// Keeps the sums over any number of containers, and then of pods, from overflowing.
void Cap(Resources& amounts) {
  amounts.cpu_millis = std::min(amounts.cpu_millis, kMaxPodAmount);
  amounts.memory_bytes = std::min(amounts.memory_bytes, kMaxPodAmount);
  for (const auto& [resource, amount] : amounts.others()) {
    if (amount > kMaxPodAmount) amounts.Set(resource, kMaxPodAmount);
  }
}

void AddCapped(ContainerRole role, const Resources& amounts, TwoSizes<Resources>& sizes) {
  sizes.Add(role, amounts);
  Cap(sizes.launch);
  Cap(sizes.steady);
}

// Only these two can be resized.
void ClearResizable(Resources& amounts) { amounts.cpu_millis = amounts.memory_bytes = 0; }

class SizeReader {
 public:
  SizeReader(const v1::Pod& object, const Labels& annotations, Catalog& catalog,
             Faults& size_faults, Faults& card_faults, std::vector<LimitEdit>* edits)
      : object_(object),
        annotations_(annotations),
        catalog_(catalog),
        faults_(size_faults),
        card_faults_(card_faults),
        edits_(edits),
        statuses_(object.status()),
        resize_is_infeasible_(HasPendingResize(object.status(), "Infeasible")) {}

  PodSizes Read() && {
    const v1::PodSpec& spec = object_.spec();
    if (spec.containers().empty()) faults_.Add("spec.containers", "is empty; give at least one");
    if (spec.containers_size() + spec.init_containers_size() > kMaxContainers) {
      card_faults_.Add("spec.containers",
                       absl::StrCat("has over ", kMaxContainers, "; remove some"));
    }
    sizes_.init_finished = true;
    sizes_.resize_is_deferred = HasPendingResize(object_.status(), "Deferred");
    sizes_.containers.reserve(spec.containers_size() + spec.init_containers_size());
    for (int i = 0; i < spec.init_containers_size(); ++i) {
      const v1::Container& container = spec.init_containers(i);
      const bool is_sidecar = container.restart_policy() == "Always";
      AddContainer(container, is_sidecar ? ContainerRole::kSidecar : ContainerRole::kInit, i);
    }
    for (int i = 0; i < spec.containers_size(); ++i) {
      AddContainer(spec.containers(i), ContainerRole::kApp, i);
    }
    AddWhatClaimsBring();
    ApplyResize();
    if (spec.has_resources()) ApplyPodLevel(spec.resources());

    Resources overhead;
    Read(spec.overhead(), [] { return std::string("spec.overhead"); }, overhead);
    CheckDeviceShares();
    CheckPrivilege();
    for (Resources* size : {&sizes_.host.launch, &sizes_.host.steady}) {
      *size += overhead;
      size->pods = 1;
    }
    ApplyPodStatus();
    return std::move(sizes_);
  }

 private:
  void Read(const ResourceList& list, FieldPath path, Resources& amounts,
            const ResourceList* requests = nullptr) {
    std::optional<ResourceList> shortened;
    const size_t in_pod = sizes_.host.launch.others().size();
    if (list.size() + in_pod > kMaxResourceKinds) shortened = Shorten(list, path);
    ReadResourceList(shortened ? *shortened : list, path, Excess::kIsFault, catalog_.names, faults_,
                     amounts, requests);
  }

  // Past the limit a running pod is still charged for CPU, memory and cards.
  ResourceList Shorten(const ResourceList& list, FieldPath path) {
    ResourceList used;
    ResourceList counted;
    for (const auto& [name, amount] : list) {
      const Interned<Resource> resource = catalog_.names.ResourceNamed(name);
      const bool is_counted = resource->role != Resource::Role::kExtended ||
                              sizes_.host.launch.Find(*resource).has_value();
      if (is_counted) counted[name] = amount;
      if (is_counted || amount.value() != "0") used[name] = amount;
    }
    const size_t new_kinds = used.size() - counted.size();
    if (sizes_.host.launch.others().size() + new_kinds <= kMaxResourceKinds) return used;
    faults_.Add(path(), absl::StrCat("takes the pod over ", kMaxResourceKinds,
                                     " kinds of resource; remove some"));
    return counted;
  }

  void CheckDeviceShares() {
    int device_shares = 0;
    for (const CardDemand& demand : sizes_.cards) device_shares += demand.count;
    if (device_shares <= kMaxDeviceShares) return;
    card_faults_.Add("spec.containers",
                     absl::StrCat("ask for ", device_shares, " cards in all; ask for at most ",
                                  kMaxDeviceShares));
  }

  void CheckPrivilege() {
    if (privileged_ == nullptr) return;
    for (CardDemand& demand : sizes_.cards) {
      demand.privileged = true;
      if (demand.TakesWholeCards() || !object_.spec().node_name().empty()) continue;
      card_faults_.Add("", absl::StrCat("container ", privileged_->name(),
                                        " is privileged, so it would see every card whatever its "
                                        "share; remove securityContext.privileged, or ask for "
                                        "whole cards"));
    }
  }

  void AddDemands(const ContainerLimits& ask) {
    // This many demands would fill any node already, so further ones are not read.
    if (sizes_.cards.size() > kMaxDeviceShares) return;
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
    for (const Resources::Entry& limit : ask.amounts.others()) {
      if (limit.first->BelongsToVendor()) continue;
      if (const auto demand = ReadPartDemand(limit, ask, catalog_, card_faults_))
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
    // The API server requires an extended resource's request to equal its limit, and HAMi reads the
    // limit.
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

    if (privileged_ == nullptr && container.security_context().privileged())
      privileged_ = &container;

    const v1::ContainerStatus* status = statuses_.Find(container.name());
    if (role == ContainerRole::kInit) sizes_.init_finished &= HasSucceeded(status);
    if (!statuses_.empty()) AddStatus(status, role, amounts);
    AddCapped(role, amounts, sizes_.host);
    sizes_.containers.push_back({container.name(), role});
  }

  // An amount that the kubelet has not reported falls back on the one before it: actuated on
  // allocated, and allocated on the spec.
  void AddStatus(const v1::ContainerStatus* status, ContainerRole role, Resources amounts) {
    const auto replace_by = [&](const ResourceList& list) {
      if (list.empty()) return;
      amounts = {};
      Read(list, [&] { return absl::StrCat("status of container ", status->name()); }, amounts);
    };
    if (resize_is_infeasible_) ClearResizable(amounts);
    if (status != nullptr) replace_by(status->allocated_resources());
    AddCapped(role, amounts, allocated_);
    if (status != nullptr) replace_by(status->resources().requests());
    AddCapped(role, amounts, actuated_);
  }

  void AddWhatClaimsBring() {
    for (const auto& extra : object_.status().extra_node_allocatable_resources()) {
      if (!extra.container_name().empty()) continue;
      Resources amounts;
      Read(
          extra.requests(), [] { return std::string("status.extraNodeAllocatableResources"); },
          amounts);
      for (TwoSizes<Resources>* sizes : {&sizes_.host, &allocated_}) {
        sizes->launch += amounts;
        sizes->steady += amounts;
      }
      return;
    }
  }

  // During a resize a pod counts as the largest of what it wants, was given and has.
  void ApplyResize() {
    if (statuses_.empty()) return;
    for (const auto size : {&TwoSizes<Resources>::launch, &TwoSizes<Resources>::steady}) {
      if (resize_is_infeasible_) ClearResizable(sizes_.host.*size);
      (sizes_.host.*size).RaiseTo(allocated_.*size);
      (sizes_.host.*size).RaiseTo(actuated_.*size);
    }
  }

  // The same for the figures of the whole pod, which include its overhead.
  void ApplyPodStatus() {
    const v1::PodStatus& status = object_.status();
    const bool is_pod_level = object_.spec().has_resources();
    if (resize_is_infeasible_ && is_pod_level && !status.resources().requests().empty()) {
      ClearResizable(sizes_.host.launch);
      ClearResizable(sizes_.host.steady);
    }
    for (const ResourceList* list :
         {&status.allocated_resources(), &status.resources().requests()}) {
      if (list->empty()) continue;
      Resources reported;
      Read(*list, [] { return std::string("status"); }, reported);
      sizes_.host.launch.RaiseTo(reported);
      if (is_pod_level) sizes_.host.steady.RaiseTo(reported);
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
  const StatusIndex statuses_;
  const bool resize_is_infeasible_;
  const v1::Container* privileged_ = nullptr;
  PodSizes sizes_;
  // As the containers' statuses have it.
  TwoSizes<Resources> allocated_;
  TwoSizes<Resources> actuated_;
};

}  // namespace

PodSizes ReadPodSizes(const v1::Pod& object, const Labels& annotations, Catalog& catalog,
                      Faults& size_faults, Faults& card_faults, std::vector<LimitEdit>* edits) {
  return SizeReader(object, annotations, catalog, size_faults, card_faults, edits).Read();
}

}  // namespace berth
