#include "manifest/csv_cell.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace berth {

std::string NameCell(std::string name) {
  const bool is_numeric = name.find_first_of("0123456789") == 0 &&
                          name.find_first_not_of("0123456789eE.,:/+-") == std::string::npos;
  if (is_numeric || name.find_first_of("=+-@\t\r\n ") == 0) name.insert(0, "'");
  // Some locales split at semicolons, which would start a new cell in the middle of a name.
  if (name.find_first_of(",;\"\t\r\n") == std::string::npos) return name;
  return absl::StrCat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
}

}  // namespace berth
