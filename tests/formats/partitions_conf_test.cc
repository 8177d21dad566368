#include "formats/partitions_conf.h"

#include <gmock/gmock.h>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/support/run.h"

namespace ibaudit::formats {
namespace {

// The file's own members, as "key:ports" or "key:GUID".
std::string MembersOf(const absl::StatusOr<PartitionConfig>& config) {
  if (!config.ok()) return std::string(config.status().message());
  std::string text;
  for (const auto& [key, ports, guid] : absl::MakeSpan(config->members).subspan(2)) {
    absl::StrAppendFormat(&text, "%x:%x ", key.value, guid.value + static_cast<int>(ports));
  }
  return text;
}

TEST(PartitionsConf, ReadsRulesAsPeopleSaveThem) {
  const std::string text = ReadFile(SourcePath("tests/data/partitions.conf"));
  const TempDir dir;
  for (const std::string& saved :
       {text, "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(text, {{"=", "\t= "}}), text.substr(0, text.rfind(';'))}) {
    const auto config = LoadPartitionsConf(dir.Write("partitions.conf", saved));
    EXPECT_EQ(MembersOf(config),
              "7fff:1 ffff:5 8010:100003 8010:100005 10:100007 8020:100009 8020:10000b 1:2 "
              "8001:10001f ");
    EXPECT_EQ(config.value().names.at(1), "storage");
  }
}

TEST(PartitionsConf, ARuleWithoutAKeyJoinsItsNamesakeOrTakesTheLowestFreeKey) {
  EXPECT_EQ(MembersOf(ParsePartitionsConf("f", "a=1:7; b:7; a:8; Default:9=f; 0x30:7;")),
            "1:7 2:7 1:8 ffff:9 30:7 ");
}

TEST(PartitionsConf, AnErrorNamesItsLineAndCause) {
  for (const auto& [text, message] : {
           std::pair("a=1 : ALL\nb=2 : ALL;", "f:2: \"b=2 : ALL\" is no list of ports"),
           {"\nALL=full;", "f:2: \"ALL=full\" starts no rule"},
           {"a=0x12345 : ALL;", "f:1: \"0x12345\" is no P_Key"},
           {"a=1 : all;", "f:1: \"all\" is not a port GUID"},
           {"a=1 : 0x1 0x2;", "f:1: \"0x1 0x2\" is not a port GUID"},
       }) {
    EXPECT_THAT(MembersOf(ParsePartitionsConf("f", text)), testing::StartsWith(message));
  }
}

TEST(PartitionsConf, AnUnknownMembershipGetsARemark) {
  const auto config = ParsePartitionsConf("f", "a=1 : 7=Full;");
  EXPECT_EQ(MembersOf(config), "1:7 ");
  EXPECT_THAT(config->remarks, testing::ElementsAre(testing::HasSubstr("takes it for limited")));
}

}  // namespace
}  // namespace ibaudit::formats
