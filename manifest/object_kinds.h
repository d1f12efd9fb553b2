#ifndef BERTH_MANIFEST_OBJECT_KINDS_H_
#define BERTH_MANIFEST_OBJECT_KINDS_H_

#include <array>
#include <string>
#include <string_view>

#include "berth/v1/kubernetes.pb.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "manifest/yaml_tree.h"

namespace berth {

// A kind of Kubernetes object that the engine reads. Each is one row of the table in the .cc file.
struct ObjectKind {
  // The list in `v1::Changes` that holds such objects.
  const google::protobuf::FieldDescriptor* field() const;
  // Such as "Pod". A kind and its message have the same name.
  std::string_view name() const { return field()->message_type()->name(); }
  google::protobuf::Message* New(google::protobuf::Arena& arena) const;

  int field_number = 0;
  // Its name for kubectl.
  std::string_view resource;
  bool namespaced = false;
  // Its API groups, each with its slash. With none, it is in those that `IsBuiltIn` takes.
  std::array<std::string_view, 4> groups;
  // A cluster may lack it: it is a custom resource, or new in Kubernetes.
  bool is_optional = false;
  // A claim or a volume. The cluster records in it what it is bound to, and applying its manifest
  // again does not undo that.
  bool has_binding = false;
  // By default an invalid object is kept, with its error in an annotation.
  bool skip_if_invalid = false;
};

// The kind called `name`, in any letter case, if the `apiVersion` of `object` suits it. Else null.
const ObjectKind* FindKind(std::string_view name, const YamlNode& object);

// The shell command that prints every object of these kinds in a cluster.
std::string DumpCommand();

// Whether the object is in one of the API groups of pods, nodes and their like. Other groups reuse
// the names of built-in kinds: Longhorn has a Node, for example.
bool IsBuiltIn(const YamlNode& object);

// `object` must be of one of these kinds.
v1::ObjectMeta& MetadataOf(google::protobuf::Message& object);

}  // namespace berth

#endif  // BERTH_MANIFEST_OBJECT_KINDS_H_
