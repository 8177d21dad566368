#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "absl/strings/str_split.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"
#include "tools/report/check_report.h"

namespace ibaudit::report {
namespace {

using ::testing::HasSubstr;

std::string CheckTextOf(const TestFabric& net, const TextStyle& style = {}) {
  app::CheckReport report{.fabric = net.Build(), .audit = audit::checks::Audit(net.Build())};
  report.routing.emplace(report.fabric);
  report.Join();
  report.List();
  report.verdict = audit::Judge(report.audit.findings);
  std::ostringstream out;
  WriteCheckText(out, report, style);
  return out.str();
}

TEST(CheckText, LeadsWithTheVerdictAndTellsOneCause) {
  TestFabric net = TestFabric::LeafSpine(3, 1, 2);
  net.RouteShortestPaths().Entry("spine0", "h2-1", 1);
  const std::string text = CheckTextOf(net);
  EXPECT_EQ(text.substr(0, text.find('\n')), "FAIL  4 of 30 host pairs broken by 1 cause");
  EXPECT_THAT(text, HasSubstr("spine0 port 1 -> leaf0 port 3 -> spine0\n"));
  EXPECT_THAT(text, HasSubstr("hurts    h[0-1]-[0-1]\n"));
  EXPECT_THAT(text, HasSubstr("see      ibaudit trace h0-0 h2-1\n"));
  EXPECT_EQ(text.find('\x1b'), std::string::npos);
  EXPECT_THAT(CheckTextOf(net, {.colour = true}), HasSubstr("\x1b[1;31mFAIL"));
}

TEST(CheckText, IsBoundedUnlessAllIsAsked) {
  TestFabric net = TestFabric::LeafSpine(60, 1, 1);
  net.RouteShortestPaths();
  for (int leaf = 1; leaf < 60; ++leaf) net.Entry("leaf" + std::to_string(leaf), "h0-0", 255);
  const std::string text = CheckTextOf(net);
  EXPECT_LT(std::ranges::count(text, '\n'), 80);
  EXPECT_THAT(text, HasSubstr("49 more black-hole causes"));
  EXPECT_GT(std::ranges::count(CheckTextOf(net, {.all = true}), '\n'), 59 * 4);
}

TEST(CheckText, NamesStayTextAndSharedOnesGiveWayToNumbers) {
  TestFabric net = TestFabric::LeafSpine(2, 1, 1);
  net.RouteShortestPaths().Entry("leaf0", "h1-0", 255);
  net.NodeOf("leaf0").description = net.NodeOf("leaf1").description = "switch";
  net.NodeOf("h0-0").description = "a $(date)";
  net.NodeOf("h1-0").description = "--json\x1b[2J";
  const std::string text = CheckTextOf(net);
  EXPECT_THAT(text, HasSubstr("ibaudit trace 'a $(date)' 5\n"));
  EXPECT_THAT(text, HasSubstr("GUID     0x0000000000002000\n"));
  EXPECT_EQ(text.find('\x1b'), std::string::npos);
}

TEST(CheckText, FitsAHundredColumnsAndItsCommandsStillRun) {
  const std::string spec = "fat-tree:8,groups=2,loops=2,black-holes=2,pulled-cables=2,slow-links=1";
  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{"diff", "sim:fat-tree:8", "sim:" + spec},
        {"check", "--sim", spec, "--all", "--balance"}}) {
    const std::string text = RunIbaudit(arguments).out;
    for (const absl::string_view line : absl::StrSplit(text, '\n'))
      EXPECT_LE(line.size(), 100) << line;
  }
  const std::string text = RunIbaudit({"check", "--sim", spec}).out;
  const size_t start = text.find("ibaudit trace ") + 7;
  const RunResult trace =
      RunProgram({"bash", "-c", "\"$0\"" + text.substr(start, text.find("\n\n", start) - start),
                  IbauditPath()});
  EXPECT_EQ(trace.exit_code, 1) << trace;
}

TEST(CheckText, AWhatIfNamesThePartAsTheCause) {
  for (const auto& [part, message] :
       {std::pair("agg0-0", "switch agg0-0 is taken away"),
        {"leaf1-0", "switch leaf1-0 is taken away"},
        {"leaf0-0:3", "the cable from leaf0-0 port 3 to agg0-0 port 1 is pulled"}}) {
    const nlohmann::json report =
        RunIbaudit({"check", "--sim", "fat-tree:4,groups=1", "--without", part, "--json", "-"})
            .Json();
    EXPECT_EQ(report["causes"][0]["message"], message);
    for (const auto& finding : report["findings"]) {
      EXPECT_TRUE(finding["severity"] == "note" || finding["cause"] == report["causes"][0]["id"])
          << finding;
    }
  }
}

TEST(CheckText, AShellReadsEachWordBackAsItWas) {
  for (const std::string word : {"a", "", "it's $HOME `x` *", "~", "a\\b", "tab\t'\\\303\251f"}) {
    EXPECT_EQ(RunProgram({"bash", "-c", "printf '[%s]' " + ShellWord(word)}).out, "[" + word + "]");
  }
}

}  // namespace
}  // namespace ibaudit::report
