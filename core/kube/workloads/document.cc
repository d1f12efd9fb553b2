#include "core/kube/workloads/document.h"

#include <algorithm>
#include <format>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/faults.h"
#include "google/protobuf/util/json_util.h"

namespace berth {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

const Value& Member(const Struct& object, const std::string& key) {
  const auto found = object.fields().find(key);
  return found == object.fields().end() ? Value::default_instance() : found->second;
}

const Value& Child(const Value& parent, const std::string& key) {
  const auto& items = parent.list_value().values();
  int position = 0;
  if (absl::SimpleAtoi(key, &position) && position >= 0 && position < items.size())
    return items[position];
  return Member(parent.struct_value(), key);
}

std::string NumberText(double number) { return std::format("{:.16g}", number); }

// A custom resource keeps a quantity as it was written, and a message takes only a string. Any
// number may be quoted.
void QuoteNumbers(Value& value) {
  if (value.has_number_value()) {
    value.set_string_value(NumberText(value.number_value()));
  } else if (value.has_list_value()) {
    for (Value& item : *value.mutable_list_value()->mutable_values()) QuoteNumbers(item);
  } else if (value.has_struct_value()) {
    for (auto& [key, member] : *value.mutable_struct_value()->mutable_fields())
      QuoteNumbers(member);
  }
}

}  // namespace

const Value& StructDocument::At(const Path& path) const {
  if (path.empty()) return Value::default_instance();
  const Value* value = &Member(object_, path.front());
  for (size_t i = 1; i < path.size(); ++i) value = &Child(*value, path[i]);
  return *value;
}

std::optional<std::string> StructDocument::Text(const Path& path) const {
  const Value& value = At(path);
  if (value.has_null_value() || value.kind_case() == Value::KIND_NOT_SET) return std::nullopt;
  if (value.has_number_value()) return NumberText(value.number_value());
  if (value.has_bool_value()) return value.bool_value() ? "true" : "false";
  return value.string_value();
}

std::vector<std::string> StructDocument::Keys(const Path& path) const {
  const Value& value = At(path);
  std::vector<std::string> keys;
  keys.reserve(value.struct_value().fields_size() + value.list_value().values_size());
  for (const auto& [key, member] : value.struct_value().fields()) keys.push_back(key);
  std::ranges::sort(keys);
  for (int i = 0; i < value.list_value().values_size(); ++i) keys.push_back(absl::StrCat(i));
  return keys;
}

absl::Status StructDocument::Fill(const Path& path, google::protobuf::Message& message) const {
  if (!Text(path)) return absl::OkStatus();
  Value value = At(path);
  QuoteNumbers(value);
  std::string json;
  absl::Status status = google::protobuf::util::MessageToJsonString(value, &json);
  if (status.ok()) {
    status = google::protobuf::util::JsonStringToMessage(json, &message,
                                                         {.ignore_unknown_fields = true});
  }
  return status.ok() ? status : Within(absl::StrJoin(path, "."), status);
}

}  // namespace berth
