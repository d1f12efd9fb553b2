// The verbs for DRA's objects.

#include <string>

#include "tests/scenarios/actions.h"
#include "tests/scenarios/dra_forms.h"
#include "tests/scenarios/objects.h"

namespace berth::test {

Facts Actions::SendDraObjects(const YamlNode& step) {
  const YamlEntry& verb = step.entries.front();
  v1::Changes changes;
  for (const YamlEntry& entry : verb.value->entries) {
    for (const std::string& name : ExpandNames(entry.key)) {
      if (verb.key == "slices") {
        *changes.add_resource_slices() = ReadSliceForm(name, *entry.value);
      } else if (verb.key == "deviceClasses") {
        *changes.add_device_classes() = ReadDeviceClassForm(name, *entry.value);
      } else if (verb.key == "resourceClaims") {
        claims_.Create(name, ReadClaimSpecForm(*entry.value), changes);
      } else {
        v1::ResourceClaimTemplate& object = *changes.add_resource_claim_templates();
        object.mutable_metadata()->set_name(name);
        *object.mutable_spec()->mutable_spec() = ReadClaimSpecForm(*entry.value);
      }
    }
  }
  return Send(changes);
}

Facts Actions::WriteClaims(const YamlNode& step) {
  const YamlEntry& verb = step.entries.front();
  v1::Changes changes;
  for (const std::string& name : ExpandNames(verb.value->text)) {
    if (verb.key == "reserve") {
      claims_.Reserve(grants_.at(name), pods_.at(name), changes);
    } else {
      claims_.Unreserve(name, changes);
    }
  }
  return Send(changes);
}

Facts Actions::SwitchSelectors(const YamlNode& step) {
  evaluates_selectors_ = step["selectors"].text == "on";
  return Send({});
}

void Actions::ReadPod(const YamlNode& form, v1::Pod& pod, v1::Changes& changes) {
  YamlNode rest = form;
  const bool has_own_claim =
      std::erase_if(rest.entries, [](const YamlEntry& entry) { return entry.key == "asks"; }) > 0;
  ReadPodForm(rest, pod);
  if (has_own_claim) claims_.CreateFor(pod, ReadClaimSpecForm(form["asks"]), changes);
}

}  // namespace berth::test
