// tests/data/iblinkinfo is what iblinkinfo printed for the fabric in samples.h.

#include <gmock/gmock.h>

#include <string>

#include "absl/strings/str_replace.h"
#include "tests/formats/samples.h"
#include "tests/support/full_count.h"

namespace ibaudit::formats {
namespace {

class Iblinkinfo : public testing::TestWithParam<const char*> {
 protected:
  const std::string text_ =
      ReadFile(SourcePath(absl::StrCat("tests/data/iblinkinfo/", GetParam())));
  const Checked truth_{Samples({"ibnetdiscover-p.txt", "dump_fts.txt"})};

  static absl::StatusOr<Fabric> Load(const std::string& links) {
    return TryLoad({{"links", links}, {"tables", Sample("dump_fts.txt")}});
  }

  testing::AssertionResult IsNeverWrong(const std::string& links) const {
    const absl::StatusOr<Fabric> fabric = Load(links);
    if (!fabric.ok()) return testing::AssertionSuccess();
    const Checked part(*fabric);
    if (part.verdict == audit::Verdict::kIncomplete ||
        (part.verdict == audit::Verdict::kPass && part.audit.unicast == truth_.audit.unicast)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << Name(part.verdict) << "\n" << part.Messages() << links;
  }
};

TEST_P(Iblinkinfo, GivesWhatIbnetdiscoverGives) {
  for (const std::string& links : {text_, text_ + text_}) {
    const Checked checked(Load(links).value());
    EXPECT_EQ(checked.verdict, audit::Verdict::kPass) << checked.Messages();
    ASSERT_EQ(checked.fabric.counts(), truth_.fabric.counts());
    for (size_t i = 0; i < truth_.fabric.nodes().size(); ++i) {
      EXPECT_EQ(checked.fabric.nodes()[i].description, truth_.fabric.nodes()[i].description);
      EXPECT_EQ(checked.fabric.nodes()[i].ports, truth_.fabric.nodes()[i].ports) << i;
    }
  }
}

TEST_P(Iblinkinfo, GivesStatesAndSpeeds) {
  const std::string links =
      absl::StrReplaceAll(text_, {{"    2.5 Gbps Active/", " 53.125 Gbps Initialize/"}});
  const Fabric fabric = Load(links).value();
  EXPECT_EQ(fabric.nodes()[0].ports[1].state, PortState::kInit);
  EXPECT_EQ(fabric.nodes()[0].ports[1].speed, Speed::kHdr);
}

TEST_P(Iblinkinfo, LendsItsStatesToIbnetdiscover) {
  const auto says_so = testing::Contains(testing::StartsWith("port states"));
  for (const char* topology : {"ibnetdiscover.txt", "ibnetdiscover-p.txt"}) {
    Texts texts = Samples({topology, "dump_fts.txt"});
    EXPECT_THAT(Checked(texts).audit.coverage.not_checked, says_so);
    texts["links"] = text_;
    EXPECT_EQ(Checked(texts).verdict, audit::Verdict::kPass);
    EXPECT_THAT(Checked(texts).audit.coverage.not_checked, testing::Not(says_so));
    Edit(texts["links"], "Active/", "Initialize/");
    EXPECT_EQ(Checked(texts).verdict, audit::Verdict::kFail);
    texts["lst"] = Sample("opensm-subnet.lst");
    EXPECT_THAT(LoadError(texts), testing::HasSubstr("disagree on the state of"));
    // Files that both show a link as not Active agree, whichever end they blame.
    texts["links"] = absl::StrReplaceAll(text_, {{"Active/", "Initialize/"}});
    texts["lst"] = absl::StrReplaceAll(texts["lst"], {{"LOG=ACT", "LOG=ARM"}});
    EXPECT_EQ(Checked(texts).verdict, audit::Verdict::kFail);
  }
}

TEST_P(Iblinkinfo, CutAtEveryByteOrWithoutAnyLineItIsNeverWrong) {
  for (size_t at = 0; at < text_.size(); at += 2 * kThinning - 1) {
    ASSERT_TRUE(IsNeverWrong(text_.substr(0, at)));
  }
  for (size_t at = 0; at < text_.size(); at = text_.find('\n', at) + 1) {
    ASSERT_TRUE(IsNeverWrong(text_.substr(at)));
    ASSERT_TRUE(IsNeverWrong(text_.substr(0, at) + text_.substr(text_.find('\n', at))));
  }
}

TEST_P(Iblinkinfo, ACutMakesNoHostOfASwitch) {
  for (size_t at = text_.find('\n'); at < text_.size(); at += 7) {
    const absl::StatusOr<Fabric> fabric = Load(text_.substr(0, at));
    if (!fabric.ok()) continue;
    for (const PortRef host : fabric->host_ports()) {
      EXPECT_THAT(fabric->node(host.node).description, testing::MatchesRegex("(h.|dual).*")) << at;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Samples, Iblinkinfo, testing::Values("plain.txt", "l.txt"));

}  // namespace
}  // namespace ibaudit::formats
