#include "tests/scenarios/rule_forms.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "tests/scenarios/objects.h"

namespace berth::test {
namespace {

std::pair<std::string, std::string> TwoWords(const std::string& text) {
  return absl::StrSplit(text, ' ');
}

std::string NodeLabel(const std::string& word) { return word == "host" ? kHostLabel : word; }

// `text` is an app, and then a node label.
void ReadTerm(const std::string& text, auto& term) {
  const auto [app, label] = TwoWords(text);
  (*term.mutable_label_selector()->mutable_match_labels())["app"] = app;
  term.set_topology_key(NodeLabel(label));
}

void AddPreferred(const std::string& text, v1::PodAffinity& affinity) {
  v1::WeightedPodAffinityTerm& term =
      *affinity.add_preferred_during_scheduling_ignored_during_execution();
  term.set_weight(1);
  ReadTerm(text, *term.mutable_pod_affinity_term());
}

void AddSpread(const std::string& text, std::string_view when_unsatisfiable, v1::PodSpec& spec) {
  v1::TopologySpreadConstraint& spread = *spec.add_topology_spread_constraints();
  spread.set_max_skew(1);
  spread.set_when_unsatisfiable(when_unsatisfiable);
  ReadTerm(text, spread);
}

// `text` is a node label, and then its value.
void ReadNodeTerm(const std::string& text, v1::NodeSelectorTerm& term) {
  const auto [label, value] = TwoWords(text);
  v1::NodeSelectorRequirement& requirement = *term.add_match_expressions();
  requirement.set_key(NodeLabel(label));
  requirement.set_operator_("In");
  requirement.add_values(value);
}

std::string TextOr(const YamlNode& value, const char* by_default) {
  return value.text.empty() ? by_default : value.text;
}

void ExpectOnlyKeys(const YamlNode& form, std::initializer_list<std::string_view> keys) {
  for (const YamlEntry& entry : form.entries)
    EXPECT_EQ(std::ranges::count(keys, entry.key), 1) << "unknown key " << entry.key;
}

}  // namespace

bool ReadRuleKey(const YamlEntry& entry, v1::Pod& pod) {
  v1::PodSpec& spec = *pod.mutable_spec();
  const std::string& text = entry.value->text;
  const auto near = [&] { return spec.mutable_affinity()->mutable_pod_affinity(); };
  const auto apart = [&] { return spec.mutable_affinity()->mutable_pod_anti_affinity(); };
  if (entry.key == "app") {
    (*pod.mutable_metadata()->mutable_labels())["app"] = text;
  } else if (entry.key == "port") {
    v1::ContainerPort& port = *spec.mutable_containers(0)->add_ports();
    port.set_container_port(std::stoi(text));
    port.set_host_port(port.container_port());
  } else if (entry.key == "ports") {
    ReadMessage({.type = YamlNode::Type::kMapping, .entries = {entry}},
                *spec.mutable_containers(0));
  } else if (entry.key == "near") {
    ReadTerm(text, *near()->add_required_during_scheduling_ignored_during_execution());
  } else if (entry.key == "apart") {
    ReadTerm(text, *apart()->add_required_during_scheduling_ignored_during_execution());
  } else if (entry.key == "spread") {
    AddSpread(text, "DoNotSchedule", spec);
  } else if (entry.key == "prefersNear") {
    AddPreferred(text, *near());
  } else if (entry.key == "prefersApart") {
    AddPreferred(text, *apart());
  } else if (entry.key == "prefersSpread") {
    AddSpread(text, "ScheduleAnyway", spec);
  } else if (entry.key == "prefers") {
    v1::PreferredSchedulingTerm& term =
        *spec.mutable_affinity()
             ->mutable_node_affinity()
             ->add_preferred_during_scheduling_ignored_during_execution();
    term.set_weight(1);
    ReadNodeTerm(text, *term.mutable_preference());
  } else if (entry.key == "claims") {
    for (const std::string& name : ExpandNames(text)) {
      v1::Volume& volume = *spec.add_volumes();
      volume.set_name(name);
      volume.mutable_persistent_volume_claim()->set_claim_name(name);
    }
  } else {
    return false;
  }
  return true;
}

v1::PersistentVolumeClaim ReadClaimForm(const std::string& name, const YamlNode& form) {
  ExpectOnlyKeys(form, {"bound", "class", "mode", "size"});
  v1::PersistentVolumeClaim claim;
  claim.mutable_metadata()->set_name(name);
  v1::PersistentVolumeClaimSpec& spec = *claim.mutable_spec();
  spec.set_storage_class_name(form["class"].text);
  spec.add_access_modes(TextOr(form["mode"], "ReadWriteOnce"));
  (*spec.mutable_resources()->mutable_requests())["storage"].set_value(
      TextOr(form["size"], "10Gi"));
  if (form["bound"].text == "yes") spec.set_volume_name(name);
  return claim;
}

v1::PersistentVolume ReadVolumeForm(const std::string& name, const YamlNode& form) {
  ExpectOnlyKeys(form, {"bound", "class", "driver", "in", "size"});
  v1::PersistentVolume volume;
  volume.mutable_metadata()->set_name(name);
  v1::PersistentVolumeSpec& spec = *volume.mutable_spec();
  spec.set_storage_class_name(form["class"].text);
  spec.add_access_modes("ReadWriteOnce");
  (*spec.mutable_capacity())["storage"].set_value(TextOr(form["size"], "10Gi"));
  const bool is_bound = form["bound"].text == "yes";
  volume.mutable_status()->set_phase(is_bound ? "Bound" : "Available");
  if (is_bound) {
    spec.mutable_claim_ref()->set_namespace_("default");
    spec.mutable_claim_ref()->set_name(name);
  }
  if (const std::string& driver = form["driver"].text; !driver.empty()) {
    spec.mutable_csi()->set_driver(driver);
    spec.mutable_csi()->set_volume_handle(name);
  }
  if (const std::string& place = form["in"].text; !place.empty())
    ReadNodeTerm(place,
                 *spec.mutable_node_affinity()->mutable_required()->add_node_selector_terms());
  return volume;
}

}  // namespace berth::test
