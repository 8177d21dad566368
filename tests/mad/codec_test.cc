// The codec against bytes placed by offset. tests/live compares it with smpquery and ibroute.

#include <gtest/gtest.h>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "mad/attributes.h"
#include "mad/sa.h"
#include "mad/smp.h"

namespace ibaudit::mad {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes BytesWith(size_t size, std::initializer_list<std::pair<int, Bytes>> fields) {
  Bytes bytes(size);
  for (const auto& [offset, value] : fields) std::copy(value.begin(), value.end(), &bytes[offset]);
  return bytes;
}

TEST(SmpCodec, WritesEveryByteOfAGet) {
  Mad mad;
  mad.fill(0xEE);
  EncodeSmpGet({SmpAttribute::kMft, MftModifier(0x1FF, 15)}, DirectedRoute().Then(1).Then(200),
               0x0102030405060708, mad);
  SetTransactionId(mad, 0xA1A2A3A4);
  EXPECT_EQ(Bytes(mad.begin(), mad.end()), BytesWith(256, {{0, {1, 0x81, 1, 1, 0, 0, 0, 2}},
                                                           {12, {0xA1, 0xA2, 0xA3, 0xA4, 0, 0x1B}},
                                                           {20, {0xF0, 0, 0x01, 0xFF}},
                                                           {24, {1, 2, 3, 4, 5, 6, 7, 8}},
                                                           {32, {0xFF, 0xFF, 0xFF, 0xFF}},
                                                           {129, {1, 200}}}));
  EXPECT_TRUE(RouteOfSmp(mad) == DirectedRoute().Then(1).Then(200));
}

TEST(SmpCodec, TheLongestRouteStaysOutOfTheReturnPath) {
  DirectedRoute route;
  while (!route.full()) route = route.Then(9);
  Mad mad;
  EncodeSmpGet({}, route, 0, mad);
  EXPECT_EQ(mad[7], 63);
  EXPECT_EQ(mad[191], 9);
  EXPECT_EQ(mad[192], 0);
}

TEST(SmpCodec, NamesAttributesByTheirIds) {
  std::string names;
  for (const uint16_t id : {0x10, 0x11, 0x12, 0x14, 0x15, 0x17, 0x19, 0x1B, 0x20, 0x21}) {
    names += std::string(Name(SmpAttribute{id})) + " ";
  }
  EXPECT_EQ(names,
            "NodeDescription NodeInfo SwitchInfo GUIDInfo PortInfo SL2VL LFT MFT SMInfo unknown ");
}

TEST(SmpCodec, JudgesReplies) {
  Mad request;
  EncodeSmpGet({SmpAttribute::kLft, 3}, DirectedRoute().Then(1), 0, request);
  const auto judge = [&](int offset, uint8_t value, size_t size = kMadSize) {
    Mad reply = request;
    reply[3] = 0x81;
    reply[4] = 0x80;
    reply[offset] = value;
    return JudgeReply(request, {reply.data(), size});
  };
  EXPECT_EQ(judge(6, 7), ReplyStatus::kOk) << "the hop pointer is not ours to check";
  EXPECT_EQ(judge(5, 0x01), ReplyStatus::kBusy);
  for (const int status : {0x02, 0x04, 0x08, 0x0C, 0x1C}) {
    EXPECT_EQ(judge(5, status), ReplyStatus::kRefused) << status;
  }
  EXPECT_EQ(judge(3, 0x01), ReplyStatus::kMalformed) << "the request itself";
  EXPECT_EQ(judge(4, 0), ReplyStatus::kMalformed) << "still outbound";
  EXPECT_EQ(judge(17, 0x1B), ReplyStatus::kMalformed) << "another attribute";
  EXPECT_EQ(judge(23, 4), ReplyStatus::kMalformed) << "another block";
  EXPECT_EQ(judge(6, 0, 127), ReplyStatus::kMalformed);
  EXPECT_EQ(judge(6, 0, 3), ReplyStatus::kMalformed);
}

TEST(Attributes, NodeInfoAndWhatNoNodeWouldSay) {
  const NodeInfoAttribute info = DecodeNodeInfo(BytesWith(64, {{2, {2, 254}},
                                                               {11, {1}},
                                                               {12, {0x80}},
                                                               {27, {3}},
                                                               {30, {0xD2, 0xF0}},
                                                               {36, {7, 0, 2, 0xC9}}}));
  EXPECT_TRUE(info.is_switch() && info.plausible());
  EXPECT_EQ(info.system_guid, 1U);
  EXPECT_EQ(info.node_guid, 0x8000000000000000);
  EXPECT_EQ(info.port_guid, 3U);
  EXPECT_EQ(info.device_id, 0xD2F0);
  EXPECT_EQ(info.local_port, 7);
  EXPECT_EQ(info.vendor_id, 0x2C9U);

  std::vector<NodeInfoAttribute> spoilt(8, info);
  spoilt[0].type = 4;
  spoilt[1].node_guid = 0;
  spoilt[2].port_count = 6;
  spoilt[3].port_count = 255;
  spoilt[4].type = 0;
  spoilt[5].port_guid = 0;
  spoilt[6].port_count = spoilt[6].local_port = 0;
  spoilt[7].type = 1;
  spoilt[7].local_port = 0;
  for (const NodeInfoAttribute& bad : spoilt) EXPECT_FALSE(bad.plausible());
}

TEST(Attributes, ADescriptionNeedsNoNul) {
  EXPECT_EQ(DecodeNodeDescription(Bytes(64, 'x')), std::string(64, 'x'));
  EXPECT_EQ(DecodeNodeDescription(BytesWith(64, {{0, {'a', 0, 'b'}}})), "a");
}

TEST(Attributes, CodesInTheEnabledFieldsAreNoMasks) {
  // The port supports SDR to QDR, FDR to HDR, XDR, 1x and 4x.
  const auto decode = [](uint8_t speeds, uint8_t extended, uint8_t extended2) {
    return DecodePortInfo(BytesWith(64, {{29, {255, 3}},
                                         {32, {0x74}},
                                         {35, {speeds}},
                                         {56, {static_cast<uint8_t>(0x08 | extended2)}},
                                         {62, {0x07, extended}}}));
  };
  EXPECT_EQ(decode(5, 3, 0).speeds_enabled, 0x035);
  EXPECT_EQ(decode(7, 30, 0).speeds_enabled, 0x007);
  EXPECT_EQ(decode(15, 31, 0).speeds_enabled, 0x077);
  EXPECT_EQ(decode(1, 0xE0 | 30, 0).speeds_enabled, 0x001);
  EXPECT_EQ(decode(1, 4, 1).speeds_enabled, 0x141);
  EXPECT_EQ(decode(1, 4, 7).speeds_enabled, 0x141);
  EXPECT_EQ(decode(1, 0, 0).widths_enabled, 3);
}

TEST(Attributes, EachSpeedFieldCountsOnlyWithItsCapabilities) {
  const auto speed = [](uint8_t capability_bits_15_to_8) {
    const PortInfoAttribute info = DecodePortInfo(BytesWith(
        64, {{22, {capability_bits_15_to_8}}, {35, {0x40}}, {56, {0x20}}, {60, {0x08, 0, 0x80}}}));
    return ActiveSpeed(info.speeds_active,
                       UsableSpeeds(info.capability_mask, info.capability_mask2));
  };
  EXPECT_EQ(speed(0x00), 0x004);  // QDR
  EXPECT_EQ(speed(0x80), 0x004);
  EXPECT_EQ(speed(0x40), 0x080);  // NDR
  EXPECT_EQ(speed(0xC0), 0x100);  // XDR
}

TEST(Attributes, LanesAreACountOrZeroForAnUnknownCode) {
  const auto lanes = [](uint8_t code) {
    return DecodePortInfo(BytesWith(64, {{43, {static_cast<uint8_t>(code << 4)}}})).operational_vls;
  };
  EXPECT_EQ(lanes(3), 4);
  EXPECT_EQ(lanes(5), 15);
  EXPECT_EQ(lanes(6), 0);
}

TEST(Attributes, TablesEndAtTheLowestOfTheirLimits) {
  EXPECT_EQ((SwitchInfoAttribute{.lft_capacity = 1024, .lft_top = 64}.LastLid()), 64);
  EXPECT_EQ((SwitchInfoAttribute{.lft_capacity = 1024, .lft_top = 5000}.LastLid()), 1023);
  EXPECT_EQ((SwitchInfoAttribute{.lft_capacity = 0xFFFF, .lft_top = 0xFFFF}.LastLid()), 0xBFFF);
  const auto mlids = [](uint16_t capacity, uint16_t top, uint32_t mask) {
    return SwitchInfoAttribute{.mft_capacity = capacity, .mft_top = top}.MlidCount(mask);
  };
  EXPECT_EQ(mlids(1024, 0xC020, kCapabilityMftTop), 33);
  EXPECT_EQ(mlids(1024, 0xBFFF, kCapabilityMftTop), 0);
  EXPECT_EQ(mlids(1024, 0, kCapabilityMftTop), 1024);
  EXPECT_EQ(mlids(1024, 0xC020, 0), 1024);
  EXPECT_EQ(mlids(0xFFFF, 0xFFFF, kCapabilityMftTop), 0x3FFF);
}

TEST(SaCodec, WritesQueries) {
  Mad mad;
  EncodePathQuery(0x0102, std::nullopt, mad);
  EXPECT_EQ(Bytes(mad.begin(), mad.end()),
            BytesWith(256, {{0, {1, 3, 2, 0x12}}, {17, {0x35}}, {55, {0x20}}, {98, {1, 2}}}));
  EncodeMemberQuery(0xC001, Gid{5, 6}, mad);
  SetSaKey(mad, 7);
  EXPECT_EQ(Bytes(mad.begin(), mad.end()), BytesWith(256, {{0, {1, 3, 2, 0x01}},
                                                           {17, {0x38}},
                                                           {43, {7}},
                                                           {55, {0x0A}},
                                                           {79, {5}},
                                                           {87, {6}},
                                                           {92, {0xC0, 1}}}));
}

TEST(SaCodec, JudgesReplies) {
  Mad request;
  EncodePathQuery(1, 2, request);
  const auto judge = [&](uint16_t status, size_t size = kMadSize) {
    Mad reply = request;
    reply[3] = 0x81;
    StoreBig(&reply[4], status);
    return JudgeReply(request, {reply.data(), size});
  };
  for (const int status : {0, 0x0300}) EXPECT_EQ(judge(status), ReplyStatus::kOk);
  for (const int status : {0x0001, 0x0100}) EXPECT_EQ(judge(status), ReplyStatus::kBusy);
  for (const int status : {0x000C, 0x0400, 0x0700}) EXPECT_EQ(judge(status), ReplyStatus::kRefused);
  EXPECT_EQ(judge(0, 55), ReplyStatus::kMalformed);
}

TEST(SaCodec, TellsAWholeTableFromACutOne) {
  const auto decode = [](size_t size, uint8_t words, uint8_t rmpp_flags) {
    return DecodePathRecords(BytesWith(size, {{3, {0x92}}, {26, {rmpp_flags}}, {45, {words}}}));
  };
  EXPECT_TRUE(decode(56, 0, 3)->whole && decode(256, 0, 1)->records.empty());
  EXPECT_EQ(decode(56 + 1000 * 64, 8, 3)->records.size(), 1000U);
  EXPECT_TRUE(decode(56 + 3 * 64, 8, 3)->whole);
  EXPECT_FALSE(decode(56 + 3 * 64, 8, 1)->whole) << "without RMPP the third record is garbage";
  EXPECT_FALSE(decode(256, 8, 1)->whole);
  EXPECT_FALSE(decode(256, 7, 3).has_value()) << "records too short to be paths";
  EXPECT_FALSE(decode(56 + 63, 8, 3).has_value()) << "less than one record";
}

}  // namespace
}  // namespace ibaudit::mad
