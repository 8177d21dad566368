#include "fabric/hostlist.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace ibaudit {
namespace {

// Expands one term as Slurm does: a range has the width of its first number.
void ExpandHostTerm(const std::string& term, std::multiset<std::string>& names) {
  const size_t open = term.find('[');
  if (open == std::string::npos) {
    names.insert(term);
    return;
  }
  const size_t close = term.find(']');
  const std::string ranges = term.substr(open + 1, close - open - 1);
  for (absl::string_view range : absl::StrSplit(ranges, ',')) {
    const std::vector<std::string> ends = absl::StrSplit(range, '-');
    for (int n = std::stoi(ends.front()); n <= std::stoi(ends.back()); ++n) {
      ExpandHostTerm(absl::StrFormat("%s%0*d%s", term.substr(0, open), ends.front().size(), n,
                                     term.substr(close + 1)),
                     names);
    }
  }
}

TEST(Hostlist, FoldsEveryDimension) {
  std::vector<std::string> names;
  for (int i = 0; i < 128; ++i) {
    if (i / 4 != 13) names.push_back(absl::StrCat("h", i / 16, "-", i / 4 % 4, "-", i % 4));
  }
  EXPECT_EQ(Hostlist(names), "h[0-2,4-7]-[0-3]-[0-3], h3-[0,2-3]-[0-3]");
}

TEST(Hostlist, KeepsPaddingAndOddNames) {
  EXPECT_EQ(Hostlist({}), "");
  EXPECT_EQ(Hostlist({"n10", "n9", "n9", "n8"}), "n[8-10]");
  EXPECT_EQ(Hostlist({"n010", "n009", "n9", "login"}), "login, n[9,009-010]");
  EXPECT_EQ(Hostlist({"0x01", "0x02", "a[1]", "a[2]"}), "a[1], a[2], 0x01, 0x02");
  EXPECT_EQ(Hostlist({"n99999999999999999999", "n100000000000000000000"}),
            "n100000000000000000000, n99999999999999999999");
}

TEST(Hostlist, IsReadInOrderWithItsPadding) {
  EXPECT_EQ(
      *ParseHostlist("b[09-10,7] a\nr[1-2]n[0,1]x,a"),
      (std::vector<std::string>{"b09", "b10", "b7", "a", "r1n0x", "r1n1x", "r2n0x", "r2n1x", "a"}));
  EXPECT_EQ(ParseHostlist("n[1-65536]")->size(), kMaxHostlistNames);
}

TEST(Hostlist, WhatIsMalformedIsRefusedOrStandsForItself) {
  for (const std::string term : {"a[", "a]", "a[]", "a[1-]", "a[-1]", "a[2-1]", "a[1,,2]", "a[[1]]",
                                 "a[1-2-3]", "a[x]", "a[0-65536]", "a[0-300][0-300]"}) {
    EXPECT_FALSE(ParseHostlist(term).ok()) << term;
    EXPECT_EQ(ExpandHostlist("b c, " + term), (std::vector<std::string>{"b c", term}));
  }
}

TEST(Hostlist, ExpandsToExactlyTheNamesGiven) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::set<std::string> names;
    for (int i = 0; i <= round * 2; ++i) {
      names.insert(absl::StrFormat("%s%d-%0*dx%d", random() % 8 == 0 ? "" : "r", random() % 3,
                                   1 + random() % 2, 7 + random() % 5, random() % 2));
    }
    const std::string list = Hostlist({names.begin(), names.end()});
    std::multiset<std::string> expanded;
    for (absl::string_view term : absl::StrSplit(list, ", ")) {
      ExpandHostTerm(std::string(term), expanded);
    }
    ASSERT_EQ(expanded, std::multiset<std::string>(names.begin(), names.end())) << list;
  }
}

}  // namespace
}  // namespace ibaudit
