// Files as they are mailed. The system's own programs pack them.

#include "formats/text/unpack.h"

#include <gmock/gmock.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "formats/read/name_map.h"
#include "formats/snapshot/snapshot.h"
#include "tests/formats/samples.h"
#include "tests/support/full_count.h"
#include "tests/support/run.h"

namespace ibaudit::formats {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// A folder with OpenSM's dumps in d/, in which `script` has run.
class Packed {
 public:
  explicit Packed(const std::string& script) {
    for (const auto& [name, text] : sets_[0]) dir_.Write("d/" + name, text);
    dir_.Write("snapshot", Written(WriteSnapshot, TryLoad(sets_[0]).value()));
    const RunResult run = RunProgram({"bash", "-ec", script}, {.directory = dir_.path()});
    EXPECT_EQ(run.exit_code, 0) << run;
  }

  std::string Path(absl::string_view name) const { return dir_.Path(name); }
  absl::StatusOr<Fabric> Load(absl::string_view name) const {
    return LoadFabricFiles({Path(name)});
  }
  std::string Error(absl::string_view name) const { return Load(name).status().ToString(); }

 private:
  std::vector<Texts> sets_ = SampleSets();
  TempDir dir_;
};

TEST(Unpack, EveryFormGivesWhatThePlainFilesGive) {
  const Checked plain(SampleSets()[0]);
  for (const char* script :
       {"tar cf x d", "tar czf x ./d", "cmake -E tar cJf x d", "cmake -E tar cjf x d",
        "cmake -E tar cf x --zstd d", "cmake -E tar cf x --format=zip d", "gzip d/*; tar czf x d",
        "gzip d/*cfdbs; mv d x", "mkdir x; tar czf x/bundle d", "cat d/* | gzip >x",
        "gzip d/*; cat d/* >x", "gzip <snapshot >x", "tar czf x snapshot", "tar cf x snapshot d",
        "cat d/* | iconv -t UTF-16 >x",
        R"({ printf '\xfe\xff'; cat d/* | iconv -t UTF-16BE; } | gzip >x)",
        "head -c 99999 /dev/zero >d/zeros; echo hi >d/notes; : >d/empty; ln -s no d/l; tar cf x d",
        "sed s/001/003/ d/opensm.fdbs >d/._opensm.fdbs; tar cf x d",
        R"({ echo '$ dump'; yes 'ibwarn: [1] failed' | head -5000; cat d/*cfdbs; } >log
           mv log d/*cfdbs; mv d x)"}) {
    const absl::StatusOr<Fabric> fabric = Packed(script).Load("x");
    ASSERT_TRUE(fabric.ok()) << script << fabric.status();
    const Checked checked(*fabric);
    EXPECT_EQ(checked.Messages(), plain.Messages()) << script;
    EXPECT_EQ(checked.audit.unicast, plain.audit.unicast) << script;
    EXPECT_TRUE(fabric->has_mfts()) << script;
  }
}

TEST(Unpack, AFarThatGivesNoGroupsIsNeverPassedOver) {
  const Packed dir(absl::StrCat(R"(
      for what in db-csv fdbs far; do )",
                                IbauditPath(), R"( dump $what --sim fat-tree:4,adaptive >$what; done
      for way in empty cut other link; do mkdir $way && cp db-csv fdbs $way; done
      : >empty/a.far
      head -n 1 far >cut/a.far
      sed 's/ Definition//' far >other/a.far
      ln -s /nowhere link/a.far
      for way in empty cut other link; do tar czf $way.tgz $way; done)"));
  for (const std::string way : {"empty", "cut", "other", "link"}) {
    for (const std::string& path : {way, way + ".tgz"}) {
      const RunResult run = RunIbaudit({"check", dir.Path(path)});
      EXPECT_EQ(run.exit_code, 3) << path << run;
      EXPECT_THAT(run.out, HasSubstr("a.far")) << path;
    }
  }
}

TEST(Unpack, StandardInputToo) {
  const RunResult run = RunIbaudit({"check", "-", "--json", "-"},
                                   {.input = ReadFile(Packed("tar czf x d").Path("x"))});
  EXPECT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("standard input/d/opensm.fdbs"));
}

TEST(Unpack, CutAtEveryByteAnArchiveIsRefusedOrRight) {
  const Checked plain(SampleSets()[0]);
  const Packed packed("tar czf tgz d; cmake -E tar cf zip --format=zip d; tar cf tar d");
  for (const auto& [name, step] : {std::pair("tgz", 1), {"zip", 1}, {"tar", 37}}) {
    const std::string bytes = ReadFile(packed.Path(name));
    for (size_t size = 0; size < bytes.size(); size += step * (2 * kThinning - 1)) {
      const absl::StatusOr<Fabric> fabric = TryLoad({{name, bytes.substr(0, size)}});
      if (!fabric.ok()) continue;
      const Checked part(*fabric);
      ASSERT_NE(part.verdict, audit::Verdict::kFail) << name << " at " << size;
      ASSERT_TRUE(part.verdict != audit::Verdict::kPass ||
                  part.audit.unicast == plain.audit.unicast);
    }
  }
}

TEST(Unpack, NoDamagedBitPassesForAFaultOfTheFabric) {
  const Checked plain(SampleSets()[0]);
  const Packed packed(
      "tar czf tgz d; cmake -E tar cf zip --format=zip d; cmake -E tar cJf txz d; cat d/* | gzip "
      ">gz");
  for (const char* name : {"tgz", "zip", "txz", "gz"}) {
    const std::string bytes = ReadFile(packed.Path(name));
    for (size_t at = 0; at < bytes.size(); at += 3 * kThinning) {
      std::string damaged = bytes;
      damaged[at] ^= 4;
      const absl::StatusOr<Fabric> fabric = TryLoad({{name, damaged}});
      if (!fabric.ok()) continue;
      const Checked part(*fabric);
      ASSERT_NE(part.verdict, audit::Verdict::kFail) << name << " at " << at;
      ASSERT_TRUE(part.verdict != audit::Verdict::kPass ||
                  part.audit.unicast == plain.audit.unicast)
          << name << " at " << at;
    }
  }
}

TEST(Unpack, ADamagedFileInAFolderIsUnread) {
  const Packed packed("gzip <d/opensm.mcfdbs | head -c 40 >d/x.gz; rm d/opensm.mcfdbs");
  EXPECT_TRUE(Checked(packed.Load("d").value()).BlamesTheFile("cannot unpack"));
}

TEST(Unpack, LimitsCountUnpackedBytes) {
  const Packed packed(
      "yes '0x1 \"a\"' | head -c 2000000 | gzip >map; for i in 1 2 3 4 5 6 7; do tar cf t d; rm -r "
      "d; "
      "mv t d; done;"
      "yes '' | head -c 4400000 | gzip >blank; truncate -s 9G big; tar c big | head -c 99999 "
      ">bomb");
  EXPECT_THAT(ReadTextFile(packed.Path("map"), 1 << 20).status().ToString(),
              HasSubstr("unpacks to more than the limit of 1 MiB"));
  EXPECT_EQ(ReadTextFile(packed.Path("map"), 2 << 20)->size(), 2'000'000);
  EXPECT_THAT(packed.Error("d"), HasSubstr("6 layers"));
  EXPECT_THAT(packed.Error("blank"), HasSubstr("blank:1: from here on, more than the limit"));
  EXPECT_THAT(packed.Error("bomb"), HasSubstr("8 GiB in files of no known format"));
}

TEST(RefuseFiles, AndShowTheLineUnlessItCouldHoldAKey) {
  EXPECT_THAT(LoadError({{"f", "# note\n\nnode1: \bSwitch\n"}}),
              HasSubstr("In f, line 3 is \"node1: \\x08Switch\""));
  for (const char* line : {"m_key 4711", "0x2 0x4711", "4711", "x,00004711,y", "1,2,4711"}) {
    EXPECT_THAT(LoadError({{"f", line}}), Not(HasSubstr("4711")));
    EXPECT_THAT(ParseNodeNameMap({"f", line}).status().ToString(), Not(HasSubstr("4711")));
  }
}

}  // namespace
}  // namespace ibaudit::formats
