#ifndef BERTH_TESTS_SCENARIOS_DRA_FORMS_H_
#define BERTH_TESTS_SCENARIOS_DRA_FORMS_H_

#include <string>

#include "berth/v1/dra.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "manifest/yaml_tree.h"

namespace berth::test {

// These read the short forms of DRA's objects that README.md describes.

v1::ResourceSlice ReadSliceForm(const std::string& name, const YamlNode& form);
v1::DeviceClass ReadDeviceClassForm(const std::string& name, const YamlNode& form);
v1::ResourceClaimSpec ReadClaimSpecForm(const YamlNode& form);

// Takes the keys by which a pod names claims and templates. Returns false for any other.
bool ReadClaimKey(const YamlEntry& entry, v1::Pod& pod);

}  // namespace berth::test

#endif  // BERTH_TESTS_SCENARIOS_DRA_FORMS_H_
