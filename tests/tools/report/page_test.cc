// The page, driven in Chromium.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>
#include <set>
#include <sstream>

#include "absl/strings/str_split.h"
#include "audit/change/what_if.h"
#include "fabric/hostlist.h"
#include "formats/snapshot/snapshot.h"
#include "tests/support/browser.h"
#include "tests/support/lab.h"
#include "tests/support/run.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::report {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

std::string Text(const json& value) { return value.get<std::string>(); }

RunResult WritePageOf(const TempDir& dir, const Fabric& fabric,
                      std::vector<std::string> flags = {}) {
  std::ostringstream bytes;
  formats::WriteSnapshot(fabric, bytes);
  flags.insert(flags.begin(),
               {"check", dir.Write("fabric.ibsnap", bytes.str()), "--html", dir.Path("page.html")});
  return RunIbaudit(flags);
}

TEST(Page, TellsFactoryNamesApartAndHurtsTheHostsOfTheCsv) {
  const std::string net =
      std::regex_replace(LabNet("fat-tree:4"), std::regex(R"((Switch\s+\d+\s+"[^"]+")[^\n]*)"),
                         R"($1 # "Quantum Mellanox Technologies")");
  const Lab lab(net);
  lab.Route({"-R", "ftree"});
  lab.Console({R"(Unlink "leaf2-0"[3])"});
  ASSERT_EQ(lab.Ibaudit({"check", "--html", "page.html", "--csv", "pairs.csv"}).exit_code, 1);
  ASSERT_THAT(ReadFile(lab.dir().Path("pairs.csv")), HasSubstr("Quantum Mellanox Technologies"));
  const json seen = SeenInChromium(lab.dir(), R"(
    seen.labels = new Set(texts("#map text")).size;
    seen.switches = new Set(texts("#switches rect title")).size;
    seen.cell = byId("cell").textContent;
    seen.rows = Object.fromEntries(all("article.error dt").map((dt) => [dt.textContent, dt.nextSibling.textContent]));
    document.querySelector("#cell button").click();
    seen.fromCell = [texts("article h3"), document.activeElement.id];
    seen.dead = all("#switches .cable-dead").length;)");
  EXPECT_EQ(seen["labels"], 8);
  EXPECT_EQ(seen["switches"], 20);
  EXPECT_THAT(Text(seen["cell"]), HasSubstr("(0x00000000002"));
  ASSERT_EQ(seen["fromCell"][0].size(), 1) << seen;
  EXPECT_THAT(Text(seen["fromCell"][0][0]), HasSubstr("the cable from 0x00000000002"));
  EXPECT_EQ(seen["fromCell"][1], "search");
  EXPECT_EQ(seen["dead"], 1);
  EXPECT_THAT(Text(seen["rows"]["see"]), testing::StartsWith("ibaudit trace "));

  std::set<std::string> sources;
  std::set<std::string> destinations;
  const std::string csv = ReadFile(lab.dir().Path("pairs.csv"));
  for (const absl::string_view row :
       absl::StrSplit(csv.substr(csv.find('\n')), '\n', absl::SkipEmpty())) {
    const std::vector<std::string> cells = absl::StrSplit(row, ',');
    sources.insert(cells[0]);
    destinations.insert(cells[3]);
  }
  EXPECT_EQ(seen["rows"]["hurts"], Hostlist({sources.begin(), sources.end()}));
  EXPECT_EQ(seen["rows"]["towards"], Hostlist({destinations.begin(), destinations.end()}));
}

TEST(Page, SearchesWholeNamesShortNamesAndPrefixes) {
  TestFabric net = TestFabric::LeafSpine(3, 1, 2).RouteShortestPaths();
  for (const auto& [host, name] :
       {std::pair("h0-0", "node7.hpc"), {"h1-0", "node75.hpc"}, {"h1-1", "node76.hpc"}}) {
    net.NodeOf(host).description = name;
  }
  for (const int leaf : {0, 1, 2}) {
    net.NodeOf(absl::StrCat("leaf", leaf)).description =
        absl::StrCat("datacenter-west-row", leaf, "-compute-leaf");
  }
  const TempDir dir;
  for (Port* end : {&net.PortOf("h1-0", 1), &net.PortOf("leaf1", 1)}) {
    end->width = Width::k1x;
    end->widths_enabled = static_cast<int>(Width::k4x);
    end->speed = Speed::kHdr;
  }
  WritePageOf(dir, net.Build());
  json seen = SeenInChromium(dir, R"(
    seen.found = ["node7", "node75", "node75.hpc", "nod", "node9"].map(find);
    seen.labels = new Set(texts("#map text")).size;
    seen.slow = all("#switches .cable-slow").length;)");
  EXPECT_EQ(seen["found"], json::parse(R"([[0, "node7.hpc: all pairs are delivered."],
      [1, "node75.hpc: all pairs are delivered."], [1, "node75.hpc: all pairs are delivered."],
      [1, "3 hosts begin with \u201cnod\u201d: all pairs are delivered."],
      [0, "No host, switch or cause has this name."]])"));
  EXPECT_EQ(seen["labels"], 3);
  EXPECT_EQ(seen["slow"], 1);
}

TEST(Page, AgreesWithItsHeadlineAndExplainsWhatWasNotRead) {
  const TempDir dir;
  const std::vector<std::string> flags = {
      "--history", dir.Path("history"), "--waivers",
      dir.Write("waivers", "host-lost gpu[01-04] never retired")};
  const TestFabric healthy = TestFabric::LeafSpine(4, 2, 2).RouteShortestPaths();
  TestFabric broken = healthy;
  broken.Entry("leaf2", "h0-1", 255).data.Disconnect(broken.Ref("leaf1", 3));
  WritePageOf(dir, broken.Build(), flags);

  TestFabric partly = healthy;
  partly.EditLft("leaf2").MarkUnread(Lid(0), Lid(63), Unread::kNoReply);
  FabricData data =
      audit::change::RemoveParts(partly.Build(), {{partly.Id("leaf3")}}).fabric.data();
  for (const char* spine : {"spine0", "spine1"}) {
    data.port(partly.Ref(spine, 4)).peer_unread = Unread::kNoReply;
  }
  ASSERT_EQ(WritePageOf(dir, Fabric(data), flags).exit_code, 3);
  const json seen = SeenInChromium(dir, R"(
    seen.headline = byId("headline").textContent;
    seen.statuses = texts("#filter-status option").slice(1);
    seen.severities = texts("#filter-severity option").join();
    seen.fixed = texts("article.fixed h3");
    seen.unconfirmed = texts("article.unconfirmed.error").join();
    seen.unused = texts("#unused-waivers li");
    seen.labels = texts("#map text");
    find("h0-1");
    seen.ofHost = [all("article.fixed").length, all("article.unconfirmed.error").length, all("article.new").length > 0];
    seen.note = byId("search-note").textContent;)");
  for (const json& option : seen["statuses"]) {
    const std::vector<std::string> parts =
        absl::StrSplit(Text(option), absl::ByAnyChar(" ()"), absl::SkipEmpty());
    EXPECT_THAT(Text(seen["headline"]), HasSubstr(parts[1] + " " + parts[0]));
  }
  EXPECT_EQ(seen["statuses"].size(), 3) << seen;
  EXPECT_THAT(Text(seen["severities"]), testing::Not(HasSubstr("error")));
  EXPECT_EQ(seen["fixed"], json::array({"the cable from leaf1 port 3 to spine0 port 2 is down"}));
  EXPECT_THAT(Text(seen["unconfirmed"]), HasSubstr("cannot tell whether it is fixed"));
  EXPECT_EQ(seen["unused"], json::array({"host-lost gpu[01-04]"}));
  EXPECT_THAT(seen["labels"], testing::Contains("(unread)"));
  EXPECT_EQ(seen["ofHost"], json::array({1, 1, true}));
  EXPECT_THAT(Text(seen["note"]), HasSubstr("are unknown"));
}

TEST(Page, SaysThatACreditLoopCanDeadlock) {
  const TempDir dir;
  ASSERT_EQ(RunIbaudit({"check", "--sim", "ring:6", "--sl", "0", "--html", dir.Path("page.html")})
                .exit_code,
            1);
  const json seen = SeenInChromium(dir, R"(
    seen.caveat = byId("map-caveat").hidden ? "" : byId("map-caveat").textContent;
    seen.fix = texts("article.error .fix")[0];
    seen.blamed = new Set(all("#switches .cable-blamed").map((path) => path.getAttribute("d"))).size;)");
  EXPECT_THAT(Text(seen["caveat"]), HasSubstr("deadlocks"));
  EXPECT_THAT(Text(seen["fix"]), testing::AllOf(HasSubstr("can deadlock"), HasSubstr("updn")));
  EXPECT_GE(seen["blamed"], 6);
}

TEST(Page, OnAPhoneZoomsToTheCellClickedAndKeepsFocusAndCursor) {
  const TempDir dir;
  RunIbaudit(
      {"check", "--sim", "fat-tree:16", "--without", "agg9-1", "--html", dir.Path("page.html")});
  const json seen = SeenInChromium(dir, R"(
    const key = (name) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: name, bubbles: true}));
    const ends = () => texts("#cell dd").filter((_, i) => i === 0 || i === 2).map((text) => text.split(" ")[0]);
    seen.zoomed = [[3, 18], [30, 7], [20, 21]].map(([row, column]) => {
      all("#map rect[rx]")[row * 32 + column].dispatchEvent(new Event("click"));
      all("#map rect[rx]")[0].dispatchEvent(new Event("mousemove"));
      const result = [ends(), all("#map rect[rx]").length];
      key("Escape");
      return result;
    });
    key("Enter");
    byId("zoom-out").focus();
    byId("zoom-out").click();
    seen.focus = document.activeElement.id;
    seen.cells = all("#map rect[rx]").length;
    for (let i = 0; i < 32; ++i) ["ArrowDown", "ArrowRight"].forEach(key);
    const cursor = document.querySelector(".cursor").getBoundingClientRect();
    seen.cursorInView = cursor.top >= 0 && cursor.bottom <= innerHeight && cursor.left >= 0 && cursor.right <= innerWidth;
    seen.overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
    seen.brokenNumbers = all("td + td").filter((cell) => {
      const range = document.createRange();
      range.selectNodeContents(cell);
      return range.getClientRects().length > 1;
    }).length;
    document.querySelector("#switches .gone").dispatchEvent(new Event("click"));
    seen.chosen = texts("article h3");)",
                                   500);
  // Each cell of the whole map holds four leaves, and each pod eight.
  const std::vector<std::string> pods = {"leaf1-", "leaf9-",  "leaf15-",
                                         "leaf3-", "leaf10-", "leaf10-"};
  for (size_t i = 0; i < pods.size(); ++i) {
    EXPECT_THAT(Text(seen["zoomed"][i / 2][0][i % 2]), testing::StartsWith(pods[i]));
    EXPECT_EQ(seen["zoomed"][i / 2][1], 40 * 40);
  }
  EXPECT_EQ(seen["focus"], "map");
  EXPECT_EQ(seen["cells"], 32 * 32);
  EXPECT_EQ(seen["cursorInView"], true);
  EXPECT_EQ(seen["overflow"], 0);
  EXPECT_EQ(seen["brokenNumbers"], 0);
  EXPECT_EQ(seen["chosen"], json::array({"switch agg9-1 is taken away"}));
}

}  // namespace
}  // namespace ibaudit::report
