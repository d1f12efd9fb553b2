#include "manifest/csv_table.h"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <cstddef>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/kube/faults.h"
#include "manifest/input_file.h"
#include "manifest/whole_number.h"
#include "utf8_validity.h"

namespace berth {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int kLastHeaderLine = 50;

// The part of a file that is still to be read.
struct Cursor {
  std::string_view text;
  int line = 1;
};

// Consumes one record and returns its cells, trimmed and without the empty ones at the end.
absl::StatusOr<std::vector<std::string>> ReadRecord(std::string_view file, char separator,
                                                    Cursor& cursor) {
  namespace x3 = boost::spirit::x3;
  const int first_line = cursor.line++;
  std::vector<std::string> cells(1);
  const auto keep = [&](auto& match) { cells.back() += x3::_attr(match); };
  const auto keep_line_end = [&] {
    cells.back() += '\n';
    ++cursor.line;
  };
  const auto start_cell = [&] { cells.emplace_back(); };

  const auto quote = x3::char_('"');
  const auto quoted =
      quote >> *(quote >> quote[keep] | x3::eol[keep_line_end] | (~quote)[keep]) >> quote;
  const auto record =
      *(quoted | x3::lit(separator)[start_cell] | (~quote - x3::eol)[keep]) >> (x3::eol | x3::eoi);

  const char* next = cursor.text.data();
  if (!x3::parse(next, next + cursor.text.size(), record)) {
    return ErrorAtLine(file, first_line, "a quote is not closed");
  }
  cursor.text.remove_prefix(next - cursor.text.data());
  for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

struct Header {
  int line = 1;
  char separator = ',';
  size_t width = 0;
  // By `ColumnKey`.
  absl::flat_hash_map<std::string, size_t> positions;
  std::vector<std::string_view> missing;
  std::optional<std::string> repeated;
};

// gpu_spec, gpuSpec and "GPU spec" are one column.
std::string ColumnKey(std::string_view name) {
  std::string key = absl::AsciiStrToLower(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return key;
}

Header AsHeader(const std::vector<std::string>& cells, int line, char separator,
                const std::vector<std::string_view>& required) {
  Header header{.line = line, .separator = separator};
  for (const std::string& cell : cells) {
    const std::string name = ColumnKey(cell);
    const bool is_new = header.positions.try_emplace(name, header.width++).second;
    if (!is_new && !name.empty()) header.repeated = cell;
  }
  for (const std::string_view column : required) {
    if (!header.positions.contains(ColumnKey(column))) header.missing.push_back(column);
  }
  return header;
}

// Consumes records up to the first that has every required column under some separator.
absl::StatusOr<Header> FindHeader(std::string_view file, Cursor& cursor,
                                  const std::vector<std::string_view>& required) {
  Header nearest{.missing = required};
  while (!nearest.missing.empty() && !cursor.text.empty() && cursor.line <= kLastHeaderLine) {
    const Cursor start = cursor;
    for (const char separator : {',', ';', '\t'}) {
      cursor = start;
      const absl::StatusOr<std::vector<std::string>> cells = ReadRecord(file, separator, cursor);
      if (!cells.ok()) return cells.status();
      Header header = AsHeader(*cells, start.line, separator, required);
      if (header.missing.size() < nearest.missing.size()) nearest = std::move(header);
    }
  }
  if (!nearest.missing.empty()) {
    return ErrorAtLine(
        file, nearest.line,
        absl::StrCat("the header lacks ", absl::StrJoin(nearest.missing, ", "), "; it needs ",
                     absl::StrJoin(required, ", "), ", split by commas, semicolons or tabs"));
  }
  if (nearest.repeated) {
    return ErrorAtLine(file, nearest.line,
                       absl::StrCat("two columns are ", Quoted(*nearest.repeated), "; rename one"));
  }
  return nearest;
}

absl::Status CheckIsText(std::string_view file, std::string_view text) {
  const size_t valid = std::min(utf8_range::SpanStructurallyValid(text), text.find('\0'));
  if (valid == text.size()) return absl::OkStatus();
  return ErrorAtLine(file, 1 + std::ranges::count(text.substr(0, valid), '\n'),
                     "this is not UTF-8 text; save the file as CSV in UTF-8");
}

}  // namespace

std::string_view CsvRow::Cell(std::string_view column) const {
  const size_t position = positions_.at(column);
  if (position >= cells_.size()) return {};
  return cells_[position];
}

std::string CsvRow::Text(std::string_view column) {
  // Two stray quotes would otherwise swallow the rows between them.
  if (absl::StrContains(Cell(column), '\n'))
    Reject(column, "it must be one line; check the quotes");
  return std::string(Cell(column));
}

int64_t CsvRow::Integer(std::string_view column, int64_t least, int64_t most) {
  const std::string_view text = Cell(column);
  const std::optional<int64_t> value = ParseWholeNumber<int64_t>(text);
  // 8.000 may mean 8 or 8000.
  if (value && !text.ends_with(".000") && *value >= least && *value <= most) return *value;
  Reject(column,
         absl::StrCat("it must be a whole number from ", least, " to ", most, ", in digits alone"));
  return least;
}

void CsvRow::Reject(std::string_view column, std::string_view remedy) {
  status_.Update(ErrorAtLine(
      file_, line_, absl::StrCat("column ", column, " is ", Quoted(Cell(column)), "; ", remedy)));
}

absl::Status ReadCsvTable(const std::string& path,
                          const std::vector<std::string_view>& required_columns,
                          const std::vector<std::string_view>& optional_columns,
                          absl::FunctionRef<void(CsvRow&)> visit) {
  absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return file.status();
  const absl::StatusOr<std::string> text = file->ReadAll();
  if (!text.ok()) return text.status();
  const std::string& name = file->name();
  if (absl::Status status = CheckIsText(name, *text); !status.ok()) return status;

  Cursor cursor{absl::StripPrefix(*text, kByteOrderMark)};
  const absl::StatusOr<Header> header = FindHeader(name, cursor, required_columns);
  if (!header.ok()) return header.status();
  CsvRow::Positions positions;
  for (const auto* columns : {&required_columns, &optional_columns}) {
    for (const std::string_view column : *columns) {
      const auto found = header->positions.find(ColumnKey(column));
      positions[column] = found == header->positions.end() ? header->width : found->second;
    }
  }
  bool has_rows = false;
  while (!cursor.text.empty()) {
    const int line = cursor.line;
    absl::StatusOr<std::vector<std::string>> cells = ReadRecord(name, header->separator, cursor);
    if (!cells.ok()) return cells.status();
    if (cells->empty()) continue;
    if (cells->size() > header->width) {
      return ErrorAtLine(name, line,
                         absl::StrCat("the row has ", cells->size(), " cells and the header ",
                                      header->width, "; quote any cell that holds the separator"));
    }
    CsvRow row(name, line, positions, *std::move(cells));
    visit(row);
    if (!row.status().ok()) return row.status();
    has_rows = true;
  }
  return has_rows ? absl::OkStatus() : ErrorAtLine(name, header->line, "no rows follow the header");
}

}  // namespace berth
