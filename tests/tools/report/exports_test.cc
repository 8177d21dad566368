// The CSV, the metrics and the page, read back by promtool and by Chromium.

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "formats/snapshot/snapshot.h"
#include "tests/support/browser.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::report {
namespace {

constexpr const char* kHostileSwitch = R"(</script><img src=x onerror=alert(1)>"\{{DATA}}<!--)";

// spine0 sends the packets for h2-0 back to leaf0.
std::string HostileSnapshot(const TempDir& dir) {
  TestFabric net = TestFabric::LeafSpine(3, 2, 2);
  net.RouteShortestPaths().Entry("spine0", "h2-0", 1);
  net.NodeOf("spine0").description = net.NodeOf("leaf0").description = kHostileSwitch;
  net.NodeOf("h2-0").description = "=1+1,\"x\"\n\x1b[2J</noscript><b>";
  std::ostringstream bytes;
  formats::WriteSnapshot(net.Build(), bytes);
  return dir.Write("hostile.ibsnap", bytes.str());
}

TEST(Exports, CsvListsBrokenPairsOrAllWithNamesAsText) {
  const TempDir dir;
  const std::string broken = RunIbaudit({"check", HostileSnapshot(dir), "--csv", "-"}).out;
  EXPECT_EQ(std::ranges::count(broken, '\n'), 1 + 4) << broken;
  EXPECT_TRUE(absl::StrContains(broken, R"(,"'=1+1,""x""\x0a\x1b[2J)") &&
              absl::StrContains(broken, ",loop,"))
      << broken;
  const std::string all =
      RunIbaudit({"check", HostileSnapshot(dir), "--csv", "-", "--all-pairs"}).out;
  EXPECT_EQ(std::ranges::count(all, '\n'), 1 + 6 * 5);
}

TEST(Exports, MetricsPassPromtool) {
  const TempDir dir;
  const std::string metrics = RunIbaudit({"check", HostileSnapshot(dir), "--prometheus", "-",
                                          "--balance", "--history", dir.Path("h")})
                                  .out;
  EXPECT_TRUE(absl::StrContains(metrics, "ibaudit_host_pairs{outcome=\"loop\"} 4\n")) << metrics;
  EXPECT_TRUE(absl::StrContains(metrics, R"(alert(1)>\"\\{{DATA}})")) << metrics;
  const RunResult promtool = RunProgram({"promtool", "check", "metrics"}, {.input = metrics});
  EXPECT_EQ(promtool.exit_code, 0) << promtool;
}

TEST(Page, ShowsHostileNamesAsTextAndSearchesInsideHostlists) {
  const TempDir dir;
  ASSERT_EQ(RunIbaudit({"check", HostileSnapshot(dir), "--html", dir.Path("page.html")}).exit_code,
            1);
  const nlohmann::json seen = SeenInChromium(dir, R"(
    seen.verdict = byId("verdict").textContent;
    seen.injected = all("img, b").length;
    seen.drawn = all(".cycle title").map((title) => title.textContent);
    seen.cell = byId("cell").textContent;
    seen.red = all("#map .cell-some").length;
    seen.found = ["h1-1", "h1-2", "h7-1"].map((host) => {
      byId("search").value = host;
      byId("search").dispatchEvent(new Event("input", {bubbles: true}));
      return all("article.error").length;
    });)");
  EXPECT_EQ(seen["verdict"], "fail");
  EXPECT_EQ(seen["injected"], 0);
  EXPECT_EQ(seen["drawn"],
            nlohmann::json::array({kHostileSwitch + std::string(" (0x0000000000001000)"),
                                   kHostileSwitch + std::string(" (0x0000000000003000)")}));
  EXPECT_EQ(seen["red"], 2);
  EXPECT_TRUE(absl::StrContains(seen["cell"].get<std::string>(), "h0-[0-1]") &&
              absl::StrContains(seen["cell"].get<std::string>(), "loop through"))
      << seen;
  EXPECT_EQ(seen["found"], nlohmann::json::array({1, 0, 0}));
}

TEST(Page, Of43904HostsIsUnder5MbAndZoomsToOneLeaf) {
  const TempDir dir;
  const RunResult run = RunIbaudit(
      {"check", "--sim", "fat-tree:56,loops=2,black-holes=3", "--html", dir.Path("page.html")});
  ASSERT_EQ(run.exit_code, 1) << run;
  EXPECT_LT(ReadFile(dir.Path("page.html")).size(), 5'000'000);
  const nlohmann::json seen = SeenInChromium(dir, R"(
    seen.cells = all("#map rect[rx]").length;
    seen.switches = [all("#switches rect").length, byId("switches").clientHeight < 600];
    all("#map .cell-few")[0].dispatchEvent(new Event("click"));
    seen.cell = byId("cell").textContent;)");
  EXPECT_EQ(seen["cells"], 40 * 40);
  EXPECT_EQ(seen["switches"], nlohmann::json::array({3920, true}));
  EXPECT_TRUE(absl::StrContains(seen["cell"].get<std::string>(), " broken of 7"))
      << seen;  // 28 x 28 or 27
}

}  // namespace
}  // namespace ibaudit::report
