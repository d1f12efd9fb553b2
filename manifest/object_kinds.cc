#include "manifest/object_kinds.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "berth/v1/state.pb.h"

namespace berth {
namespace {

using v1::Changes;

constexpr std::string_view kStorageGroup = "storage.k8s.io/";
constexpr std::string_view kDraGroup = "resource.k8s.io/";

constexpr auto kKinds = std::to_array<ObjectKind>({
    {.field_number = Changes::kNodesFieldNumber, .resource = "nodes"},
    {.field_number = Changes::kPodsFieldNumber, .resource = "pods", .namespaced = true},
    {.field_number = Changes::kNamespacesFieldNumber, .resource = "namespaces"},
    {.field_number = Changes::kPriorityClassesFieldNumber,
     .resource = "priorityclasses",
     .skip_if_invalid = true},
    {.field_number = Changes::kResourceQuotasFieldNumber, .resource = "quota", .namespaced = true},
    {.field_number = Changes::kDisruptionBudgetsFieldNumber, .resource = "pdb", .namespaced = true},
    {.field_number = Changes::kPersistentVolumeClaimsFieldNumber,
     .resource = "pvc",
     .namespaced = true,
     .has_binding = true},
    {.field_number = Changes::kPersistentVolumesFieldNumber, .resource = "pv", .has_binding = true},
    {.field_number = Changes::kStorageClassesFieldNumber,
     .resource = "storageclasses",
     .groups = {kStorageGroup}},
    {.field_number = Changes::kCsiNodesFieldNumber,
     .resource = "csinodes",
     .groups = {kStorageGroup}},
    {.field_number = Changes::kCsiDriversFieldNumber,
     .resource = "csidrivers",
     .groups = {kStorageGroup}},
    {.field_number = Changes::kCsiStorageCapacitiesFieldNumber,
     .resource = "csistoragecapacities",
     .namespaced = true,
     .groups = {kStorageGroup}},
    {.field_number = Changes::kDeviceClassesFieldNumber,
     .resource = "deviceclasses",
     .groups = {kDraGroup}},
    {.field_number = Changes::kResourceSlicesFieldNumber,
     .resource = "resourceslices",
     .groups = {kDraGroup}},
    {.field_number = Changes::kResourceClaimsFieldNumber,
     .resource = "resourceclaims",
     .namespaced = true,
     .groups = {kDraGroup},
     .has_binding = true},
    {.field_number = Changes::kResourceClaimTemplatesFieldNumber,
     .resource = "resourceclaimtemplates",
     .namespaced = true,
     .groups = {kDraGroup}},
    // Kubernetes serves it from 1.37.
    {.field_number = Changes::kDeviceTaintRulesFieldNumber,
     .resource = "devicetaintrules",
     .groups = {kDraGroup},
     .is_optional = true},
    {.field_number = Changes::kQueuesFieldNumber,
     .resource = "queues",
     .groups = {"scheduling.volcano.sh/"},
     .is_optional = true},
    {.field_number = Changes::kPodGroupsFieldNumber,
     .resource = "podgroups",
     .namespaced = true,
     .groups = {"scheduling.volcano.sh/", "scheduling.x-k8s.io/", "scheduling.k8s.io/",
                "scheduling.sigs.k8s.io/"},
     .is_optional = true},
    {.field_number = Changes::kHyperNodesFieldNumber,
     .resource = "hypernodes",
     .groups = {"topology.volcano.sh/"},
     .is_optional = true},
});

bool IsInGroupOf(const ObjectKind& kind, const YamlNode& object) {
  if (kind.groups.front().empty()) return IsBuiltIn(object);
  const std::string& version = object["apiVersion"].text;
  // The items of a typed list, such as a QueueList, may have no version.
  return version.empty() || std::ranges::any_of(kind.groups, [&](std::string_view group) {
           return !group.empty() && version.starts_with(group);
         });
}

}  // namespace

const google::protobuf::FieldDescriptor* ObjectKind::field() const {
  return Changes::descriptor()->FindFieldByNumber(field_number);
}

google::protobuf::Message* ObjectKind::New(google::protobuf::Arena& arena) const {
  return google::protobuf::MessageFactory::generated_factory()
      ->GetPrototype(field()->message_type())
      ->New(&arena);
}

const ObjectKind* FindKind(std::string_view name, const YamlNode& object) {
  for (const ObjectKind& kind : kKinds) {
    if (absl::EqualsIgnoreCase(name, kind.name()) && IsInGroupOf(kind, object)) return &kind;
  }
  return nullptr;
}

std::string DumpCommand() {
  std::vector<std::string_view> built_in;
  std::vector<std::string_view> optional;
  for (const ObjectKind& kind : kKinds)
    (kind.is_optional ? optional : built_in).push_back(kind.resource);
  // kubectl prints nothing if one kind is unknown, so the cluster is asked which optional ones it
  // has.
  return absl::StrCat("kubectl get ", absl::StrJoin(built_in, ","),
                      "$(kubectl api-resources -o name | awk '/^(", absl::StrJoin(optional, "|"),
                      R"()[.]/ {printf ",%s", $1}') -A -o yaml)");
}

bool IsBuiltIn(const YamlNode& object) {
  const std::string& version = object["apiVersion"].text;
  return !absl::StrContains(version, '.') || version.starts_with("scheduling.k8s.io/");
}

v1::ObjectMeta& MetadataOf(google::protobuf::Message& object) {
  return google::protobuf::DownCastMessage<v1::ObjectMeta>(*object.GetReflection()->MutableMessage(
      &object, object.GetDescriptor()->FindFieldByName("metadata")));
}

}  // namespace berth
