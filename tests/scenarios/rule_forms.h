#ifndef BERTH_TESTS_SCENARIOS_RULE_FORMS_H_
#define BERTH_TESTS_SCENARIOS_RULE_FORMS_H_

#include <string>

#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/storage.pb.h"
#include "manifest/yaml_tree.h"

// The short forms for host ports, pod affinity, spread and volumes, which README.md describes.
namespace berth::test {

inline constexpr char kHostLabel[] = "kubernetes.io/hostname";

// False if the key is none of these forms. The pod must have a container.
bool ReadRuleKey(const YamlEntry& entry, v1::Pod& pod);

v1::PersistentVolumeClaim ReadClaimForm(const std::string& name, const YamlNode& form);
v1::PersistentVolume ReadVolumeForm(const std::string& name, const YamlNode& form);

}  // namespace berth::test

#endif  // BERTH_TESTS_SCENARIOS_RULE_FORMS_H_
