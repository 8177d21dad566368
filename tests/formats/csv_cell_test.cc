#include "formats/text/csv_cell.h"

#include <gtest/gtest.h>

namespace ibaudit::formats {
namespace {

TEST(CsvCell, QuotesOnlyWhereNeeded) {
  EXPECT_EQ(CsvRow({"leaf1", "", "a, b", "MF0;x", "say \"hi\"", "two\nlines"}),
            "leaf1,,\"a, b\",\"MF0;x\",\"say \"\"hi\"\"\",\"two\nlines\"\n");
}

TEST(CsvCell, FormulasStayTextAndReadBack) {
  for (const std::string text : {"=1+1", "+1", "-x", "@SUM(A1)", " =1", "'=1"}) {
    EXPECT_EQ(CsvCell(text), "'" + text);
    EXPECT_EQ(WithoutFormulaGuard(CsvCell(text)), text);
  }
  EXPECT_EQ(CsvCell("'tis"), "'tis");
  EXPECT_EQ(WithoutFormulaGuard("'tis"), "'tis");
}

}  // namespace
}  // namespace ibaudit::formats
