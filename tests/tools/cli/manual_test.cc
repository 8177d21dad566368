// The manual keeps up with the program: its kinds of finding, and its JSON fields.

#include <gtest/gtest.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

std::string ReadProjectFile(absl::string_view path) {
  return ReadFile(absl::StrCat(SourcePath(""), path));
}

// What stands between pairs of `quote`.
std::vector<std::string> QuotedParts(const std::string& text, char quote) {
  const std::vector<std::string> parts = absl::StrSplit(text, quote);
  std::vector<std::string> quoted;
  for (size_t i = 1; i < parts.size(); i += 2) quoted.push_back(parts[i]);
  return quoted;
}

TEST(Manual, HasARowForEveryKindOfFinding) {
  std::string first_cells;
  for (const char* page : {"docs/findings.md", "docs/adaptive.md", "docs/cabling.md"}) {
    for (absl::string_view line : absl::StrSplit(ReadProjectFile(page), '\n')) {
      if (absl::StartsWith(line, "| "))
        absl::StrAppend(&first_cells, line.substr(0, line.find('|', 1)));
    }
  }
  const std::vector<std::string> strings = QuotedParts(ReadProjectFile("audit/core/kinds.h"), '"');
  ASSERT_GT(strings.size(), 10);
  for (const std::string& kind : strings) {
    if (absl::EndsWith(kind, ".h")) continue;
    EXPECT_TRUE(absl::StrContains(first_cells, "`" + kind + "`")) << kind;
  }
}

TEST(Manual, NamesEveryJsonField) {
  const TempDir dir;
  const RunResult reports = RunProgram({"bash", "-c", R"(
      faulty=fat-tree:4,loops=1,black-holes=1,groups=1,pulled-cables=1,seed=2
      "$0" dump plan --sim fat-tree:4 >plan && echo spare,1,leaf0-0,9 >>plan
      "$0" check --sim fat-tree:4 --history nights >/dev/null
      "$0" check --sim ring:5 --all | awk '$1 == "id" { print $2, "never known" }' >waivers
      json() { "$0" "$@" --json -; echo ,; }
      echo [
      json check --sim $faulty --history nights --balance --plan plan
      json check --sim ring:5 --waivers waivers
      json check --sim chain:3 --without sw1
      json diff sim:fat-tree:4 sim:$faulty
      json match plan --sim $faulty
      json check --sim $faulty --hosts h0-0-0,h1-0-0,nobody --drain /dev/null
      json traffic --sim fat-tree:4 --hosts h0-0-0,h1-0-0,h0-0-1,h2-0-0 --against sim:$faulty
      json bench --sim ring:3 --window 1
      cat nights/latest/state.json; echo ])",
                                        IbauditPath()},
                                       {.directory = dir.path()});
  ASSERT_EQ(reports.err, "");

  std::set<std::string> named;
  for (const char* page : {"json", "cabling", "discovery-benchmark", "nightly"}) {
    for (const std::string& code :
         QuotedParts(ReadProjectFile(absl::StrCat("docs/", page, ".md")), '`')) {
      for (absl::string_view word : absl::StrSplit(code, absl::ByAnyChar(".[]")))
        named.emplace(word);
    }
  }
  std::set<std::string> fields;
  const nlohmann::json values = reports.Json().flatten();
  for (const auto& [path, value] : values.items()) {
    // The others are positions, numbers of hops and names of attributes.
    for (absl::string_view step : absl::StrSplit(path, '/', absl::SkipEmpty())) {
      if (absl::ascii_islower(step[0])) fields.emplace(step);
    }
  }
  EXPECT_GT(fields.size(), 150);
  for (const std::string& field : fields) EXPECT_TRUE(named.contains(field)) << field;
}

}  // namespace
}  // namespace ibaudit::cli
