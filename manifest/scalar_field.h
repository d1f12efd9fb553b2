#ifndef BERTH_MANIFEST_SCALAR_FIELD_H_
#define BERTH_MANIFEST_SCALAR_FIELD_H_

#include <optional>
#include <string>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace berth {

// Kubernetes reads YAML 1.1, which has yes, no, on and off.
std::optional<bool> ParseBool(const std::string& text);

// Whether a value of `field` is written as one scalar, as quantities, times and durations also are.
bool TakesScalar(const google::protobuf::FieldDescriptor& field);

// Whether such a field is a number or a quantity.
bool TakesNumber(const google::protobuf::FieldDescriptor& field);

// Sets such a field, or appends to it if it is repeated. Returns false, and changes nothing, unless
// `text` is a value of the field's type.
bool StoreScalar(const std::string& text, const google::protobuf::FieldDescriptor& field,
                 google::protobuf::Message& message);

// What such a field accepts, as the end of "it must be ...".
std::string DescribeScalar(const google::protobuf::FieldDescriptor& field);

}  // namespace berth

#endif  // BERTH_MANIFEST_SCALAR_FIELD_H_
