#include "core/kube/selector_syntax.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/kube/faults.h"

namespace berth {
namespace {

using Operator = Requirement::Operator;

bool IsName(std::string_view word) {
  return !word.empty() && absl::ascii_isalnum(word.front()) && absl::ascii_isalnum(word.back()) &&
         std::ranges::all_of(word, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
         });
}

// No pod can have a key of another form, so a rule about one would silently never apply.
bool IsKey(std::string_view word) {
  const size_t slash = word.find('/');
  if (slash == std::string_view::npos) return IsName(word);
  return IsName(word.substr(0, slash)) && IsName(word.substr(slash + 1));
}

class SelectorParser {
 public:
  explicit SelectorParser(std::string_view text) : rest_(text) {}

  absl::StatusOr<Selector> Parse() && {
    Selector selector;
    if (AtEnd()) return selector;
    do {
      if (absl::Status read = ReadRequirement(selector.emplace_back()); !read.ok()) return read;
    } while (Accept(","));
    if (!AtEnd()) return Expected("a comma");
    return selector;
  }

 private:
  bool AtEnd() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty();
  }

  bool Accept(std::string_view token) { return !AtEnd() && absl::ConsumePrefix(&rest_, token); }

  std::string_view PeekWord() {
    return AtEnd() ? rest_ : rest_.substr(0, rest_.find_first_of(" \t\r\n,()=!<>"));
  }

  std::string TakeWord() {
    const std::string_view word = PeekWord();
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  absl::Status Expected(std::string_view what) {
    return absl::InvalidArgumentError(
        absl::StrCat("expected ", what, " at ", AtEnd() ? "the end" : Quoted(rest_)));
  }

  absl::Status ReadRequirement(Requirement& requirement) {
    const bool negated = Accept("!");
    if (!IsKey(PeekWord())) return Expected("a key");
    requirement.key = TakeWord();
    if (negated) {
      requirement.op = Operator::kDoesNotExist;
    } else if (const bool differs = Accept("!="); differs || Accept("==") || Accept("=")) {
      requirement.op = differs ? Operator::kNotIn : Operator::kIn;
      requirement.values.push_back(TakeWord());
    } else if (const bool greater = Accept(">"); greater || Accept("<")) {
      requirement.op = greater ? Operator::kGreaterThan : Operator::kLessThan;
      if (!absl::SimpleAtoi(PeekWord(), &requirement.bound)) return Expected("a whole number");
      TakeWord();
    } else if (PeekWord() == "in" || PeekWord() == "notin") {
      requirement.op = TakeWord() == "in" ? Operator::kIn : Operator::kNotIn;
      return ReadValues(requirement);
    }
    return absl::OkStatus();
  }

  absl::Status ReadValues(Requirement& requirement) {
    if (!Accept("(")) return Expected("\"(\"");
    do {
      requirement.values.push_back(TakeWord());
    } while (Accept(","));
    return Accept(")") ? absl::OkStatus() : Expected("\")\"");
  }

  std::string_view rest_;
};

}  // namespace

absl::StatusOr<Selector> ParseSelector(std::string_view text) {
  return SelectorParser(text).Parse();
}

}  // namespace berth
