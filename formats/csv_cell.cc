#include "formats/csv_cell.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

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

}  // namespace ibaudit::formats
