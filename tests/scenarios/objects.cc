#include "tests/scenarios/objects.h"

#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "gtest/gtest.h"
#include "manifest/message_reader.h"
#include "tests/fleets/fleets.h"
#include "tests/scenarios/dra_forms.h"
#include "tests/scenarios/rule_forms.h"

namespace berth::test {
namespace {

int64_t SecondsIn(const std::string& text) {
  absl::Duration duration;
  EXPECT_TRUE(absl::ParseDuration(text, &duration)) << text;
  return absl::ToInt64Seconds(duration);
}

using Quantities = google::protobuf::Map<std::string, google::protobuf::StringValue>;

constexpr char kGpu[] = "nvidia.com/gpu";
constexpr char kGpuMemory[] = "nvidia.com/gpumem";
constexpr char kRecord[] = "hami.io/vgpu-devices-allocated";

void ReadQuantities(const YamlNode& form, Quantities& quantities) {
  for (const YamlEntry& entry : form.entries) quantities[entry.key].set_value(entry.value->text);
}

// Takes the keys that nodes and pods have in common.
template <typename Object>
void ReadObjectKey(const YamlEntry& entry, Object& object) {
  v1::ObjectMeta& metadata = *object.mutable_metadata();
  if (absl::StrContains(entry.key, '/')) {
    (*metadata.mutable_annotations())[entry.key] = entry.value->text;
  } else if (entry.key == "labels" || entry.key == "name" || entry.key == "uid" ||
             entry.key == "namespace") {
    ReadMessage({.type = YamlNode::Type::kMapping, .entries = {entry}}, metadata);
  } else {
    ReadMessage({.type = YamlNode::Type::kMapping, .entries = {entry}}, object);
  }
}

std::string CardAsJson(size_t index, const YamlNode& form) {
  std::map<std::string, std::string> fields = {{"id", absl::StrCat("gpu", index)},
                                               {"index", absl::StrCat(index)},
                                               {"count", "10"},
                                               {"devmem", "16000"},
                                               {"devcore", "100"},
                                               {"type", "NVIDIA T4"},
                                               {"numa", "0"},
                                               {"mode", "hami-core"},
                                               {"health", "true"}};
  for (const YamlEntry& entry : form.entries) {
    EXPECT_TRUE(fields.contains(entry.key) || entry.key == "migProfiles")
        << "a card has no key " << entry.key;
    fields[entry.key] = entry.value->text;
    if (entry.key == "migProfiles" && entry.value->text == "a100") {
      fields["migProfiles"] = kA100Profiles;
      fields["devmem"] = "40960";
    }
  }
  std::vector<std::string> members;
  for (const auto& [key, value] : fields) {
    const char* quote = key == "id" || key == "type" || key == "mode" ? "\"" : "";
    members.push_back(absl::StrCat("\"", key, "\":", quote, value, quote));
  }
  return absl::StrCat("{", absl::StrJoin(members, ","), "}");
}

void RegisterCards(const YamlNode& form, v1::Node& node) {
  const bool listed = form.type == YamlNode::Type::kList;
  std::vector<std::string> cards(listed ? form.entries.size() : std::stoul(form.text));
  for (size_t i = 0; i < cards.size(); ++i) {
    cards[i] = CardAsJson(i, listed ? *form.entries[i].value : YamlNode());
  }
  (*node.mutable_metadata()->mutable_annotations())["hami.io/node-nvidia-register"] =
      absl::StrCat("[", absl::StrJoin(cards, ","), "]");
  (*node.mutable_status()->mutable_allocatable())[kGpu].set_value(absl::StrCat(10 * cards.size()));
}

bool ReadContainerKey(const YamlEntry& entry, v1::Container& container) {
  Quantities& limits = *container.mutable_resources()->mutable_limits();
  if (entry.key == "cpu" || entry.key == "memory") {
    limits[entry.key].set_value(entry.value->text);
  } else if (entry.key.starts_with("gpu")) {
    limits["nvidia.com/" + entry.key].set_value(entry.value->text);
  } else if (entry.key == "limits") {
    ReadQuantities(*entry.value, limits);
  } else if (entry.key == "requests") {
    ReadQuantities(*entry.value, *container.mutable_resources()->mutable_requests());
  } else if (entry.key == "privileged") {
    container.mutable_security_context()->set_privileged(entry.value->text == "true");
  } else if (entry.key == "restartPolicy") {
    container.set_restart_policy(entry.value->text);
  } else {
    return false;
  }
  return true;
}

void ReadContainer(const YamlNode& form, v1::Container& container) {
  if (form.type == YamlNode::Type::kScalar) {
    Quantities& limits = *container.mutable_resources()->mutable_limits();
    limits[kGpu].set_value("1");
    limits[kGpuMemory].set_value(form.text);
  }
  for (const YamlEntry& entry : form.entries) {
    EXPECT_TRUE(ReadContainerKey(entry, container)) << "a container has no key " << entry.key;
  }
}

void ReadContainers(const YamlNode& form, const std::string& name_prefix,
                    google::protobuf::RepeatedPtrField<v1::Container>& containers) {
  containers.Clear();
  for (const YamlEntry& entry : form.entries) {
    v1::Container& container = *containers.Add();
    container.set_name(absl::StrCat(name_prefix, containers.size() - 1));
    ReadContainer(*entry.value, container);
  }
}

// `place` is a node, and then the cards that a record gives to the pod's one container.
void RunOn(const std::string& place, v1::Pod& pod) {
  const std::vector<std::string> words = absl::StrSplit(place, ' ');
  pod.mutable_spec()->set_node_name(words[0]);
  if (words.size() == 1) return;
  const Quantities& limits = pod.spec().containers(0).resources().limits();
  const std::string share =
      limits.contains(kGpuMemory) ? limits.at(kGpuMemory).value() + ",0" : "16000,100";
  std::string record;
  for (size_t i = 1; i < words.size(); ++i)
    absl::StrAppend(&record, words[i], ",NVIDIA,", share, ":");
  (*pod.mutable_metadata()->mutable_annotations())[kRecord] = record + ";";
}

void ReadInitExitCodes(const YamlNode& codes, v1::Pod& pod) {
  pod.mutable_status()->clear_init_container_statuses();
  for (size_t i = 0; i < codes.entries.size(); ++i) {
    v1::ContainerStatus& status = *pod.mutable_status()->add_init_container_statuses();
    status.set_name(absl::StrCat("init", i));
    status.mutable_state()->mutable_terminated()->set_exit_code(
        std::stoi(codes.entries[i].value->text));
  }
}

bool ReadBatchKey(const YamlEntry& entry, v1::Pod& pod) {
  const std::map<std::string, std::string> annotations = {
      {"gang", "berth.dev/gang"},       {"size", "berth.dev/gang-size"},
      {"queue", "berth.dev/queue"},     {"group", "scheduling.k8s.io/group-name"},
      {"role", "volcano.sh/task-spec"}, {"maxRuntime", "berth.dev/max-runtime"},
      {"movable", "berth.dev/movable"}, {"saves", "berth.dev/checkpoint-interval"}};
  const std::string& text = entry.value->text;
  if (const auto found = annotations.find(entry.key); found != annotations.end()) {
    (*pod.mutable_metadata()->mutable_annotations())[found->second] = text;
  } else if (entry.key == "priority") {
    pod.mutable_spec()->set_priority(std::stoi(text));
  } else if (entry.key == "phase") {
    pod.mutable_status()->set_phase(text);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::vector<std::string> ExpandNames(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view word : absl::StrSplit(text, ' ')) {
    const std::vector<std::string> parts = absl::StrSplit(word, '*');
    if (parts.size() == 1) {
      names.push_back(parts[0]);
      continue;
    }
    for (int i = 0; i < std::stoi(parts[1]); ++i) names.push_back(absl::StrCat(parts[0], i));
  }
  return names;
}

google::protobuf::Value ValueOf(const YamlNode& form) {
  google::protobuf::Value value;
  double number = 0;
  if (form.type == YamlNode::Type::kMapping) {
    auto& fields = *value.mutable_struct_value()->mutable_fields();
    for (const YamlEntry& entry : form.entries) fields[entry.key] = ValueOf(*entry.value);
  } else if (form.type == YamlNode::Type::kList) {
    google::protobuf::ListValue& list = *value.mutable_list_value();
    for (const YamlEntry& entry : form.entries) *list.add_values() = ValueOf(*entry.value);
  } else if (form.is_plain && absl::SimpleAtod(form.text, &number)) {
    value.set_number_value(number);
  } else if (form.is_plain && (form.text == "true" || form.text == "false")) {
    value.set_bool_value(form.text == "true");
  } else {
    value.set_string_value(form.text);
  }
  return value;
}

void ReadMessage(const YamlNode& form, google::protobuf::Message& message) {
  const absl::Status status = FillMessage("scenario", form, UnknownKeys::kRefuse, message);
  EXPECT_TRUE(status.ok()) << status;
}

v1::Node ReadNodeForm(const YamlEntry& named_form) {
  const YamlNode& form = *named_form.value;
  v1::Node node;
  node.mutable_metadata()->set_name(named_form.key);
  (*node.mutable_metadata()->mutable_labels())[kHostLabel] = named_form.key;
  Quantities& allocatable = *node.mutable_status()->mutable_allocatable();
  allocatable["cpu"].set_value("64");
  allocatable["memory"].set_value("256Gi");
  if (form.type != YamlNode::Type::kMapping) {
    RegisterCards(form, node);
    return node;
  }
  for (const YamlEntry& entry : form.entries) {
    if (entry.key == "cards") {
      RegisterCards(*entry.value, node);
    } else if (entry.key == "plain") {
      allocatable[kGpu].set_value(entry.value->text);
    } else if (entry.key == "zone") {
      (*node.mutable_metadata()->mutable_labels())["zone"] = entry.value->text;
    } else if (entry.key == "has") {
      ReadQuantities(*entry.value, allocatable);
    } else {
      ReadObjectKey(entry, node);
    }
  }
  return node;
}

v1::ResourceQuota ReadQuotaForm(const YamlEntry& named_form) {
  const std::vector<std::string> path = absl::StrSplit(named_form.key, '/');
  v1::ResourceQuota quota;
  quota.mutable_metadata()->set_name(path.back());
  if (path.size() > 1) quota.mutable_metadata()->set_namespace_(path.front());
  for (const YamlEntry& entry : named_form.value->entries) {
    if (entry.key.starts_with("scope")) {
      ReadMessage({.type = YamlNode::Type::kMapping, .entries = {entry}}, *quota.mutable_spec());
      continue;
    }
    const std::string prefix = entry.key.starts_with("gpu") ? "limits.nvidia.com/" : "";
    (*quota.mutable_spec()->mutable_hard())[prefix + entry.key].set_value(entry.value->text);
  }
  return quota;
}

void ReadPodForm(const YamlNode& form, v1::Pod& pod) {
  v1::PodSpec& spec = *pod.mutable_spec();
  if (spec.containers().empty()) spec.add_containers()->set_name("app0");
  if (form.type == YamlNode::Type::kScalar) ReadContainer(form, *spec.mutable_containers(0));
  for (const YamlEntry& entry : form.entries) {
    if (ReadBatchKey(entry, pod) || ReadRuleKey(entry, pod) || ReadClaimKey(entry, pod)) continue;
    if (entry.key == "init") {
      ReadContainers(*entry.value, "init", *spec.mutable_init_containers());
    } else if (entry.key == "apps") {
      ReadContainers(*entry.value, "app", *spec.mutable_containers());
    } else if (entry.key == "runs") {
      RunOn(entry.value->text, pod);
    } else if (entry.key == "started") {
      pod.mutable_status()->mutable_start_time()->set_seconds(SecondsIn(entry.value->text));
    } else if (entry.key == "record") {
      (*pod.mutable_metadata()->mutable_annotations())[kRecord] = entry.value->text;
    } else if (entry.key == "requires") {
      ReadMessage({.type = YamlNode::Type::kMapping,
                   .entries = {{"nodeSelectorTerms", entry.line, entry.value}}},
                  *spec.mutable_affinity()
                       ->mutable_node_affinity()
                       ->mutable_required_during_scheduling_ignored_during_execution());
    } else if (entry.key == "initExits") {
      ReadInitExitCodes(*entry.value, pod);
    } else if (spec.containers().empty() || !ReadContainerKey(entry, *spec.mutable_containers(0))) {
      ReadObjectKey(entry, pod);
    }
  }
}

}  // namespace berth::test
