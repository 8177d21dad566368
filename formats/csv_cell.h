// CSV that any spreadsheet opens as the same text.
//
//   out << CsvRow({"leaf1", "a, b", "=1+1"});   // leaf1,"a, b",'=1+1 and a newline

#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace ibaudit::formats {

// Quoted where needed. Text that a spreadsheet would run as a formula gets an apostrophe in front,
// and so does a negative number: write those as they are.
std::string CsvCell(absl::string_view text);

// The cells with commas between them, and a newline.
std::string CsvRow(absl::Span<const std::string> cells);

// An unquoted cell without the apostrophe that CsvCell() may have put in front.
absl::string_view WithoutFormulaGuard(absl::string_view cell);

}  // namespace ibaudit::formats
