#ifndef BERTH_CORE_KUBE_WORKLOADS_FORMULA_H_
#define BERTH_CORE_KUBE_WORKLOADS_FORMULA_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/kube/faults.h"
#include "core/kube/workloads/document.h"

namespace berth {

// Reads a document by paths and formulas, such as `min(first(.replicas, 1), spec.most)`.
// docs/configuration.md has the rules. An empty formula has no value.
//
// Every argument is evaluated, so a malformed formula is a fault whatever the document.
struct Formulas {
  // The fields that exist and match the path.
  std::vector<Document::Path> Find(std::string_view path) const;
  std::optional<std::string> Text(std::string_view formula) const;
  std::optional<int32_t> Count(std::string_view formula) const;
  // Whether it has a value that is not false.
  bool Holds(std::string_view formula) const;

  const Document& document;
  Faults& faults;
  // Where a path with a leading dot starts.
  Document::Path here;
};

}  // namespace berth

#endif  // BERTH_CORE_KUBE_WORKLOADS_FORMULA_H_
