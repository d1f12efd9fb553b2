#ifndef BERTH_CORE_KUBE_JSON_READER_H_
#define BERTH_CORE_KUBE_JSON_READER_H_

#include <simdjson.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/kube/faults.h"
#include "core/kube/registered_device.h"

// Reads JSON into plain structs. A failure names the member or item at fault. Unknown keys are
// ignored, and a missing one keeps its zero value, since Go leaves those out.

namespace berth {

using JsonValue = simdjson::dom::element;
// An object whose values are whole numbers.
using IntegerMap = std::vector<std::pair<std::string, int64_t>>;

// A string's contents, or any other value as JSON.
inline std::string AsText(JsonValue value) {
  return value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value);
}

inline absl::Status WrongType(JsonValue value, std::string_view wanted) {
  return Malformed(Quoted(AsText(value)), value.is_string() ? " is text, not " : " is not ",
                   wanted);
}

inline absl::Status ReadJson(JsonValue value, int64_t& out) {
  return value.get(out) == simdjson::SUCCESS ? absl::OkStatus()
                                             : WrongType(value, "a whole number");
}

inline absl::Status ReadJson(JsonValue value, bool& out) {
  return value.get(out) == simdjson::SUCCESS ? absl::OkStatus() : WrongType(value, "true or false");
}

inline absl::Status ReadJson(JsonValue value, std::string& out) {
  if (!value.is_string()) return WrongType(value, "a string");
  out = value.get_string().value();
  return absl::OkStatus();
}

absl::Status ForEachMember(JsonValue value, auto read) {
  if (!value.is_object()) return WrongType(value, "an object");
  const simdjson::dom::object members = value.get_object().value();
  for (const auto [key, member] : members) {
    if (absl::Status status = read(key, member); !status.ok()) return Within(Quoted(key), status);
  }
  return absl::OkStatus();
}

inline absl::Status ReadJson(JsonValue value, IntegerMap& out) {
  return ForEachMember(value, [&](std::string_view key, JsonValue member) {
    return ReadJson(member, out.emplace_back(key, 0).second);
  });
}

absl::Status ReadTexts(JsonValue value, auto add) {
  return ForEachMember(value, [&](std::string_view key, JsonValue member) {
    add(key, AsText(member));
    return absl::OkStatus();
  });
}

// `item` is what a failure calls one item, such as "device".
template <typename T>
absl::Status ReadJsonArray(JsonValue value, std::string_view item,
                           absl::Status (*read)(JsonValue, T&), std::vector<T>& out) {
  // Go writes an empty list as null.
  if (value.is_null()) return absl::OkStatus();
  if (!value.is_array()) return WrongType(value, "an array");
  const simdjson::dom::array items = value.get_array().value();
  for (const JsonValue each : items) {
    if (absl::Status status = read(each, out.emplace_back()); !status.ok()) {
      return Within(absl::StrCat(item, " ", out.size() - 1), status);
    }
  }
  return absl::OkStatus();
}

// Reads the member into the field that has its key, if one does. Pairs of key and field follow.
inline absl::Status ReadJsonField(std::string_view /*key*/, JsonValue /*member*/) {
  return absl::OkStatus();
}

inline absl::Status ReadJson(JsonValue value, RegisteredPlacement& out);

absl::Status ReadJsonField(std::string_view key, JsonValue member, std::string_view name,
                           auto& field, auto&... others) {
  if (key != name) return ReadJsonField(key, member, others...);
  return member.is_null() ? absl::OkStatus() : ReadJson(member, field);
}

absl::Status ReadJsonObject(JsonValue value, auto&... fields) {
  return ForEachMember(value, [&](std::string_view key, JsonValue member) {
    return ReadJsonField(key, member, fields...);
  });
}

inline absl::Status ReadJson(JsonValue value, RegisteredPlacement& out) {
  return ReadJsonObject(value, "start", out.start, "size", out.size);
}

template <typename T>
absl::StatusOr<T> ParseJson(std::string_view json, auto read) {
  simdjson::dom::parser parser;
  JsonValue root;
  if (const simdjson::error_code error = parser.parse(json.data(), json.size()).get(root);
      error != simdjson::SUCCESS) {
    return Malformed(Quoted(json), " is not valid JSON");
  }
  T result;
  if (absl::Status status = read(root, result); !status.ok()) return status;
  return result;
}

template <typename T>
absl::StatusOr<std::vector<T>> ParseJsonArray(std::string_view json, std::string_view item,
                                              absl::Status (*read)(JsonValue, T&)) {
  return ParseJson<std::vector<T>>(json, [&](JsonValue root, std::vector<T>& out) {
    return ReadJsonArray(root, item, read, out);
  });
}

inline absl::StatusOr<IntegerMap> ParseIntegerMap(std::string_view json) {
  return ParseJson<IntegerMap>(json,
                               [](JsonValue root, IntegerMap& out) { return ReadJson(root, out); });
}

}  // namespace berth

#endif  // BERTH_CORE_KUBE_JSON_READER_H_
