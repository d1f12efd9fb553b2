#include "manifest/csv_table.h"

#include <algorithm>
#include <boost/tokenizer.hpp>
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
// Boost takes an escape character where CSV doubles the quote. No text file holds this one.
constexpr char kEscape = '\0';

// Cuts text into records, at the line ends that are outside quotes.
class Records {
 public:
  explicit Records(std::string_view text) : rest_(absl::StripPrefix(text, kByteOrderMark)) {}

  // False at the end of the text.
  bool Advance() {
    line_ = next_line_;
    record_.clear();
    if (rest_.empty()) return false;
    while (!rest_.empty()) {
      if (ConsumeLineEnd()) {
        if (!in_quotes_) break;
        record_ += '\n';
      } else if (in_quotes_ && absl::ConsumePrefix(&rest_, "\"\"")) {
        record_ += {kEscape, '"'};
      } else {
        if (rest_.front() == '"') in_quotes_ = !in_quotes_;
        record_ += rest_.front();
        rest_.remove_prefix(1);
      }
    }
    return true;
  }

  // Trimmed, and without the empty cells at the end.
  std::vector<std::string> Cells(char separator) const {
    const boost::escaped_list_separator<char> format(kEscape, separator, '"');
    std::vector<std::string> cells;
    for (const std::string& cell : boost::tokenizer(record_, format)) {
      cells.emplace_back(absl::StripAsciiWhitespace(cell));
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
  }

  int line() const { return line_; }
  bool has_open_quote() const { return in_quotes_; }

 private:
  bool ConsumeLineEnd() {
    const bool had_return = absl::ConsumePrefix(&rest_, "\r");
    if (!absl::ConsumePrefix(&rest_, "\n") && !had_return) return false;
    ++next_line_;
    return true;
  }

  std::string_view rest_;
  std::string record_;
  bool in_quotes_ = false;
  int line_ = 0;
  int next_line_ = 1;
};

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

Header ReadAsHeader(const Records& records, char separator,
                    const std::vector<std::string_view>& required) {
  Header header{.line = records.line(), .separator = separator};
  for (const std::string& cell : records.Cells(separator)) {
    const std::string name = ColumnKey(cell);
    const bool is_new = header.positions.try_emplace(name, header.width++).second;
    if (!is_new && !name.empty()) header.repeated = cell;
  }
  for (const std::string_view column : required) {
    if (!header.positions.contains(ColumnKey(column))) header.missing.push_back(column);
  }
  return header;
}

absl::StatusOr<Header> FindHeader(std::string_view file, Records& records,
                                  const std::vector<std::string_view>& required) {
  Header nearest{.missing = required};
  while (!nearest.missing.empty() && records.Advance() && records.line() <= kLastHeaderLine) {
    for (const char separator : {',', ';', '\t'}) {
      Header header = ReadAsHeader(records, separator, required);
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
  const size_t valid = std::min(utf8_range::SpanStructurallyValid(text), text.find(kEscape));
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
    Refuse(column, "it must be one line; check the quotes");
  return std::string(Cell(column));
}

int64_t CsvRow::Integer(std::string_view column, int64_t least, int64_t most) {
  const std::string_view text = Cell(column);
  const std::optional<int64_t> value = ParseWholeNumber<int64_t>(text);
  // 8.000 may mean 8 or 8000.
  if (value && !text.ends_with(".000") && *value >= least && *value <= most) return *value;
  Refuse(column,
         absl::StrCat("it must be a whole number from ", least, " to ", most, ", in digits alone"));
  return least;
}

void CsvRow::Refuse(std::string_view column, std::string_view remedy) {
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

  Records records(*text);
  const absl::StatusOr<Header> header = FindHeader(name, records, required_columns);
  if (!header.ok()) return header.status();
  CsvRow::Positions positions;
  for (const auto* columns : {&required_columns, &optional_columns}) {
    for (const std::string_view column : *columns) {
      const auto found = header->positions.find(ColumnKey(column));
      positions[column] = found == header->positions.end() ? header->width : found->second;
    }
  }
  bool has_rows = false;
  while (records.Advance()) {
    if (records.has_open_quote()) return ErrorAtLine(name, records.line(), "a quote is not closed");
    std::vector<std::string> cells = records.Cells(header->separator);
    if (cells.empty()) continue;
    if (cells.size() > header->width) {
      return ErrorAtLine(name, records.line(),
                         absl::StrCat("the row has ", cells.size(), " cells and the header ",
                                      header->width, "; quote any cell that holds the separator"));
    }
    CsvRow row(name, records.line(), positions, std::move(cells));
    visit(row);
    if (!row.status().ok()) return row.status();
    has_rows = true;
  }
  return has_rows ? absl::OkStatus() : ErrorAtLine(name, header->line, "no rows follow the header");
}

}  // namespace berth
