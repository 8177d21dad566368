#include "formats/snapshot/snapshot.h"

#include <gmock/gmock.h>
#include <zstd.h>

#include <filesystem>
#include <functional>
#include <sstream>

#include "tests/support/run.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::formats {
namespace {

using ::testing::HasSubstr;

constexpr size_t kSnapshotPreamble = 9;

std::string SnapshotBytes(const Fabric& fabric) {
  std::ostringstream out;
  WriteSnapshot(fabric, out);
  return out.str();
}

std::string SnapshotError(const std::string& bytes) {
  return std::string(ParseSnapshot(bytes).status().message());
}

// Every field differs from its default somewhere. tests/data/format-1.ibsnap holds this fabric.
TestFabric FabricWithEveryField() {
  TestFabric net = TestFabric::LeafSpine(2, 1, 2);
  net.RouteShortestPaths().Multicast("leaf0", 0xC001, {0, 1, 3}).Multicast("leaf0", 0xFFFE, {2});
  Lft lft(Lid(200));
  lft.Set(Lid(200), PortNum(2));
  lft.MarkUnread(Lid(5), Lid(5), Unread::kNoReply);
  lft.MarkUnread(Lid(60), Lid(130), Unread::kNoReply);
  lft.MarkTopUnread(Unread::kNoReply);
  net.EditLft("leaf1") = lft;
  net.EditMft("leaf1").MarkUnread(Lid(0xC020), Lid(0xFFFF), Unread::kRefused);
  Node& spine = net.NodeOf("spine0");
  spine.system_guid = Guid(7);
  spine.vendor_id = 0x2c9;
  spine.device_id = 9;
  spine.revision = 10;
  spine.description = std::string("a\0\xff", 3);
  spine.description_unread = Unread::kMalformed;
  spine.switch_info = {100, 200, 0xC010, true, true};
  spine.switch_info_unread = Unread::kHopLimit;
  spine.sl_to_vl = std::make_shared<SlToVlTable>(SlToVlTable{{{PortNum(1), PortNum(2)}, {1, 15}}});
  Port& port = net.PortOf("h0-0", 1);
  port = {port.peer,
          Unread::kStopped,
          Unread::kChanged,
          PortState::kArmed,
          Width::k2x,
          3,
          Speed::kXdr,
          0x1ff,
          8,
          2,
          Lid(64),
          Lid(3),
          4,
          5,
          6,
          0x80000007,
          port.guid};
  net.data.origin = {
      Origin::Kind::kLive, {"mlx5_0 port 1"}, absl::FromUnixMillis(1234), net.Ref("h0-0", 1), true};
  net.data.remarks = {{Remark::Kind::kChanged, "one"}, {Remark::Kind::kUnread, "two"}};
  net.data.managers = {{{Guid(1), SubnetManager::State::kMaster, 14, Unread::kNoReply}}};
  net.data.groups[Lid(0xC001)] = {3, {{{Guid(2), 4}}}, Unread::kRefused};
  net.data.path_sls[Guid(3)] = std::make_shared<PathSls>(std::vector<uint8_t>{0xFF, 0xFE, 15});
  net.data.guid_tables[Guid(4)] = {{Guid(4), Guid(5)}, Unread::kNoReply};
  return net;
}

void ExpectSameAfterLoading(const Fabric& saved, const std::string& bytes) {
  const absl::StatusOr<FabricData> parsed = ParseSnapshot(bytes);
  ASSERT_TRUE(parsed.ok()) << parsed.status();
  const Fabric loaded(*parsed);
  const auto same = [](const auto& a, const auto& b) { return a && b ? *a == *b : a == b; };
  const auto why = [](const auto& table) { return table ? table->unread() : Unread::kNo; };
  const auto plain = [](const Node& n) {
    return std::tie(n.type, n.guid, n.system_guid, n.vendor_id, n.device_id, n.revision,
                    n.description, n.description_unread, n.ports, n.switch_info,
                    n.switch_info_unread);
  };
  EXPECT_TRUE(std::ranges::equal(saved.nodes(), loaded.nodes(), [&](const Node& a, const Node& b) {
    return plain(a) == plain(b) && same(a.lft, b.lft) && same(a.mft, b.mft) &&
           same(a.sl_to_vl, b.sl_to_vl) && why(a.lft) == why(b.lft) && why(a.mft) == why(b.mft);
  }));
  const auto rest = [](const FabricData& d) {
    return std::tie(d.origin.kind, d.origin.sources, d.origin.time, d.origin.local_port,
                    d.origin.tables_are_intent, d.origin.assumes_active, d.remarks, d.managers,
                    d.groups, d.guid_tables);
  };
  EXPECT_TRUE(rest(saved.data()) == rest(loaded.data()));
  ASSERT_EQ(saved.data().path_sls.size(), loaded.data().path_sls.size());
  for (const auto& [source, sls] : saved.data().path_sls) {
    EXPECT_TRUE(same(sls, loaded.data().path_sls.at(source)));
  }
}

std::string ChecksummedFrame(const std::string& raw) {
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(raw.size()), '\0');
  frame.resize(ZSTD_compress2(context, frame.data(), frame.size(), raw.data(), raw.size()));
  ZSTD_freeCCtx(context);
  return frame;
}

std::vector<std::string> RawFramesOf(const std::string& bytes) {
  std::vector<std::string> frames;
  for (size_t at = kSnapshotPreamble, size = 0; at < bytes.size(); at += size) {
    size = ZSTD_findFrameCompressedSize(&bytes[at], bytes.size() - at);
    std::string& raw = frames.emplace_back(ZSTD_getFrameContentSize(&bytes[at], size), '\0');
    ZSTD_decompress(raw.data(), raw.size(), &bytes[at], size);
  }
  return frames;
}

std::string SnapshotOfFrames(const std::vector<std::string>& frames) {
  std::string bytes = "\x89IBSNAP\n\x01";
  for (const std::string& raw : frames) bytes += ChecksummedFrame(raw);
  return bytes;
}

TEST(Snapshot, KeepsEveryFieldButLabels) {
  TestFabric net = FabricWithEveryField();
  net.data.origin.assumes_active = true;  // which the stored sample of format 1 has no frame for
  const std::string bytes = SnapshotBytes(net.Build());
  ExpectSameAfterLoading(net.Build(), bytes);
  net.NodeOf("leaf0").label = "rack 1";
  EXPECT_EQ(SnapshotBytes(net.Build()), bytes);
}

TEST(Snapshot, ReadsFormatOne) {
  ExpectSameAfterLoading(FabricWithEveryField().Build(),
                         ReadFile(SourcePath("tests/data/format-1.ibsnap")));
}

TEST(Snapshot, SpreadsLargeFabricsOverFrames) {
  TestFabric net = TestFabric::Ring(60);
  for (int i = 0; i < 60; ++i) {
    Lft& lft = net.EditLft("s" + std::to_string(i)) = Lft(Lid(kMaxUnicastLid));
    lft.Set(Lid(kMaxUnicastLid - i), PortNum(i));
  }
  const std::string bytes = SnapshotBytes(net.Build());
  EXPECT_GE(RawFramesOf(bytes).size(), 4);
  ExpectSameAfterLoading(net.Build(), bytes);
}

TEST(Snapshot, NoCutOrFlippedBitGoesUnnoticed) {
  const Fabric fabric = FabricWithEveryField().Build();
  const std::string bytes = SnapshotBytes(fabric);
  EXPECT_FALSE(ParseSnapshot(bytes + "x").ok());
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_FALSE(ParseSnapshot(bytes.substr(0, at)).ok()) << at;
    std::string flipped = bytes;
    flipped[at] ^= 1 << at % 8;
    // Some bits of a zstd frame carry nothing.
    if (ParseSnapshot(flipped).ok()) ExpectSameAfterLoading(fabric, flipped);
  }
}

TEST(Snapshot, WrongRecordsUnderAGoodChecksumAreRefusedOrUsable) {
  const std::vector<std::string> frames =
      RawFramesOf(SnapshotBytes(FabricWithEveryField().Build()));
  int refused = 0;
  for (size_t frame = 0; frame < frames.size(); ++frame) {
    for (size_t at = 0; at < frames[frame].size(); at += 3) {
      std::vector<std::string> wrong = frames;
      wrong[frame][at] ^= 0xC5;
      const absl::StatusOr<FabricData> data = ParseSnapshot(SnapshotOfFrames(wrong));
      refused += !data.ok();
      if (data.ok()) ExpectSameAfterLoading(Fabric(*data), SnapshotBytes(Fabric(*data)));
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(Snapshot, RefusesWhatBreaksTheModel) {
  const auto error = [](const std::function<void(TestFabric&)>& damage) {
    TestFabric net = TestFabric::Ring(3);
    damage(net);
    return SnapshotError(SnapshotBytes(net.Build()));
  };
  EXPECT_THAT(error([](TestFabric& n) { n.PortOf("h0", 1).peer.reset(); }), HasSubstr("two ends"));
  EXPECT_THAT(error([](TestFabric& n) { n.PortOf("h0", 1).lmc = 8; }), HasSubstr("out of range"));
  EXPECT_THAT(error([](TestFabric& n) { n.EditLft("h0"); }), HasSubstr("a switch's table"));
  EXPECT_THAT(error([](TestFabric& n) { n.data.origin.local_port = n.Ref("h0", 2); }),
              HasSubstr("local port"));
}

TEST(Snapshot, RefusesHugeClaims) {
  EXPECT_THAT(SnapshotError(SnapshotOfFrames({std::string(17 << 20, '\0')})), HasSubstr("claims"));
  std::string many = SnapshotOfFrames({});
  const std::string frame = ChecksummedFrame(std::string(16 << 20, '\0'));
  for (int i = 0; i < 100; ++i) many += frame;
  EXPECT_THAT(SnapshotError(many), HasSubstr("claims"));
}

TEST(Snapshot, SaysWhatIsDamaged) {
  const std::string bytes = SnapshotBytes(TestFabric::Ring(3).Build());
  const std::vector<std::string> frames = RawFramesOf(bytes);
  const auto with_byte = [](std::string text, size_t at, int byte) {
    text[at] = static_cast<char>(byte);
    return text;
  };
  const std::vector<std::pair<std::string, const char*>> cases = {
      {"text", "this is not a snapshot"},
      {with_byte(bytes, 7, '\r'), "it was copied as text"},
      {with_byte(bytes, 8, 0), "it has no format number"},
      {bytes.substr(0, bytes.size() - 1), "it is cut short or overwritten"},
      {with_byte(bytes, bytes.size() - 1, ~bytes.back()), "does not match its checksum"},
      {with_byte(bytes, 13, bytes[13] & ~4), "a frame has no checksum"},
      {SnapshotOfFrames({frames[0]}), "it is cut short, or frames were added"},
      {SnapshotOfFrames({frames[1], frames[0]}), "its frames are out of order"},
      {SnapshotOfFrames({with_byte(frames[1], 0, 0)}), "its header is out of place"},
      {SnapshotOfFrames({frames[0], frames[1] + "x"}), "a frame has bytes left over"},
      {SnapshotOfFrames({frames[0], frames[1].substr(0, 100)}), "a record ends early"}};
  for (const auto& [file, words] : cases) EXPECT_THAT(SnapshotError(file), HasSubstr(words));
}

TEST(Snapshot, IsRefusedUnderACapOnMemoryAndTime) {
  const TempDir dir;
  const std::string bytes = SnapshotBytes(TestFabric::Ring(3).Build());
  // Ten million nodes, which would take gigabytes, in under a kilobyte.
  const std::string nodes =
      std::string("\1\0\0\0\3\x80\x96\x98\0", 9) + std::string(15 << 20, '\0');
  const std::string frame = ChecksummedFrame(nodes);
  std::string frames = SnapshotOfFrames({});
  for (int i = 0; i < 1000; ++i) frames += frame;
  std::filesystem::resize_file(dir.Write("long", bytes), kMaxSnapshotBytes + 1);
  const std::vector<std::pair<std::string, const char*>> cases = {
      {dir.Write("cut", bytes.substr(0, bytes.size() / 2)), "it is cut short"},
      {dir.Write("nodes", SnapshotOfFrames({RawFramesOf(bytes)[0]}) + frame), "it claims more"},
      {dir.Write("frames", frames), "it claims more"},
      {dir.Path("long"), "larger than the limit of 8,192 MiB"}};
  // ASan's own tables are beyond any cap.
  const std::string caps = IBAUDIT_SANITIZED ? "ulimit -t 10" : "ulimit -t 10 -d 200000";
  for (const auto& [path, words] : cases) {
    const RunResult run = RunProgram(
        {"bash", "-ec", caps + R"(; exec "$0" check --threads 2 "$1")", IbauditPath(), path});
    EXPECT_EQ(run.exit_code, 2) << run;
    EXPECT_THAT(run.err, HasSubstr(words));
  }
}

TEST(Snapshot, SkipsNewKindsOfFrameAndNamesANewerFormat) {
  const Fabric fabric = FabricWithEveryField().Build();
  std::vector<std::string> frames = RawFramesOf(SnapshotBytes(fabric));
  frames.push_back(std::string{static_cast<char>(frames.size()), 0, 0, 0, 99} + "news");
  ++frames[0][9];  // the number of frames
  std::string bytes = SnapshotOfFrames(frames);
  ExpectSameAfterLoading(fabric, bytes);
  bytes[kSnapshotPreamble - 1] = 2;
  EXPECT_THAT(SnapshotError(bytes), HasSubstr("use a newer ibaudit"));
}

}  // namespace
}  // namespace ibaudit::formats
