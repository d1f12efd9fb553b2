#include "core/kube/storage_reader.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/kube/annotations.h"
#include "core/kube/node_constraints.h"
#include "core/kube/pod_reader.h"
#include "core/kube/quantity.h"
#include "core/kube/resource_list.h"
#include "core/kube/timestamp.h"
#include "core/model/request.h"
#include "core/model/resources.h"
#include "core/model/selector.h"

namespace berth {
namespace {

constexpr std::string_view kClassAnnotation = "volume.beta.kubernetes.io/storage-class";

std::string AnnotationOf(const v1::ObjectMeta& metadata, std::string_view key) {
  const auto found = metadata.annotations().find(key);
  return found == metadata.annotations().end() ? "" : found->second;
}

int64_t ReadBytes(const std::string& text, FieldPath path, Faults& faults) {
  if (const std::optional<Quantity> quantity = ParseQuantity(text)) return quantity->amount;
  faults.Add(path(), Quoted(text) + " is not a quantity; write one such as 10Gi");
  return 0;
}

// `spec` is that of a claim or a volume, and `sizes` its field named `sizes_field`.
VolumeTraits ReadTraits(const v1::ObjectMeta& metadata, const auto& spec, const ResourceList& sizes,
                        std::string_view sizes_field, FieldPath path, Faults& faults) {
  // In the order of their bits.
  static constexpr std::array<std::string_view, 4> kModes = {"ReadWriteOnce", "ReadOnlyMany",
                                                             "ReadWriteMany", "ReadWriteOncePod"};
  VolumeTraits traits{.storage_class = metadata.annotations().contains(kClassAnnotation)
                                           ? AnnotationOf(metadata, kClassAnnotation)
                                           : spec.storage_class_name(),
                      .attributes_class = spec.volume_attributes_class_name(),
                      .is_block = spec.volume_mode() == "Block"};
  if (const auto size = sizes.find("storage"); size != sizes.end()) {
    traits.bytes = ReadBytes(
        size->second.value(), [&] { return absl::StrCat(path(), sizes_field, "[storage]"); },
        faults);
  }
  for (const std::string& mode : spec.access_modes()) {
    if (const auto* known = std::ranges::find(kModes, mode); known != kModes.end()) {
      traits.access_modes |= 1U << (known - kModes.begin());
    } else {
      faults.Add(path() + ".accessModes", absl::StrCat(Quoted(mode), " is unknown; write one of ",
                                                       absl::StrJoin(kModes, ", ")));
    }
  }
  return traits;
}

// `object` is a claim or a template.
VolumeClaim ReadClaimSpec(const auto& object, FieldPath path, Faults& faults) {
  const v1::ObjectMeta& metadata = object.metadata();
  const v1::PersistentVolumeClaimSpec& spec = object.spec();
  return {.wants = ReadTraits(metadata, spec, spec.resources().requests(), ".resources.requests",
                              path, faults),
          .selector = ReadLabelSelector(
              spec.selector(), [&] { return path() + ".selector"; }, faults),
          .takes_default_class = metadata.uid().empty() && !spec.has_storage_class_name() &&
                                 !metadata.annotations().contains(kClassAnnotation),
          .uid = metadata.uid(),
          .volume = spec.volume_name(),
          // A manifest that names its volume is bound as soon as it is applied.
          .is_bound = metadata.uid().empty() && !spec.volume_name().empty()};
}

std::shared_ptr<const VolumeClaim> ReadTemplate(const v1::PersistentVolumeClaimTemplate& object,
                                                FieldPath path, Faults& faults) {
  auto claim = std::make_shared<VolumeClaim>(
      ReadClaimSpec(object, [&] { return path() + ".volumeClaimTemplate.spec"; }, faults));
  claim->is_template = true;
  return claim;
}

Selector ReadZones(const Labels& labels) {
  Selector zones;
  for (const auto& [old_label, label] : kZoneLabels) {
    for (const std::string_view key : {old_label, label}) {
      // kube-scheduler skips a list with an empty item.
      std::vector<std::string> values = absl::StrSplit(labels.Find(key).value_or(""), "__");
      if (std::ranges::count(values, "") == 0)
        zones.push_back({std::string(key), Requirement::Operator::kIn, std::move(values)});
    }
  }
  return zones;
}

// A kind of disk that Kubernetes once attached itself, and the CSI driver that has taken it over.
struct Migration {
  bool (v1::PersistentVolumeSpec::*is_of_kind)() const;
  std::string_view provisioner;
  std::string_view driver;
};

constexpr std::array<Migration, 6> kMigrations = {{
    {&v1::PersistentVolumeSpec::has_aws_elastic_block_store, "kubernetes.io/aws-ebs",
     "ebs.csi.aws.com"},
    {&v1::PersistentVolumeSpec::has_gce_persistent_disk, "kubernetes.io/gce-pd",
     "pd.csi.storage.gke.io"},
    {&v1::PersistentVolumeSpec::has_azure_disk, "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {&v1::PersistentVolumeSpec::has_cinder, "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {&v1::PersistentVolumeSpec::has_vsphere_volume, "kubernetes.io/vsphere-volume",
     "csi.vsphere.vmware.com"},
    {&v1::PersistentVolumeSpec::has_portworx_volume, "kubernetes.io/portworx-volume",
     "pxd.portworx.com"},
}};

std::string DriverOf(const v1::PersistentVolumeSpec& spec) {
  for (const Migration& migration : kMigrations) {
    if ((spec.*migration.is_of_kind)()) return std::string(migration.driver);
  }
  return spec.csi().driver();
}

std::string DriverOf(const v1::StorageClass& object) {
  const auto* migration =
      std::ranges::find(kMigrations, object.provisioner(), &Migration::provisioner);
  if (migration != kMigrations.end()) return std::string(migration->driver);
  return object.provisioner() == "kubernetes.io/no-provisioner" ? "" : object.provisioner();
}

// An old volume may name labels that nodes no longer have. kube-scheduler translates those.
void AddCurrentLabels(std::vector<Selector>& terms) {
  for (const Selector& term : std::vector(terms)) {
    Selector current = term;
    for (Requirement& requirement : current) {
      for (const auto& [old_label, label] : kZoneLabels) {
        if (requirement.key == old_label) requirement.key = label;
      }
    }
    if (current != term) terms.push_back(std::move(current));
  }
}

}  // namespace

VolumeClaim ReadClaim(const v1::PersistentVolumeClaim& object, Faults& faults) {
  const v1::ObjectMeta& metadata = object.metadata();
  VolumeClaim claim = ReadClaimSpec(object, [] { return std::string("spec"); }, faults);
  claim.is_bound |= !claim.volume.empty() &&
                    (metadata.annotations().contains("pv.kubernetes.io/bind-completed") ||
                     object.status().phase() == "Bound");
  claim.selected_node = AnnotationOf(metadata, "volume.kubernetes.io/selected-node");
  for (const v1::OwnerReference& owner : metadata.owner_references()) {
    if (owner.controller()) claim.owner_uid = owner.uid();
  }
  if (object.status().phase() == "Lost") {
    claim.why_unusable = absl::StrCat("has lost its volume ", claim.volume);
  } else if (metadata.has_deletion_timestamp()) {
    claim.why_unusable = "is being deleted";
  } else {
    claim.why_unusable = faults.Describe("is malformed");
  }
  return claim;
}

PersistentVolume ReadVolume(const v1::PersistentVolume& object, Faults& faults) {
  const v1::ObjectMeta& metadata = object.metadata();
  const v1::PersistentVolumeSpec& spec = object.spec();
  PersistentVolume volume{
      .name = metadata.name(),
      .offers = ReadTraits(
          metadata, spec, spec.capacity(), ".capacity", [] { return std::string("spec"); }, faults),
      .labels = ToLabels(metadata.labels()),
      .driver = DriverOf(spec),
      .handle = spec.has_csi() ? spec.csi().volume_handle() : metadata.name(),
      .claim_uid = spec.claim_ref().uid()};
  volume.zones = ReadZones(volume.labels);
  if (spec.has_claim_ref())
    volume.claim = PodKey(spec.claim_ref().namespace_(), spec.claim_ref().name());
  if (spec.node_affinity().has_required()) {
    std::vector<Selector>& terms = volume.node_affinity.emplace();
    // kube-scheduler matches a volume against a node's labels alone, and so ignores matchFields.
    for (AffinityTerm& term :
         ReadNodeSelector(spec.node_affinity().required(),
                          "spec.nodeAffinity.required.nodeSelectorTerms", faults)) {
      terms.push_back(std::move(term.on_labels));
    }
    if (!spec.has_csi() && !volume.driver.empty()) AddCurrentLabels(terms);
  }
  volume.fault = faults.Describe(absl::StrCat("volume ", volume.name));
  const bool is_available = object.status().phase() == "Available" ||
                            (object.status().phase().empty() && metadata.uid().empty());
  volume.is_offered =
      (is_available || spec.has_claim_ref()) && !metadata.has_deletion_timestamp() && !faults.any();
  return volume;
}

StorageClass ReadStorageClass(const v1::StorageClass& object, Faults& faults) {
  const v1::ObjectMeta& metadata = object.metadata();
  const std::string& mode = object.volume_binding_mode();
  StorageClass storage_class{
      .provisioner = DriverOf(object),
      .binds_late = mode == "WaitForFirstConsumer",
      .is_default =
          AnnotationOf(metadata, "storageclass.kubernetes.io/is-default-class") == "true" ||
          AnnotationOf(metadata, "storageclass.beta.kubernetes.io/is-default-class") == "true",
      .created = metadata.has_creation_timestamp() ? ToTime(metadata.creation_timestamp())
                                                   : absl::InfiniteFuture()};
  if (!storage_class.binds_late && !mode.empty() && mode != "Immediate") {
    faults.Add("volumeBindingMode",
               Quoted(mode) + " is unknown; write Immediate or WaitForFirstConsumer");
  }
  if (object.allowed_topologies().empty()) return storage_class;
  std::vector<Selector>& terms = storage_class.allowed_topologies.emplace();
  for (const v1::TopologySelectorTerm& term : object.allowed_topologies()) {
    Selector selector;
    for (const v1::TopologySelectorLabelRequirement& label : term.match_label_expressions()) {
      selector.push_back({label.key(),
                          Requirement::Operator::kIn,
                          {label.values().begin(), label.values().end()}});
    }
    if (!selector.empty()) terms.push_back(std::move(selector));
  }
  return storage_class;
}

StorageCapacity ReadStorageCapacity(const v1::CSIStorageCapacity& object, Faults& faults) {
  StorageCapacity capacity{.storage_class = object.storage_class_name()};
  if (object.has_capacity()) {
    capacity.bytes = capacity.total_bytes =
        ReadBytes(object.capacity().value(), [] { return std::string("capacity"); }, faults);
  }
  if (object.has_maximum_volume_size()) {
    capacity.bytes = ReadBytes(
        object.maximum_volume_size().value(), [] { return std::string("maximumVolumeSize"); },
        faults);
  }
  Selector nodes =
      ReadLabelSelector(object.node_topology(), [] { return std::string("nodeTopology"); }, faults);
  std::vector<Selector>& terms = capacity.nodes.emplace();
  if (object.has_node_topology() && !faults.any()) terms.push_back(std::move(nodes));
  return capacity;
}

CsiDriver ReadCsiDriver(const v1::CSIDriver& object, Faults& /*faults*/) {
  return {object.spec().storage_capacity(), object.spec().prevent_pod_scheduling_if_missing()};
}

AttachLimits ReadAttachLimits(const v1::CSINode& object, Faults& faults) {
  AttachLimits limits;
  for (const v1::CSINodeDriver& driver : object.spec().drivers()) {
    if (driver.allocatable().count() < 0)
      faults.Add(absl::StrCat("spec.drivers[", limits.size(), "].allocatable.count"),
                 "is negative; write 0 or more");
    limits.emplace_back(driver.name(), driver.allocatable().has_count()
                                           ? driver.allocatable().count()
                                           : kUnlimited);
  }
  return limits;
}

std::vector<PodVolume> ReadPodVolumes(const v1::PodSpec& spec, const Pod& pod, Faults& faults) {
  std::vector<PodVolume> mounts;

  for (int i = 0; i < spec.volumes_size(); ++i) {
    const v1::Volume& volume = spec.volumes(i);
    const auto path = [&] {
      return absl::StrCat("spec.volumes[", i, "]",
                          volume.has_ephemeral() ? ".ephemeral" : ".persistentVolumeClaim");
    };
    PodVolume mount{.is_ephemeral = volume.has_ephemeral()};
    if (volume.has_ephemeral()) {
      mount.claim = absl::StrCat(pod.key, "-", volume.name());
      if (!volume.ephemeral().has_volume_claim_template())
        faults.Add(path() + ".volumeClaimTemplate", "is missing; describe the claim");
      if (pod.uid.empty() && !pod.bound) {
        // A claim of that name would be an earlier pod's.
        mount.claim += " (new)";
        mount.claim_template =
            ReadTemplate(volume.ephemeral().volume_claim_template(), path, faults);
      }
    } else if (volume.has_persistent_volume_claim()) {
      const v1::PersistentVolumeClaimVolumeSource& source = volume.persistent_volume_claim();
      if (source.claim_name().empty())
        faults.Add(path() + ".claimName", "is missing; name the claim");
      mount.claim = PodKey(pod.namespace_name(), source.claim_name());
      if (source.has_volume_claim_template())
        mount.claim_template = ReadTemplate(source.volume_claim_template(), path, faults);
    }
    // A claim that is named twice stays twice, as kube-scheduler then looks for two free volumes.
    if (!mount.claim.empty()) mounts.push_back(std::move(mount));
  }
  return mounts;
}

}  // namespace berth
