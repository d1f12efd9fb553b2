#include "core/kube/json_annotations.h"

#include <simdjson.h>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/kube/faults.h"

namespace berth {
namespace {

using simdjson::dom::element;

absl::Status WrongType(element value, std::string_view wanted) {
  return absl::InvalidArgumentError(absl::StrCat(
      Quoted(value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value)),
      value.is_string() ? " is text, not " : " is not ", wanted));
}

absl::Status Within(std::string_view part, const absl::Status& status) {
  return status.ok() ? status
                     : absl::InvalidArgumentError(absl::StrCat(part, ": ", status.message()));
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

absl::Status Read(element value, RegisteredDevice& out) {
  return ForEachMember(value, [&](std::string_view key, element member) {
    if (member.is_null()) return absl::OkStatus();
    if (key == "id") return Read(member, out.id);
    if (key == "index") return Read(member, out.index);
    if (key == "count") return Read(member, out.count);
    if (key == "devmem") return Read(member, out.devmem);
    if (key == "devcore") return Read(member, out.devcore);
    if (key == "type") return Read(member, out.type);
    if (key == "numa") return Read(member, out.numa);
    if (key == "mode") return Read(member, out.mode);
    return key == "health" ? Read(member, out.health) : absl::OkStatus();
  });
}

absl::Status Read(element value, DeviceLinks& out) {
  return ForEachMember(value, [&](std::string_view key, element member) {
    if (key == "uuid") return Read(member, out.uuid);
    return key == "score" && !member.is_null() ? Read(member, out.scores) : absl::OkStatus();
  });
}

template <typename T>
absl::Status ReadArray(element value, std::vector<T>& out) {
  // Go writes a list with no items so.
  if (value.is_null()) return absl::OkStatus();
  if (!value.is_array()) return WrongType(value, "an array");
  const simdjson::dom::array items = value.get_array().value();
  for (const element item : items) {
    if (absl::Status status = Read(item, out.emplace_back()); !status.ok()) {
      return Within(absl::StrCat("device ", out.size() - 1), status);
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::StatusOr<T> Parse(std::string_view json, absl::Status (*read)(element, T&)) {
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

}  // namespace

absl::StatusOr<std::vector<RegisteredDevice>> ParseDeviceArray(std::string_view json) {
  return Parse(json, ReadArray<RegisteredDevice>);
}

absl::StatusOr<IntegerMap> ParseIntegerMap(std::string_view json) {
  return Parse<IntegerMap>(json, Read);
}

absl::StatusOr<std::vector<DeviceLinks>> ParseLinkArray(std::string_view json) {
  return Parse(json, ReadArray<DeviceLinks>);
}

}  // namespace berth
