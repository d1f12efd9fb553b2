#include "core/model/model_name.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace berth {

std::string ModelWords(std::string_view model, std::string_view vendor) {
  std::string words = " ";
  for (std::string_view word : absl::StrSplit(model, absl::ByAnyChar(" -_"), absl::SkipEmpty())) {
    const bool is_brand =
        absl::EqualsIgnoreCase(word, vendor) || absl::EqualsIgnoreCase(word, "Tesla");
    if (words.size() > 1 || !is_brand) absl::StrAppend(&words, word, " ");
  }
  absl::AsciiStrToUpper(&words);
  return words;
}

bool NamesModel(std::string_view name, std::string_view model, std::string_view vendor) {
  return absl::StrContains(ModelWords(model, vendor), ModelWords(name, vendor));
}

}  // namespace berth
