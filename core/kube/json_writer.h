#ifndef BERTH_CORE_KUBE_JSON_WRITER_H_
#define BERTH_CORE_KUBE_JSON_WRITER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth {

// One JSON value, written as Go writes it: with no white space, and its members in the order given.
struct Json {
  using Members = std::vector<std::pair<std::string_view, Json>>;

  static Json Of(std::string_view value);
  static Json Of(int64_t value);
  static Json False() { return {"false"}; }
  // As Go's `omitempty`: an object leaves the member out if the value is zero.
  static Json UnlessZero(int64_t value) { return value == 0 ? Json() : Of(value); }
  static Json Array(const std::vector<Json>& items);
  // Leaves out the members whose value is `Json()`.
  static Json Object(const Members& members);

  std::string text;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_JSON_WRITER_H_
