// The rows of a CSV file, one at a time.
//
//   CsvRows rows(text, ';');
//   while (rows.Next()) Use(rows.line(), rows.cell(0));

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ibaudit::cabling {

class CsvRows {
 public:
  // Cells past these are skipped.
  static constexpr size_t kMaxColumns = 16'384;

  // `text` is a PlainText(), and must outlive this.
  CsvRows(absl::string_view text, char separator);

  // False at the end, and at a quote that is never closed.
  bool Next();
  bool unclosed_quote() const { return unclosed_quote_; }
  // The most that one line holds, of the row's quoted cells that span lines.
  size_t separators_in_quoted_line() const { return separators_in_quoted_line_; }
  // The line on which the row starts.
  int64_t line() const { return line_; }
  size_t size() const { return cells_.size(); }
  // Unquoted, and without blanks at either end. Empty past the row's end.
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

}  // namespace ibaudit::cabling
