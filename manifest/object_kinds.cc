#include "manifest/object_kinds.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "berth/v1/state.pb.h"

namespace berth {
namespace {

using v1::Changes;

constexpr auto kKinds = std::to_array<ObjectKind>({
    {.field_number = Changes::kPodsFieldNumber, .namespaced = true},
    {.field_number = Changes::kNodesFieldNumber},
    {.field_number = Changes::kPriorityClassesFieldNumber, .skip_if_invalid = true},
    {.field_number = Changes::kResourceQuotasFieldNumber, .namespaced = true},
    {.field_number = Changes::kDisruptionBudgetsFieldNumber, .namespaced = true},
    {.field_number = Changes::kQueuesFieldNumber, .groups = {"scheduling.volcano.sh/"}},
    {.field_number = Changes::kPodGroupsFieldNumber,
     .namespaced = true,
     .groups = {"scheduling.volcano.sh/", "scheduling.x-k8s.io/"}},
    {.field_number = Changes::kHyperNodesFieldNumber, .groups = {"topology.volcano.sh/"}},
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

bool IsBuiltIn(const YamlNode& object) {
  const std::string& version = object["apiVersion"].text;
  return !absl::StrContains(version, '.') || version.starts_with("scheduling.k8s.io/");
}

v1::ObjectMeta& MetadataOf(google::protobuf::Message& object) {
  return google::protobuf::DownCastMessage<v1::ObjectMeta>(*object.GetReflection()->MutableMessage(
      &object, object.GetDescriptor()->FindFieldByName("metadata")));
}

}  // namespace berth
