#include "core/kube/selector_syntax.h"

#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/model/selector.h"
#include "gtest/gtest.h"

namespace berth {
namespace {

using Operator = Requirement::Operator;

TEST(SelectorSyntaxTest, MatchesAsKubernetesDoes) {
  const Labels labels({{"team", "ml"}, {"a.io/size", "8"}, {"blank", ""}, {"in", "notin"}});
  const std::pair<std::string_view, bool> cases[] = {{"", true},
                                                     {" ", true},
                                                     {"team", true},
                                                     {"!team", false},
                                                     {"! tier", true},
                                                     {"team=ml", true},
                                                     {"team == ml", true},
                                                     {"team=ML", false},
                                                     {"team!=ml", false},
                                                     {"tier!=a", true},
                                                     {"team in (a, ml)", true},
                                                     {"team in(a)", false},
                                                     {"tier in (a)", false},
                                                     {"tier notin (a)", true},
                                                     {"team notin (ml)", false},
                                                     {"blank=", true},
                                                     {"tier=", false},
                                                     {"blank=,team", true},
                                                     {"blank in ()", true},
                                                     {"blank in (a,)", true},
                                                     {"a.io/size>7", true},
                                                     {"a.io/size>8", false},
                                                     {"a.io/size<9", true},
                                                     {"team<9", false},
                                                     {"tier<9", false},
                                                     {"in in (notin)", true},
                                                     {"team=ml,tier", false}};
  for (const auto& [text, matches] : cases) {
    const absl::StatusOr<Selector> selector = ParseSelector(text);
    ASSERT_TRUE(selector.ok()) << text << ": " << selector.status();
    EXPECT_EQ(Matches(*selector, labels), matches) << text;
  }
}

TEST(SelectorSyntaxTest, RefusesWhatKubernetesRefuses) {
  for (const std::string_view text :
       {",",         "a,",       ",a",    "a,,b",  "=b",    "!",      "!!a",     "!a=b",
        "a b",       "a=b c",    "a===b", "a=b=c", "a in",  "a in b", "a in (b", "a in (b c)",
        "a in (b))", "a IN (b)", "a>",    "a>b",   "a>1.5", "a>=1",   "a: b",    "a||b",
        "-a",        "a.",       "/a",    "a/",    "a/b/c"}) {
    EXPECT_FALSE(ParseSelector(text).ok()) << text;
  }
}

TEST(SelectorSyntaxTest, TakesAnnotationValuesThatNoLabelCouldHave) {
  EXPECT_TRUE(Matches(ParseSelector("owner=ann@example.com").value(),
                      Labels({Labels::Entry("owner", "ann@example.com")})));
}

TEST(SelectorSyntaxTest, ReadsBackRandomSelectorsHoweverTheyAreSpaced) {
  // A tilde stands for optional white space.
  const std::vector<std::pair<std::string_view, Requirement>> forms = {
      {"K", {.op = Operator::kExists}},
      {"!~K", {.op = Operator::kDoesNotExist}},
      {"K~=~x", {.op = Operator::kIn, .values = {"x"}}},
      {"K~==~in", {.op = Operator::kIn, .values = {"in"}}},
      {"K~!=~", {.op = Operator::kNotIn, .values = {""}}},
      {"K in~(~x~,~y~)", {.op = Operator::kIn, .values = {"x", "y"}}},
      {"K notin~(~x~)", {.op = Operator::kNotIn, .values = {"x"}}},
      {"K~>~3", {.op = Operator::kGreaterThan, .bound = 3}},
      {"K~<~40", {.op = Operator::kLessThan, .bound = 40}}};
  const std::string_view keys[] = {"a", "in", "notin", "example.com/a-b_c"};
  const std::string_view spaces[] = {"", " ", "\t\n "};
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): a failure must repeat.
  for (int i = 0; i < 5000; ++i) {
    Selector selector;
    std::vector<std::string> parts;
    for (int count = random() % 5; count > 0; --count) {
      auto [form, requirement] = forms[random() % forms.size()];
      requirement.key = keys[random() % 4];
      selector.push_back(requirement);
      parts.push_back(absl::StrReplaceAll(absl::StrCat("~", form, "~"),
                                          {{"K", requirement.key}, {"~", spaces[random() % 3]}}));
    }
    const std::string text = absl::StrJoin(parts, ",");
    const absl::StatusOr<Selector> parsed = ParseSelector(text);
    ASSERT_TRUE(parsed.ok() && *parsed == selector) << text;
  }
}

}  // namespace
}  // namespace berth
