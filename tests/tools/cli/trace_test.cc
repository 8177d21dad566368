#include <gtest/gtest.h>

#include "tests/formats/samples.h"

namespace ibaudit::cli {
namespace {

using formats::SampleSets;
using formats::Texts;

constexpr char kTraceFromH0ToH1[] = R"(From ca {0x0000000000100000} portnum 1 lid 2-3 "h0 HCA-1"
[1] -> switch port {0x0000000000200000}[1] lid 4-4 "a"
[2] -> switch port {0x0000000000200001}[2] lid 5-5 "b"
[1] -> ca port {0x0000000000100003}[1] lid 8-9 "h1"
To ca {0x0000000000100002} portnum 1 lid 8-9 "h1"
)";

RunResult TraceIn(const Texts& texts, std::vector<std::string> arguments) {
  const TempDir dir;
  for (const auto& [name, text] : texts) dir.Write(name, text);
  arguments.insert(arguments.begin(), {"trace", "-i", dir.path()});
  return RunIbaudit(arguments);
}

RunResult TraceSample(const std::vector<std::string>& arguments) {
  return TraceIn(SampleSets()[1], arguments);
}

TEST(TraceCommand, TakesEveryKindOfAddress) {
  const std::vector<std::vector<std::string>> ways = {{"2", "8"},
                                                      {"0x3", "011"},
                                                      {"-G", "0x100001", "0x100003"},
                                                      {"0x100000", "h1:1"},
                                                      {"H0", "h1"},
                                                      {"h0 HCA-1", "h1", "--min-hop"},
                                                      {"-D", "0", "0,1,2,1"},
                                                      {"--path", "0,1,2,1"}};
  for (const auto& way : ways) {
    const RunResult run = TraceSample(way);
    EXPECT_EQ(run.exit_code, 0) << run;
    EXPECT_EQ(run.out, kTraceFromH0ToH1) << way.front();
  }
  EXPECT_TRUE(
      absl::EndsWith(TraceSample({"-n", "h0", "dual:2"}).out, "To {0x0000000000100004}[2]\n"));
  EXPECT_EQ(TraceSample({"2", "8", "--both"}).out, kTraceFromH0ToH1 + TraceSample({"8", "2"}).out);
}

TEST(TraceCommand, RefusesWhatItCannotPlace) {
  const std::vector<std::vector<std::string>> ways = {
      {"2"},           {"2", "nobody"},       {"2", "99"},          {"0", "2"},
      {"2", "dual:3"}, {"-m", "5", "2", "8"}, {"-D", "0", "0,1,9"}, {"--through", "a"}};
  for (const auto& way : ways) {
    const RunResult run = TraceSample(way);
    EXPECT_EQ(run.exit_code, 2) << run;
    EXPECT_EQ(run.out, "");
  }
  Texts texts = SampleSets()[1];
  formats::Edit(texts["ibnetdiscover.txt"], "# \"h1\"\n", "# \"h0 HCA-1\"\n");
  EXPECT_TRUE(absl::StrContains(TraceIn(texts, {"h0", "h2"}).err, "fits several nodes"));
}

TEST(TraceCommand, ShowsTheHopsUpToAFailure) {
  Texts texts = SampleSets()[2];
  formats::Edit(texts["dump_fts-n.txt"], "0x000e 004", "0x000e 002");
  RunResult run = TraceIn(texts, {"-n", "2", "14"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_EQ(run.out, R"(From {0x0000000000100001}[1]
[1] -> {0x0000000000200000}[1]
[2] -> {0x0000000000200001}[2]
[2] -> {0x0000000000200000}[2]
Loop: LID 14 circles through a port 2 -> b port 2 -> a
)");
  run = TraceSample({"-f", "2", "7"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(absl::EndsWith(run.out, "\"a\"\nBlack hole: a has no route to LID 7\n")) << run;
  run = TraceSample({"-m", "0xc002", "h0", "h1"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(absl::EndsWith(run.out, "MLID 0xc002 comes no nearer to h1 than b\n")) << run;
  EXPECT_EQ(TraceIn(formats::Samples({"ibnetdiscover.txt"}), {"2", "8"}).exit_code, 3);
}

TEST(TraceCommand, ThePairsThroughAPortMakeAPortsFile) {
  const RunResult through = TraceSample({"-n", "--through", "b:1"});
  EXPECT_TRUE(absl::StartsWith(through.out, "# out of b port 1\n2 8\n10 8\n12 8\n14 8\n2 9\n"));
  EXPECT_TRUE(absl::EndsWith(through.out, "8 15\n# 16 host pairs: 8 out, 8 in\n")) << through;

  const TempDir dir;
  const RunResult run = TraceSample({"--ports-file", dir.Write("pairs", through.out)});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_TRUE(absl::StartsWith(run.out, kTraceFromH0ToH1));
  EXPECT_TRUE(absl::StrContains(run.out, "\n16 lid/guid pairs processed from ")) << run;
}

}  // namespace
}  // namespace ibaudit::cli
