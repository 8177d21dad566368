// Writes CSV that any spreadsheet opens as the same text, and reads what a spreadsheet saves.
//
//   out << CsvRow({"leaf1", "a, b", "=1+1"});   // leaf1,"a, b",'=1+1 and a newline

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace ibaudit::formats {

// `text` as a cell, quoted where needed. Text that a spreadsheet would run as a formula gets an
// apostrophe in front, and so does a negative number, so numbers must not come through here.
std::string CsvCell(absl::string_view text);

// The cells with commas between them, and a newline.
std::string CsvRow(absl::Span<const std::string> cells);

// An unquoted cell without the apostrophe that CsvCell() may have put in front.
absl::string_view WithoutFormulaGuard(absl::string_view cell);

// The rows of a CSV file, one at a time.
//
//   CsvRows rows(text, ';');
//   while (rows.Next()) Use(rows.line(), rows.cell(0));
class CsvRows {
 public:
  // A row keeps this many cells, and the rest are skipped.
  static constexpr size_t kMaxColumns = 16'384;

  // `text` is a PlainText(), and must outlive this.
  CsvRows(absl::string_view text, char separator);

  // False at the end, and at a quote that is never closed.
  bool Next();
  bool unclosed_quote() const { return unclosed_quote_; }
  // The most separators on one line of a quoted cell that spans lines.
  size_t separators_in_quoted_line() const { return separators_in_quoted_line_; }
  // The line on which the row starts.
  int64_t line() const { return line_; }
  size_t size() const { return cells_.size(); }
  // The cell's text, unquoted and without blanks at either end. Empty past the row's end.
  absl::string_view cell(size_t column) const;

 private:
  void ReadQuoted(std::string& cell);

  absl::string_view rest_;
  char separator_;
  bool unclosed_quote_ = false;
  size_t separators_in_quoted_line_ = 0;
  int64_t line_ = 0;
  int64_t next_line_ = 1;
  std::vector<std::string> cells_;
};

}  // namespace ibaudit::formats
