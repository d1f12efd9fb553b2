#include "core/inspect/redactor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "berth/v1/config.pb.h"
#include "core/cache/pod_table.h"
#include "core/cache/stored_object.h"
#include "core/kube/annotations.h"
#include "core/model/request.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace berth {
namespace {

using google::protobuf::FieldDescriptor;

// No selector can name this value.
constexpr std::string_view kHidden = "(hidden)";
constexpr size_t kLongestSelectorValue = 63;

}  // namespace

Redactor::Redactor(const ClusterState& cluster)
    : kept_{"berth.dev",
            "gpu-fraction",
            "gpu-memory",
            "hami.io",
            "karpenter.sh",
            "cluster-autoscaler.kubernetes.io",
            "volcano.sh",
            "scheduling.volcano.sh",
            "scheduling.k8s.io",
            "scheduling.x-k8s.io",
            "kueue.x-k8s.io",
            "gang.scheduling.koordinator.sh",
            "pv.kubernetes.io",
            "volume.kubernetes.io",
            "volume.beta.kubernetes.io",
            "storageclass.kubernetes.io",
            "storageclass.beta.kubernetes.io"},
      sharing_terms_(cluster.ledger.sharing_terms()) {
  for (const v1::Vendor& vendor : cluster.settings().vendors) KeepNamesIn(vendor);
  for (const CachedPod* cached : cluster.pods.pending()) {
    if (const SharingRule* rule = cached->pod->request->sharing.get())
      sharing_terms_.Count(*rule, 1);
  }
}

// By reflection, so that a vendor's new kind of annotation is not lost.
void Redactor::KeepNamesIn(const google::protobuf::Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_list = field->is_repeated();
    for (int i = 0; i < (is_list ? reflection.FieldSize(message, field) : 1); ++i) {
      if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        kept_.emplace(DomainOf(is_list ? reflection.GetRepeatedString(message, field, i)
                                       : reflection.GetString(message, field)));
      } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
        KeepNamesIn(is_list ? reflection.GetRepeatedMessage(message, field, i)
                            : reflection.GetMessage(message, field));
      }
    }
  }
}

bool Redactor::IsRead(std::string_view key) const { return kept_.contains(DomainOf(key)); }

void Redactor::Redact(v1::ObjectMeta& metadata) const {
  StringMap& annotations = *metadata.mutable_annotations();
  // A sharing selector may name any key, but needs only the values that it names too.
  SharingTerms::View named;
  if (!sharing_terms_.empty())
    named = sharing_terms_.ViewOf({.annotations = ToLabels(annotations)});
  for (auto& [key, value] : annotations) {
    // A fault quotes the value that could not be read, which may be anything.
    if (key == kUnreadableAnnotation && absl::StrContains(value, '"'))
      value.erase(value.find('"')).append(kHidden);
    if (IsRead(key)) continue;
    const bool is_named = value.size() <= kLongestSelectorValue &&
                          std::ranges::count(named, SharingTerms::View::value_type(key, value)) > 0;
    if (!is_named) value = kHidden;
  }
}

void Redactor::Redact(v1::Changes& changes) const {
  const google::protobuf::Reflection& reflection = *v1::Changes::GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(changes, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr ||
        field->message_type()->FindFieldByName("metadata") == nullptr)
      continue;
    for (int i = 0; i < reflection.FieldSize(changes, field); ++i)
      Redact(MutableMetadataOf(*reflection.MutableRepeatedMessage(&changes, field, i)));
  }
  for (v1::Pod& pod : *changes.mutable_pods()) {
    if (pod.spec().volumes().empty()) continue;
    for (v1::Volume& volume : *pod.mutable_spec()->mutable_volumes()) {
      if (volume.ephemeral().volume_claim_template().has_metadata())
        Redact(*volume.mutable_ephemeral()->mutable_volume_claim_template()->mutable_metadata());
      if (volume.persistent_volume_claim().volume_claim_template().has_metadata())
        Redact(*volume.mutable_persistent_volume_claim()
                    ->mutable_volume_claim_template()
                    ->mutable_metadata());
    }
  }
}

void Redactor::Redact(v1::SnapshotHeader& header) const {
  for (v1::Vendor& vendor : *header.mutable_config()->mutable_vendors()) {
    vendor.clear_env();
    vendor.clear_env_without_devices();
  }
  for (v1::Pod& shape : *header.mutable_learnt()->mutable_shapes()) {
    // Its pod may be long gone, and only what it asked for matters.
    v1::ObjectMeta metadata;
    metadata.set_name("shape");
    metadata.mutable_annotations()->swap(*shape.mutable_metadata()->mutable_annotations());
    Redact(metadata);
    *shape.mutable_metadata() = std::move(metadata);
    shape.mutable_spec()->clear_volumes();
  }
}

}  // namespace berth
