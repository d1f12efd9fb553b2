#ifndef BERTH_TESTS_SUPPORT_PLAIN_SELECTORS_H_
#define BERTH_TESTS_SUPPORT_PLAIN_SELECTORS_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_split.h"
#include "berth/v1/selectors.pb.h"

namespace berth::test {

// Stands in for berth-cel, which Bazel does not build. It knows `driver=X`, `ATTRIBUTE=X`, which
// fails on a device that lacks the attribute, and `ATTRIBUTE?=X`, which is false there.
inline absl::StatusOr<v1::SelectorResults> EvaluatePlainSelector(const v1::SelectorBatch& batch) {
  using Results = v1::SelectorResults;
  Results results;
  auto [name, wanted] =
      std::pair<std::string, std::string>(absl::StrSplit(batch.expression(), '='));
  if (wanted.empty()) {
    results.set_fault("does not compile: it compares nothing");
    return results;
  }
  const bool is_optional = name.ends_with('?');
  if (is_optional) name.pop_back();
  for (const v1::SelectorSubject& subject : batch.devices()) {
    const auto& attributes = subject.device().attributes();
    const auto found = attributes.find(name);
    if (found == attributes.end() && name != "driver" && !is_optional) {
      results.add_verdicts(Results::VERDICT_ERROR);
      results.set_first_error("no such key: " + name);
      continue;
    }
    const bool matches = name == "driver"
                             ? subject.driver() == wanted
                             : found != attributes.end() && found->second.string() == wanted;
    results.add_verdicts(matches ? Results::VERDICT_TRUE : Results::VERDICT_FALSE);
  }
  return results;
}

}  // namespace berth::test

#endif  // BERTH_TESTS_SUPPORT_PLAIN_SELECTORS_H_
