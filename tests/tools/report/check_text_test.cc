#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "tests/support/run.h"
#include "tests/support/test_fabric.h"
#include "tools/report/check_report.h"

namespace ibaudit::report {
namespace {

using ::testing::HasSubstr;

std::string CheckTextOf(const TestFabric& net, const TextStyle& style = {}) {
  app::CheckReport report{.fabric = net.Build(), .audit = audit::checks::Audit(net.Build())};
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
  EXPECT_THAT(text, HasSubstr("49 more black-hole findings"));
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

TEST(CheckText, AShellReadsEachWordBackAsItWas) {
  for (const std::string word : {"a", "", "it's $HOME `x` *", "~", "a\\b", "tab\t'\\\303\251f"}) {
    EXPECT_EQ(RunProgram({"bash", "-c", "printf '[%s]' " + ShellWord(word)}).out, "[" + word + "]");
  }
}

}  // namespace
}  // namespace ibaudit::report
