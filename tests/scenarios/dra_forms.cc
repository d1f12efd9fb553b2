#include "tests/scenarios/dra_forms.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/scenarios/objects.h"

namespace berth::test {
namespace {

void ReadKey(const YamlEntry& entry, google::protobuf::Message& message) {
  ReadMessage({.type = YamlNode::Type::kMapping, .entries = {entry}}, message);
}

void ReadCounters(const YamlNode& form, google::protobuf::Map<std::string, v1::Counter>& counters) {
  for (const YamlEntry& entry : form.entries) {
    for (const std::string& name : ExpandNames(entry.key))
      counters[name].mutable_value()->set_value(entry.value->text);
  }
}

void ReadDevice(const YamlNode& form, v1::Device& device) {
  auto& capacity = *device.mutable_capacity();
  for (const YamlEntry& entry : form.entries) {
    if (entry.key == "memory" || entry.key == "cores") {
      capacity[entry.key].mutable_value()->set_value(entry.value->text);
    } else if (entry.key == "policies") {
      for (const YamlEntry& policy : entry.value->entries)
        ReadMessage(*policy.value, *capacity[policy.key].mutable_request_policy());
    } else if (entry.key == "shared") {
      device.set_allow_multiple_allocations(entry.value->text == "yes");
    } else if (entry.key == "is") {
      for (const YamlEntry& attribute : entry.value->entries)
        (*device.mutable_attributes())[attribute.key].set_string(attribute.value->text);
    } else if (entry.key == "draws") {
      for (const YamlEntry& set : entry.value->entries) {
        v1::DeviceCounterConsumption& drawn = *device.add_consumes_counters();
        drawn.set_counter_set(set.key);
        ReadCounters(*set.value, *drawn.mutable_counters());
      }
    } else {
      ReadKey(entry, device);
    }
  }
}

// `request` is an ExactDeviceRequest or a DeviceSubRequest.
void ReadRequest(const YamlNode& form, auto& request) {
  request.set_device_class_name("gpu");
  for (const YamlEntry& entry : form.entries) {
    const std::string& text = entry.value->text;
    if (entry.key == "class") {
      request.set_device_class_name(text);
    } else if (entry.key == "where") {
      request.add_selectors()->mutable_cel()->set_expression(text);
    } else if (entry.key == "memory" || entry.key == "cores") {
      (*request.mutable_capacity()->mutable_requests())[entry.key].set_value(text);
    } else {
      ReadKey(entry, request);
    }
  }
}

void AddRequest(const std::string& name, const YamlNode& form, v1::DeviceClaim& claim) {
  v1::DeviceRequest& request = *claim.add_requests();
  request.set_name(name);
  if (form.type != YamlNode::Type::kList) ReadRequest(form, *request.mutable_exactly());
  for (size_t i = 0; form.type == YamlNode::Type::kList && i < form.entries.size(); ++i)
    ReadRequest(*form.entries[i].value, *request.add_first_available());
}

}  // namespace

v1::ResourceSlice ReadSliceForm(const std::string& name, const YamlNode& form) {
  v1::ResourceSlice slice;
  slice.mutable_metadata()->set_name(name);
  v1::ResourceSliceSpec& spec = *slice.mutable_spec();
  spec.set_driver("gpu.nvidia.com");
  spec.set_node_name(name.substr(0, name.find('-')));
  spec.mutable_pool()->set_name(spec.node_name());
  spec.mutable_pool()->set_resource_slice_count(1);
  for (const YamlEntry& entry : form.entries) {
    if (entry.key == "devices") {
      for (const YamlEntry& devices : entry.value->entries) {
        for (const std::string& device : ExpandNames(devices.key)) {
          spec.add_devices()->set_name(device);
          ReadDevice(*devices.value, *spec.mutable_devices()->rbegin());
        }
      }
    } else if (entry.key == "counters") {
      for (const YamlEntry& counters : entry.value->entries) {
        v1::CounterSet& set = *spec.add_shared_counters();
        set.set_name(counters.key);
        ReadCounters(*counters.value, *set.mutable_counters());
      }
    } else if (entry.key == "generation") {
      ReadKey(entry, *spec.mutable_pool());
    } else if (entry.key == "of") {
      spec.mutable_pool()->set_resource_slice_count(std::stoi(entry.value->text));
    } else {
      ReadKey(entry, spec);
    }
  }
  if (spec.has_node_selector() || spec.all_nodes()) spec.clear_node_name();
  return slice;
}

v1::DeviceClass ReadDeviceClassForm(const std::string& name, const YamlNode& form) {
  v1::DeviceClass object;
  object.mutable_metadata()->set_name(name);
  for (const YamlEntry& entry : form.entries) {
    if (entry.key == "where") {
      object.mutable_spec()->add_selectors()->mutable_cel()->set_expression(entry.value->text);
    } else {
      ReadKey(entry, *object.mutable_spec());
    }
  }
  return object;
}

v1::ResourceClaimSpec ReadClaimSpecForm(const YamlNode& form) {
  v1::ResourceClaimSpec spec;
  v1::DeviceClaim& claim = *spec.mutable_devices();
  if (form["requests"].type == YamlNode::Type::kNull) {
    AddRequest("a", form, claim);
    return spec;
  }
  for (const YamlEntry& entry : form.entries) {
    if (entry.key != "requests") ReadKey(entry, claim);
  }
  for (const YamlEntry& entry : form["requests"].entries) {
    for (const std::string& name : ExpandNames(entry.key)) AddRequest(name, *entry.value, claim);
  }
  return spec;
}

bool ReadClaimKey(const YamlEntry& entry, v1::Pod& pod) {
  if (entry.key != "uses" && entry.key != "from") return false;
  for (const std::string& name : ExpandNames(entry.value->text)) {
    v1::PodResourceClaim& claim = *pod.mutable_spec()->add_resource_claims();
    claim.set_name(name);
    *(entry.key == "uses" ? claim.mutable_resource_claim_name()
                          : claim.mutable_resource_claim_template_name()) = name;
  }
  return true;
}

}  // namespace berth::test
