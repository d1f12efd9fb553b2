#ifndef BERTH_WEB_DASHBOARD_SEARCH_H_
#define BERTH_WEB_DASHBOARD_SEARCH_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"

namespace berth {

// What the user typed: words and quoted phrases, each of which must match whole words in any letter
// case. One that ends in * may be the start of a word.
class Search {
 public:
  // A term among `states` is not sought in names, where it would mean something else.
  explicit Search(std::string_view text, absl::Span<const std::string> states = {});

  bool empty() const { return terms_.empty(); }

  // Whether each term is within one of the texts.
  bool Finds(absl::Span<const std::string_view> names,
             absl::Span<const std::string_view> states = {}) const;

 private:
  struct Term {
    bool IsIn(std::string_view fact) const;

    std::string text;
    bool is_prefix = false;
    bool is_state = false;
  };

  std::vector<Term> terms_;
};

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_SEARCH_H_
