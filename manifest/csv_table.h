#ifndef BERTH_MANIFEST_CSV_TABLE_H_
#define BERTH_MANIFEST_CSV_TABLE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace berth {

// The cells of one row, by column name. It keeps its first error, which ends the reading.
class CsvRow {
 public:
  // The index of each requested column, by the caller's spelling. An absent column's index is past
  // the end.
  using Positions = absl::flat_hash_map<std::string_view, size_t>;

  CsvRow(std::string_view file, int line, const Positions& positions,
         std::vector<std::string> cells)
      : file_(file), line_(line), positions_(positions), cells_(std::move(cells)) {}

  // `column` must be one of those that `ReadCsvTable` was given. Empty if the file or the row lacks
  // the column.
  std::string Text(std::string_view column);
  int64_t Integer(std::string_view column, int64_t least, int64_t most);

  void Reject(std::string_view column, std::string_view remedy);

  int line() const { return line_; }
  const absl::Status& status() const { return status_; }

 private:
  std::string_view Cell(std::string_view column) const;

  std::string_view file_;
  int line_;
  const Positions& positions_;
  std::vector<std::string> cells_;
  absl::Status status_;
};

// Visits each row under the header, which is the first line that has all of `required_columns`, in
// any order and letter case. Its separator, a comma, semicolon or tab, holds for the whole file.
// Empty rows are skipped, and a file with no others is an error.
absl::Status ReadCsvTable(const std::string& path,
                          const std::vector<std::string_view>& required_columns,
                          const std::vector<std::string_view>& optional_columns,
                          absl::FunctionRef<void(CsvRow&)> visit);

}  // namespace berth

#endif  // BERTH_MANIFEST_CSV_TABLE_H_
