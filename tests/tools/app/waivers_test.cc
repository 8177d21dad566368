#include "tools/app/waivers.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "audit/core/extent.h"
#include "fabric/hostlist.h"
#include "formats/text/lines.h"

namespace ibaudit::app {
namespace {

using audit::Growth;
using audit::Severity;

TEST(Waivers, AreTheSameHoweverTheyAreTyped) {
  const Waivers expected = {{"slow-link-5d", {absl::CivilDay(2027, 3, 1), "on order, #47"}}};
  for (const char* text :
       {"slow-link-5d 2027-03-01 on order, #47",
        "\xEF\xBB\xBFversion 1\r\n# a comment\r\n\r\n  Slow-Link-5D\t2027-3-1\ton order, #47 \r\n",
        "id,expires,reason\n\"slow-link-5d\",\"2027-03-01\",\"on order, #47\",,\n,,\n",
        "slow-link-5d; 2027-03-01; on order, #47\nslow-link-5d 2020-01-01 old\n"}) {
    EXPECT_EQ(ParseWaivers("w", formats::PlainText(text)).value(), expected) << text;
  }
}

TEST(Waivers, CarryAnExtentHoweverItIsTyped) {
  const audit::Extent extent{.severity = Severity::kError, .pairs = 4, .sources = "a[1,3],b"};
  const Waivers expected = {{"hole-5d", {std::nullopt, "known", extent}}};
  for (const char* text :
       {"hole-5d never {severity=error pairs=4 from=a[1,3],b} known",
        "hole-5d,never,\"{ Pairs=4  from=a[1,3],b\tseverity=ERROR }\",\"known\"\r\n",
        "hole-5d never old\nhole-5d;never;{severity=error pairs=4 from=a[1,3],b} known"}) {
    EXPECT_EQ(ParseWaivers("w", text).value(), expected) << text;
  }
  EXPECT_EQ(ParseWaivers("w", "a-1 never {ticket=4} x").value().at("a-1").reason, "{ticket=4} x");
}

TEST(Waivers, NameAKindAndAHostlistHoweverTheyAreTyped) {
  const Waivers expected = {{"host-lost gpu[01-04,07],login", {std::nullopt, "retired"}}};
  for (const char* text : {"host-lost gpu[01-04,07],login never retired",
                           "Host-Lost for GPU[01-04, 07], login\tnever retired\r\n",
                           "host-lost,\"gpu[01-04,07],login\",never,retired",
                           "host-lost:gpu[01-04,07] login;never;retired"}) {
    EXPECT_EQ(ParseWaivers("w", text).value(), expected) << text;
  }
}

TEST(Waivers, ThePrintedLineIsReadBackWhateverHostsCallThemselves) {
  const std::vector<std::string> names = {"r1n08", "r1n09", "r2n08", "r2n10", "a}b", "c,d", "e\"["};
  std::vector<audit::Finding> findings = {
      {.id = "hole-5d", .pairs = 7, .sources = Hostlist(names)}};
  const Fabric fabric{FabricData()};
  audit::MeasureExtents(fabric, findings);
  const Waivers waivers =
      ParseWaivers("w", WaiverLine(findings[0], absl::CivilDay(2027, 3, 1))).value();
  EXPECT_EQ(waivers.at("hole-5d"),
            (Waiver{absl::CivilDay(2027, 3, 31), "REASON", findings[0].extent}));
}

TEST(Extent, GrowsByAnyHostThatItDidNotName) {
  const audit::Extent limit{.sources = "login,r[1-2]n[08-10,12]"};
  EXPECT_EQ(Growth(limit, {.sources = "r1n[09-10],r2n12"}), "");
  EXPECT_EQ(Growth(limit, {.sources = "login,r2n[10-13],r1n8"}), "now also from r1n8, r2n[11,13]");
  EXPECT_EQ(Growth({.sources = "n[1-99999999999]"}, {.sources = "n[2"}), "now also from n[2");
  EXPECT_EQ(Growth({.severity = Severity::kWarning}, {.severity = Severity::kError}),
            "warning -> error");
}

TEST(Waivers, ABadLineIsNamed) {
  for (const char* line :
       {"slow-link-5d 01/03/2027 why", "slow-link-5d 27-03-01 why", "slow-link-5d 2027-02-30 why",
        "slow-link-5d 2027-03-01", "slow-link-5d why", "2027-03-01 slow-link-5d why", "version 2",
        "a-1 never {pairs=4 why", "a-1 never {pairs=1,024} why", "a-1 never {pairs=4 hosts=a} why",
        "a-1 never {pairs=4}", "host-lost gpu[01-04 never why", "host-lost gpu01 why"}) {
    const absl::Status status = ParseWaivers("w", std::string("\n") + line).status();
    EXPECT_EQ(status.message().substr(0, 5), "w:2: ") << line;
  }
}

TEST(Waivers, HoldThroughTheirLastDay) {
  const Waivers waivers =
      ParseWaivers("w", "a-1 2027-03-01 x\na-2 2027-02-28 x\na-3 never x").value();
  std::vector<audit::Finding> findings = {{.id = "a-1"}, {.id = "a-2"}};
  const Waiving waiving = ApplyWaivers(waivers, absl::CivilDay(2027, 3, 1), {&findings});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].id, "a-2");
  EXPECT_EQ(waiving.waived.at(0).id, "a-1");
  EXPECT_EQ(waiving.unused, std::vector<std::string>{"a-3"});
}

}  // namespace
}  // namespace ibaudit::app
