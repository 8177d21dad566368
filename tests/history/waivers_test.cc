#include "tools/history/waivers.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace ibaudit {
namespace {

TEST(Waivers, AreTheSameHoweverTheyAreTyped) {
  const Waivers expected = {{"slow-link-5d", {absl::CivilDay(2027, 3, 1), "on order, #47"}}};
  for (const char* text :
       {"slow-link-5d 2027-03-01 on order, #47",
        "\xEF\xBB\xBFversion 1\r\n# a comment\r\n\r\n  Slow-Link-5D\t2027-3-1\ton order, #47 \r\n",
        "id,expires,reason\n\"slow-link-5d\",\"2027-03-01\",\"on order, #47\",,\n,,\n",
        "slow-link-5d; 2027-03-01; on order, #47\nslow-link-5d 2020-01-01 old\n"}) {
    EXPECT_EQ(ParseWaivers("w", text).value(), expected) << text;
  }
}

TEST(Waivers, ABadLineIsNamed) {
  for (const char* line : {"slow-link-5d 01/03/2027 why", "slow-link-5d 27-03-01 why",
                           "slow-link-5d 2027-02-30 why", "slow-link-5d 2027-03-01",
                           "slow-link-5d why", "2027-03-01 slow-link-5d why", "version 2"}) {
    const absl::Status status = ParseWaivers("w", std::string("\n") + line).status();
    EXPECT_EQ(status.message().substr(0, 5), "w:2: ") << line;
  }
}

TEST(Waivers, HoldThroughTheirLastDay) {
  const Waivers waivers =
      ParseWaivers("w", "a-1 2027-03-01 x\na-2 2027-02-28 x\na-3 never x").value();
  std::vector<Finding> findings = {{.id = "a-1"}, {.id = "a-2"}};
  const Waiving waiving = ApplyWaivers(waivers, absl::CivilDay(2027, 3, 1), {&findings});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].id, "a-2");
  EXPECT_EQ(waiving.waived.at(0).id, "a-1");
  EXPECT_EQ(waiving.unused, std::vector<std::string>{"a-3"});
}

}  // namespace
}  // namespace ibaudit
