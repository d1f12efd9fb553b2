#include "core/kube/json_writer.h"

#include <simdjson.h>

namespace berth {
namespace {

using Builder = simdjson::builder::string_builder;

Json Build(auto append) {
  Builder builder;
  append(builder);
  return {std::string(builder.view().value())};
}

}  // namespace

Json Json::Of(std::string_view value) {
  return Build([&](Builder& out) { out.escape_and_append_with_quotes(value); });
}

Json Json::Of(int64_t value) {
  return Build([&](Builder& out) { out.append(value); });
}

Json Json::Array(const std::vector<Json>& items) {
  return Build([&](Builder& out) {
    out.start_array();
    for (const Json& item : items) {
      if (out.size() > 1) out.append_comma();
      out.append_raw(item.text);
    }
    out.end_array();
  });
}

Json Json::Object(const Members& members) {
  return Build([&](Builder& out) {
    out.start_object();
    for (const auto& [key, value] : members) {
      if (value.text.empty()) continue;
      if (out.size() > 1) out.append_comma();
      out.escape_and_append_with_quotes(key);
      out.append_colon();
      out.append_raw(value.text);
    }
    out.end_object();
  });
}

}  // namespace berth
