#ifndef BERTH_TESTS_SCENARIOS_OBJECTS_H_
#define BERTH_TESTS_SCENARIOS_OBJECTS_H_

#include <string>
#include <string_view>
#include <vector>

#include "berth/v1/kubernetes.pb.h"
#include "google/protobuf/message.h"
#include "google/protobuf/struct.pb.h"
#include "manifest/yaml_tree.h"

namespace berth::test {

// These read the short forms that README.md describes. An unknown key fails the current test.

// An object as the API server would give it.
google::protobuf::Value ValueOf(const YamlNode& form);

void ReadMessage(const YamlNode& form, google::protobuf::Message& message);

v1::Node ReadNodeForm(const YamlEntry& named_form);

// Adds what `form` says to `pod`.
void ReadPodForm(const YamlNode& form, v1::Pod& pod);

// The name is that of the quota, perhaps after a namespace and a slash.
v1::ResourceQuota ReadQuotaForm(const YamlEntry& named_form);

// The names in a text such as "a*2 b", which are a0, a1 and b.
std::vector<std::string> ExpandNames(std::string_view text);

}  // namespace berth::test

#endif  // BERTH_TESTS_SCENARIOS_OBJECTS_H_
