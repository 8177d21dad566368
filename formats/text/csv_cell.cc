#include "formats/text/csv_cell.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ibaudit::formats {
namespace {

// Spreadsheets skip leading white space. Skipping apostrophes too keeps the guard reversible.
bool LooksLikeFormula(absl::string_view text) {
  const size_t first = text.find_first_not_of("' \t\r\n");
  return first != absl::string_view::npos && absl::StrContains("=+-@", text[first]);
}

}  // namespace

std::string CsvCell(absl::string_view text) {
  std::string cell = absl::StrCat(LooksLikeFormula(text) ? "'" : "", text);
  // Semicolons and tabs separate cells in some locales.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

std::string CsvRow(absl::Span<const std::string> cells) {
  const auto append = [](std::string* row, const std::string& cell) { *row += CsvCell(cell); };
  return absl::StrJoin(cells, ",", append) + "\n";
}

absl::string_view WithoutFormulaGuard(absl::string_view cell) {
  return absl::StartsWith(cell, "'") && LooksLikeFormula(cell) ? cell.substr(1) : cell;
}

CsvRows::CsvRows(absl::string_view text, char separator) : rest_(text), separator_(separator) {}

void CsvRows::ReadQuoted(std::string& cell) {
  while (true) {
    const size_t quote = rest_.find('"');
    if (quote == absl::string_view::npos) {
      unclosed_quote_ = true;
      rest_ = {};
      return;
    }
    cell.append(rest_.data(), quote);
    rest_.remove_prefix(quote + 1);
    if (!absl::ConsumePrefix(&rest_, "\"")) break;
    cell += '"';
  }
  if (!absl::StrContains(cell, '\n')) return;
  next_line_ += std::ranges::count(cell, '\n');
  for (const absl::string_view line : absl::StrSplit(cell, '\n')) {
    separators_in_quoted_line_ =
        std::max<size_t>(separators_in_quoted_line_, std::ranges::count(line, separator_));
  }
}

bool CsvRows::Next() {
  if (rest_.empty()) return false;
  line_ = next_line_++;
  cells_.clear();
  separators_in_quoted_line_ = 0;
  const auto ends_cell = [&](char byte) { return byte == separator_ || byte == '\n'; };
  do {
    std::string cell;
    while (absl::ConsumePrefix(&rest_, " ")) continue;
    if (absl::ConsumePrefix(&rest_, "\"")) ReadQuoted(cell);
    const size_t length = std::ranges::find_if(rest_, ends_cell) - rest_.begin();
    cell.append(rest_.data(), length);
    rest_.remove_prefix(length);
    if (cells_.size() < kMaxColumns) cells_.push_back(std::move(cell));
  } while (absl::ConsumePrefix(&rest_, absl::string_view(&separator_, 1)));
  absl::ConsumePrefix(&rest_, "\n");
  return !unclosed_quote_;
}

absl::string_view CsvRows::cell(size_t column) const {
  if (column >= cells_.size()) return {};
  return absl::StripAsciiWhitespace(WithoutFormulaGuard(cells_[column]));
}

}  // namespace ibaudit::formats
