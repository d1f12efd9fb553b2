#include "core/kube/json_annotations.h"

#include <simdjson.h>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/kube/faults.h"

namespace berth {
namespace {

using simdjson::dom::element;

// Text as it is, and anything else as JSON.
std::string AsText(element value) {
  return value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value);
}

absl::Status WrongType(element value, std::string_view wanted) {
  return absl::InvalidArgumentError(absl::StrCat(
      Quoted(AsText(value)), value.is_string() ? " is text, not " : " is not ", wanted));
}

absl::Status Read(element value, int64_t& out) {
  return value.get(out) == simdjson::SUCCESS ? absl::OkStatus()
                                             : WrongType(value, "a whole number");
}

absl::Status Read(element value, bool& out) {
  return value.get(out) == simdjson::SUCCESS ? absl::OkStatus() : WrongType(value, "true or false");
}

absl::Status Read(element value, std::string& out) {
  if (!value.is_string()) return WrongType(value, "a string");
  out = value.get_string().value();
  return absl::OkStatus();
}

absl::Status ForEachMember(element value, auto read) {
  if (!value.is_object()) return WrongType(value, "an object");
  const simdjson::dom::object members = value.get_object().value();
  for (const auto [key, member] : members) {
    if (absl::Status status = read(key, member); !status.ok()) return Within(Quoted(key), status);
  }
  return absl::OkStatus();
}

absl::Status Read(element value, IntegerMap& out) {
  return ForEachMember(value, [&](std::string_view key, element member) {
    return Read(member, out.emplace_back(key, 0).second);
  });
}

absl::Status ReadTexts(element value, auto add) {
  return ForEachMember(value, [&](std::string_view key, element member) {
    add(key, AsText(member));
    return absl::OkStatus();
  });
}

// `item` is the word for one, in a failure.
template <typename T>
absl::Status ReadArray(element value, std::string_view item, absl::Status (*read)(element, T&),
                       std::vector<T>& out) {
  // Go writes a list with no items so.
  if (value.is_null()) return absl::OkStatus();
  if (!value.is_array()) return WrongType(value, "an array");
  const simdjson::dom::array items = value.get_array().value();
  for (const element each : items) {
    if (absl::Status status = read(each, out.emplace_back()); !status.ok()) {
      return Within(absl::StrCat(item, " ", out.size() - 1), status);
    }
  }
  return absl::OkStatus();
}

// Reads the member into the field that has its key, if one does. Pairs of key and field follow.
absl::Status ReadField(std::string_view /*key*/, element /*member*/) { return absl::OkStatus(); }

absl::Status Read(element value, RegisteredPlacement& out);

absl::Status ReadField(std::string_view key, element member, std::string_view name, auto& field,
                       auto&... others) {
  if (key != name) return ReadField(key, member, others...);
  return member.is_null() ? absl::OkStatus() : Read(member, field);
}

absl::Status ReadObject(element value, auto&... fields) {
  return ForEachMember(value, [&](std::string_view key, element member) {
    return ReadField(key, member, fields...);
  });
}

absl::Status Read(element value, RegisteredPlacement& out) {
  return ReadObject(value, "start", out.start, "size", out.size);
}

absl::Status ReadProfile(element value, RegisteredProfile& out) {
  return ForEachMember(value, [&](std::string_view key, element member) {
    if (key == "placements") return ReadArray(member, "placement", Read, out.placements);
    return ReadField(key, member, "name", out.name, "memoryMB", out.memory_mib, "core", out.cores,
                     "sliceCount", out.size);
  });
}

absl::Status ReadDevice(element value, RegisteredDevice& out) {
  return ForEachMember(value, [&](std::string_view key, element member) {
    if (key == "migProfiles") return ReadArray(member, "profile", ReadProfile, out.profiles);
    if (key == "custominfo" && !member.is_null()) {
      return ReadTexts(member,
                       [&](auto name, auto text) { out.custominfo[name] = std::move(text); });
    }
    return ReadField(key, member, "id", out.id, "index", out.index, "count", out.count, "devmem",
                     out.devmem, "devcore", out.devcore, "type", out.type, "numa", out.numa, "mode",
                     out.mode, "health", out.health);
  });
}

absl::Status ReadMetaxDevice(element value, RegisteredDevice& out) {
  int64_t zone = 0;
  absl::Status status = ReadObject(value, "uuid", out.id, "totalDevCount", out.count, "totalVRam",
                                   out.devmem, "totalCompute", out.devcore, "model", out.type,
                                   "numa", out.numa, "healthy", out.health, "linkZone", zone);
  if (zone > 0) out.custominfo["linkZone"] = absl::StrCat(zone);
  return status;
}

absl::Status ReadEnflameDevice(element value, EnflameCapacity::Device& out) {
  return ReadTexts(value, [&](std::string_view key, std::string text) {
    if (key == "index") {
      out.index = std::move(text);
    } else if (key == "minor") {
      out.minor = std::move(text);
    } else if (key == "capacity") {
      out.capacity = std::move(text);
    }
  });
}

absl::Status ReadEnflame(element value, EnflameCapacity& out) {
  return ForEachMember(value, [&](std::string_view key, element member) {
    if (key == "devices") return ReadArray(member, "device", ReadEnflameDevice, out.devices);
    if (key != "profiles") return absl::OkStatus();
    return ReadTexts(member,
                     [&](auto name, auto id) { out.profiles.emplace_back(name, std::move(id)); });
  });
}

absl::Status ReadLinks(element value, DeviceLinks& out) {
  return ReadObject(value, "uuid", out.uuid, "score", out.scores);
}

absl::Status ReadInstance(element value, RecordedInstance& out) {
  return ReadObject(value, "containerIndex", out.container_index, "deviceIndex", out.device_index,
                    "gpuUUID", out.gpu_uuid, "profile", out.profile, "placement", out.placement);
}

template <typename T>
absl::StatusOr<T> Parse(std::string_view json, auto read) {
  simdjson::dom::parser parser;
  element root;
  if (const simdjson::error_code error = parser.parse(json.data(), json.size()).get(root);
      error != simdjson::SUCCESS) {
    return absl::InvalidArgumentError(absl::StrCat(Quoted(json), " is not valid JSON"));
  }
  T result;
  if (absl::Status status = read(root, result); !status.ok()) return status;
  return result;
}

template <typename T>
absl::StatusOr<std::vector<T>> ParseArray(std::string_view json, std::string_view item,
                                          absl::Status (*read)(element, T&)) {
  return Parse<std::vector<T>>(
      json, [&](element root, std::vector<T>& out) { return ReadArray(root, item, read, out); });
}

}  // namespace

absl::StatusOr<std::vector<RegisteredDevice>> ParseDeviceArray(std::string_view json) {
  return ParseArray(json, "device", ReadDevice);
}

absl::StatusOr<std::vector<RegisteredDevice>> ParseMetaxArray(std::string_view json) {
  auto devices = ParseArray(json, "device", ReadMetaxDevice);
  for (size_t i = 0; devices.ok() && i < devices->size(); ++i) (*devices)[i].index = i;
  return devices;
}

absl::StatusOr<EnflameCapacity> ParseEnflameCapacity(std::string_view json) {
  return Parse<EnflameCapacity>(json, ReadEnflame);
}

absl::StatusOr<IntegerMap> ParseIntegerMap(std::string_view json) {
  return Parse<IntegerMap>(json, [](element root, IntegerMap& out) { return Read(root, out); });
}

absl::StatusOr<std::vector<DeviceLinks>> ParseLinkArray(std::string_view json) {
  return ParseArray(json, "device", ReadLinks);
}

absl::StatusOr<std::vector<RecordedInstance>> ParseInstanceArray(std::string_view json) {
  return ParseArray(json, "instance", ReadInstance);
}

std::string JsonString(std::string_view text) {
  simdjson::builder::string_builder builder(text.size() + 2);
  builder.escape_and_append_with_quotes(text);
  return std::string(builder.view().value());
}

}  // namespace berth
