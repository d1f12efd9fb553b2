#include "tests/properties/generator.h"

#include <format>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/fleets/fleets.h"

namespace berth {

v1::Config Generator::Config() {
  v1::Config config;
  if (OneIn(4)) {
    v1::Proportional& proportional =
        *config.mutable_resource_strategy_fit()->mutable_proportional();
    proportional.set_enable(true);
    proportional.set_resources("nvidia.com/gpu");
    config.set_node_policy("lookahead");
  }
  return config;
}

void Generator::AddCards(v1::Node& node) {
  auto& annotations = *node.mutable_metadata()->mutable_annotations();
  const int count = OneOf({1, 2, 4, 4});
  const bool mixed = OneIn(5);
  const bool large = OneIn(3);
  std::vector<std::string> cards;
  for (int i = 0; i < count; ++i) {
    const bool is_large = mixed ? OneIn(2) : large;
    cards.push_back(
        std::format(R"({{"id":"{}-{}","index":{},"count":4,"devmem":{},"devcore":100,"type":"{}",)"
                    R"("numa":{},"health":{}}})",
                    node.metadata().name(), i, i, is_large ? 40'000 : 16'000,
                    is_large ? "A100" : "T4", i / 2, !OneIn(20)));
  }
  annotations["hami.io/node-nvidia-register"] = absl::StrCat("[", absl::StrJoin(cards, ","), "]");
  if (OneIn(10)) annotations["nvidia.com/nouse-gpuuuid"] = node.metadata().name() + "-0";
  if (OneIn(4)) {
    annotations["hami.io/node-nvidia-score"] = std::format(
        R"([{{"uuid":"{0}-0","score":{{"{0}-{1}":100}}}}])", node.metadata().name(), 1 + Below(3));
  }
  (*node.mutable_status()->mutable_allocatable())["nvidia.com/gpu"].set_value(
      absl::StrCat(4 * count));
}

const test::Fleet& Generator::FleetWithGeometry() {
  return test::FleetNamed(OneOf({"MIG", "NVLink16", "MetaxSGPU", "Inferentia", "VolcanoVGPU"}));
}

v1::Node Generator::Node(const std::string& name) {
  if (OneIn(5)) return FleetWithGeometry().Node(name);
  v1::Node node;
  node.mutable_metadata()->set_name(name);
  (*node.mutable_metadata()->mutable_labels())["zone"] = OneOf({"a", "b"});
  (*node.mutable_metadata()->mutable_labels())["host"] = name;
  auto& allocatable = *node.mutable_status()->mutable_allocatable();
  allocatable["cpu"].set_value(OneOf({"16", "32"}));
  allocatable["memory"].set_value("64Gi");
  allocatable["pods"].set_value("10");
  node.mutable_spec()->set_unschedulable(OneIn(20));
  if (OneIn(10)) {
    v1::Taint& taint = *node.mutable_spec()->add_taints();
    taint.set_key("team");
    taint.set_effect("NoSchedule");
  }
  if (OneIn(6)) {
    allocatable["nvidia.com/gpu"].set_value("4");
  } else if (!OneIn(8)) {
    AddCards(node);
  }
  return node;
}

void Generator::FillContainer(v1::Container& container) {
  auto& limits = *container.mutable_resources()->mutable_limits();
  limits["cpu"].set_value(OneOf({"1", "1", "6"}));
  if (OneIn(6)) return;
  limits["nvidia.com/gpu"].set_value(OneIn(5) ? "2" : "1");
  if (OneIn(4)) return;
  if (OneIn(4)) {
    limits["nvidia.com/gpumem-percentage"].set_value(OneOf({"33", "50"}));
  } else {
    limits["nvidia.com/gpumem"].set_value(OneOf({"4000", "10000"}));
  }
  if (OneIn(3)) limits["nvidia.com/gpucores"].set_value("50");
}

void Generator::Annotate(v1::Pod& pod) {
  auto& annotations = *pod.mutable_metadata()->mutable_annotations();
  switch (Below(10)) {
    case 0:
      annotations[OneOf({"berth.dev/avoid-sharing-with", "berth.dev/share-only-with"})] =
          OneOf({"team=red", "team=red", "team notin (blue, green)", "team", "!zone"});
      break;
    case 1:
      annotations["berth.dev/device-model"] = "A100";
      break;
    case 2:
      annotations["nvidia.com/nouse-gpuuuid"] = "n0-0,n1-0,n2-1,n3-0";
      break;
    case 3:
      annotations["nvidia.com/numa-bind"] = "true";
      break;
    case 4:
      annotations["hami.io/gpu-scheduler-policy"] =
          OneOf({"binpack", "spread", "mutex", "topology-aware"});
      break;
    case 5:
      annotations["hami.io/node-scheduler-policy"] = OneOf({"binpack", "spread", "best-fit"});
      break;
    case 6:
      annotations["volcano.sh/resource-strategy-scoring-type"] = "MostAllocated";
      annotations["volcano.sh/resource-strategy-weight"] = R"({"nvidia.com/gpu":2,"cpu":1})";
      break;
    case 7:
      (*pod.mutable_spec()->mutable_node_selector())["zone"] = "a";
      break;
    default:
      pod.mutable_spec()->add_tolerations()->set_operator_("Exists");
  }
}

v1::Pod Generator::Pod(const std::string& name) {
  if (OneIn(5)) {
    const test::Fleet& fleet = FleetWithGeometry();
    return test::Fleet::Pod(name, fleet.asks[Below(fleet.asks.size())]);
  }
  v1::Pod pod;
  pod.mutable_metadata()->set_name(name);
  pod.mutable_metadata()->set_namespace_(OneIn(4) ? "limited" : "free");
  (*pod.mutable_metadata()->mutable_labels())["team"] = OneOf({"red", "blue"});
  v1::PodSpec& spec = *pod.mutable_spec();
  while (OneIn(8)) {
    v1::Container& container = *spec.add_init_containers();
    container.set_name(absl::StrCat("init", spec.init_containers_size()));
    if (OneIn(2)) container.set_restart_policy("Always");
    FillContainer(container);
  }
  do {
    v1::Container& container = *spec.add_containers();
    container.set_name(absl::StrCat("app", spec.containers_size()));
    FillContainer(container);
  } while (OneIn(8));
  if (OneIn(2)) Annotate(pod);
  return pod;
}

void Generator::AddClusterRule(v1::Pod& pod) {
  v1::PodSpec& spec = *pod.mutable_spec();
  const auto select = [&](auto& term) {
    (*term.mutable_label_selector()->mutable_match_labels())["team"] = OneOf({"red", "blue"});
    term.set_topology_key(OneOf({"zone", "host"}));
  };
  switch (Below(4)) {
    case 0:
      spec.mutable_containers(0)->add_ports()->set_host_port(80);
      break;
    case 1: {
      v1::PodAffinityTerm& term = *spec.mutable_affinity()
                                       ->mutable_pod_anti_affinity()
                                       ->add_required_during_scheduling_ignored_during_execution();
      select(term);
      term.set_topology_key("host");
      break;
    }
    case 2: {
      v1::TopologySpreadConstraint& spread = *spec.add_topology_spread_constraints();
      spread.set_max_skew(2);
      spread.set_when_unsatisfiable(OneOf({"DoNotSchedule", "ScheduleAnyway"}));
      select(spread);
      break;
    }
    default:
      spec.add_volumes()->mutable_persistent_volume_claim()->set_claim_name("in-zone-b");
  }
}

v1::Changes Generator::Storage() {
  v1::Changes objects;
  v1::PersistentVolume& volume = *objects.add_persistent_volumes();
  volume.mutable_metadata()->set_name("in-zone-b");
  v1::NodeSelectorRequirement& zone = *volume.mutable_spec()
                                           ->mutable_node_affinity()
                                           ->mutable_required()
                                           ->add_node_selector_terms()
                                           ->add_match_expressions();
  zone.set_key("zone");
  zone.set_operator_("In");
  zone.add_values("b");
  v1::PersistentVolumeClaim& claim = *objects.add_persistent_volume_claims();
  claim.mutable_metadata()->set_namespace_("free");
  claim.mutable_metadata()->set_name("in-zone-b");
  claim.mutable_spec()->set_volume_name("in-zone-b");
  return objects;
}

v1::ResourceQuota Generator::Quota() {
  v1::ResourceQuota quota;
  quota.mutable_metadata()->set_namespace_("limited");
  quota.mutable_metadata()->set_name("cards");
  (*quota.mutable_spec()->mutable_hard())["limits.nvidia.com/gpumem"].set_value(
      OneOf({"30000", "90000"}));
  return quota;
}

}  // namespace berth
