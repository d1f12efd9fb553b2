#include "cli/text.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace berth {
namespace {

// A wider cell pushes its own row to the right, and leaves the others alone.
constexpr size_t kMaxColumnWidth = 80;
constexpr size_t kColumnGap = 2;

// The length of the control character at the start of `text`, or zero.
size_t ControlBytes(std::string_view text) {
  const auto starts_within = [text](std::string_view first, std::string_view last) {
    const std::string_view start = text.substr(0, first.size());
    return start >= first && start <= last;
  };
  if (absl::ascii_isascii(text.front())) return absl::ascii_iscntrl(text.front()) ? 1 : 0;
  if (starts_within("\u0080", "\u009F")) return 2;
  // Line separators, and the marks that turn the direction of text.
  if (starts_within("\xE2\x80\xA8", "\xE2\x80\xAE")) return 3;   // NOLINT(*-bidirectional)
  return starts_within("\xE2\x81\xA6", "\xE2\x81\xA9") ? 3 : 0;  // NOLINT(*-bidirectional)
}

size_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  printable.reserve(text.size());
  while (!text.empty()) {
    const size_t control = ControlBytes(text);
    if (control > 0) {
      printable += absl::CHexEscape(text.substr(0, control));
    } else {
      printable += text.front();
    }
    text.remove_prefix(std::max<size_t>(control, 1));
  }
  return printable;
}

std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Section(std::string_view title, std::string_view lines) {
  return lines.empty() ? "" : absl::StrCat(title, ":\n", lines, "\n");
}

std::string Line(int depth, std::string_view text) {
  return absl::StrCat(std::string(kColumnGap * depth, ' '), Printable(text), "\n");
}

std::string FormatTable(const std::vector<TableRow>& rows) {
  std::vector<size_t> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    // The last cell of a row has nothing to push aside.
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      const size_t width = CountCharacters(Printable(row[column]));
      if (width <= kMaxColumnWidth) widths[column] = std::max(widths[column], width);
    }
  }
  std::string table;
  for (const TableRow& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string cell = Printable(row[column]);
      line += cell;
      line.append(widths[column] - std::min(widths[column], CountCharacters(cell)) + kColumnGap,
                  ' ');
    }
    absl::StrAppend(&table, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return table;
}

}  // namespace berth
