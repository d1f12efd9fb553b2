#ifndef BERTH_CORE_MODEL_MODEL_NAME_H_
#define BERTH_CORE_MODEL_MODEL_NAME_H_

#include <string>
#include <string_view>

namespace berth {

// A key in a queue's amounts starts with this, and goes on with words of a model's name.
inline constexpr std::string_view kModelKeyPrefix = "model.berth.dev/";

// The words of a card's model in capitals, with a space on each side of each, as in " H100 NVL ".
// Drivers, HAMi and node labels differ in case, in separators, and in a leading `vendor` or
// "Tesla".
std::string ModelWords(std::string_view model, std::string_view vendor = "NVIDIA");

inline bool SameModel(std::string_view a, std::string_view b, std::string_view vendor) {
  return a == b || ModelWords(a, vendor) == ModelWords(b, vendor);
}

// Whether the model has `name` as whole words. "A10" names no A100.
bool NamesModel(std::string_view name, std::string_view model, std::string_view vendor);

}  // namespace berth

#endif  // BERTH_CORE_MODEL_MODEL_NAME_H_
