#include "tests/scenarios/runner.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "tests/scenarios/actions.h"
#include "tests/support/engine_audit.h"

namespace berth::test {
namespace {

// The keys that are part of what a step does, and expect nothing.
constexpr std::string_view kOptions[] = {"at", "creates",     "except",   "failure", "ifGrant",
                                         "of", "keepDefault", "proposal", "request", "time"};

bool IsProse(std::string_view key) {
  return key == "error" || key == "problem" || key == "denial" || key == "note" ||
         key == "warning" || key == "remedies" || key.ends_with("reason") ||
         key.ends_with("problems");
}

// Prose need only hold the expected parts, in order.
bool Meets(std::string_view actual, const YamlEntry& expected) {
  const std::string& text = expected.value->text;
  if (!IsProse(expected.key) || text.empty()) return actual == text;
  for (const std::string_view part : absl::StrSplit(text, "...")) {
    const size_t found = actual.find(part);
    if (found == std::string_view::npos) return false;
    actual.remove_prefix(found + part.size());
  }
  return true;
}

std::vector<YamlEntry> ExpectationsOf(const YamlNode& step) {
  std::vector<YamlEntry> expected(step.entries.begin() + 1, step.entries.end());
  std::erase_if(expected,
                [](const YamlEntry& e) { return std::ranges::count(kOptions, e.key) > 0; });
  const YamlEntry& verb = step.entries.front();
  if (verb.key == "plan" || verb.key == "inventory" || verb.key == "announce") {
    expected.insert(expected.end(), verb.value->entries.begin(), verb.value->entries.end());
  }
  return expected;
}

void Check(const std::string& file, int line, const std::vector<YamlEntry>& expected,
           const Facts& facts) {
  for (const YamlEntry& entry : expected) {
    const auto fact = facts.find(entry.key);
    if (fact != facts.end() && Meets(fact->second, entry)) continue;
    ADD_FAILURE_AT(file.c_str(), entry.line)
        << "expected " << entry.key << ": " << entry.value->text << "\nbut the answer is\n  "
        << absl::StrJoin(facts, "\n  ", absl::PairFormatter(": "));
  }
  // Otherwise a step that only sets the scene could fail unnoticed.
  for (const std::string key : {"error", "problem", "pending", "denial", "evicted"}) {
    if (!facts.contains(key) || std::ranges::count(expected, key, &YamlEntry::key) > 0) continue;
    if (key == "evicted" && facts.at(key).empty()) continue;
    ADD_FAILURE_AT(file.c_str(), line) << "did not expect " << key << ": " << facts.at(key);
  }
}

}  // namespace

void RunScenario(const std::string& file, const YamlNode& steps) {
  Actions actions;
  EngineAudit audit;
  bool expects_anything = false;
  for (const YamlEntry& entry : steps.entries) {
    const YamlNode& step = *entry.value;
    const testing::ScopedTrace trace(file.c_str(), entry.line, "in this step");
    ASSERT_FALSE(step.entries.empty()) << "a step is a mapping that starts with a verb";
    const std::vector<YamlEntry> expected = ExpectationsOf(step);
    expects_anything |= !expected.empty();
    Check(file, entry.line, expected, actions.Do(step));
    ASSERT_EQ(audit.Check(actions.engine()), absl::OkStatus());
  }
  if (!expects_anything) ADD_FAILURE_AT(file.c_str(), steps.line) << "the scenario expects nothing";
}

}  // namespace berth::test
