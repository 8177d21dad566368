// The manual keeps up with the program: its kinds of finding, its links and its JSON fields.

#include <gmock/gmock.h>

#include <filesystem>
#include <regex>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

std::string ReadProjectFile(absl::string_view path) {
  return ReadFile(absl::StrCat(SourcePath(""), path));
}

// The first group of each match of `pattern`.
std::set<std::string> Captures(const std::string& text, const char* pattern) {
  const std::regex regex(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), regex, 1),
          std::sregex_token_iterator()};
}

// The man page takes its list from docs/findings.md, so this covers both.
TEST(Manual, ListsEveryKindOfFindingAndNoOther) {
  const TempDir dir;
  const RunResult made =
      RunProgram({SourcePath("tools/install/manual.sh"), IbauditPath(), dir.Path("page.gz")});
  ASSERT_EQ(made.exit_code, 0) << made;
  const std::string page = absl::StrReplaceAll(RunProgram({"gzip", "-dc", dir.Path("page.gz")}).out,
                                               {{"\\-", "-"}, {"\\&", ""}});
  const std::set<std::string> kinds =
      Captures(ReadProjectFile("audit/core/kinds.h"), R"re(Define\("([a-z-]+)")re");
  ASSERT_GT(kinds.size(), 60);
  EXPECT_THAT(Captures(page, R"(\.TP\n\\fB([a-z-]+)\\fR \((error|warning|note|undecided))"),
              testing::ContainerEq(kinds));
}

TEST(Manual, LinksLeadToAFileAndAHeading) {
  std::set<std::filesystem::path> pages = {SourcePath("README.md"), SourcePath("CHANGELOG.md")};
  for (const auto& entry : std::filesystem::directory_iterator(SourcePath("docs"))) {
    if (entry.path().extension() == ".md") pages.insert(entry.path());
  }
  int links = 0;
  for (const std::filesystem::path& page : pages) {
    for (const std::string& link : Captures(ReadFile(page), R"(\]\(([^):]+)\))")) {
      SCOPED_TRACE(absl::StrCat(page.filename().string(), ": ", link));
      ++links;
      const std::pair<std::string, std::string> parts = absl::StrSplit(link, '#');
      const std::string text =
          ReadFile(parts.first.empty() ? page : page.parent_path() / parts.first);
      if (parts.second.empty()) continue;
      std::set<std::string> anchors;
      for (const std::string& heading : Captures(text, "\n#+ (.*)")) {
        anchors.insert(absl::StrReplaceAll(
            absl::AsciiStrToLower(heading),
            {{" ", "-"}, {"`", ""}, {"'", ""}, {",", ""}, {".", ""}, {"?", ""}}));
      }
      EXPECT_THAT(anchors, testing::Contains(parts.second));
    }
  }
  EXPECT_GT(links, 50);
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
  for (const char* page : {"json", "cabling", "discovery-benchmark", "snapshots"}) {
    for (const std::string& code :
         Captures(ReadProjectFile(absl::StrCat("docs/", page, ".md")), "`([^`\n]+)`")) {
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
