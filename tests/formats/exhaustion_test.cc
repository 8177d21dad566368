// Limits and failures that it takes real bulk, or a starved process, to reach.

#include <gmock/gmock.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "cabling/plan_builder.h"
#include "cabling/read/load_plan.h"
#include "formats/read/scan.h"
#include "formats/text/input.h"
#include "tests/formats/samples.h"
#include "tests/support/run.h"

namespace ibaudit::formats {
namespace {

using ::testing::HasSubstr;

// The error of a bash script that must exit with 2. The binary is its $0.
std::string RefusalOfScript(const std::string& script, const TempDir& dir = {}) {
  const RunResult run =
      RunProgram({"bash", "-c", script, IbauditPath()}, {.directory = dir.path()});
  EXPECT_EQ(run.exit_code, 2) << run;
  return run.err;
}

TEST(Exhaustion, AFolderWithTooManyFiles) {
  const TempDir dir;
  for (int i = 0; i <= 100'000; ++i) std::ofstream(dir.Path(absl::StrCat(i))).close();
  EXPECT_THAT(std::string(LoadFabricFiles({dir.path()}).status().message()),
              HasSubstr("holds more than the limit of 100,000 files"));
}

TEST(Exhaustion, APlanWithTooManyCableLines) {
  std::string text = "SW a\n";
  for (size_t i = 0; i <= cabling::kMaxPlanPorts; ++i) text += " P1 -> SW b P1\n";
  EXPECT_THAT(std::string(cabling::LoadPlanTexts({{"plan", text}}).status().message()),
              HasSubstr("plan:2000002: more cable lines than the limit"));
}

TEST(Exhaustion, APipeThatOutgrowsItsLimitWhileItIsScanned) {
  std::FILE* pipe = popen("yes '# a comment' | head -c 1500000", "r");
  const absl::Cleanup close = [&] { pclose(pipe); };
  Input input = Input::Open(absl::StrCat("/dev/fd/", fileno(pipe)), 1 << 20).value();
  EXPECT_THAT(std::string(Scan(input).status().message()), HasSubstr("the limit of 1 MiB"));
}

TEST(Exhaustion, NoDescriptorsForAFolderOrForStandardInput) {
  const TempDir dir;
  dir.Write("top/1/2/3/net", Sample("net"));
  EXPECT_THAT(RefusalOfScript(R"(exec 3<&- 4<&-; ulimit -n 5; "$0" check top)", dir),
              HasSubstr("cannot read top: Too many open files"));
  EXPECT_THAT(RefusalOfScript(R"("$0" check - <&-)"),
              HasSubstr("standard input: Bad file descriptor"));
}

TEST(Exhaustion, ADiskThatFillsAmidTheTables) {
  for (const char* what : {"lfts", "fdbs", "lid-matrix"}) {
    EXPECT_THAT(RefusalOfScript(absl::StrCat(R"("$0" dump --sim fat-tree:8 -o /dev/full )", what)),
                HasSubstr("/dev/full: No space left"));
  }
}

}  // namespace
}  // namespace ibaudit::formats
