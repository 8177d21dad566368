// tools/packages.sh, against stand-ins for the package manager.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tests/support/run.h"

namespace ibaudit::cli {
namespace {

using ::testing::HasSubstr;

// Runs a copy of the script twice, on a machine that has the packages that match `installed`.
// Returns what it asked of apt-get.
std::string AskedOfApt(const TempDir& dir, const std::string& installed) {
  dir.Write("tools/packages.sh", ReadFile(SourcePath("tools/packages.sh")));
  dir.Write("asked", "");
  const RunResult run = RunProgram({"bash", "-ec", R"sh(
      export root=$PWD installed=$0
      sudo() { "$@"; }
      env() { "${@:2}"; }
      dpkg-query() { [[ $4 != $installed ]] || echo installed; }
      apt-get() { echo "$*" >>"$root/asked"; }
      dpkg-deb() { mkdir -p "$3"/usr/{bin,sbin,lib}; touch "$3"/usr/{bin/promtool,sbin/opensm,lib/topology_tree.so}; }
      export -f sudo env dpkg-query apt-get dpkg-deb
      bash tools/packages.sh build test
      bash tools/packages.sh build test)sh",
                                    installed},
                                   {.directory = dir.path()});
  EXPECT_EQ(run.exit_code, 0) << run;
  return ReadFile(dir.Path("asked"));
}

TEST(PackagesScript, InstallsNoService) {
  const TempDir dir;
  const std::string asked = AskedOfApt(dir, "nothing");
  EXPECT_THAT(asked, HasSubstr(" ibsim-utils "));
  EXPECT_THAT(
      asked, testing::Not(testing::ContainsRegex("install[^\n]* (opensm|prometheus|slurm|munge)")));
  EXPECT_EQ(asked.find("download -qq opensm"), asked.rfind("download -qq opensm"));
  EXPECT_TRUE(std::filesystem::exists(dir.Path("build-programs/opensm")));
  EXPECT_TRUE(std::filesystem::exists(dir.Path("build-programs/promtool")));
  EXPECT_TRUE(std::filesystem::exists(dir.Path("build-programs/topology_tree.so")));
}

TEST(PackagesScript, LeavesAloneWhatTheMachineHas) {
  const TempDir dir;
  EXPECT_EQ(AskedOfApt(dir, "*"), "");
  EXPECT_FALSE(std::filesystem::exists(dir.Path("build-programs")));
}

}  // namespace
}  // namespace ibaudit::cli
