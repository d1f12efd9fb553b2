#include "manifest/message_reader.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "berth/v1/batch.pb.h"
#include "core/kube/faults.h"
#include "manifest/input_file.h"
#include "manifest/scalar_field.h"

namespace berth {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Type = YamlNode::Type;

// The path of a field, such as spec.containers[0]. It lives on the stack, and becomes a string only
// for an error.
struct Path {
  enum class Step { kRoot, kField, kMapKey, kIndex };

  std::string ToString() const {
    if (step == Step::kRoot) return "the document";
    if (step == Step::kIndex) return absl::StrCat(parent->ToString(), "[", index, "]");
    if (step == Step::kMapKey) return absl::StrCat(parent->ToString(), "[", Quoted(key), "]");
    if (parent->step == Step::kRoot) return std::string(key);
    return absl::StrCat(parent->ToString(), ".", key);
  }

  Step step = Step::kRoot;
  const Path* parent = nullptr;
  int line = 0;
  std::string_view key;
  size_t index = 0;
};

std::string NoRemedy(std::string_view, const Descriptor&) { return ""; }

std::string ListValidKeys(std::string_view, const Descriptor& type) {
  std::vector<std::string_view> keys;
  keys.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) keys.push_back(type.field(i)->json_name());
  return "the valid keys are " + absl::StrJoin(keys, ", ");
}

// In a list or a map, null stands for empty text or an empty object, but for no number at all.
bool HasEmptyForm(const FieldDescriptor& field) {
  return field.cpp_type() == FieldDescriptor::CPPTYPE_STRING || !TakesScalar(field);
}

// Protobuf's own camel case look-up misses a field that has a `json_name`.
const FieldDescriptor* FindField(const Descriptor& type, std::string_view key) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->json_name() == key || type.field(i)->name() == key) return type.field(i);
  }
  return nullptr;
}

class MessageFiller {
 public:
  MessageFiller(std::string_view file, Dialect dialect) : file_(file), dialect_(dialect) {}

  absl::Status Fill(const YamlNode& node, Message& message) && {
    FillObject(node, {.line = node.line}, message);
    if (error_count_ == 0) return absl::OkStatus();
    if (error_count_ > 1) absl::StrAppend(&first_error_, " (and ", error_count_ - 1, " more)");
    return absl::InvalidArgumentError(first_error_);
  }

 private:
  void FillObject(const YamlNode& node, const Path& path, Message& message) {
    if (!Expect(Type::kMapping, node, path)) return;
    const Descriptor& type = *message.GetDescriptor();
    std::vector<const YamlEntry*> given(type.field_count());
    for (const YamlEntry& entry : node.entries) {
      const FieldDescriptor* field = FindField(type, entry.key);
      if (field == nullptr) {
        NoteUnknownKey(entry, path, type);
        continue;
      }
      const Path field_path{Path::Step::kField, &path, entry.line, entry.key};
      if (const YamlEntry* earlier = std::exchange(given[field->index()], &entry)) {
        if (IsHarmlessRepeat(*earlier, entry, field_path)) continue;
      }
      if (entry.value->type != Type::kNull) FillField(*entry.value, field_path, *field, message);
    }
  }

  void FillField(const YamlNode& node, const Path& path, const FieldDescriptor& field,
                 Message& message) {
    const auto* choice = field.real_containing_oneof();
    const FieldDescriptor* other =
        choice ? message.GetReflection()->GetOneofFieldDescriptor(message, choice) : nullptr;
    if (other != nullptr && other != &field) {
      AddError(path, absl::StrCat("cannot be given with ", other->json_name(), "; remove one"));
    } else if (field.is_map()) {
      FillMap(node, path, field, message);
    } else if (field.is_repeated()) {
      FillList(node, path, field, message);
    } else {
      FillValue(node, path, field, message);
    }
  }

  void FillList(const YamlNode& node, const Path& path, const FieldDescriptor& field,
                Message& message) {
    if (!Expect(Type::kList, node, path)) return;
    for (size_t i = 0; i < node.entries.size(); ++i) {
      const YamlEntry& entry = node.entries[i];
      if (entry.value->type == Type::kNull && !HasEmptyForm(field)) continue;
      FillValue(*entry.value, {Path::Step::kIndex, &path, entry.line, "", i}, field, message);
    }
  }

  void FillMap(const YamlNode& node, const Path& path, const FieldDescriptor& field,
               Message& message) {
    if (!Expect(Type::kMapping, node, path)) return;
    const FieldDescriptor& key_field = *field.message_type()->map_key();
    const FieldDescriptor& value_field = *field.message_type()->map_value();
    absl::flat_hash_map<std::string_view, const YamlEntry*> given;
    for (const YamlEntry& entry : node.entries) {
      const Path entry_path{Path::Step::kMapKey, &path, entry.line, entry.key};
      if (const YamlEntry* earlier = std::exchange(given[entry.key], &entry)) {
        if (IsHarmlessRepeat(*earlier, entry, entry_path)) continue;
      }
      const bool is_null = entry.value->type == Type::kNull;
      const bool is_zero =
          is_null && dialect_.null_is_zero != nullptr && dialect_.null_is_zero(value_field);
      if (is_null && !is_zero && !HasEmptyForm(value_field)) continue;
      Message& pair = *message.GetReflection()->AddMessage(&message, &field);
      if (!StoreScalar(entry.key, key_field, pair)) {
        AddError(entry_path, "must have a key that is " + DescribeScalar(key_field));
      }
      if (is_zero) {
        StoreScalar("0", value_field, pair);
      } else {
        FillValue(*entry.value, entry_path, value_field, pair);
      }
    }
  }

  void FillValue(const YamlNode& node, const Path& path, const FieldDescriptor& field,
                 Message& message) {
    if (field.message_type() == v1::IntOrString::descriptor()) {
      const Descriptor& type = *field.message_type();
      FillValue(node, path, *type.FindFieldByName(node.text.ends_with('%') ? "str_val" : "int_val"),
                *message.GetReflection()->MutableMessage(&message, &field));
    } else if (!TakesScalar(field)) {
      const google::protobuf::Reflection& reflection = *message.GetReflection();
      FillObject(node, path,
                 field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                     : *reflection.MutableMessage(&message, &field));
    } else if (node.type == Type::kList || node.type == Type::kMapping ||
               !StoreScalar(TakesNumber(field) ? node.NumberText() : node.text, field, message)) {
      WrongType(node, path, DescribeScalar(field));
    }
  }

  // A key given twice with different values is an error. The later value is still read.
  bool IsHarmlessRepeat(const YamlEntry& earlier, const YamlEntry& later, const Path& path) {
    const std::string problem = DescribeRepeatedKey(earlier, later);
    if (!problem.empty()) AddError(path, problem);
    return problem.empty();
  }

  void NoteUnknownKey(const YamlEntry& entry, const Path& path, const Descriptor& type) {
    const std::string remedy = dialect_.remedy_for_unknown_key(entry.key, type);
    if (remedy.empty()) return;
    Path at_key = path;
    at_key.line = entry.line;
    AddError(at_key, absl::StrCat("has the unknown key ", Quoted(entry.key), "; ", remedy));
  }

  bool Expect(Type type, const YamlNode& node, const Path& path) {
    if (node.type == type || node.type == Type::kNull) return true;
    WrongType(node, path, type == Type::kList ? "a list" : "a mapping");
    return false;
  }

  void WrongType(const YamlNode& node, const Path& path, std::string_view wanted) {
    AddError(path, absl::StrCat("is ", node.Describe(), "; it must be ", wanted));
  }

  void AddError(const Path& path, std::string_view problem) {
    if (++error_count_ > 1) return;
    first_error_ = AtLine(file_, path.line, absl::StrCat(path.ToString(), " ", problem));
  }

  std::string_view file_;
  Dialect dialect_;
  int error_count_ = 0;
  std::string first_error_;
};

}  // namespace

absl::Status FillMessage(std::string_view file, const YamlNode& node, UnknownKeys unknown_keys,
                         Message& message) {
  return FillMessage(file, node,
                     Dialect{unknown_keys == UnknownKeys::kRefuse ? ListValidKeys : NoRemedy},
                     message);
}

absl::Status FillMessage(std::string_view file, const YamlNode& node, Dialect dialect,
                         Message& message) {
  return MessageFiller(file, dialect).Fill(node, message);
}

absl::Status ReadMessageFile(const std::string& path, UnknownKeys unknown_keys, Message& message,
                             void (*reshape)(YamlNode&)) {
  absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return file.status();
  bool filled = false;
  const auto fill = [&](YamlNode document) {
    if (std::exchange(filled, true)) {
      return ErrorAtLine(file->name(), document.line,
                         "a second document starts here; this file takes only one");
    }
    if (reshape != nullptr) reshape(document);
    return FillMessage(file->name(), document, unknown_keys, message);
  };
  return ParseYaml(*file, {.on_document = fill});
}

std::string DescribeRepeatedKey(const YamlEntry& earlier, const YamlEntry& later) {
  const bool agree = earlier.value->entries.empty() && later.value->entries.empty() &&
                     earlier.value->text == later.value->text;
  return agree ? "" : absl::StrCat("is also given on line ", earlier.line, "; remove one");
}

}  // namespace berth
