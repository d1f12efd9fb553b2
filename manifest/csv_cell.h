#ifndef BERTH_MANIFEST_CSV_CELL_H_
#define BERTH_MANIFEST_CSV_CELL_H_

#include <string>

namespace berth {

// One cell of a CSV file. An apostrophe goes before text that a spreadsheet would take for a
// formula.
std::string TextCell(std::string text);

// For a file that people read, and no program joins with another. A number or a date gets one too.
std::string NameCell(std::string name);

}  // namespace berth

#endif  // BERTH_MANIFEST_CSV_CELL_H_
