#include "manifest/csv_cell.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace berth {

std::string TextCell(std::string text) {
  if (text.find_first_of("=+-@\t\r\n ") == 0) text.insert(0, "'");
  // Some locales split at semicolons, which would start a new cell in the middle of a name.
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string NameCell(std::string name) {
  if (name.find_first_of("0123456789") == 0 &&
      name.find_first_not_of("0123456789eE.,:/+-") == std::string::npos)
    name.insert(0, "'");
  return TextCell(std::move(name));
}

}  // namespace berth
