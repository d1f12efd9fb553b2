#include "manifest/scalar_field.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "google/protobuf/util/time_util.h"
#include "google/protobuf/wrappers.pb.h"
#include "manifest/whole_number.h"

namespace berth {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::EnumValueDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
using google::protobuf::util::TimeUtil;

std::optional<double> ParseNumber(const std::string& text) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<const EnumValueDescriptor*> ParseEnum(const std::string& text,
                                                    const FieldDescriptor& field) {
  const EnumValueDescriptor* value = field.enum_type()->FindValueByName(text);
  return value ? std::optional(value) : std::nullopt;
}

template <typename Value>
using Setter = void (Reflection::*)(Message*, const FieldDescriptor*, Value) const;

template <typename Value>
bool Store(const std::optional<Value>& value, Setter<Value> set, Setter<Value> add,
           const FieldDescriptor& field, Message& message) {
  if (!value) return false;
  (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, *value);
  return true;
}

bool StoreCopy(const Message& value, const FieldDescriptor& field, Message& message) {
  const Reflection& reflection = *message.GetReflection();
  (field.is_repeated() ? reflection.AddMessage(&message, &field)
                       : reflection.MutableMessage(&message, &field))
      ->CopyFrom(value);
  return true;
}

bool StoreWellKnown(const std::string& text, const FieldDescriptor& field, Message& message) {
  switch (field.message_type()->well_known_type()) {
    case Descriptor::WELLKNOWNTYPE_TIMESTAMP: {
      google::protobuf::Timestamp time;
      // YAML libraries write a space where RFC 3339 has a T.
      return TimeUtil::FromString(absl::StrReplaceAll(text, {{" ", "T"}}), &time) &&
             TimeUtil::IsTimestampValid(time) && StoreCopy(time, field, message);
    }
    case Descriptor::WELLKNOWNTYPE_DURATION: {
      absl::Duration duration;
      if (!absl::ParseDuration(text, &duration)) return false;
      const int64_t nanoseconds = absl::ToInt64Nanoseconds(duration);
      return absl::AbsDuration(duration - absl::Nanoseconds(nanoseconds)) < absl::Nanoseconds(1) &&
             StoreCopy(TimeUtil::NanosecondsToDuration(nanoseconds), field, message);
    }
    default: {
      google::protobuf::StringValue quantity;
      quantity.set_value(text);
      return StoreCopy(quantity, field, message);
    }
  }
}

template <typename Integer>
std::string DescribeInteger() {
  return absl::StrCat("a whole number from ", std::numeric_limits<Integer>::min(), " to ",
                      std::numeric_limits<Integer>::max());
}

std::string DescribeEnum(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string_view> names;
  names.reserve(type.value_count());
  for (int i = 0; i < type.value_count(); ++i) names.push_back(type.value(i)->name());
  return "one of " + absl::StrJoin(names, ", ");
}

std::string DescribeWellKnown(const Descriptor& type) {
  switch (type.well_known_type()) {
    case Descriptor::WELLKNOWNTYPE_TIMESTAMP:
      return "a time such as 2026-03-01T08:00:00Z";
    case Descriptor::WELLKNOWNTYPE_DURATION:
      return "a duration such as 90s or 5m";
    default:
      return "a quantity such as 2, 500m or 4Gi";
  }
}

}  // namespace

std::optional<bool> ParseBool(const std::string& text) {
  bool value = absl::EqualsIgnoreCase(text, "on");
  if (value || absl::EqualsIgnoreCase(text, "off") || absl::SimpleAtob(text, &value)) return value;
  return std::nullopt;
}

bool TakesScalar(const FieldDescriptor& field) {
  if (field.message_type() == nullptr) return true;
  const Descriptor::WellKnownType type = field.message_type()->well_known_type();
  return type == Descriptor::WELLKNOWNTYPE_STRINGVALUE ||
         type == Descriptor::WELLKNOWNTYPE_TIMESTAMP || type == Descriptor::WELLKNOWNTYPE_DURATION;
}

bool TakesNumber(const FieldDescriptor& field) {
  if (field.message_type() != nullptr)
    return field.message_type()->well_known_type() == Descriptor::WELLKNOWNTYPE_STRINGVALUE;
  return field.cpp_type() != FieldDescriptor::CPPTYPE_STRING &&
         field.cpp_type() != FieldDescriptor::CPPTYPE_BOOL &&
         field.cpp_type() != FieldDescriptor::CPPTYPE_ENUM;
}

bool StoreScalar(const std::string& text, const FieldDescriptor& field, Message& message) {
  using R = Reflection;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return Store(ParseWholeNumber<int32_t>(text), &R::SetInt32, &R::AddInt32, field, message);
    case FieldDescriptor::CPPTYPE_INT64:
      return Store(ParseWholeNumber<int64_t>(text), &R::SetInt64, &R::AddInt64, field, message);
    case FieldDescriptor::CPPTYPE_UINT32:
      return Store(ParseWholeNumber<uint32_t>(text), &R::SetUInt32, &R::AddUInt32, field, message);
    case FieldDescriptor::CPPTYPE_UINT64:
      return Store(ParseWholeNumber<uint64_t>(text), &R::SetUInt64, &R::AddUInt64, field, message);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return Store(ParseNumber(text), &R::SetDouble, &R::AddDouble, field, message);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return Store<float>(ParseNumber(text), &R::SetFloat, &R::AddFloat, field, message);
    case FieldDescriptor::CPPTYPE_BOOL:
      return Store(ParseBool(text), &R::SetBool, &R::AddBool, field, message);
    case FieldDescriptor::CPPTYPE_ENUM:
      return Store(ParseEnum(text, field), &R::SetEnum, &R::AddEnum, field, message);
    case FieldDescriptor::CPPTYPE_STRING:
      return Store<std::string>(text, &R::SetString, &R::AddString, field, message);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return StoreWellKnown(text, field, message);
}

std::string DescribeScalar(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return DescribeInteger<int32_t>();
    case FieldDescriptor::CPPTYPE_INT64:
      return DescribeInteger<int64_t>();
    case FieldDescriptor::CPPTYPE_UINT32:
      return DescribeInteger<uint32_t>();
    case FieldDescriptor::CPPTYPE_UINT64:
      return DescribeInteger<uint64_t>();
    case FieldDescriptor::CPPTYPE_DOUBLE:
    case FieldDescriptor::CPPTYPE_FLOAT:
      return "a number";
    case FieldDescriptor::CPPTYPE_BOOL:
      return "true or false";
    case FieldDescriptor::CPPTYPE_ENUM:
      return DescribeEnum(*field.enum_type());
    case FieldDescriptor::CPPTYPE_STRING:
      return "text";
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return DescribeWellKnown(*field.message_type());
}

}  // namespace berth
