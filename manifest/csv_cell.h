#ifndef BERTH_MANIFEST_CSV_CELL_H_
#define BERTH_MANIFEST_CSV_CELL_H_

#include <string>

namespace berth {

// A name as one cell of a CSV file. An apostrophe goes before one that a spreadsheet would take for
// a formula, a number or a date.
std::string NameCell(std::string name);

}  // namespace berth

#endif  // BERTH_MANIFEST_CSV_CELL_H_
