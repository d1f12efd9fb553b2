#include "web/dashboard/search.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

bool IsOfAWord(char c) { return absl::ascii_isalnum(c) || !absl::ascii_isascii(c); }

bool SplitsAWord(std::string_view text, size_t position) {
  return position > 0 && position < text.size() && IsOfAWord(text[position - 1]) &&
         IsOfAWord(text[position]);
}

// A state of several words needs no quotes, and a quote that is still open runs to the end.
std::string_view TakeTerm(std::string_view& rest, absl::Span<const std::string> states) {
  const bool is_quoted = absl::ConsumePrefix(&rest, "\"");
  size_t length = rest.find(is_quoted ? '"' : ' ');
  for (const std::string& state : states) {
    if (is_quoted || state.empty()) continue;
    if (rest == state || rest.starts_with(absl::StrCat(state, " "))) length = state.size();
  }
  const std::string_view term = rest.substr(0, length);
  rest.remove_prefix(std::min(term.size() + 1, rest.size()));
  return term;
}

}  // namespace

Search::Search(std::string_view text, absl::Span<const std::string> states) {
  const std::string lower = absl::AsciiStrToLower(text);
  for (std::string_view rest = lower; !rest.empty();) {
    std::string_view term = absl::StripAsciiWhitespace(TakeTerm(rest, states));
    const bool is_state = std::ranges::count(states, term) > 0;
    const bool is_prefix = absl::ConsumeSuffix(&term, "*");
    if (!term.empty()) terms_.push_back({std::string(term), is_prefix, is_state});
  }
}

bool Search::Finds(absl::Span<const std::string_view> names,
                   absl::Span<const std::string_view> states) const {
  return std::ranges::all_of(terms_, [&](const Term& term) {
    const auto has_it = [&](std::string_view fact) { return term.IsIn(fact); };
    return std::ranges::any_of(states, has_it) ||
           (!term.is_state && std::ranges::any_of(names, has_it));
  });
}

bool Search::Term::IsIn(std::string_view fact) const {
  for (size_t at = 0; at + text.size() <= fact.size(); ++at) {
    if (absl::ascii_tolower(fact[at]) == text.front() && !SplitsAWord(fact, at) &&
        absl::StartsWithIgnoreCase(fact.substr(at), text) &&
        (is_prefix || !SplitsAWord(fact, at + text.size())))
      return true;
  }
  return false;
}

}  // namespace berth
