#include "manifest/kubernetes_object.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "berth/v1/batch.pb.h"
#include "berth/v1/dra.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "manifest/message_reader.h"

namespace berth {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

std::string RemedyIfMistyped(std::string_view key, const Descriptor& type) {
  if (&type == v1::Container::descriptor() && (key == "limits" || key == "requests"))
    return absl::StrCat("write resources.", key);
  if (&type == v1::CapacityRequirements::descriptor() &&
      !absl::StartsWithIgnoreCase(key, "request"))
    return absl::StrCat("write requests.", key);
  for (int i = 0; i < type.field_count(); ++i) {
    const std::string_view name = type.field(i)->json_name();
    if (absl::EqualsIgnoreCase(absl::StripSuffix(key, "s"), absl::StripSuffix(name, "s")))
      return absl::StrCat("write ", name);
  }
  return "";
}

// The API server takes a null quantity for zero, but prunes it from a custom resource.
bool IsQuantityOfBuiltInKind(const FieldDescriptor& field) {
  return field.file() != v1::Queue::descriptor()->file() && field.message_type() != nullptr &&
         field.message_type()->well_known_type() == Descriptor::WELLKNOWNTYPE_STRINGVALUE;
}

}  // namespace

absl::Status FillKubernetesObject(std::string_view file, const YamlNode& node,
                                  google::protobuf::Message& message) {
  return FillMessage(file, node, Dialect{RemedyIfMistyped, IsQuantityOfBuiltInKind}, message);
}

}  // namespace berth
