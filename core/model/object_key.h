#ifndef BERTH_CORE_MODEL_OBJECT_KEY_H_
#define BERTH_CORE_MODEL_OBJECT_KEY_H_

#include <string_view>

namespace berth {

// The parts of a key of the form "namespace/name".

inline std::string_view NamespaceOfKey(std::string_view key) {
  return key.substr(0, key.find('/'));
}
inline std::string_view NameOfKey(std::string_view key) { return key.substr(key.find('/') + 1); }

// With the slash, so that just the keys of that namespace start with it.
inline std::string_view PrefixOfKey(std::string_view key) {
  return key.substr(0, key.find('/') + 1);
}

}  // namespace berth

#endif  // BERTH_CORE_MODEL_OBJECT_KEY_H_
