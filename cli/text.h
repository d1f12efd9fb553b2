#ifndef BERTH_CLI_TEXT_H_
#define BERTH_CLI_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

// Escapes control characters, so that a name can neither fake a line nor drive the terminal.
std::string Printable(std::string_view text);

// "1 pod", "2 pods".
std::string Counted(int64_t count, std::string_view noun);

// A title with its lines, or nothing if there are no lines.
std::string Section(std::string_view title, std::string_view lines);

// The printable form of the text as one line, indented by `depth` levels.
std::string Line(int depth, std::string_view text);

// "namespace/name".
std::string FullName(const auto& pod) { return pod.namespace_() + "/" + pod.name(); }

using TableRow = std::vector<std::string>;

// Aligns printable forms of the cells in columns. Rows may differ in length.
std::string FormatTable(const std::vector<TableRow>& rows);

}  // namespace berth

#endif  // BERTH_CLI_TEXT_H_
