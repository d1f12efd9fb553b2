#include "core/kube/follower.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/node_constraints.h"

namespace berth {

std::optional<v1::Pod> FollowerOf(const Pod& leader, const Settings& settings) {
  const WorkloadMinimum* workload = leader.batch.workload.get();
  if (leader.bound || workload == nullptr || workload->followers == 0) return std::nullopt;
  const auto count = std::ranges::find(workload->resources, Resource::Role::kDeviceCount,
                                       [](const auto& entry) { return entry.first->role; });
  if (count == workload->resources.end()) return std::nullopt;

  v1::Pod object;
  object.mutable_metadata()->set_namespace_(leader.namespace_name());
  object.mutable_metadata()->set_name(leader.name());
  auto& annotations = *object.mutable_metadata()->mutable_annotations();
  annotations[kQueueName] = leader.batch.queue;
  annotations[kWorkloadGang] = NameOfKey(leader.batch.gang);
  if (const auto label = leader.meta.annotations.Find(kWorkloadTopology))
    annotations[kRequiredTopology] = *label;
  const Request& places = *workload->later_pods;
  for (const CardFilter& filter : places.card_filters) {
    if (filter.models) annotations[kDeviceModel] = absl::StrJoin(*filter.models, ",");
    if (filter.use_types) {
      annotations[settings.vendors[count->first->vendor].use_type_annotation()] =
          absl::StrJoin(*filter.use_types, ",");
    }
  }

  v1::PodSpec& spec = *object.mutable_spec();
  WriteNodeConstraints(places, spec);
  spec.set_priority_class_name(workload->followers_priority_class.value_or(""));
  v1::Container& container = *spec.add_containers();
  container.set_name("main");
  (*container.mutable_resources()->mutable_limits())[count->first->name].set_value(
      absl::StrCat(workload->cards_per_follower));
  return object;
}

}  // namespace berth
