#include "mad/attributes.h"

#include <algorithm>

namespace ibaudit::mad {
namespace {

constexpr int kLastUnicastLid = 0xBFFF;
constexpr int kLastMlid = 0xFFFE;

uint8_t HighNibble(uint8_t byte) { return byte >> 4; }
uint8_t LowNibble(uint8_t byte) { return byte & 0xF; }

uint8_t VlCount(uint8_t code) {
  constexpr std::array<uint8_t, 6> kCounts = {0, 1, 2, 4, 8, 15};
  return code < kCounts.size() ? kCounts[code] : 0;
}

// The three fields for enabled speeds, in the coding of `speeds_active`. A field can still hold the
// code that the SM wrote, such as all ones for whatever is supported, so only supported bits count.
uint16_t EnabledSpeeds(MadBytes port_info) {
  constexpr int kNoExtendedSpeeds = 30;
  const int extended = port_info[63] & 0x1F;
  const int enabled = LowNibble(port_info[35]) |
                      (extended == kNoExtendedSpeeds ? 0 : LowNibble(extended)) << 4 |
                      (port_info[56] & 7) << 8;
  // No bit of the first field stands for FDR10.
  const int supported = (HighNibble(port_info[32]) & 7) | LowNibble(port_info[62]) << 4 |
                        (port_info[56] >> 3 & 3) << 8;
  return enabled & supported;
}

template <typename T, size_t kCount>
std::array<T, kCount> LoadArray(MadBytes data) {
  std::array<T, kCount> values;
  for (size_t i = 0; i < kCount; ++i) values[i] = LoadBig<T>(&data[i * sizeof(T)]);
  return values;
}

}  // namespace

bool NodeInfoAttribute::plausible() const {
  return type >= 1 && type <= 3 && node_guid != 0 && port_guid != 0 && port_count >= 1 &&
         port_count <= 254 && local_port <= port_count && (is_switch() || local_port != 0);
}

uint16_t UsableSpeeds(uint32_t capability_mask, uint16_t capability_mask2) {
  if ((capability_mask & kCapabilityExtendedSpeeds) == 0) return 0x00F;
  return (capability_mask2 & kCapability2ExtendedSpeeds2) == 0 ? 0x0FF : 0xFFF;
}

uint16_t ActiveSpeed(uint16_t speeds_active, uint16_t usable) {
  for (const uint16_t field : {0xF00, 0x0F0, 0x00F}) {
    if (const uint16_t speed = speeds_active & usable & field; speed != 0) return speed;
  }
  return 0;
}

int SwitchInfoAttribute::LastLid() const {
  return std::max(0, std::min<int>({lft_top, lft_capacity - 1, kLastUnicastLid}));
}

int SwitchInfoAttribute::MlidCount(uint32_t capability_mask) const {
  const bool has_top = (capability_mask & kCapabilityMftTop) != 0 && mft_top >= kLastUnicastLid;
  const int last = has_top ? std::min<int>(mft_top, kLastMlid) : kLastMlid;
  return std::min<int>(mft_capacity, last - kLastUnicastLid);
}

NodeInfoAttribute DecodeNodeInfo(MadBytes data) {
  return {.type = data[2],
          .port_count = data[3],
          .local_port = data[36],
          .pkey_capacity = LoadBig<uint16_t>(&data[28]),
          .device_id = LoadBig<uint16_t>(&data[30]),
          .revision = LoadBig<uint32_t>(&data[32]),
          .vendor_id = LoadBig<uint32_t>(&data[36]) & 0xFFFFFF,
          .system_guid = LoadBig<uint64_t>(&data[4]),
          .node_guid = LoadBig<uint64_t>(&data[12]),
          .port_guid = LoadBig<uint64_t>(&data[20])};
}

std::string DecodeNodeDescription(MadBytes data) {
  return {data.begin(), std::find(data.begin(), data.end(), 0)};
}

PortInfoAttribute DecodePortInfo(MadBytes data) {
  PortInfoAttribute info;
  info.lid = LoadBig<uint16_t>(&data[16]);
  info.sm_lid = LoadBig<uint16_t>(&data[18]);
  info.capability_mask = LoadBig<uint32_t>(&data[20]);
  if ((info.capability_mask & kCapabilityMask2) != 0) {
    info.capability_mask2 = LoadBig<uint16_t>(&data[60]);
  }
  info.lmc = data[34] & 7;
  info.sm_sl = LowNibble(data[36]);
  info.guid_capacity = data[50];

  info.state = LowNibble(data[32]);
  info.physical_state = HighNibble(data[33]);
  info.width = data[31];
  info.widths_enabled = data[29] & data[30];  // 255 is whatever is supported
  info.operational_vls = VlCount(HighNibble(data[43]));
  info.enforces_partitions = (data[43] & 0x0C) != 0;
  info.speeds_active = HighNibble(data[35]) | HighNibble(data[62]) << 4 | (data[56] >> 5 & 3) << 8;
  info.speeds_enabled = EnabledSpeeds(data);
  return info;
}

SwitchInfoAttribute DecodeSwitchInfo(MadBytes data) {
  return {.lft_capacity = LoadBig<uint16_t>(data.data()),
          .mft_capacity = LoadBig<uint16_t>(&data[4]),
          .lft_top = LoadBig<uint16_t>(&data[6]),
          .mft_top = LoadBig<uint16_t>(&data[18]),
          .pkey_capacity = LoadBig<uint16_t>(&data[14]),
          .port_state_change = (data[11] & 0x04) != 0,
          .enhanced_port0 = (data[16] & 0x08) != 0};
}

SmInfoAttribute DecodeSmInfo(MadBytes data) {
  return {.guid = LoadBig<uint64_t>(data.data()),
          .priority = HighNibble(data[20]),
          .state = LowNibble(data[20])};
}

std::array<uint16_t, 32> DecodeMftBlock(MadBytes data) { return LoadArray<uint16_t, 32>(data); }

std::array<uint16_t, 32> DecodePkeyBlock(MadBytes data) { return LoadArray<uint16_t, 32>(data); }

std::array<uint64_t, 8> DecodeGuidInfo(MadBytes data) { return LoadArray<uint64_t, 8>(data); }

std::array<uint8_t, 16> DecodeSlToVl(MadBytes data) {
  std::array<uint8_t, 16> lanes;
  for (size_t sl = 0; sl < lanes.size(); ++sl) {
    lanes[sl] = sl % 2 == 0 ? HighNibble(data[sl / 2]) : LowNibble(data[sl / 2]);
  }
  return lanes;
}

}  // namespace ibaudit::mad
